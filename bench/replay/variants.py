# SPDX-License-Identifier: GPL-2.0-or-later
"""The policies that a replay can compare."""

import collections
import dataclasses
from collections.abc import Callable

from workload import SOCKET_GPUS, SOCKETS, Job

# A second of the replay stands for so many minutes of the day.
SPEED = 3

Socket = tuple[str, int]
Occupancy = collections.Counter[Socket]


def no_options(_job: Job, _used: Occupancy) -> list[str]:
    return []


def to_small_nodes(job: Job, _used: Occupancy) -> list[str]:
    """Sends a 1-GPU job to one quarter of the nodes, while they have room."""
    return ["--prefer=small"] if job.gpus == 1 else []


def to_used_sockets(job: Job, used: Occupancy) -> list[str]:
    """Sends a small job to the nodes where it cannot break into a whole socket.

    No request can name a socket, and within a node Slurm takes the emptiest. This is the most that
    a plugin could do if it knew every running job.
    """
    if job.gpus >= SOCKET_GPUS:
        return []
    nodes = []
    for node in sorted({node for node, _ in used}):
        free = max(SOCKET_GPUS - used[node, socket] for socket in range(SOCKETS))
        if job.gpus <= free < SOCKET_GPUS:
            nodes.append(node)
    return [f"--prefer={'|'.join(nodes)}"] if nodes else []


@dataclasses.dataclass(frozen=True)
class Variant:
    locality: str = ""  # the rule's value; none is stock Slurm, without the plugin
    scheduler: str = ""  # more SchedulerParameters
    weights: bool = False  # each node has a Weight of its own
    options: Callable[[Job, Occupancy], list[str]] = no_options


def limited(minutes: int) -> str:
    return "socket@{}:{:02}".format(*divmod(minutes // SPEED, 60))


POLICIES = {
    "stock": Variant(),
    "socket": Variant("socket"),
    **{f"socket@{minutes}": Variant(limited(minutes)) for minutes in (30, 60, 120)},
}

STEERING = {
    "socket+busy": Variant("socket", scheduler=",bf_busy_nodes,pack_serial_at_end"),
    "socket+weights": Variant("socket", weights=True),
    "socket+small": Variant("socket", options=to_small_nodes),
    "socket+used": Variant("socket", options=to_used_sockets),
}

VARIANTS = POLICIES | STEERING
