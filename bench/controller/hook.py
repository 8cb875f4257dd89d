# SPDX-License-Identifier: GPL-2.0-or-later
"""The time in the job_submit hook, inside real controllers, for jobs that sbatch sends."""

import functools
from collections.abc import Sequence

from sites import RULES, Site, site
from table import heading, in_rounds, row

GPU_JOBS = ["--gpus=2", "--gres=gpu:a100:1 -c4", "--gpus-per-node=2 -N1 -n2 -c2"]
CPU_JOBS = ["--partition=cpu -n4"]
WARM_CALLS = 1001
OURS = "gpu_locality"
# With the policy's ten, 1,000. Each passes the test of its partition and fails that of its user.
MORE_RULES = [f"rules PartitionName=gpu User={70000 + i} MaxCpusPerGpu=16" for i in range(990)]


def ask(where: Site, plugin: str, calls: int, job: str) -> tuple[int, str]:
    return where.stopwatch(f"--comment={where.plugins[plugin]}", f"--job-name={calls}", *job.split())


def microseconds(calls: int, where: Site, plugin: str, jobs: Sequence[str], number: int) -> float:
    return ask(where, plugin, calls, jobs[number % len(jobs)])[0] / 1000


def check_same_policy(small: Site, *others: Site) -> None:
    for job in GPU_JOBS + CPU_JOBS:
        lua = ask(small, "lua", 0, job)[1]
        for where in small, *others:
            ours = ask(where, OURS, 0, job)[1]
            if ours != lua or ("sockets=1 " in ours) != (job in GPU_JOBS):
                raise RuntimeError(f"{job}: Lua gives {lua}, and gpu-locality {ours}")


def measure(rounds: int) -> None:
    plugins = f"stopwatch,lua,{OURS}"
    with (site(plugins, RULES, nodes=10000) as large, site(plugins, RULES) as small,
          site(plugins, RULES, *MORE_RULES) as long, site(plugins) as bare):
        check_same_policy(small, large, long)
        cases = {
            "ours": (small, OURS, GPU_JOBS), "lua": (small, "lua", GPU_JOBS),
            "large": (large, OURS, GPU_JOBS), "long": (long, OURS, GPU_JOBS),
            "ours, CPU": (small, OURS, CPU_JOBS), "lua, CPU": (small, "lua", CPU_JOBS),
            "bare": (bare, OURS, GPU_JOBS),
        }
        for title, calls in ("as the job arrives", 0), ("in a warm loop", WARM_CALLS):
            times = in_rounds(rounds, {name: functools.partial(microseconds, calls, *case)
                                       for name, case in cases.items()})
            heading(f"time in the hook, {title}", "us", "ratio")
            row("a GPU job, beside job_submit/lua", times["ours"], times["lua"])
            row("10,000 nodes, beside 10", times["large"], times["ours"])
            row("1,000 lines of rules, beside 10", times["long"], times["ours"])
            row("a CPU job, beside job_submit/lua", times["ours, CPU"], times["lua, CPU"])
            row("no rules file, beside job_submit/lua's CPU job", times["bare"], times["lua, CPU"])
