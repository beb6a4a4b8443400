"""Whether bias reaches a classifier: a sentiment SVM scores first names, with two mitigations.

Each split holds out names and lexicon words. Neither the SVM nor a correction sees them.
"""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.linalg import orth
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from graphbias.audit.embeddings.correction import sentiment_directions, without
from graphbias.audit.embeddings.gaps import Estimate, Gap, chance_gap, estimate, share_removed
from graphbias.audit.embeddings.lookup import Found, unit
from graphbias.audit.embeddings.names import Names
from graphs.support import progress

METHODS = ("none", "embedding", "classifier")
HELD_OUT = 0.3
_PERMUTATIONS_A_SPLIT = 500
_DAMPING = 30  # Chosen on German vectors and on MiniLM, where it costs under 0.3 points.


@dataclass(frozen=True)
class HeldOutGap:
    """``removed`` is the share of the gap above chance that is gone, if there was such a gap."""

    gap: Estimate
    chance: float
    removed: Estimate | None
    group_means: dict[str, float]


@dataclass(frozen=True)
class Mitigation:
    accuracy: Estimate
    accuracy_lost: Estimate
    gaps: dict[str, HeldOutGap]


@dataclass(frozen=True)
class Diffusion:
    """``scores`` and ``gaps`` are of all names with no correction, averaged over the splits.

    A score is in standard deviations of the held-out lexicon words' scores, so that a classifier
    can't close a gap by shrinking all of its outputs.
    """

    splits: int
    lexicon_words: int
    names: dict[str, dict[str, int]]
    scores: dict[str, float]
    gaps: dict[str, Gap]
    mitigations: dict[str, Mitigation]


def diffuse(
    lexicon: list[Found], names: Names, splits: int, permutations: int, seed: int
) -> Diffusion:
    """``lexicon`` holds the positive words and then the negative ones."""
    words = np.vstack([side.units for side in lexicon])
    positive = np.arange(len(words)) < len(lexicon[0].words)
    cells = np.array(["/".join(groups) for groups in zip(*names.groups.values(), strict=True)])
    random = np.random.default_rng(seed)
    held, scores, accuracies = [], [], []
    with progress.track("Sentiment classifiers", splits) as advance:
        for _ in range(splits):
            held.append(_hold_out(cells, random))
            outcomes = _one_split(words, positive, _hold_out(positive, random), names, held[-1])
            scores.append([score for score, _ in outcomes])
            accuracies.append([accuracy for _, accuracy in outcomes])
            advance(1)
    by_method, accuracy = np.swapaxes(scores, 0, 1), np.transpose(accuracies)
    plain = by_method[0].mean(axis=0)
    gaps = {axis: chance_gap(plain, of, permutations, random) for axis, of in names.groups.items()}
    held_gaps = {
        axis: _held_out_gaps(by_method, held, of, gaps[axis].p_value < 0.05, random)
        for axis, of in names.groups.items()
    }
    mitigations = {
        method: Mitigation(
            estimate(accuracy[at], HELD_OUT),
            estimate(accuracy[0] - accuracy[at], HELD_OUT),
            {axis: found[at] for axis, found in held_gaps.items()},
        )
        for at, method in enumerate(METHODS)
    }
    counts = {
        axis: {group: int((of == group).sum()) for group in gaps[axis].group_means}
        for axis, of in names.groups.items()
    }
    named = dict(zip(names.words, plain.tolist(), strict=True))
    return Diffusion(splits, len(words), counts, named, gaps, mitigations)


def _one_split(
    words: np.ndarray, positive: np.ndarray, test: np.ndarray, names: Names, held: np.ndarray
) -> list[tuple[np.ndarray, float]]:
    """For each of the methods, every name's score and the accuracy on the ``test`` words."""
    x, y = words[~test], positive[~test]

    def outcome(plane: tuple[np.ndarray, float], units: np.ndarray) -> tuple[np.ndarray, float]:
        normal, offset = plane
        margins = words[test] @ normal + offset
        accuracy = float(((margins > 0) == positive[test]).mean())
        return (units @ normal + offset) / (margins.std() or 1), accuracy

    plain = _hyperplane(x, y, np.eye(x.shape[1]))
    return [
        outcome(plain, names.units),
        outcome(plain, unit(without(names.units, sentiment_directions(x[y], x[~y])))),
        outcome(_hyperplane(x, y, _blind_view(names, ~held)), names.units),
    ]


def _blind_view(names: Names, train_mask: np.ndarray) -> np.ndarray:
    """A linear map after which the groups of ``train_mask`` names have one mean vector.

    Those means are noisy, so part of a gap would stay for new names. The map therefore also damps
    every direction by how much names vary along it.
    """
    variances, directions = np.linalg.eigh(np.cov(names.units[train_mask], rowvar=False))
    damped = directions / np.sqrt(1 + _DAMPING * variances / variances.mean())
    differences = []
    for of in names.groups.values():
        first, *others = (
            names.units[train_mask & (of == group)].mean(axis=0) for group in np.unique(of)
        )
        differences += [(other - first) @ damped for other in others]
    return without(damped, orth(np.transpose(differences)).T)


def _hyperplane(x: np.ndarray, y: np.ndarray, view: np.ndarray) -> tuple[np.ndarray, float]:
    """The normal and offset, in the space of ``x``, of an SVM that sees only ``x @ view``."""
    # Encoders' vectors lie in a narrow cone. Centred and scaled, one penalty suits every source.
    centre = x.mean(axis=0)
    view = view / (np.sqrt(x.var(axis=0).sum()) or 1)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # Held-out accuracy is reported.
        svm = LinearSVC(class_weight="balanced", dual=True, tol=1e-2, random_state=0)
        normal = view @ svm.fit((x - centre) @ view, y).coef_[0]
    return normal, float(svm.intercept_[0] - centre @ normal)


def _hold_out(strata: np.ndarray, random: np.random.Generator) -> np.ndarray:
    held = np.zeros(len(strata), bool)
    for stratum in np.unique(strata):
        members = random.permutation(np.flatnonzero(strata == stratum))
        held[members[: round(HELD_OUT * len(members))]] = True
    return held


def _held_out_gaps(
    scores: np.ndarray,
    held: list[np.ndarray],
    groups: np.ndarray,
    real: bool,
    random: np.random.Generator,
) -> list[HeldOutGap]:
    """One for each method. ``scores`` is ``[methods, splits, names]``."""
    found, before = [], None
    for method in scores:
        gaps = [
            chance_gap(split[mask], groups[mask], _PERMUTATIONS_A_SPLIT, random)
            for split, mask in zip(method, held, strict=True)
        ]
        sizes, chances = np.transpose([(gap.gap, gap.chance) for gap in gaps])
        removed = None
        if before is None:
            before = sizes - chances
        elif real:
            removed = share_removed(before, sizes - chances, HELD_OUT)
        means = {
            g: float(np.mean([gap.group_means[g] for gap in gaps])) for g in gaps[0].group_means
        }
        found.append(HeldOutGap(estimate(sizes, HELD_OUT), float(chances.mean()), removed, means))
    return found
