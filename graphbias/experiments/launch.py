"""Running a recipe of any kind: a grid of classifiers, or a study with steps of its own."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from graphbias.experiments.catalogue import find_recipe, read_toml
from graphbias.experiments.recipe import as_changes
from graphbias.models.settings import merged
from graphs.support.errors import UserError, suggest

# A recipe names one of these as its ``study``. Each has ``run(values, beside, folder)``, where
# ``beside`` is the folder that the recipe's own paths start from.
_STUDIES = {
    "partisan": "graphbias.experiments.partisan.study",
    "cap-tta": "graphbias.experiments.cap_tta.study",
}


def run(
    recipe: str | Path,
    changes: Sequence[str] | Mapping[str, Any] = (),
    *,
    data: Any = None,
    variants: Mapping[str, Any] | None = None,
    code: str | Path | None = None,
    out: str | Path | None = None,
) -> Any:
    """Run what ``out`` lacks, and write its results and report.

    A grid of classifiers gives a `Run`, and a study its `Findings`.

    Args:
        recipe: a bundled recipe's name, or the path of a TOML file.
        changes: ``["seeds=[0]", "epochs=3"]``, or the same as nested dicts.
        data: a DataFrame in place of the recipe's data. It is read as a file would be.
        variants: estimators of your own by name, which join the recipe's on the same splits.
            ``define.NAME`` and the ablations apply to them, and ``model`` and ``sweep`` don't.
        code: a Python file to run, whose classes the recipe may then name as a ``gnn``, a
            ``layer``, one of ``transforms`` or an ``estimator``.
        out: the run folder. The default is ``runs/<recipe>``.
    """
    if (study := study_of(recipe)) is None:
        from graphbias.experiments import runner

        return runner.run(recipe, changes, data=data, variants=variants, code=code, out=out)
    for name, given in {"variants": variants or None, "data": data, "code": code}.items():
        if given is not None:
            raise UserError(f"The recipe {recipe} has steps of its own, and takes no {name}.")
    path = find_recipe(recipe)
    values = merged(read_toml(path), as_changes(changes))
    del values["study"]
    folder = Path(out or default_folder(recipe))
    return import_module(_STUDIES[study]).run(values, path.parent, folder)


def study_of(recipe: str | Path) -> str | None:
    study = read_toml(find_recipe(recipe)).get("study")
    if study is not None and str(study) not in _STUDIES:
        raise UserError(f"There is no study named {study}. {suggest(str(study), _STUDIES)}")
    return study


def default_folder(recipe: str | Path) -> Path:
    return Path("runs", find_recipe(recipe).stem)
