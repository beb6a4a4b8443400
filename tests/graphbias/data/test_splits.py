import numpy as np
import pytest

from graphbias.data.splits import deal_folds, hold_out


def test_folds_keep_groups_whole_and_labels_in_proportion():
    groups = np.arange(200) // 2
    labels = np.where(groups < 10, "rare", "common")
    folds = deal_folds(groups, labels, 5, seed=0)
    assert (folds[::2] == folds[1::2]).all()
    assert np.bincount(folds[labels == "rare"]).tolist() == [4] * 5
    assert (folds != deal_folds(groups, labels, 5, seed=1)).any()


def test_a_labels_only_row_is_never_held_out():
    labels = np.array(["a", "b", "c", "d", *["e"] * 96])
    held = hold_out(np.arange(100), labels, 0.5, seed=0)
    assert not held[:4].any()
    assert held.sum() == 48


@pytest.mark.parametrize(
    ("sizes", "share", "nearest"),
    [
        ([100, *[1] * 20], 0.2, 20),
        ([30] * 4, 0.2, 30),
        ([30] * 3, 0.15, 30),
        ([50, 31, 17, 12, 7, 3], 0.2, 24),
        ([60, *[1] * 60], 0.2, 24),
        ([120], 0.2, 0),
        ([30] * 4, 0, 0),
    ],
)
def test_uneven_groups_give_the_nearest_share_of_rows(sizes, share, nearest):
    groups = np.repeat(np.arange(len(sizes)), sizes)
    for seed in range(10):
        held = hold_out(groups, np.arange(len(groups)) % 3, share, seed)
        assert abs(held.sum() - nearest) <= 0.1 * nearest
        assert not set(groups[held]) & set(groups[~held])
