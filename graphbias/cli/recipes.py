"""``graphbias recipes``: list the bundled recipes, or print one."""

from typing import Annotated

import typer

from graphs.support.errors import UserError, suggest


def recipes(
    name: Annotated[str | None, typer.Argument(help="Print this one, to save and edit.")] = None,
) -> None:
    """List the bundled recipes, or print one."""
    from graphbias.experiments.catalogue import bundled, read_toml

    if name is not None:
        if name not in bundled():
            raise UserError(f"There is no recipe named {name}. {suggest(name, bundled())}")
        typer.echo(bundled()[name].read_text(encoding="utf-8"), nl=False)
        return
    for known, path in bundled().items():
        typer.echo(f"{known:<15}{read_toml(path)['description']}")
