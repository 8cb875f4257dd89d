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


def anywhere(_job: Job, _used: Occupancy) -> list[str]:
    return []


def to_small_nodes(job: Job, _used: Occupancy) -> list[str]:
    """Sends a 1-GPU job to one quarter of the nodes, while they have room."""
    return ["small"] if job.gpus == 1 else []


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
    return ["|".join(nodes)] if nodes else []


@dataclasses.dataclass(frozen=True)
class Variant:
    rules: tuple[str, ...] = ()  # with none, the plugin is not loaded
    scheduler: str = ""  # more SchedulerParameters
    weights: bool = False  # each node has a Weight of its own
    prefer: Callable[[Job, Occupancy], list[str]] = anywhere  # the job's --prefer, if any


SOCKET = ("Locality=socket",)

POLICIES = {
    "no-plugin": Variant(),
    "socket": Variant(SOCKET),
    "socket@30": Variant((f"Locality=socket@0:{30 // SPEED}",)),
    "socket@120": Variant((f"Locality=socket@0:{120 // SPEED}",)),
}

# By default, these run at one load: high, but with free GPUs left to choose from.
STEERING_LOAD = 95
STEERING = {
    "socket+busy": Variant(SOCKET, scheduler=",bf_busy_nodes,pack_serial_at_end"),
    "socket+weights": Variant(SOCKET, weights=True),
    "socket+free1": Variant((*SOCKET, "Gpus=1 Locality=none")),
    "socket+small": Variant(SOCKET, prefer=to_small_nodes),
    "socket+used": Variant(SOCKET, prefer=to_used_sockets),
}

VARIANTS = POLICIES | STEERING
