"""Apple's GPUs, by imposing their rule on the processor: they have no float64."""

import pandas as pd
import pytest
import torch

from graphbias.generation import Novelty
from graphbias.training.devices import find_device


class OnApple(torch.Tensor):
    @classmethod
    def __torch_function__(cls, function, types, args=(), kwargs=None):
        result = super().__torch_function__(function, types, args, kwargs)
        if function is torch.Tensor.cpu:
            return result.as_subclass(torch.Tensor)
        if isinstance(result, cls) and result.dtype == torch.float64:
            raise TypeError("MPS doesn't support float64.")
        return result


def test_novelty_needs_no_float64_on_the_device(mild):
    reference, prompts = [f"The train leaves at {hour}" for hour in range(12)], ["Go away"]
    expected = Novelty(mild.model, reference)(prompts)
    embeddings = mild.model.model.get_input_embeddings()
    with embeddings.register_forward_hook(lambda _, __, states: states.as_subclass(OnApple)):
        pd.testing.assert_frame_equal(Novelty(mild.model, reference)(prompts), expected)


@pytest.mark.parametrize(
    ("cuda", "mps", "expected"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")]
)
def test_auto_takes_apples_gpu_where_there_is_no_cuda(monkeypatch, cuda, mps, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    monkeypatch.setattr(torch, "empty", lambda _, device: pd.Series({"device": device}))
    assert find_device("auto") == expected
