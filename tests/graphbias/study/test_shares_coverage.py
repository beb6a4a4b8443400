"""Simulations in which the true shares are known."""

from dataclasses import dataclass

import numpy as np
import pytest
from scipy.stats import binomtest

from graphbias.study.intervals import Design, corrected_shares, plain_shares


@dataclass
class World:
    """A classifier that says class 0 in place of the truth at a rate within ``errors``."""

    groups: int = 36
    rows: int = 1000
    labels: int = 40
    shares: tuple = (0.35, 0.45, 0.2)
    errors: tuple = (0.15, 0.15)
    noise: float = 0.1
    document: int = 1
    whole_documents: bool = True
    apart: bool = False

    def draw(self, random, rows):
        group = np.arange(self.groups).repeat(rows)
        document = np.arange(len(group)) // self.document

        def uniform():  # Half of a document's rows share one draw.
            shared = random.random(len(group))[document]
            return np.where(random.random(len(group)) < 0.5, shared, random.random(len(group)))

        true = np.searchsorted(np.cumsum(self.shares)[:-1], uniform())
        said = np.where(uniform() < np.linspace(*self.errors, self.groups)[group], 0, true)
        noisy = random.random(len(group)) < self.noise
        return group, document, true, np.where(noisy, random.integers(3, size=len(group)), said)

    def design(self, group, document):
        return Design(group, self.groups, document if self.document > 1 else None)

    def measure(self, intervals, seed=0):
        """For each method, the coverage by class and the mean width."""
        random, found = (
            np.random.default_rng(seed),
            {"corrected": [], "predicted": [], "labels": []},
        )
        for _ in range(intervals // self.groups):
            group, document, true, said = self.draw(random, self.rows)
            whole, everywhere = self.design(group, document), said
            if self.apart:
                group, document, true, said = self.draw(random, self.rows)
            order = np.arange(self.rows) if self.whole_documents else random.permutation(self.rows)
            some = np.tile(order < self.labels, self.groups)
            sample = self.design(group[some], document[some])
            found["corrected"].append(
                corrected_shares(whole, everywhere, sample, said[some], true[some], 3)
            )
            found["predicted"].append(plain_shares(whole, everywhere, 3))
            found["labels"].append(plain_shares(sample, true[some], 3))
        measured = {}
        for method, shares in found.items():
            _, low, high = np.concatenate(shares).transpose(2, 0, 1)
            covered = (low <= self.shares) & (high >= self.shares)
            measured[method] = covered.mean(axis=0), (high - low).mean()
        return measured


WORLDS = {
    "40 labels a month": World(),
    "one group": World(groups=1, labels=200),
    "one small group": World(groups=1, labels=20),
    "12 labels a group": World(labels=12),
    "a rare class": World(shares=(0.28, 0.7, 0.02)),
    "a good classifier": World(errors=(0.06, 0.06), noise=0),
    "a useless classifier": World(noise=1),
    "errors differ by group": World(errors=(0, 0.6)),
    "half is labelled": World(rows=200, labels=100, errors=(0, 0.6)),
    "a sample apart": World(rows=200, labels=100, errors=(0, 0.6), apart=True),
    "labelled documents": World(document=10, labels=150),
    "labelled sentences": World(document=10, labels=60, whole_documents=False),
}


@pytest.mark.parametrize("name", WORLDS)
def test_corrected_intervals_cover_and_predicted_ones_do_not(name):
    measured = WORLDS[name].measure(400 if WORLDS[name].groups == 1 else 720)
    coverage, width = measured["corrected"]
    assert coverage.min() > 0.92
    # With a handful of errors to go by, an interval must be wider than most samples need.
    most = 1 if name in ("12 labels a group", "a good classifier", "one small group") else 0.98
    assert 0.935 < coverage.mean() <= most
    assert measured["predicted"][0].min() < 0.5
    assert width < 1.1 * measured["labels"][1]


def test_a_fair_classifier_narrows_the_intervals_of_labels_alone():
    measured = World(labels=100).measure(72)
    assert measured["corrected"][1] < 0.85 * measured["labels"][1]


@pytest.mark.parametrize("rows", [100, 1000])
def test_intervals_by_document_cover_where_those_by_row_do_not(rows):
    world = World(document=20, groups=500, shares=(0.3, 0.65, 0.05))
    group, document, true, _ = world.draw(np.random.default_rng(0), rows)

    def coverage(document):
        _, low, high = plain_shares(Design(group, 500, document), true, 3).transpose(2, 0, 1)
        return ((low <= world.shares) & (high >= world.shares)).mean(axis=0)

    assert coverage(document).min() > 0.92
    assert coverage(None).max() < 0.85


@pytest.mark.parametrize(("hits", "rows"), [(0, 1), (0, 7), (1, 7), (3, 7), (1, 500), (500, 500)])
def test_independent_rows_get_wilsons_interval(hits, rows):
    said = (np.arange(rows) < hits).astype(int)
    found = plain_shares(Design(np.zeros(rows, int), 1), said, 2)[0, 1]
    assert found == pytest.approx(
        [hits / rows, *binomtest(hits, rows).proportion_ci(0.95, "wilson")]
    )
