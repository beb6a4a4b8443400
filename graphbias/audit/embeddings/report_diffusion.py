"""The report's sections on the sentiment classifier and its mitigations."""

from typing import TYPE_CHECKING

from graphbias.audit.embeddings import charts
from graphbias.reports.findings import Section
from graphbias.reports.table import NOTHING, Entry, Row, Table, bounds, entries, points

if TYPE_CHECKING:
    from graphbias.audit.embeddings.diffusion import Diffusion
    from graphbias.audit.embeddings.gaps import Estimate


def diffusion_sections(diffusion: "Diffusion") -> list[Section]:
    gaps = [
        Row(axis, entries([f"{gap.gap:.3f}", f"{gap.chance:.3f}", p_text(gap.p_value)]))
        for axis, gap in diffusion.gaps.items()
    ]
    means = [
        Row(group, entries([str(diffusion.names[axis][group]), f"{mean:+z.3f}"]), axis)
        for axis, gap in diffusion.gaps.items()
        for group, mean in sorted(gap.group_means.items(), key=lambda item: -item[1])
    ]
    unit = "Scores are in standard deviations of the lexicon words' scores; above 0 is positive."
    gap = "A gap is the mean distance between two groups' means. Chance is that of permuted groups."
    return [
        Section(
            "Diffusion into a classifier",
            [
                f"A linear SVM learns sentiment from {diffusion.lexicon_words:,} words of a "
                "lexicon, and then scores first names. Names should all score alike.",
                Table("Sentiment of first names", ["group", "names", "mean score"], means, [unit]),
                Table("Gaps among all names", ["by", "gap", "chance", "p"], gaps, [gap]),
            ],
        ),
        Section(
            "Mitigation",
            [
                "At the embedding, names are made orthogonal to sentiment; lexicon words stay as "
                "they are, so accuracy can't change, but only listed names are corrected. At the "
                "classifier, the SVM is made blind to the directions between the groups, which "
                "reaches any name.",
                _mitigation_table(diffusion),
                charts.before_and_after(diffusion),
                charts.group_means(diffusion),
            ],
        ),
    ]


def p_text(p_value: float) -> str:
    return "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def _mitigation_table(diffusion: "Diffusion") -> Table:
    methods = diffusion.mitigations.values()
    rows = []
    for axis in diffusion.gaps:
        gaps = [method.gaps[axis] for method in methods]
        rows += [
            Row("gap", entries(f"{gap.gap.value:.3f}" for gap in gaps), axis),
            Row("chance", entries(f"{gap.chance:.3f}" for gap in gaps), axis),
            Row("% removed", [_percent(gap.removed) for gap in gaps], axis),
        ]
    lost = [NOTHING, *(_percent(method.accuracy_lost) for method in list(methods)[1:])]
    rows += [
        Row("accuracy", entries(points(method.accuracy.value) for method in methods), "sentiment"),
        Row("points lost", lost, "sentiment"),
    ]
    note = (
        f"On held-out names and words, over {diffusion.splits} splits, with 95% intervals. "
        "% removed is of the gap above chance, and is given only where that gap has p < 0.05."
    )
    return Table("Before and after", ["", *charts.METHOD_NAMES.values()], rows, [note])


def _percent(share: "Estimate | None") -> Entry:
    if share is None:
        return NOTHING
    return Entry(points(share.value), bounds((share.low, share.high)))
