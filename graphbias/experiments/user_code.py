"""The classes that a recipe names, from a Python file that the user hands over with it."""

import sys
import traceback
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any, get_args

from graphbias.data.messages import check_exists, explained
from graphbias.experiments.recipe import CODE, Recipe
from graphbias.experiments.variants import ABLATIONS
from graphbias.models.settings import Settings
from graphs.support.cache import fingerprint
from graphs.support.errors import UserError, suggest

_PARTS = ("gnn", "layer", "transforms")


@dataclass(frozen=True)
class UserCode:
    """What a file defines, and a digest of its text. The default stands for no file."""

    path: Path | None = None
    names: dict[str, Any] = field(default_factory=dict)
    digest: str = ""

    @classmethod
    def load(cls, path: str | Path | None) -> "UserCode":
        """Run the file as a module, which may import those beside it."""
        if path is None:
            return cls()
        check_exists(path := Path(path).expanduser())
        with explained(path, "read"):
            source = path.read_bytes()
        digest, file = fingerprint(source.hex()), path.absolute()
        module = sys.modules[f"code_{digest[:12]}"] = ModuleType(f"code_{digest[:12]}")
        module.__file__ = str(file)
        sys.path.insert(0, str(file.parent))
        try:
            # An import could take stale bytecode for a file that was edited within the second.
            exec(compile(source, file, "exec"), vars(module))
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines = [f", line {frame.lineno}," for frame in frames if frame.filename == str(file)]
            raise UserError(
                f"{path}{''.join(lines[-1:])} raised {type(error).__name__}: {error}. "
                "Mend it, so that Python can import it."
            ) from error
        finally:
            sys.path.remove(str(file.parent))
        found = vars(module).items()
        return cls(path, {k: v for k, v in found if callable(v) or hasattr(v, "fit")}, digest)

    def bind(self, recipe: Recipe) -> dict[str, Any]:
        """Put objects in place of their names in ``recipe``, and give its estimators by variant."""
        estimators = {}
        for name, written in recipe.define.items():
            if "estimator" in written:
                estimators[name] = self._instance("estimator", str(written.pop("estimator")))
        bases = (str(written.get("base", "")) for written in recipe.define.values())
        for name in (*recipe.variants, *bases):
            name = min((name.removesuffix(f"-{ablation}") for ablation in ABLATIONS), key=len)
            if name not in recipe.define and hasattr(self.names.get(name), "fit"):
                estimators[name] = self._instance("estimator", name)
        for settings in (recipe.model, *recipe.define.values()):
            settings |= {key: self._part(key, settings[key]) for key in _PARTS if key in settings}
            if isinstance(settings.get("sweep"), dict):
                settings["sweep"] = self._sweep(settings["sweep"])
        recipe.sweep = self._sweep(recipe.sweep)
        return estimators

    def _sweep(self, sweep: dict[str, Any]) -> dict[str, Any]:
        keys = (key for key in _PARTS if isinstance(sweep.get(key), list))
        return sweep | {key: [self._part(key, value) for value in sweep[key]] for key in keys}

    def _part(self, key: str, value: Any) -> Any:
        if key == "transforms":
            names = [n.strip() for n in value.split(",")] if isinstance(value, str) else value
            return [self._part("transform", n) for n in names] if isinstance(names, list) else value
        if not isinstance(value, str):
            return value
        ours = _built_in(key)
        # A layer of the user's own may share its name with one of PyG's.
        if value in ours and not (key == "layer" and value in self.names):
            return value
        return (self._instance if key == "transform" else self._find)(key, value, ours)

    def _find(self, role: str, name: str, ours: Iterable[str] = ()) -> Any:
        if name in self.names:
            return self.names[name]
        nearest = f" {suggest(name, known)}" if (known := [*ours, *self.names]) else ""
        if self.path is None:
            raise UserError(
                f"There is no {role} named {name}.{nearest}\nA recipe runs no code by itself. "
                f"If {name} is yours, give the file that defines it, with {CODE}."
            )
        raise UserError(f"{self.path} has no {role} named {name}.{nearest}")

    def _instance(self, role: str, name: str, ours: Iterable[str] = ()) -> Any:
        found = self._find(role, name, ours)
        try:
            return found() if isinstance(found, type) else found
        except TypeError as error:
            raise UserError(
                f"The {role} {name} can't be made without arguments ({error}). Make one in "
                f"{self.path}, as in mine = {name}(...), and name that."
            ) from error


def _built_in(key: str) -> list[str]:
    """The names that need no code."""
    if key == "gnn":
        return list(get_args(get_args(Settings.__annotations__["gnn"])[0]))
    if key == "layer":
        from torch_geometric.nn import conv

        return list(conv.__all__)
    from graphs.transforms import NAMES

    return list(NAMES)
