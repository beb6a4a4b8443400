"""``graphbias run``: an experiment from a recipe."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from graphbias.training import ranks
from graphs.support.errors import UserError

if TYPE_CHECKING:
    from graphbias.data.runs import Run
    from graphbias.experiments.recipe import Recipe


def run(
    recipe: Annotated[str, typer.Argument(help="A name from `graphbias recipes`, or a TOML file.")],
    changes: Annotated[
        list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help="Changes to the recipe.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The run folder. By default runs/RECIPE.")
    ] = None,
    code: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Python to run, whose classes the recipe may name."),
    ] = None,
) -> None:
    """Run an experiment. Run it again to go on where it stopped."""
    from graphbias.experiments.recipe import CODE

    try:
        _run(recipe, changes or [], out, code)
    except UserError as error:
        raise UserError(str(error).replace(CODE, "--code FILE")) from None


def _run(recipe: str, changes: list[str], out: Path | None, code: Path | None) -> None:
    from graphbias.experiments import launch
    from graphbias.experiments.recipe import load_recipe
    from graphbias.experiments.user_code import UserCode
    from graphbias.experiments.variants import resolve_variants

    if launch.study_of(recipe):
        from graphbias.cli.console import show_findings

        folder = out or launch.default_folder(recipe)
        findings = launch.run(recipe, changes, code=code, out=folder)
        if ranks.is_first():
            show_findings(findings, folder)
        return

    plan = load_recipe(recipe, changes)
    if code is None:  # Mistakes are found before torch is imported.
        resolve_variants(plan, named=UserCode().bind(plan))

    from graphbias.cli.console import say
    from graphbias.experiments import runner

    try:
        _show(runner.run(recipe, changes, code=code, out=out), plan)
    except runner.CellsFailed as failed:
        _show(failed.run, plan)
        say(str(failed))
        raise typer.Exit(2 if failed.mistakes_only else 1) from None


def _show(result: "Run", plan: "Recipe") -> None:
    if not ranks.is_first():
        return
    from graphbias.cli.console import out, say
    from graphbias.evaluation.results import summarise
    from graphbias.experiments.dataset import load_dataset
    from graphbias.reports.result_tables import run_tables
    from graphbias.reports.row_table import row_table
    from graphbias.reports.terminal import renderables

    out.print(*renderables(run_tables(summarise([result]))), sep="\n")
    if plan.show and (trial := result.cells[0]).finished:
        y_pred = trial.predictions()
        y_pred = y_pred.sample(min(plan.show, len(y_pred)), random_state=0)[
            ["id", "label", "prediction"]
        ]
        tested = load_dataset(plan).rows.query("weight == 1")  # Added data has ids of its own.
        rows = tested[["id", "text"]].merge(y_pred).drop(columns="id")
        out.print(
            f"\nSome predictions of {trial.variant} on {trial.split}", row_table(rows), sep="\n"
        )
    say(f"The predictions, results.csv and report.html are in {result.folder}.")
