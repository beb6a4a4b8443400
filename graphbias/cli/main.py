"""The ``graphbias`` command. Commands import what they need when they run, so help is instant."""

import os
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

import typer

from graphbias.cli import compare, evaluate, explain, graph, predict, recipes, run, train
from graphbias.training import ranks
from graphs.support import progress
from graphs.support.errors import UserError

app = typer.Typer(
    help="Stance and bias detection with graph neural networks.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _reporting(command: Callable[..., None]) -> Callable[..., None]:
    """Show a command's progress, and turn a user's mistake into one message and exit code 2."""

    @wraps(command)
    def reported(**options: Any) -> None:
        from graphbias.cli.console import Bars, say

        try:
            with progress.listening(Bars() if ranks.is_first() else progress.Listener()):
                command(**options)
        except UserError as error:
            say(str(error))
            raise typer.Exit(2) from None
        except BrokenPipeError:
            raise  # As after `| head`. Typer ends quietly.
        except OSError as error:
            say(
                f"{error.filename or 'A file'} can't be read or written: {error.strerror or error}."
            )
            raise typer.Exit(2) from None

    return reported


for _command in (
    train.train,
    predict.predict,
    evaluate.evaluate,
    explain.explain,
    graph.graph,
    run.run,
    recipes.recipes,
    compare.compare,
):
    app.command()(_reporting(_command))


def main() -> None:
    # Hugging Face's own log lines would stand beside our one message. Users can turn them on.
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    app(prog_name="graphbias")
