# SPDX-License-Identifier: GPL-2.0-or-later
"""Plays jobs against a private cluster, and notes what its scheduler gave each one and when."""

import dataclasses
import re
import subprocess
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor

from variants import SPEED, Occupancy, Variant
from workload import NODES, SOCKET_CORES, SOCKET_GPUS, Job


@dataclasses.dataclass(frozen=True)
class Outcome:
    job: Job
    submitted: float
    started: float
    sockets: int


def node_line(number: int, variant: Variant) -> str:
    name = f"g{number:02}"
    return (
        f"node {name} cores={SOCKET_CORES} gpus={SOCKET_GPUS},{SOCKET_GPUS}"
        f" Features={name}{',small' if number >= NODES * 3 // 4 else ''}"
        f" Weight={1 + number if variant.weights else 1}"
    )


def cluster_lines(variant: Variant) -> list[str]:
    policy = ["plugins submit", f"rules Locality={variant.locality}"]
    return [
        *(node_line(number, variant) for number in range(NODES)),
        "SchedulerParameters=sched_interval=1,sched_min_interval=0,bf_interval=1,bf_resolution=1,"
        f"bf_window=30,bf_max_time=10,bf_continue{variant.scheduler}",
        "MinJobAge=10",
        "MessageTimeout=60",
        *(policy if variant.locality else ["plugins off"]),
    ]


def slurm(*command: str) -> str:
    # Linux shares the CPUs between sessions, and all clients in one would fall behind together.
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, start_new_session=True
    )
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)}: {done.stdout}")
    return done.stdout


def sockets_of(job_id: str) -> Occupancy:
    """How many GPUs a running one-node job has on each socket."""
    shown = slurm("scontrol", "--details", "show", "job", job_id)
    ((node, indices),) = re.findall(r" Nodes=(\S+) .*\(IDX:([-,0-9]+)\)", shown)
    ranges = [[int(end) for end in part.split("-")] for part in indices.split(",")]
    return Occupancy(
        (node, gpu // SOCKET_GPUS) for ends in ranges for gpu in range(ends[0], ends[-1] + 1)
    )


class Player:
    """A job is an allocation without a step, so it takes no CPU time of this machine."""

    def __init__(self, variant: Variant, jobs: list[Job]) -> None:
        self.variant = variant
        self.jobs = jobs
        self.lock = threading.Lock()
        self.used = Occupancy()
        self.outcomes: list[Outcome] = []
        self.over = threading.Event()
        self.origin = time.monotonic()

    def now(self) -> float:
        return (time.monotonic() - self.origin) * SPEED

    def sleep_until(self, minute: float) -> bool:
        """Returns false if the replay is over."""
        return not self.over.wait((minute - self.now()) / SPEED)

    def hold(self, job: Job) -> None:
        with self.lock:
            options = self.variant.options(job, self.used)
        submitted = self.now()
        said = slurm(
            "salloc",
            "--no-shell",
            f"--gres=gpu:{job.gpus}",
            f"--cpus-per-task={job.cpus}",
            f"--time=0:{int(job.limit / SPEED) + 1}",
            *options,
        )
        started = self.now()
        (job_id,) = re.findall(r"Granted job allocation (\d+)", said)
        sockets = sockets_of(job_id)
        if sockets.total() != job.gpus:
            raise RuntimeError(f"job {job_id} asked for {job.gpus} GPUs, and got {sockets}")
        with self.lock:
            self.used += sockets
            self.outcomes.append(Outcome(job, submitted, started, len(sockets)))
            if len(self.outcomes) == len(self.jobs):
                self.over.set()
        if self.sleep_until(started + job.length):
            slurm("scancel", job_id)
            with self.lock:
                self.used -= sockets

    def end_on_failure(self, holder: Future[None]) -> None:
        if holder.exception():
            self.over.set()

    def play(self) -> list[Outcome]:
        """Returns when the last job has started."""
        with ThreadPoolExecutor(max_workers=len(self.jobs)) as pool:
            holders = []
            for job in self.jobs:
                if self.sleep_until(job.arrival):
                    holders.append(pool.submit(self.hold, job))
                    holders[-1].add_done_callback(self.end_on_failure)
            self.over.wait()
            slurm("scancel", "--quiet", "--partition=gpu")
        for holder in holders:
            holder.result()
        return self.outcomes
