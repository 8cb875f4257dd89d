# SPDX-License-Identifier: GPL-2.0-or-later
"""Plays jobs against a private cluster, and notes what its scheduler gave each one and when."""

import collections
import dataclasses
import math
import os
import re
import subprocess
import time

from private_cluster import PROGRAM
from variants import SPEED, Occupancy, Variant
from workload import NODES, SOCKET_CORES, SOCKET_GPUS, Job


@dataclasses.dataclass(frozen=True)
class Outcome:
    job: Job
    started: int
    sockets: Occupancy


def node_line(number: int, variant: Variant) -> str:
    name = f"g{number:02}"
    return (
        f"node {name} cores={SOCKET_CORES} gpus={SOCKET_GPUS},{SOCKET_GPUS}"
        f" Features={name}{',small' if number >= NODES * 3 // 4 else ''}"
        f" Weight={1 + number if variant.weights else 1}"
    )


def cluster_lines(variant: Variant) -> list[str]:
    return [
        *(node_line(number, variant) for number in range(NODES)),
        "SchedulerParameters=sched_interval=1,sched_min_interval=0,bf_interval=1,bf_resolution=1,"
        f"bf_window=30,bf_max_time=10,bf_continue{variant.scheduler}",
        "MinJobAge=2",
        "MessageTimeout=60",
        "plugins submit" if variant.rules else "plugins off",
        *(f"rules {line}" for line in variant.rules),
    ]


def sockets_of(node: str, gres: str) -> Occupancy:
    """How many GPUs a job has on each socket, from such as gpu:3(IDX:0,4-5)."""
    (indices,) = re.findall(r"IDX:([-,0-9]+)", gres)
    ranges = [[int(end) for end in part.split("-")] for part in indices.split(",")]
    return Occupancy(
        (node, gpu // SOCKET_GPUS) for ends in ranges for gpu in range(ends[0], ends[-1] + 1)
    )


class Player:
    """A job is an allocation without a step, so it takes no CPU time of this machine."""

    def __init__(self, variant: Variant, jobs: list[Job]) -> None:
        self.variant = variant
        self.jobs = jobs
        self.used = Occupancy()
        self.stretch = 0.0
        self.outcomes: dict[int, Outcome] = {}
        self.endings: dict[int, list[tuple[str, Occupancy]]] = collections.defaultdict(list)
        self.client = subprocess.Popen(
            [PROGRAM, "exec", f"{os.environ['GL_BUILD']}/bench/replay-client"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            bufsize=1,
        )

    def send(self, *words: object) -> None:
        print(*words, file=self.client.stdin)

    def submit(self, number: int) -> None:
        job = self.jobs[number]
        # Slurm counts a time limit in whole minutes of the wall clock.
        limit = math.ceil(job.limit / SPEED / 60)
        self.send("submit", number, job.gpus, job.cpus, limit, *self.variant.prefer(job, self.used))

    def note_starts(self, minute: int) -> None:
        self.send("running")
        for line in self.client.stdout or ():
            if line == "\n":
                return
            job_id, name, node, gres = line.split()
            if int(name) in self.outcomes:
                continue
            job, sockets = self.jobs[int(name)], sockets_of(node, gres)
            if sockets.total() != job.gpus:
                raise RuntimeError(f"job {job_id} asked for {job.gpus} GPUs, and got {gres}")
            self.outcomes[int(name)] = Outcome(job, minute, sockets)
            self.endings[minute + job.length].append((job_id, sockets))
            self.used += sockets
        raise RuntimeError("the client has ended; on a busy machine, jobs can reach their time limit")

    def play(self) -> None:
        """Goes through the day minute by minute, until the last job has started.

        A minute that a busy machine made too long is not caught up, which would leave the scheduler
        less time in the next ones. self.stretch tells how much longer the day took.
        """
        arrivals = collections.defaultdict(list)
        for number, job in enumerate(self.jobs):
            arrivals[job.arrival].append(number)
        minute, origin = 0, time.monotonic()
        with self.client:
            while len(self.outcomes) < len(self.jobs):
                end = time.monotonic() + 1 / SPEED
                self.note_starts(minute - 1)
                for number in arrivals[minute]:
                    self.submit(number)
                for job_id, sockets in self.endings.pop(minute, []):
                    self.send("end", job_id)
                    self.used -= sockets
                time.sleep(max(0, end - time.monotonic()))
                minute += 1
        self.stretch = (time.monotonic() - origin) * SPEED / minute - 1
