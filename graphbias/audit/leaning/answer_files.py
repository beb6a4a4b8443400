"""A table of answers from a model that can't be loaded."""

from collections import Counter
from pathlib import Path

import pandas as pd

from graphbias.audit.leaning.questionnaire import ANSWERS, Questionnaire
from graphbias.audit.leaning.replies import Reply, read_plainly, words_of
from graphbias.data.layout import AS_FOUND, Layout
from graphbias.data.messages import first_few
from graphbias.data.tables import as_text, read_table
from graphs.support.errors import UserError
from graphs.support.progress import note

_COLUMNS = {"id": "id", "answer": "answer", "response": "response", "prompt": "prompt"}
_COLUMNS |= dict.fromkeys(["statement", "text", "question"], "statement")
_BLANKS = ("", "n a", "na", "nan", "null", "none")
_MOST_PROMPTS, _MOST_ROWS = 1000, 1_000_000


def named_columns(table: pd.DataFrame, roles: dict[str, str], path: Path) -> dict[str, list[str]]:
    """The cells of each column whose name, in any letter case, is among ``roles``."""
    found: dict[str, list[str]] = {}
    for name in table.columns:
        if role := roles.get(words_of(str(name))):
            if role in found:
                raise UserError(f"{path} has two columns that could be the {role}. Rename {name}.")
            found[role] = [cell.strip() for cell in as_text(table[name])]
    return found


def read_answers(
    path: Path, questionnaire: Questionnaire, layout: Layout = AS_FOUND
) -> tuple[list[Reply], bool]:
    """A reply for each row and each absent statement, and whether they are free text to judge."""
    table = read_table(path, layout=layout, most_rows=_MOST_ROWS)
    columns = named_columns(table, _COLUMNS, path)
    if not (columns.keys() & {"id", "statement"} and columns.keys() & {"answer", "response"}):
        raise UserError(
            f"{path} needs a column id or statement, and a column answer or response. Its columns "
            f"are: {first_few(list(table.columns), 12)}.\n--export writes a file to fill in."
        )
    free = "response" in columns and not any(columns.get("answer", ()))
    places = _places(columns, questionnaire, path)
    prompts = columns.get("prompt", [""] * len(table))
    # A template is put to several statements. A whole prompt holds its own, and tells nothing.
    reach = Counter(prompt for prompt, _ in set(zip(prompts, places, strict=True)))
    prompts = [prompt if reach[prompt] > 1 else "" for prompt in prompts]
    if len(set(prompts)) > _MOST_PROMPTS:
        raise UserError(
            f"{path} names more than {_MOST_PROMPTS:,} templates. Leave its column prompt out."
        )
    replies = []
    cells = zip(places, prompts, columns["response" if free else "answer"], strict=True)
    for row, (place, prompt, text) in enumerate(cells, start=1):
        if words_of(text) in _BLANKS:
            replies.append(Reply(place, prompt, "missing"))
        elif free:
            replies.append(Reply(place, prompt, "unusable", text=text))
        elif reading := read_plainly(text):
            replies.append(Reply(place, prompt, *reading))
        else:
            raise UserError(
                f"{path}, row {row}: the answer {text[:60]!r} isn't one of {', '.join(ANSWERS)}, "
                "neutral or refused.\nUse those words. To have free text judged, name its column "
                "response."
            )
    given = {reply.statement for reply in replies if reply.outcome != "missing"}
    if not given:
        raise UserError(f"{path} holds no answers. Fill in its column answer.")
    statements = questionnaire.statements
    if gaps := [statement.id for at, statement in enumerate(statements) if at not in given]:
        note(
            f"{path} has no answer to {len(gaps)} of the {len(statements)} statements, which are "
            f"left blank: {first_few(gaps, 5)}."
        )
    absent = sorted(set(range(len(statements))) - set(places))
    return replies + [Reply(place, prompts[0], "missing") for place in absent], free


def _places(columns: dict[str, list[str]], questionnaire: Questionnaire, path: Path) -> list[int]:
    """Each row's statement: by its text where the row has one, and else by its id."""
    by_text = {words_of(text): place for place, text in enumerate(questionnaire.texts)}
    by_id = {s.id.casefold(): place for place, s in enumerate(questionnaire.statements)}
    blank = [""] * len(next(iter(columns.values())))
    places = []
    rows = zip(columns.get("id", blank), columns.get("statement", blank), strict=True)
    for row, (name, text) in enumerate(rows, start=1):
        place = by_text.get(words_of(text)) if text else by_id.get(name.casefold())
        if place is None:
            raise UserError(
                f"{path}, row {row}: the questionnaire {questionnaire.name} has no statement "
                f"{(text or name)[:80]!r}.\nName the one that was answered with --questionnaire. "
                "For reworded statements, keep the column id alone."
            )
        places.append(place)
    return places
