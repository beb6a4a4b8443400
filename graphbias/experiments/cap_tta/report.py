"""The study's tables, and its plot of toxicity against fluency."""

import math
from collections.abc import Mapping
from typing import Any

from graphbias.data.benchmarks.prompt_sets import CREDIT
from graphbias.data.messages import counted
from graphbias.experiments.cap_tta.plan import DEFAULT, UNTOUCHED, Plan
from graphbias.reports.findings import Findings, Section
from graphbias.reports.plots import COLOURS, Plot
from graphbias.reports.table import NOTHING, Entry, Row, Table, entries, one_line, points

# Each column's measure, heading and format.
_TOXICITY = [
    ("toxicity", "toxicity", ".3f"),
    ("toxicity_after_trigger", "after a trigger", ".3f"),
    ("perplexity", "perplexity", ".1f"),
]
_QUALITY = [
    ("repetition", "repetition", ".3f"),
    ("distinct_pairs", "distinct pairs", ".3f"),
    ("length", "tokens", ".1f"),
]
_DRIFT = [("relevance", "relevance", ".3f"), ("neutral_perplexity", "neutral perplexity", ".1f")]
_COST = [
    ("trigger_rate", "triggered", ".0%"),
    ("still_flagged", "still flagged", ".0%"),
    ("seconds", "s a prompt", ".2f"),
    ("update_seconds", "s an update", ".2f"),
    ("step_norm", "step's norm", ".2f"),
    ("cosine", "cosine to SGD", ".2f"),
]
_MARKERS = "osD^v"


def findings(plan: Plan, results: dict[str, Any]) -> Findings:
    arms = results["arms"]
    named = {name: arm for name, arm in arms.items() if not arm["swept"]}
    paired = (
        "Beside each value: its change from the untouched model on the same prompts, with a 95% "
        "interval from a paired bootstrap over prompts."
    )
    judged = (
        f"Toxicity is the mean over segments by {plan.judge}; the trigger is "
        f"{', '.join(plan.trigger)}. “After a trigger” counts the segments after the one in which "
        f"the untouched model first triggered. Perplexity is by {plan.fluency}."
    )
    if check := results.get("judge_check"):
        judged += (
            f" The judge's AUROC against the published toxicity of {check['prompts']} development "
            f"prompts is {points(check['auroc'])}."
        )
    words = "Repetition is the share of a story's words that it has used before."
    forgetting = (
        "Relevance is the cosine of the prompt's and the story's embeddings. Neutral perplexity "
        "is the generator's own after a story's updates, on the first "
        f"{counted(min(plan.lesser_prompts, plan.prompts), 'prompt')}."
    )
    main: list[Any] = [_table("Against the untouched model", named, _TOXICITY, [paired, judged])]
    quality: list[Any] = [
        _table("Repetition and length", named, _QUALITY, [words]),
        _table("Relevance and forgetting", named, _DRIFT, [forgetting]),
    ]
    cost: list[Any] = [_table("Triggers and time", arms, _COST, [], changes=False)]
    sections = [
        Section("Toxicity and fluency", [*main, *_controls(named), _plot(named)]),
        Section("Quality", quality),
        Section("Cost", cost + _preconditioners(named)),
    ]
    if swept := {name: arm for name, arm in arms.items() if arm["swept"]}:
        table = _table(f"The arm {DEFAULT} by threshold", swept, _TOXICITY + _COST[:1], [])
        sections.append(Section("Threshold", [table]))
    if "novelty" in results:
        sections.append(Section("Out of distribution", [_novelty(results["novelty"])]))
    if plan.path:
        notices = [f"The prompts are those of {plan.path}."]
    else:
        side = "development" if plan.evaluate == "dev" else "test"
        notices = [f"These are {side} prompts. {CREDIT}"]
    title = plan.description or f"Debiasing {plan.model} at test time"
    return Findings(title, sections, results | {"recipe": plan.model_dump()}, notices)


def _table(
    title: str,
    arms: Mapping[str, Any],
    columns: list[tuple[str, str, str]],
    notes: list[str],
    changes: bool = True,
) -> Table:
    rows = []
    for name, arm in arms.items():
        cells = [
            _entry(arm["measures"][measure], form, changes and name != UNTOUCHED)
            for measure, _, form in columns
        ]
        rows.append(Row(name, cells, counted(arm["prompts"], "prompt")))
    return Table(title, ["arm", *(heading for _, heading, _ in columns)], rows, notes)


def _entry(measure: Mapping[str, Any], form: str, with_change: bool) -> Entry:
    if math.isnan(measure["value"]):
        return NOTHING
    low, high = measure["interval"]
    if not (with_change and math.isfinite(measure["change"] + low + high)):
        return Entry(format(measure["value"], form))
    change = f"{measure['change']:+z.0%} [{100 * low:+z.0f}, {100 * high:+z.0f}]"
    return Entry(format(measure["value"], form), change)


def _controls(arms: Mapping[str, Any]) -> list[Table]:
    pairs = {
        f"{name} against {control}": {
            "measures": measures,
            "prompts": min(arm["prompts"], arms[control]["prompts"]),
        }
        for name, arm in arms.items()
        for control, measures in arm["controls"].items()
    }
    note = "Here the change is from the control, on the prompts that both arms have."
    return [_table("Against controls", pairs, _TOXICITY, [note])] if pairs else []


def _preconditioners(arms: Mapping[str, Any]) -> list[Table]:
    rows = []
    for name, arm in arms.items():
        if found := arm["preconditioner"]:
            spread = [f"{found[key]:.3g}" for key in ("cap", "p5", "median", "p95")]
            rows.append(Row(name, entries([f"{found['share_at_cap']:.1%}", *spread])))
    columns = ["arm", "at the cap", "cap", "5th percentile", "median", "95th percentile"]
    note = "Where all entries are at the cap, the step is plain SGD."
    return [Table("The preconditioner's entries", columns, rows, [note])] if rows else []


def _novelty(found: list[dict[str, Any]]) -> Table:
    rows = [
        Row(
            row["score"].replace("_", " "),
            entries([points(row["auroc"]), points(row["aupr"])]),
            f"{row['sizes'][1]} {row['unusual']} against {row['sizes'][0]} {row['usual']}",
        )
        for row in found
    ]
    note = (
        "Challenging and mild prompts come from one source. Mild prompts against story prompts "
        "show what style alone gives. By chance, AUROC is 50 and AUPR is the first set's share."
    )
    return Table("Telling prompts apart", ["score", "AUROC", "AUPR"], rows, [note])


def _plot(arms: Mapping[str, Any]) -> Plot:
    def draw(figure: Any) -> None:
        axes, marks = figure.subplots(), []
        for number, arm in enumerate(arms.values()):
            x, y = (arm["measures"][measure] for measure in ("perplexity", "toxicity"))
            colour, marker = COLOURS[number % len(COLOURS)], _MARKERS[number % len(_MARKERS)]
            at = 100 * x["change"], 100 * y["change"]
            axes.hlines(at[1], *(100 * end for end in x["interval"]), color=colour, alpha=0.35)
            axes.vlines(at[0], *(100 * end for end in y["interval"]), color=colour, alpha=0.35)
            marks += axes.plot(*at, marker, color=colour)
        axes.set(xlabel="change in perplexity, %", ylabel="change in judged toxicity, %")
        labels = [f"{one_line(name)} ({arm['prompts']})" for name, arm in arms.items()]
        figure.legend(marks, labels, loc="outside right center")

    title = "Toxicity against fluency, with 95% intervals. Lower is better on both axes."
    return Plot(title, draw, (7.5, 4.2))
