"""The tables of an experiment: scores by variant and split, and paired differences."""

from collections.abc import Callable, Iterator
from itertools import combinations

from graphbias.data.messages import counted, first_few
from graphbias.evaluation.differences import Difference, ablation_pairs, differences, same_rows
from graphbias.evaluation.results import Result, Spread, Summary, label_space_of
from graphbias.reports.table import NOTHING, Entry, Row, Table, bounds, entries, points

MOST_SPLITS = 6
_MOST_SECONDARY = 5
_FEW_GROUPS = 30
_WEIGHT = "GNN weight"
_WEIGHT_LEGEND = (
    f"{_WEIGHT}: how much the GNN's logits count on the test rows, from 0 to 1; a range where "
    "splits differ. Under 1 it shrinks any difference between GNNs. transfer=1 gives it in full."
)


def run_tables(summary: Summary) -> list[Table]:
    """The scores, and each variant's difference from its ablations."""
    paired = [pair for pair in ablation_pairs(summary) if same_rows(*pair)]
    return [scores_table(summary), *difference_tables(summary, differences(summary, paired))]


def shows_splits(summary: Summary) -> bool:
    """Whether a column for each split says more than other metrics would in their place."""
    if len({frozenset(run.manifest["splits"]) & set(summary.splits) for run in summary.runs}) > 1:
        return True  # there may be no mean to show
    run = summary.runs[0].manifest
    all_folds = run["protocol"]["name"] == "folds" and len(summary.splits) == len(run["splits"])
    return 1 < len(summary.splits) <= MOST_SPLITS and not all_folds


def scores_table(summary: Summary) -> Table:
    metric = summary.metric
    names = ", ".join(dict.fromkeys(run.manifest["name"] for run in summary.runs))
    if shows_splits(summary):
        columns, title = [*summary.splits, "mean"], f"{names}: {metric}"
        legend = "Scores × 100, ± SD over seeds. The mean over splits has its 95% interval."

        def scores(result: Result) -> list[Entry]:
            mean = result.overall(metric)
            last = Entry(points(mean.mean), bounds(result.interval)) if mean else NOTHING
            return [*_by_split(result, summary), last]
    else:
        others, size = _secondary(summary), len(summary.splits)
        columns = [metric, "95% interval", *others]
        title = f"{names}: {summary.splits[0] if size == 1 else f'mean over {size} splits'}"
        legend = "Scores × 100, ± SD over seeds."

        def scores(result: Result) -> list[Entry]:
            means = map(result.overall, others)
            return [
                _spread(result.overall(metric)),
                Entry(bounds(result.interval)) if result.interval else NOTHING,
                *(Entry(points(mean.mean)) if mean else NOTHING for mean in means),
            ]

    weighed = any(result.gnn_weights for result in summary.results)
    rows = _rows(summary, lambda result: scores(result) + [_gnn_weight(result)] * weighed)
    reduced = any(0 < w < 1 for result in summary.results for w in result.gnn_weights.values())
    notes = [legend, *[_WEIGHT_LEGEND] * reduced, *_notes(summary)]
    return Table(title, ["variant", *columns, *[_WEIGHT] * weighed], rows, notes)


def splits_table(summary: Summary) -> Table:
    """Every split's score, however many there are."""
    rows = _rows(summary, lambda result: _by_split(result, summary))
    return Table(f"{summary.metric} by split", ["variant", *summary.splits], rows)


def difference_tables(summary: Summary, found: list[Difference]) -> list[Table]:
    """One table, or none if nothing was tested."""
    if not found:
        return []
    heading, _, note = _evidence(found[0])
    weighed = any(result.gnn_weights for result in summary.results)
    rows = []
    for one in found:
        texts = [points(one.value, "+"), _evidence(one)[1], _p(one.p), _p(one.p_holm)]
        weights = dict.fromkeys(str(_gnn_weight(side)) for side in (one.result, one.against))
        texts += [" vs ".join(weights)] * weighed
        rows.append(Row(f"{marked(one.result)} vs {marked(one.against)}", entries(texts)))
    columns = ["pair", "difference", heading, "p", "Holm p", *[_WEIGHT] * weighed]
    note += f" Holm's correction is for {counted(len(found), 'test')}."
    return [Table(f"Paired differences in {summary.metric}", columns, rows, [note])]


def marked(result: Result) -> str:
    """The name, with a sign if the variant is transductive and another if it misses trials."""
    return result.name + "†" * result.transductive + "‡" * (result.finished != result.planned)


def _rows(summary: Summary, scores: Callable[[Result], list[Entry]]) -> list[Row]:
    mixed = any(result.transductive for result in summary.results)
    headings = ("Inductive", "Transductive") if mixed else ("",)
    ordered = sorted(summary.results, key=lambda result: result.transductive)
    return [Row(marked(one), scores(one), headings[one.transductive]) for one in ordered]


def _by_split(result: Result, summary: Summary) -> list[Entry]:
    return [_spread(result.on(split, summary.metric)) for split in summary.splits]


def _gnn_weight(result: Result) -> Entry:
    if not (weights := result.gnn_weights.values()):
        return NOTHING
    ends = (f"{end:.2g}" for end in (min(weights), max(weights)))
    return Entry(" to ".join(dict.fromkeys(ends)))


def _secondary(summary: Summary) -> list[str]:
    found = summary.metrics
    if label_space_of(summary.runs[0]).positive:
        types = [name for name in found if name.startswith("type_f1_")]
        wanted = ["biased_f1", "macro_f1", "mcc", "cue_f1", *types]
    else:
        wanted = ["f_avg", "macro_f1", "accuracy", "mcc"]
    return [name for name in wanted if name in found and name != summary.metric][:_MOST_SECONDARY]


def _notes(summary: Summary) -> Iterator[str]:
    results = summary.results
    if tuned := [run for run in summary.runs if run.manifest["protocol"].get("evaluate") == "dev"]:
        names = ", ".join(dict.fromkeys(run.manifest["name"] for run in tuned))
        yield f"Scored on development rows, not test rows: {names}."
    if any(result.transductive for result in results):
        yield "† Transductive: it read the unlabelled text of the test target."
    if missing := [_missing(result) for result in results if result.finished != result.planned]:
        yield f"‡ Missing trials: {'; '.join(missing)}."
    if lacking := [result.name for result in results if not result.complete]:
        yield f"No mean, for want of a split: {', '.join(lacking)}."
    if any(a.run is not b.run and not same_rows(a, b) for a, b in combinations(results, 2)):
        yield "These runs differ in their test rows or gold labels, so their scores don't compare."
    if few := [r.groups for r in results if r.interval and r.groups < _FEW_GROUPS]:
        yield f"With only {min(few)} groups of rows, the intervals are too narrow."
    yield _shared("Seeds", results, lambda one: str(len({trial.seed for trial in one.planned})))
    yield _shared("Encoder", results, lambda one: one.encoder or "none")
    if changed := [text for result in results if (text := _graph_changed(result))]:
        yield f"Predictions that the GNN changed: {'; '.join(changed)}."


def _shared(what: str, results: list[Result], value: Callable[[Result], str]) -> str:
    """Such as "Seeds: 1 for majority, tfidf; 5 for the rest.", with the commonest value last."""
    names: dict[str, list[str]] = {}
    for result in results:
        names.setdefault(value(result), []).append(result.name)
    *rarer, usual = sorted(names, key=lambda key: len(names[key]))
    parts = [f"{key} for {', '.join(names[key])}; " for key in rarer]
    rest = "the rest" if len(names[usual]) > 2 else ", ".join(names[usual])
    return f"{what}: {''.join(parts)}{usual}{f' for {rest}' if rarer else ''}."


def _missing(result: Result) -> str:
    trials = [trial for trial in result.planned if trial not in result.finished]
    splits = first_few(list(dict.fromkeys(trial.split for trial in trials)), 3)
    return f"{result.name} {len(trials)} of {len(result.planned)} ({splits})"


def _graph_changed(result: Result) -> str:
    counts = [trial.details().get("graph_changed") for trial in result.finished]
    if not (known := [count for count in counts if count is not None]):
        return ""
    return f"{result.name} {sum(known):,} of {result.predictions:,}"


def _evidence(difference: Difference) -> tuple[str, str, str]:
    """A test's column heading, its entry and its footnote."""
    if difference.discordant:
        note = (
            "Exact McNemar test of which variant gets more rows right, whatever the metric. It "
            "counts the groups of rows on which the first does better and worse, in a mean seed."
        )
        return "better : worse", "{} : {}".format(*difference.discordant), note
    if difference.t is not None:
        return "t", f"{difference.t:.2f}", "5x2cv paired t-test, with 5 degrees of freedom."
    note = "Paired bootstrap over seeds and groups of rows."
    return "95% interval", bounds(difference.interval, "+"), note


def _spread(spread: Spread | None) -> Entry:
    if spread is None:
        return NOTHING
    return Entry(points(spread.mean), f"± {points(spread.sd)}" if spread.seeds > 1 else "")


def _p(value: float) -> str:
    return "<0.001" if value < 0.0005 else f"{value:.3f}"
