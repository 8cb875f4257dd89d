# SPDX-License-Identifier: GPL-2.0-or-later
"""What 20,000 jobs that wait for a socket cost a controller: its RPCs, CPU and memory."""

import concurrent.futures
import functools
import operator
import re
import statistics
import time

from sites import BUILD, RULES, Site, site
from table import heading, in_rounds, row
from upkeep import cpu_seconds, resident

JOBS = 20000
CLIENTS = 4
WINDOW_SECONDS = 3


def slow_rpc(where: Site, job: str, _: int) -> float:
    """Milliseconds, at the 95th percentile."""
    enter = where.environment["GL_CLUSTER"] + "/run/enter"
    times = where.run(enter, f"{BUILD}/controller-latency", job, str(WINDOW_SECONDS)).split()
    return statistics.quantiles(map(float, times), n=20)[-1] / 1000


def fill(where: Site) -> float:
    return where.submit(JOBS // CLIENTS, "full", held=False)


def megabytes(where: Site, _: int) -> float:
    return resident(where)["resident"]


def check_offering(where: Site) -> None:
    """Without the plugin's offer, no queued job could start on h1."""
    where.run("scancel", "--name=h1")
    for _ in range(90):
        if re.search(r"Jobs started: +(?!2\b)\d", where.run("sdiag")):
            return
        time.sleep(1)
    raise RuntimeError("no job was offered the node of one socket")


def measure(rounds: int) -> None:
    """It starts as the last job is queued, while the plugin still reads each for the first time."""
    # A hold rules out h1, which has one socket, so the plugin also keeps each job for an offer.
    # Without "defer", each submission would go through the queue.
    full = ("node h1 sockets=1 cores=16 gpus=a100:4", "PartitionName=full Nodes=g1,h1",
            "SchedulerParameters=defer")
    with (site("", *full) as off,
          site("gpu_locality", *full, RULES, "rules PartitionName=full Locality=socket@60") as on):
        on.check_holding("full")
        measures = {}
        for name, where in ("off", off), ("on", on):
            for node in "g1", "h1":
                where.run("salloc", "--quiet", "--no-shell", "--exclusive", "-pfull", f"-w{node}",
                          f"--job-name={node}")
            job = where.run("sbatch", "--parsable", "--hold", "-pcpu", "--wrap=true").strip()
            measures[name] = functools.partial(slow_rpc, where, job)
            measures[f"{name}, MB"] = functools.partial(megabytes, where)
        with concurrent.futures.ThreadPoolExecutor(2 * CLIENTS) as pool:
            list(pool.map(fill, [on, off] * CLIENTS))
        before = cpu_seconds(on), cpu_seconds(off)
        results = in_rounds(rounds, measures)
        seconds = 2 * rounds * WINDOW_SECONDS
        heading(f"with {JOBS:,} jobs that wait for a socket", "", "ratio")
        row("an RPC at the 95th percentile, ms", results["on"], results["off"])
        heading("", "", "more")
        row("the controller's CPU, ms/s", [1000 * (cpu_seconds(on) - before[0]) / seconds],
            [1000 * (cpu_seconds(off) - before[1]) / seconds], operator.sub)
        row("resident, MB", results["on, MB"], results["off, MB"], operator.sub)
        check_offering(on)
