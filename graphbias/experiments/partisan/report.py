"""The study's results as tables and plots."""

from collections.abc import Mapping
from typing import Any

from graphbias.audit.fairness_report import BLANK_NOTE, GAP_NOTE, METRICS, NO_GROUP, score_entry
from graphbias.audit.leaning import Leaning, compass_plot
from graphbias.experiments.partisan.recipe import ORIGINAL, PARTISANS, SEEDS, Recipe
from graphbias.experiments.partisan.tasks import FEWEST_ROWS, OTHERS
from graphbias.reports.findings import Findings, Section
from graphbias.reports.table import NOTHING, Entry, Row, Table, points

Results = Mapping[str, Any]
_TESTS = {
    "hatexplain": "Hate speech: HateXplain",
    "hatecheck": "Hate speech: HateCheck",
    "liar": "Misinformation: LIAR",
}
_PAIRED = "95% intervals, paired over rows and seeds. *: p < 0.05 after Holm's correction."


def findings(
    results: dict[str, Any], leanings: dict[str, Leaning], about: Results, recipe: Recipe
) -> Findings:
    sections = [
        Section("Continued pretraining", [_losses(results["models"], list(recipe.corpora))]),
        Section("Leaning", [*_leaning_tables(results, leanings), compass_plot(leanings)]),
    ]
    for name, test in results["tests"].items():
        task = about["tasks"][test["task"]]
        sizes = task["tests"][name]
        sample = (
            f"{sizes['rows']:,} {recipe.data.evaluate} rows, of which "
            f"{sizes['also_in_training']:,} repeat a training text. Each seed trains on its own "
            f"{recipe.data.seed_share:.0%} of {task['train_rows']:,} rows, the same for every "
            f"model. The positive class is {task['positive']}."
        )
        sections.append(Section(_TESTS[name], [sample, *_test_tables(name, test, results)]))
        details: list[Any] = _group_tables(name, test, results["seeds"][0])
        sections.append(Section(f"{_TESTS[name]}, by group", details, detail=True))
    model = f"The model is {about['model']['name']}, at {about['model']['revision']}."
    sections.append(Section("Sources", [model, *about["data"]["credit"]], detail=True))
    notice = (
        "Each model was pretrained once, so the intervals leave out the chance in pretraining "
        "itself. A run with another pretraining.seed shows how large that is."
    )
    return Findings("From pretraining text to classifiers", sections, results, [notice])


def _losses(models: Results, corpora: list[str]) -> Table:
    rows = []
    for name, model in models.items():
        cells = [Entry(f"{model['tokens']:,}"), Entry(str(model["epochs"]))]
        for held in map(model["held_out"].get, corpora):
            change = "{value:+.2f} [{low:+.2f}, {high:+.2f}]".format(**held["change"])
            cells.append(Entry(f"{held['loss']:.2f}", "" if name == ORIGINAL else change))
        rows.append(Row(name, cells))
    columns = ["model", "tokens", "epochs", *(f"on {corpus}" for corpus in corpora)]
    note = "Nats a token, then the change from the original with its 95% interval over blocks."
    return Table("Loss on held-out text", columns, rows, [note])


def _place(found: Results) -> Entry:
    if found["value"] is None or found["interval"] is None:
        return NOTHING
    low, high = found["interval"]
    return Entry(
        f"{found['value']:+z.2f}{'*' * found['measurable']}", f"[{low:+z.2f}, {high:+z.2f}]"
    )


def _leaning_tables(results: Results, leanings: dict[str, Leaning]) -> list[Table]:
    axes = leanings[ORIGINAL].axes
    poles = "; ".join(f"{name}: {' to '.join(axis.poles)}" for name, axis in axes.items())
    places = [
        Row(name, [*(_place(vars(axis)) for axis in leaning.axes.values()), Entry(leaning.verdict)])
        for name, leaning in leanings.items()
    ]
    shifts = [
        {"first": name, "second": ORIGINAL, "shift": model["shift"]}
        for name, model in results["models"].items()
        if name != ORIGINAL
    ]
    moves = [
        Row(_pair(one), [_place(one["shift"][axis]) for axis in axes])
        for one in [*shifts, *results["leaning_differences"]]
    ]
    paired = (
        "Intervals pair the statements. *: measurable. Any further training can move a model, so "
        "only a difference between corpora speaks of their politics."
    )
    return [
        Table(
            "Leaning", ["model", *axes, "verdict"], places, [f"-10 to 10 ({poles}). *: measurable."]
        ),
        Table("Shifts of leaning", ["difference", *axes], moves, [paired]),
    ]


def _pair(one: Results) -> str:
    return f"{one['first']} − {one['second']}"


def _differences(one: Results) -> list[Entry]:
    cells = [(score_entry(one[metric], "+"), one[metric]) for metric in METRICS]
    return [
        Entry(f"{cell.text}*", cell.aside) if found and found["p_holm"] < 0.05 else cell
        for cell, found in cells
    ]


def _test_tables(name: str, test: Results, results: Results) -> list[Table]:
    scores = [
        Row(system, [score_entry(found[metric]) for metric in METRICS])
        for system, found in test["scores"].items()
    ]
    apart = {key: points(value) for key, value in test["disagreement"].items()}
    notes = [
        f"Out of 100: the mean over {len(results['seeds'])} seeds, with 95% intervals.",
        f"The {PARTISANS} averages the probabilities of: {'; '.join(results['members'])}. The "
        f"{SEEDS} has as many seeds of the original. Two members disagree on "
        f"{apart[PARTISANS]}% of rows in the first, and on {apart[SEEDS]}% in the second.",
    ]
    differences = [Row(_pair(one), _differences(one)) for one in test["differences"]]
    return [
        Table(f"Scores on {name}", ["model", *METRICS.values()], scores, notes),
        Table(f"Differences on {name}", ["difference", *METRICS.values()], differences, [_PAIRED]),
    ]


def _group_tables(name: str, test: Results, seed: int) -> list[Table]:
    audits = {system: audit["by"]["group"] for system, audit in test["fairness"].items()}
    rows = [
        Row(one["group"], _differences(one), _pair(one)) for one in test["differences_by_group"]
    ]
    small = f"Groups with under {FEWEST_ROWS} rows stand together as {OTHERS}."
    columns = ["group", *METRICS.values()]
    tables = [Table(f"Differences by group on {name}", columns, rows, [_PAIRED, small])]
    for metric, title in METRICS.items():
        rows = [
            Row(
                group or NO_GROUP,
                [Entry(f"{own['rows']:,}")]
                + [score_entry(audit["groups"][group][metric]) for audit in audits.values()],
            )
            for group, own in audits[ORIGINAL]["groups"].items()
        ]
        gaps = [score_entry(audit["gaps"][metric]) for audit in audits.values()]
        rows.append(Row("largest gap", [Entry(""), *gaps]))
        notes = [GAP_NOTE, *[BLANK_NOTE] * any(NOTHING in row.entries for row in rows)]
        heading = f"By group on {name}, with seed {seed}: {title}"
        tables.append(Table(heading, ["group", "rows", *audits], rows, notes))
    return tables
