import torch

from graphbias.training.checkpoints import read_checkpoint, write_checkpoint


def test_no_flipped_bit_changes_what_is_read(tmp_path):
    path = tmp_path / "state.safetensors"
    tensors = [torch.ones(2, 3), torch.tensor(4), torch.ones(2).bfloat16(), torch.ones(0)]
    write_checkpoint({"tensors": tensors, "epoch": 3}, path)
    intact, expected = path.read_bytes(), repr({"tensors": tensors, "epoch": 3})
    assert repr(read_checkpoint(path)) == expected
    for place in range(len(intact)):
        path.write_bytes(intact[:place] + bytes([intact[place] ^ 1]) + intact[place + 1 :])
        assert repr(read_checkpoint(path)) in ("None", expected)
