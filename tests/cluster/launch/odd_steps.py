# SPDX-License-Identifier: GPL-2.0-or-later
"""odd_steps.py COUNT SEED: runs that many steps with odd options and environments.

It needs the cluster of steps.bash. A step may be refused by srun, or ended by strict, and neither
counts; any other must run all its tasks. None may hang.
"""

import collections
import concurrent.futures
import os
import random
import subprocess
import sys

LEVELS = ["none", "node", "socket", "socket", "numa", "NUMA", "socket@0:01"]
FLAGS = ["strict", "verbose", "narrow", "mem"]
GPUS = ["--gpus=1", "--gpus=2", "--gres=gpu:1", "--gpus-per-node=2", "--exclusive", "--gres=none"]
OPTIONS = [
    *(f"--cpu-bind={to}" for to in ["none", "cores", "verbose", "map_cpu:0", "mask_cpu:0x1,0x2"]),
    *(f"--gpu-bind={to}" for to in ["closest", "single:1", "map_gpu:1,0", "mask_gpu:0x3", "none"]),
    *(f"--export={what}" for what in ["NONE", "PATH", "ALL,CUDA_VISIBLE_DEVICES=9"]),
    "--mem-bind=local", "--hint=nomultithread", "--threads-per-core=1", "--distribution=cyclic",
    "--label", "--unbuffered", "--overlap", "--exact", "--preserve-env", "--kill-on-bad-exit",
    "--error=/dev/null", "--error=/dev/full", "--chdir=/nowhere", "--propagate=NONE",
    "--job-name=%s%n\x1b[2J", "--comment=gpu-locality(level=numa,strict)",
]
NAMES = [
    *(f"SLURM_GPU_LOCALITY_{end}" for end in ["JOB", "STEP", "OUTRANKED", "NESTED", "PARTS"]),
    *(f"GPU_LOCALITY_{end}" for end in ["GPU", "PCI", "LEVEL"]),
    *(f"{vendor}_VISIBLE_DEVICES" for vendor in ["CUDA", "ROCR", "HIP"]),
    "SLURM_GPU_LOCALITY", "SLURM_SPANK_GPU_LOCALITY", "SLURM_GPU_LOCALITY_CPU_BIND",
    "SLURM_GPU_LOCALITY_BY_PART", "SLURM_JOB_ID_PACK_GROUP_0",
    "_SLURM_SPANK_OPTION_gpu_locality_gpu_locality", "ZE_AFFINITY_MASK", "GPU_DEVICE_ORDINAL",
    "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE", "SLURM_STEP_GPUS", "SLURM_JOB_GPUS", "SLURM_LOCALID",
    "SLURM_JOB_PARTITION", "SLURMD_NODENAME", "SLURM_CPU_BIND_LIST", "SLURM_MEM_BIND_TYPE",
    "ENVIRONMENT", "LC_ALL",
]
VALUES = [
    "", " ", ",", "0", "1,0", "-1", "0,0,0", "7", "0-99999999", "9" * 40, "1.1", "GPU-", "GPU-1",
    "MIG-", "MIG-GPU-1/1/0", "0," * 5000, "x" * 100_000, "%s%n", "a\nb", "\x1b[2J", "\udcff\udcfe",
    "BATCH", "socket", "numa,strict,mem", "socket@", "gpu-locality(", "gpu-locality(mode=off)",
    "gpu-locality(level=numa,narrow;from=user;socket=held)", "gpu-locality(level=;;=;from=x)",
]


def make_step(rng):
    nodes = rng.choice([1, 1, 1, 2])
    tasks = nodes * rng.choice([1, 2, 2, 3, 4, 9])
    words = [f"-N{nodes}", f"-n{tasks}", "--overcommit", *rng.sample(OPTIONS, rng.randrange(4))]
    words.append(rng.choice(GPUS[2:] if nodes > 1 else GPUS))
    if "--exclusive" in words and tasks > 4 * nodes:  # from 24.11, Slurm never starts such a job
        tasks = 4 * nodes
        words[1] = f"-n{tasks}"
    if rng.random() < 0.8:
        flags = [flag for flag in FLAGS if rng.random() < 0.3]
        words.append("--gpu-locality=" + ",".join([rng.choice(LEVELS), *flags]))
    return tasks, words, {name: rng.choice(VALUES) for name in rng.sample(NAMES, rng.randrange(5))}


def outcome(step, tries=3):
    tasks, words, variables = step
    done = subprocess.run(
        ["timeout", "120", "srun", "-v", *words, os.environ["WHERE"]],
        env={**os.environ, **variables}, stdin=subprocess.DEVNULL, capture_output=True,
    )
    if done.returncode == 0 and done.stdout.count(b"rank=") == tasks:
        return "ran"
    launched = b"launching StepId" in done.stderr
    if not launched and done.returncode in (1, 255):
        return "refused"
    if done.returncode in (1, 137) and "strict" in repr((words, variables)):
        return "ended by strict"
    # A task that slurmstepd forks can inherit a held lock of ASan's allocator, and wait for ever.
    if done.returncode == 124 and tries > 1 and os.environ.get("GL_SANITIZE"):
        print(f"hung, and tried again: {words}")
        return outcome(step, tries - 1)
    short = {name: value[:60] for name, value in variables.items()}
    print(f"exit {done.returncode}: {words} {short}\n{done.stderr[-2000:]!r}")
    return "wrong"


def main(count, seed):
    rng = random.Random(seed)
    seen = collections.Counter()
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        while seen["refused"] <= count and (left := count - seen.total() + seen["refused"]):
            seen.update(pool.map(outcome, [make_step(rng) for _ in range(left)]))
    print(f"seed {seed}: {dict(seen)}")
    return seen["wrong"] > 0 or seen["ran"] < count / 2


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), int(sys.argv[2])))
