# SPDX-License-Identifier: GPL-2.0-or-later
"""What 20,000 jobs that wait for a socket cost a controller: its RPCs, CPU and memory."""

import functools
import operator
import statistics

from sites import BUILD, RULES, Site, site
from table import heading, in_rounds, row
from upkeep import cpu_seconds, resident

JOBS = 20000
WINDOW_SECONDS = 3


def slow_rpc(where: Site, job: str, _: int) -> float:
    """Milliseconds, at the 95th percentile."""
    enter = where.environment["GL_CLUSTER"] + "/run/enter"
    times = where.run(enter, f"{BUILD}/controller-latency", job, str(WINDOW_SECONDS)).split()
    return statistics.quantiles(map(float, times), n=20)[-1] / 1000


def measure(rounds: int) -> None:
    """It starts as the last job is queued, while the plugin still reads each for the first time."""
    # Without "defer", each submission would go through the queue.
    closed = "PartitionName=closed Nodes=g1 State=DOWN\nSchedulerParameters=defer"
    with (site("", closed) as off,
          site("gpu_locality", closed, RULES,
               "rules PartitionName=closed Locality=socket@60") as on):
        on.check_holding("closed")
        measures = {}
        for name, where in ("off", off), ("on", on):
            job = where.run("sbatch", "--parsable", "--hold", "-pcpu", "--wrap=true").strip()
            measures[name] = functools.partial(slow_rpc, where, job)
            where.submit(JOBS, "closed", held=False)
        before = cpu_seconds(on), cpu_seconds(off)
        times = in_rounds(rounds, measures)
        seconds = 2 * rounds * WINDOW_SECONDS
        heading(f"with {JOBS:,} jobs that wait for a socket", "", "ratio")
        row("an RPC at the 95th percentile, ms", times["on"], times["off"])
        heading("", "", "more")
        row("the controller's CPU, ms/s", [1000 * (cpu_seconds(on) - before[0]) / seconds],
            [1000 * (cpu_seconds(off) - before[1]) / seconds], operator.sub)
        sizes = resident(on), resident(off)
        for kind, size in sizes[0].items():
            row(f"{kind}, MB", [size], [sizes[1][kind]], operator.sub)
