"""Templates filled in with users' text, which stays text."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from graphbias.data.printable import printable


def render(template: str, path: Path, **values: Any) -> None:
    """Stream a page to ``path``, with every value escaped and made printable."""
    environment = Environment(
        loader=PackageLoader("graphbias.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    with path.open("w", encoding="utf-8") as file:
        file.writelines(map(printable, environment.get_template(template).generate(values)))
