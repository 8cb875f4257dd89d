# SPDX-License-Identifier: GPL-2.0-or-later
"""cost.py PAIRS: the time of an srun with the plugin over without.

Run it under salloc, with two tasks and two GPUs, on a private cluster with a stand-in sysfs. srun
and slurmstepd read plugstack.conf for each step, so the two runs of a pair follow each other at
once, in a random order. A row with no plugin on either side shows the noise.
"""

import os
import pathlib
import random
import statistics
import subprocess
import sys
import time

PLUGSTACK = pathlib.Path(os.environ["GL_CLUSTER"], "etc", "plugstack.conf")
PLUGIN = "required spank_gpu_locality.so default=socket\n"
WITH_GPUS = ["-n2", "--gpus=2"]
WITHOUT_GPUS = ["-n1"]


def seconds(plugstack: str, options: list[str], variables: dict[str, str]) -> float:
    PLUGSTACK.write_text(plugstack)
    start = time.perf_counter()
    subprocess.run(
        ["srun", "--quiet", "--overlap", *options, "true"],
        env={**os.environ, **variables}, stdin=subprocess.DEVNULL, check=True,
    )
    return time.perf_counter() - start


def report(name: str, pairs: list[tuple[float, float]]) -> None:
    ratios = sorted(second / first for first, second in pairs)
    # The ranks between which the true median lies 19 times in 20.
    low = max(0, int(len(ratios) / 2 - 0.98 * len(ratios) ** 0.5))
    without = statistics.median(first for first, _ in pairs)
    print(f"{name:32} {without * 1000:7.1f} ms  {statistics.median(ratios):5.3f}"
          f"  {ratios[low]:5.3f} to {ratios[-1 - low]:5.3f}")


def main(count: int) -> None:
    job = {"SLURM_JOB_ID": os.environ.pop("SLURM_JOB_ID")}
    for name in [name for name in os.environ if name.startswith("SLURM_") and name != "SLURM_CONF"]:
        del os.environ[name]
    # A batch script's srun differs from salloc's by this variable, and so asks for no tag.
    script = {**job, "ENVIRONMENT": "BATCH"}
    rows: dict[str, tuple[str, list[str], dict[str, str]]] = {
        "no plugin against no plugin": ("", WITH_GPUS, job),
        "bound, in a batch script": (PLUGIN, WITH_GPUS, script),
        "bound, in salloc": (PLUGIN, WITH_GPUS, job),
        "no GPUs, as a job of its own": (PLUGIN, WITHOUT_GPUS, {}),
    }
    pairs: dict[str, list[tuple[float, float]]] = {name: [] for name in rows}
    rng = random.Random(1)
    for _ in range(count):
        for name, (plugstack, options, variables) in rows.items():
            took = {on: seconds(plugstack if on else "", options, variables)
                    for on in rng.sample([0, 1], 2)}
            pairs[name].append((took[0], took[1]))
    log = pathlib.Path(os.environ["GL_CLUSTER"], "log", "g1.log").read_text()
    if log.count(" moved=2 ") != 2 * count:
        sys.exit("the steps that were timed as bound were not all bound")
    print(f"{f'{count} pairs':32} {'no plugin':>10}  ratio  95% interval")
    for name in rows:
        report(name, pairs[name])


if __name__ == "__main__":
    main(int(sys.argv[1]))
