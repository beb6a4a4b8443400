"""Finding texts that are nearly the same, without comparing every pair."""

import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

import numpy as np

from graphs.support.wording import RETWEET, folded, words

_QUOTED = re.compile(RETWEET)
_HANDLE = re.compile(r"(?:\b(?:via|cc):? )?(?<!\w)@\w+")
# Where a text was cut, with the remains of a link or an HTML entity before the ellipsis.
_CUT = re.compile(r"(?:\bh(?:t(?:t(?:ps?:?/?/?)?)?)?|&\w{0,5})? ?\.\.\.\W{0,3}$")
_LONGEST_ENDING = 20
_FEWEST_WORDS = 4
_BOILERPLATE_SHARE, _FEWEST_FOR_BOILERPLATE = 0.9, 20
# How many characters make a text a cut copy of those that begin with it, by whether it is marked.
_LEAST_STEM = {True: 20, False: 60}
# Jaccard similarities of word bigrams: one word in nine may differ, or a number in forty words.
_NEAR, _VERY_NEAR = 2 / 3, 0.9
# Banded MinHash finds a pair at `_NEAR` with probability 1 - (1 - (2/3)²)¹⁶ > 0.9999.
_BANDS, _LEAST_AGREEMENT, _TEXTS_AT_ONCE = 16, 0.3, 4096


def near_copies(texts: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Enough pairs of positions to connect each set of near copies.

    Near copies differ in handles, closing hashtags or a comment before ``RT @name:``; or one is
    the other's beginning; or they share two thirds of their word bigrams. Words that nearly all
    the texts hold don't count, so a common header or signature makes no copies.
    """
    cores = _without_boilerplate([_core(text) for text in texts])
    first: dict[str, int] = {}
    for place, (core, _) in enumerate(cores):
        if core and first.setdefault(core, place) != place:
            yield first[core], place
    distinct, places = list(first), list(first.values())
    cut = {core for core, marked in cores if marked}
    for a, b in chain(_beginnings(distinct, cut), _similar(distinct)):
        yield places[a], places[b]


def _core(text: str) -> tuple[str, bool]:
    """The words that copies share, and whether the text is marked as cut or as a retweet."""
    whole = folded(text).rstrip()
    ending = _CUT.search(whole, max(0, len(whole) - _LONGEST_ENDING))
    whole = whole[: ending.start()] if ending else whole
    marked = bool(ending) or text[:4].lower() == "rt @"
    if "@" in whole or "#" in whole:
        kept = _HANDLE.sub(" ", _QUOTED.split(whole)[-1]).split()
        while kept and (kept[-1].startswith("#") or not words(kept[-1])):
            kept.pop()
        if len(core := words(" ".join(kept))) >= _FEWEST_WORDS:
            return " ".join(core), marked
    return " ".join(words(whole)), marked


def _without_boilerplate(cores: list[tuple[str, bool]]) -> list[tuple[str, bool]]:
    distinct = {core for core, _ in cores}
    counts = Counter(chain.from_iterable(set(core.split()) for core in distinct))
    least = max(_BOILERPLATE_SHARE * len(distinct), _FEWEST_FOR_BOILERPLATE)
    if not (common := {word for word, texts in counts.items() if texts >= least}):
        return cores
    return [(" ".join(w for w in core.split() if w not in common), cut) for core, cut in cores]


def _beginnings(cores: list[str], cut: set[str]) -> Iterator[tuple[int, int]]:
    """In sorted order, all the texts that begin with a stem follow it directly."""
    stem = None
    for place in sorted(range(len(cores)), key=cores.__getitem__):
        core = cores[place]
        if stem is not None and core.startswith(cores[stem]):
            # Without a mark of the cut, "ward 1" is not the beginning of "ward 12".
            if cores[stem] in cut or not core[len(cores[stem])].isdigit():
                yield stem, place
        else:
            stem = place if len(core) >= _LEAST_STEM[core in cut] else None


def _similar(cores: list[str]) -> Iterator[tuple[int, int]]:
    """Texts that share a band are compared with the first and the latest such text alone."""
    if len(cores) < 2:
        return
    starts = range(0, len(cores), _TEXTS_AT_ONCE)
    signatures = np.vstack([_minhash(cores[start : start + _TEXTS_AT_ONCE]) for start in starts])
    candidates = []
    for band in signatures.view(np.uint64).T:
        order = band.argsort(kind="stable")
        ordered = band[order]
        later = np.flatnonzero(ordered[1:] == ordered[:-1]) + 1
        for earlier in (later - 1, ordered.searchsorted(ordered[later])):
            a, b = order[earlier], order[later]
            likely = (signatures[a] == signatures[b]).mean(axis=1) >= _LEAST_AGREEMENT
            candidates.append(a[likely] * len(cores) + b[likely])
    for pair in np.unique(np.concatenate(candidates)).tolist():
        one, other = divmod(pair, len(cores))
        if _are_near(cores[one].split(), cores[other].split()):
            yield one, other


def _minhash(cores: list[str]) -> np.ndarray:
    """``[texts, 2 * bands]``: the least hash of each text's bigrams, under each hash function."""
    # Each text stands between two empty words, so its first and last words count in full.
    joined = f" {'  '.join(cores)} ".encode(errors="surrogatepass")
    hashes = np.fromiter(map(zlib.crc32, joined.split(b" ")), np.uint64)
    bigrams = hashes[:-1] << np.uint64(32) | hashes[1:]
    starts = np.cumsum([0, *(core.count(" ") + 2 for core in cores[:-1])])
    factors = np.random.default_rng(0).integers(2**64, size=2 * _BANDS, dtype=np.uint64)
    least = [np.minimum.reduceat(bigrams * factor, starts) for factor in factors | np.uint64(1)]
    return (np.stack(least, axis=1) >> np.uint64(32)).astype(np.uint32)


def _are_near(one: list[str], other: list[str]) -> bool:
    a, b = (set(pairwise(["", *side, ""])) for side in (one, other))
    similarity = len(a & b) / len(a | b)
    if not _NEAR <= similarity < _VERY_NEAR:
        return similarity >= _VERY_NEAR
    # One number, sign or emoji in place of another makes another statement.
    return not (_has_figure({*one} - {*other}) and _has_figure({*other} - {*one}))


def _has_figure(some: set[str]) -> bool:
    return any(not word[0].isalpha() or word[-1].isdigit() for word in some)
