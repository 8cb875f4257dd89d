# SPDX-License-Identifier: GPL-2.0-or-later
"""train.py COMMAND [ATTEMPT]: runs the command as soon as PyTorch is imported, then joins its peers.

Before that attempt, counted from 0, one worker fails instead, so that torchrun starts all anew.
"""

import os
import subprocess
import sys
import time

rank = os.environ["LOCAL_RANK"]
if int(os.environ.get("TORCHELASTIC_RESTART_COUNT", 0)) < int((sys.argv[2:] or [0])[0]):
    time.sleep(5)
    sys.exit(rank == "0")

import torch

imported_on = os.sched_getaffinity(0)
subprocess.run(
    ["taskset", "--cpu-list", ",".join(map(str, imported_on)), sys.argv[1]],
    env={**os.environ, "SLURM_LOCALID": rank, "SLURM_PROCID": rank},
    check=True,
)
torch.distributed.init_process_group("gloo")
torch.distributed.barrier()
for thread in os.listdir("/proc/self/task"):
    if os.sched_getaffinity(int(thread)) != imported_on:
        print(f"stray thread in worker {rank}")
