import numpy as np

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
