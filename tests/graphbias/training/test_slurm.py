"""The manual's SLURM job: on each node, one task that is a torchrun with several processes."""

import os
import socket
import subprocess
import sys

RANK = """
import os
from graphbias.training import ranks
with ranks.joined():
    seen = ranks.gathered((ranks.rank(), os.environ["LOCAL_RANK"]))
assert seen == [(0, "0"), (1, "1"), (2, "0"), (3, "1")], seen
assert os.environ["SLURM_JOB_ID"] == "7"
"""


def test_torchruns_ranks_count_and_not_slurms_tasks():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    slurm = {"JOB_ID": 7, "LOCALID": 0, "NTASKS": 2, "JOB_NUM_NODES": 2}
    shared = {f"SLURM_{name}": str(value) for name, value in slurm.items()} | {
        "SLURM_JOB_NODELIST": "localhost",
        "WORLD_SIZE": "4",
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": str(port),
        "GLOO_SOCKET_IFNAME": next(n for _, n in socket.if_nameindex() if n.startswith("lo")),
        "CUDA_VISIBLE_DEVICES": "",
    }
    own = [
        {"RANK": str(rank), "LOCAL_RANK": str(rank % 2), "SLURM_PROCID": str(rank // 2)}
        for rank in range(4)
    ]
    command = [sys.executable, "-c", RANK]
    processes = [subprocess.Popen(command, env=os.environ | shared | one) for one in own]
    try:
        assert [process.wait(timeout=300) for process in processes] == [0] * 4
    finally:
        for process in processes:
            process.kill()
