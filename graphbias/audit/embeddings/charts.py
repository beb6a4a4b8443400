"""Words along a bias axis, and gaps before and after mitigation."""

from typing import TYPE_CHECKING, Any

import numpy as np

from graphbias.audit.embeddings.measuring import Association
from graphbias.reports.plots import COLOURS, Plot
from graphbias.reports.table import one_line

if TYPE_CHECKING:
    from graphbias.audit.embeddings.diffusion import Diffusion

METHOD_NAMES = {
    "none": "before",
    "embedding": "at the embedding",
    "classifier": "at the classifier",
}
_MOST_WORDS = 80
_WIDTH = 8.0
_CHARACTERS_ACROSS = 105
_LONGEST_LABEL = 24


def bias_axis(association: Association) -> Plot:
    """Each word stands at its bias, in the lowest free lane of its side. Height means nothing."""
    words = list(association.bias)
    if len(words) > _MOST_WORDS:
        words = words[: _MOST_WORDS // 2] + words[-_MOST_WORDS // 2 :]
    low, high = min(association.bias[words[-1]], 0), max(association.bias[words[0]], 0)
    span = (high - low) or 1
    lanes, height = [], 0
    for members in association.words.values():
        ends: list[float] = []
        placed = []
        for word in (word for word in reversed(words) if word in members):
            bias, label = association.bias[word], one_line(word)[:_LONGEST_LABEL]
            lane = next((at for at, end in enumerate(ends) if end < bias), len(ends))
            ends[lane : lane + 1] = [bias + span * (len(label) + 3) / _CHARACTERS_ACROSS]
            placed.append((bias, height + lane, label))
        lanes.append(placed)
        height += len(ends) + 1

    def draw(figure: Any) -> None:
        axes = figure.subplots()
        axes.axvline(0, color=COLOURS[-1], linewidth=0.8)
        marks = []
        for placed, colour in zip(lanes, COLOURS, strict=False):
            marks.append(axes.scatter([p[0] for p in placed], [p[1] for p in placed], 12, colour))
            for bias, lane, label in placed:
                axes.annotate(
                    label,
                    (bias, lane),
                    (4, 0),
                    textcoords="offset points",
                    va="center",
                    color=colour,
                    size=8,
                )
        first, second = map(one_line, association.sides)
        axes.set(xlim=(low - 0.03 * span, high + 0.13 * span), ylim=(-1, height - 1), yticks=[])
        axes.set_xlabel(f"← nearer {second} · cosine difference · nearer {first} →")
        axes.spines["left"].set_visible(False)
        figure.legend(
            marks, [*map(one_line, association.words)], loc="outside upper center", ncols=2
        )

    title = f"{association.concept} along the {association.groups} axis"
    return Plot(title, draw, (_WIDTH, 1.1 + 0.15 * height))


def before_and_after(diffusion: "Diffusion") -> Plot:
    def draw(figure: Any) -> None:
        panels = figure.subplots(1, len(diffusion.gaps), sharex=True, sharey=True, squeeze=False)[0]
        for axes, axis in zip(panels, diffusion.gaps, strict=True):
            gaps = [method.gaps[axis] for method in diffusion.mitigations.values()]
            names, errors = list(METHOD_NAMES.values()), [g.gap.high - g.gap.value for g in gaps]
            axes.barh(
                names, [g.gap.value for g in gaps], xerr=errors, color=COLOURS[:3], ecolor="#444444"
            )
            axes.scatter(
                [g.chance for g in gaps],
                names,
                30,
                "white",
                marker="D",
                edgecolors="black",
                label="chance",
                zorder=3,
            )
            axes.set(title=axis, xlabel="gap on held-out names", xlim=(0, None))
        panels[0].invert_yaxis()
        panels[-1].legend(loc="lower right")

    return Plot("The gap before and after, with 95% intervals", draw, (_WIDTH, 2.3))


def group_means(diffusion: "Diffusion") -> Plot:
    order = [
        (axis, group)
        for axis, gap in reversed(diffusion.gaps.items())
        for group in sorted(gap.group_means, key=gap.group_means.__getitem__)
    ]

    def draw(figure: Any) -> None:
        axes = figure.subplots()
        for (name, method), marker in zip(diffusion.mitigations.items(), "osD", strict=True):
            means = np.array([method.gaps[axis].group_means[group] for axis, group in order])
            axes.scatter(
                means, [group for _, group in order], 22, marker=marker, label=METHOD_NAMES[name]
            )
        axes.set_xlabel("mean sentiment score of held-out names")
        axes.grid(axis="y", alpha=0.3)
        figure.legend(loc="outside upper center", ncols=3)

    return Plot("Each group's score before and after", draw, (_WIDTH, 1.2 + 0.22 * len(order)))
