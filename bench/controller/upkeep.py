# SPDX-License-Identifier: GPL-2.0-or-later
"""What it costs a controller of 10,000 nodes to have the plugin."""

import contextlib
import operator
import pathlib
import re
import time

from sites import RULES, Site, site
from table import heading, row

SETTLING_SECONDS = 40  # after a start, Slurm tries all its nodes, and the plugin asks more often
WINDOW_SECONDS = 20


def cpu_seconds(where: Site) -> float:
    """Of the whole controller, so the threads that answer the plugin count too."""
    return time.clock_gettime(~where.pid << 3 | 2)  # as clock_getcpuclockid


def own_seconds(where: Site) -> float:
    """Of the plugin's threads alone."""
    total = 0
    for thread in pathlib.Path(f"/proc/{where.pid}/task").iterdir():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):  # an RPC's, and gone
            if (thread / "comm").read_text().startswith("gpuloc-"):
                total += int((thread / "schedstat").read_text().split()[0])
    return total / 1e9


def resident(where: Site) -> dict[str, float]:
    status = pathlib.Path(f"/proc/{where.pid}/status").read_text()
    kibibytes = dict(re.findall(r"(\w+):\s+(\d+) kB", status))
    return {"resident": int(kibibytes["VmRSS"]) * 1024 / 1e6,
            "resident at its peak": int(kibibytes["VmHWM"]) * 1024 / 1e6}


def megabytes(where: Site) -> dict[str, float]:
    return {"heap in use": where.stopwatch()[0] / 1e6, **resident(where)}


def window(on: Site, off: Site, busy: bool) -> list[float]:
    """Thousandths of a core. Like a job that starts, a comment marks the node table as changed."""
    def clocks() -> list[float]:
        return [cpu_seconds(on), cpu_seconds(off), own_seconds(on)]

    start, before = time.monotonic(), clocks()
    for second in range(WINDOW_SECONDS):
        for where in (on, off) if busy else ():
            where.run("scontrol", "update", "NodeName=g1", f"Comment={second}")
        time.sleep(1)
    return [1000 * (now - then) / (time.monotonic() - start) for now, then in zip(clocks(), before)]


def compare_memory(title: str, sizes: list[tuple[dict[str, float], dict[str, float]]]) -> None:
    heading(title, "MB", "more")
    for kind in sizes[0][0]:
        row(f"{kind}, beside no plugin", [on[kind] for on, _ in sizes],
            [off[kind] for _, off in sizes], operator.sub)


def compare_cpu(name: str, shares: list[list[float]]) -> None:
    with_plugin, without, own = zip(*shares)
    row(f"{name}, beside no plugin", with_plugin, without, operator.sub)
    row("    the plugin's threads alone", own, [0] * len(own), operator.sub)


def measure(windows: int) -> None:
    with (site("stopwatch", nodes=10000) as off,
          site("stopwatch,gpu_locality", RULES, nodes=10000) as on):
        time.sleep(SETTLING_SECONDS)
        sizes = []
        heading("the controller's CPU at 10,000 nodes", "ms/s", "more")
        for name, busy in ("nothing changes", False), ("the node table changes", True):
            shares = []
            for _ in range(windows):
                shares.append(window(on, off, busy))
                sizes.append((megabytes(on), megabytes(off)))
            compare_cpu(name, shares)
        compare_memory("its memory, where only the plugin asks for nodes", sizes)

        # glibc keeps two copies of an answer in each arena that has made one, whoever asked.
        sizes = []
        for _ in range(windows):
            for _ in range(WINDOW_SECONDS):
                for where in on, off:
                    where.run("sinfo", "--summarize")
                    where.run("scontrol", "update", "NodeName=g1", "Comment=asked")
                time.sleep(1)
            sizes.append((megabytes(on), megabytes(off)))
        compare_memory("its memory, where sinfo runs each second too", sizes)
