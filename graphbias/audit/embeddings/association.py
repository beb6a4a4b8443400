"""How words lean between two groups: the cosine difference, and WEAT (Caliskan et al., 2017)."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from graphbias.audit.embeddings.lookup import Found, TooFewWords, look_up
from graphbias.data.vectors import Vectors
from graphs.support.errors import UserError

PERMUTATIONS = 10_000
MOST_PERMUTATIONS = 10_000_000
_MOST_EXACT = 1_000_000
_VALUES_AT_ONCE = 1 << 20
_TIE = 1e-12


@dataclass(frozen=True)
class Weat:
    """A positive ``effect_size`` means that X goes with A, and Y with B.

    ``p_value`` is one-sided in that direction, as published. It is ``exact`` when every split of
    the targets was counted. ``missing`` holds the words that couldn't be used.
    """

    effect_size: float
    statistic: float
    p_value: float
    p_two_sided: float
    exact: bool
    permutations: int
    missing: list[str]


def cosine_bias(
    vectors: Vectors, words: Sequence[str], a: Sequence[str], b: Sequence[str]
) -> dict[str, float]:
    """Each known word's mean cosine to ``a`` less that to ``b``, from the highest down."""
    (found,) = _required(vectors, words=words)
    return ranked(found.words, found.units @ bias_axis(*_required(vectors, a=a, b=b)))


def weat(
    vectors: Vectors,
    x: Sequence[str],
    y: Sequence[str],
    a: Sequence[str],
    b: Sequence[str],
    *,
    permutations: int = PERMUTATIONS,
    seed: int = 0,
) -> Weat:
    """Test whether the targets ``x`` and ``y`` differ in their leaning to ``a`` against ``b``."""
    check_sampling(permutations, seed)
    return weat_of(_required(vectors, x=x, y=y), _required(vectors, a=a, b=b), permutations, seed)


def weat_of(targets: list[Found], attributes: list[Found], permutations: int, seed: int) -> Weat:
    x, y = (side.units @ bias_axis(*attributes) for side in targets)
    both = np.concatenate([x, y])
    if (spread := both.std(ddof=1)) < _TIE:
        raise TooFewWords(
            f"Every word of {targets[0].name!r} and {targets[1].name!r} leans exactly alike, so "
            "there is no effect size. Use other words."
        )
    # With the mean taken off, a split's difference of means is proportional to one side's sum.
    both -= both.mean()
    observed = both[: len(x)].sum()
    splits = math.comb(len(both), len(x))
    exact = splits <= _MOST_EXACT
    if not exact:
        blocks = shuffled(both, permutations, np.random.default_rng(seed))
        sums = np.concatenate([[observed], *(block[:, : len(x)].sum(axis=1) for block in blocks)])
    else:
        sums = _subset_sums(both, len(x)) if len(x) <= len(y) else -_subset_sums(both, len(y))
    return Weat(
        effect_size=float((x.mean() - y.mean()) / spread),
        statistic=float(x.sum() - y.sum()),
        p_value=float((sums >= observed - _TIE).mean()),
        p_two_sided=float((abs(sums) >= abs(observed) - _TIE).mean()),
        exact=exact,
        permutations=splits if exact else permutations,
        missing=[word for side in targets + attributes for word in side.missing + side.shared],
    )


def bias_axis(a: Found, b: Found) -> np.ndarray:
    """A unit vector's product with this is its mean cosine to ``a`` less that to ``b``."""
    return a.units.mean(axis=0) - b.units.mean(axis=0)


def ranked(words: Sequence[str], scores: Sequence[float] | np.ndarray) -> dict[str, float]:
    return {words[at]: float(scores[at]) for at in np.argsort(np.negative(scores), kind="stable")}


def shuffled(values: np.ndarray, times: int, random: np.random.Generator) -> Iterator[np.ndarray]:
    """Permutations of ``values``, one a row, in blocks of a bounded size."""
    step = max(_VALUES_AT_ONCE // len(values), 1)
    for start in range(0, times, step):
        yield random.permuted(np.tile(values, (min(step, times - start), 1)), axis=1)


def check_sampling(permutations: int, seed: int) -> None:
    if not 1 <= permutations <= MOST_PERMUTATIONS:
        raise UserError(f"permutations is {permutations:,}. Give 1 to {MOST_PERMUTATIONS:,}.")
    if not 0 <= seed < 2**32:
        raise UserError(f"seed is {seed}. Give 0 to {2**32 - 1}.")


def _subset_sums(values: np.ndarray, size: int) -> np.ndarray:
    """The sum of every choice of ``size`` values."""
    sums = [np.zeros(1)] + [np.zeros(0)] * size
    for value in values:
        for count in range(size, 0, -1):
            sums[count] = np.concatenate([sums[count], sums[count - 1] + value])
    return sums[size]


def _required(vectors: Vectors, **sides: Sequence[str]) -> list[Found]:
    lists = {name: [words] if isinstance(words, str) else words for name, words in sides.items()}
    return [found.require() for found in look_up(vectors, lists)]
