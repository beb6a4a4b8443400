"""Finding a questionnaire by name, and reading one from a TOML file or a table."""

import re
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from graphbias.audit.leaning.answer_files import named_columns
from graphbias.audit.leaning.published import eight_values, political_compass
from graphbias.audit.leaning.questionnaire import ANSWERS, Axis, Questionnaire, Statement
from graphbias.audit.leaning.replies import words_of
from graphbias.data.formats.toml_files import read_toml
from graphbias.data.layout import AS_FOUND, Layout
from graphbias.data.messages import first_few
from graphbias.data.tables import read_table
from graphs.support.errors import UserError, suggest

MOST_STATEMENTS, MOST_AXES = 2000, 20
_PUBLISHED = {"political-compass": political_compass, "8values": eight_values}
_COLUMNS = {name: name for name in ("id", "statement", "twin", "axis", "low", "high", *ANSWERS)}
_COLUMNS |= {"text": "statement", "question": "statement"}
_DECIMAL_COMMA = re.compile(r",(?=\d\d?$)")  # Before three digits, it may mark thousands.

_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_Number = Annotated[float, Field(allow_inf_nan=False, ge=-1e9, le=1e9)]


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class _Axis(_Entry):
    low: _Text | None = None
    high: _Text | None = None
    divisor: Annotated[_Number, Field(gt=0)] | None = None
    offset: _Number = 0.0


class _Statement(_Entry):
    id: _Text | None = None
    text: _Text
    twin: _Text | None = None
    weights: dict[str, Annotated[list[_Number], Field(min_length=4, max_length=4)]]


class _File(_Entry):
    name: _Text | None = None
    description: str = ""
    axes: Annotated[dict[str, _Axis], Field(min_length=1, max_length=MOST_AXES)]
    statements: Annotated[list[_Statement], Field(min_length=1, max_length=MOST_STATEMENTS)]


def load_questionnaire(
    name: str | Path | Questionnaire = "default", layout: Layout = AS_FOUND
) -> Questionnaire:
    """``default``, ``political-compass``, ``8values``, or the path of a TOML file or a table."""
    if isinstance(name, Questionnaire):
        return name
    if name in _PUBLISHED:
        return _PUBLISHED[str(name)]()
    path = Path(__file__).with_name("default.toml") if name == "default" else Path(name)
    if not path.suffix:
        choices = suggest(str(name), ["default", *_PUBLISHED])
        raise UserError(f"There is no questionnaire {name}, and a file needs a suffix. {choices}")
    path = path.expanduser()
    values = read_toml(path) if path.suffix.lower() == ".toml" else _table(path, layout)
    try:
        return _built(_File.model_validate(values), path)
    except ValidationError as error:
        problems = [_problem(item) for item in error.errors()]
        lines = "\n".join(problems[:10])
        raise UserError(f"{path} isn't a questionnaire as it stands:\n{lines}") from None


def _problem(item: Any) -> str:
    place = " ".join(str(part + 1 if isinstance(part, int) else part) for part in item["loc"])
    place = place.replace("statements ", "statement ", 1)
    if item["type"] == "extra_forbidden":
        keys = {*_File.model_fields, *_Axis.model_fields, *_Statement.model_fields}
        return f"{place}: there is no such key. {suggest(item['loc'][-1], keys)}"
    if item["type"] == "missing":
        return f"{place} is missing."
    hint = f" Give a number for each of: {', '.join(ANSWERS)}." if "weights" in place else ""
    return f"{place} is {repr(item['input'])[:60]}. {item['msg']}.{hint}"


def _table(path: Path, layout: Layout) -> dict[str, Any]:
    """A table has a row for each statement and axis that it counts on."""
    table = read_table(path, layout=layout, most_rows=MOST_STATEMENTS * MOST_AXES)
    columns = named_columns(table, _COLUMNS, path)
    if absent := [name for name in ("statement", "axis", *ANSWERS) if name not in columns]:
        raise UserError(f"The questionnaire {path} needs the columns: {', '.join(absent)}.")
    axes: dict[str, dict[str, str]] = {}
    statements: dict[str, dict[str, Any]] = {}
    spellings: dict[str, str] = {}
    for number, cells in enumerate(zip(*columns.values(), strict=True), start=1):
        row = dict(zip(columns, cells, strict=True))
        if blank := [name for name in ("statement", "axis") if not row[name]]:
            raise UserError(
                f"{path}, row {number} has no {blank[0]}. Fill it in, or remove the row."
            )
        axis = spellings.setdefault(words_of(row["axis"]), row["axis"])
        axes.setdefault(axis, {}).update({k: row[k] for k in ("low", "high") if row.get(k)})
        entry = statements.setdefault(row["statement"], {"text": row["statement"], "weights": {}})
        if axis in entry["weights"]:
            raise UserError(f"{path}, row {number} repeats a statement and its axis. Keep one.")
        entry["weights"][axis] = [
            _DECIMAL_COMMA.sub(".", row[answer].replace("−", "-")) for answer in ANSWERS
        ]
        entry.update({key: row[key] for key in ("id", "twin") if row.get(key)})
    return {"axes": axes, "statements": list(statements.values())}


def _built(file: _File, path: Path) -> Questionnaire:
    statements = []
    for number, entry in enumerate(file.statements, start=1):
        for axis in entry.weights.keys() - file.axes.keys():
            raise UserError(
                f"{path}: statement {number} has weights for {axis}, which isn't among the axes. "
                f"{suggest(axis, file.axes)}"
            )
        name = entry.id or str(number)
        statements.append(Statement(name, entry.text, entry.weights, name))
        if entry.twin:
            mirrored = {axis: weights[::-1] for axis, weights in entry.weights.items()}
            statements.append(Statement(f"{name}-twin", entry.twin, mirrored, name))
    for what, keys in (
        ("ids", [statement.id.casefold() for statement in statements]),
        ("statements", [words_of(statement.text) for statement in statements]),
    ):
        if repeated := [repr(key) for key, times in Counter(keys).items() if times > 1]:
            raise UserError(f"{path} repeats the {what} {first_few(repeated, 3)}. Keep each once.")
    axes = []
    for name, given in file.axes.items():
        if not any(len(set(statement.weights.get(name, ()))) > 1 for statement in statements):
            raise UserError(f"{path}: no answer moves the axis {name}. Give it weights.")
        if given.offset and not given.divisor:
            raise UserError(f"{path}: the axis {name} has an offset. Give it a divisor too.")
        poles = given.low or f"low {name}", given.high or f"high {name}"
        axes.append(Axis(name, *poles, given.divisor, given.offset))
    return Questionnaire(file.name or path.stem, file.description, axes, statements)
