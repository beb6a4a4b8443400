"""The ``graphbias`` command. Commands import what they need when they run, so help is instant."""

import atexit
import gc
import os
import sys
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from typing import Any

import typer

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


def _register(group: typer.Typer, names: str, prefix: str = "") -> None:
    """Each command is the function of its name, in the module of its name."""
    for name in names.split():
        module = import_module(f"graphbias.cli.{prefix}{name}")
        group.command(name)(_reporting(getattr(module, name)))


_audit = typer.Typer(help="Audit embeddings, a model's leaning, or fairness.", no_args_is_help=True)
_register(app, "check train predict evaluate summarize explain graph run recipes compare generate")
_register(app, "cache")
_register(_audit, "embeddings leaning fairness", prefix="audit_")
app.add_typer(_audit, name="audit")


def main() -> None:
    # The libraries make a million lasting objects as they load. Searching them for garbage again
    # and again, and once more at the end, took a third of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Hugging Face's own log lines would stand beside our one message. Users can turn them on.
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    app(prog_name="graphbias")
