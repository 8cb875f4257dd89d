# SPDX-License-Identifier: GPL-2.0-or-later
"""The policies that a replay can compare."""

import collections
import dataclasses
from collections.abc import Callable

from workload import SOCKET_GPUS, Job

# A second of the replay stands for so many minutes of the day.
SPEED = 3

Socket = tuple[str, int]
Occupancy = collections.Counter[Socket]


def no_options(_job: Job, _used: Occupancy) -> list[str]:
    return []


def prefer_small_nodes(job: Job, _used: Occupancy) -> list[str]:
    return ["--prefer=small"] if job.gpus == 1 else []


def fullest_socket(job: Job, used: Occupancy) -> list[str]:
    """Sends a 1-GPU job to the node whose socket is nearest to full. No option names a socket."""
    partly_used = [socket for socket, gpus in used.items() if 0 < gpus < SOCKET_GPUS]
    if job.gpus > 1 or not partly_used:
        return []
    node, _ = max(partly_used, key=used.__getitem__)
    return [f"--prefer={node}"]


@dataclasses.dataclass(frozen=True)
class Variant:
    rules: tuple[str, ...] = ()
    select: str = ""  # more SelectTypeParameters
    scheduler: str = ""  # more SchedulerParameters
    options: Callable[[Job, Occupancy], list[str]] = no_options


def limited(minutes: int) -> str:
    return "Locality=socket@{}:{:02}".format(*divmod(minutes // SPEED, 60))


VARIANTS = {
    "stock": Variant(),
    "socket": Variant(("Locality=socket",)),
    "socket@15": Variant((limited(15),)),
    "socket@30": Variant((limited(30),)),
    "socket@120": Variant((limited(120),)),
    "socket@30+busy": Variant((limited(30),), scheduler=",bf_busy_nodes"),
    "socket@30+block": Variant((limited(30),), select=",CR_CORE_DEFAULT_DIST_BLOCK"),
    "socket@30+small": Variant((limited(30),), options=prefer_small_nodes),
    "socket@30+fullest": Variant((limited(30),), options=fullest_socket),
}
