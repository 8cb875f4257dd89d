# SPDX-License-Identifier: GPL-2.0-or-later
"""What it costs a controller of 10,000 nodes to have the plugin, while no job comes."""

import collections
import operator
import pathlib
import re
import time

from sites import RULES, Site, site
from table import heading, row

EAGER_SECONDS = 12  # after a start, the plugin asks more often
WINDOW_SECONDS = 10


def cpu_seconds(where: Site) -> float:
    """Of the whole controller, so the threads that answer the plugin count too."""
    return time.clock_gettime(~where.pid << 3 | 2)  # as clock_getcpuclockid


def megabytes(where: Site) -> dict[str, float]:
    status = pathlib.Path(f"/proc/{where.pid}/status").read_text()
    kibibytes = dict(re.findall(r"(\w+):\s+(\d+) kB", status))
    return {"heap in use": where.stopwatch()[0] / 1e6,
            "resident": int(kibibytes["VmRSS"]) * 1024 / 1e6,
            "resident at its peak": int(kibibytes["VmHWM"]) * 1024 / 1e6}


def window(sites: tuple[Site, Site], busy: bool) -> list[float]:
    """Each one's thousandths of a core. Like a job that starts, a comment marks the nodes as new."""
    start, before = time.monotonic(), [cpu_seconds(where) for where in sites]
    for second in range(WINDOW_SECONDS):
        for where in sites if busy else ():
            where.run("scontrol", "update", "NodeName=g1", f"Comment={second}")
        time.sleep(1)
    return [1000 * (cpu_seconds(where) - used) / (time.monotonic() - start)
            for where, used in zip(sites, before)]


def measure(windows: int) -> None:
    with (site("stopwatch", nodes=10000) as off,
          site("stopwatch,gpu_locality", RULES, nodes=10000) as on):
        time.sleep(EAGER_SECONDS)
        sizes = collections.defaultdict(list)
        heading("the controller's CPU at 10,000 nodes", "ms/s", "more")
        for name, busy in ("nothing changes", False), ("Slurm's node table changes", True):
            shares = []
            for _ in range(windows):
                shares.append(window((on, off), busy))
                without = megabytes(off)
                for kind, size in megabytes(on).items():
                    sizes[kind].append([size, without[kind]])
            row(f"{name}, beside no plugin", [a for a, _ in shares], [b for _, b in shares],
                operator.sub)
        heading("the controller's memory at 10,000 nodes", "MB", "more")
        for kind, pairs in sizes.items():
            row(f"{kind}, beside no plugin", [a for a, _ in pairs], [b for _, b in pairs],
                operator.sub)
