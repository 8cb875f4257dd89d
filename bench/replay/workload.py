# SPDX-License-Identifier: GPL-2.0-or-later
"""The cluster and its seeded day of jobs. All times are in minutes of that day."""

import dataclasses
import math
import random

NODES = 16
SOCKETS = 2
SOCKET_GPUS = 4
SOCKET_CORES = 16
GPUS = NODES * SOCKETS * SOCKET_GPUS

PERCENT_BY_GPUS = {1: 50, 2: 22, 3: 3, 4: 17, 8: 8}
CPUS_PER_GPU = (1, 2, 4, 4)
MEDIAN_LENGTH = 40
LONGEST = 360


@dataclasses.dataclass(frozen=True)
class Job:
    arrival: int
    gpus: int
    cpus: int
    length: int
    limit: float


def generate(seed: int, load: float, span: int) -> list[Job]:
    """Jobs that arrive at random within span, and together ask for that share of its GPU time."""
    draw = random.Random(seed)
    jobs = []
    left = load * GPUS * span
    while left > 0:
        (gpus,) = draw.choices(list(PERCENT_BY_GPUS), list(PERCENT_BY_GPUS.values()))
        length = min(math.ceil(draw.lognormvariate(math.log(MEDIAN_LENGTH), 0.9)), LONGEST)
        cpus = gpus * draw.choice(CPUS_PER_GPU)
        jobs.append(Job(draw.randrange(span), gpus, cpus, length, length * draw.uniform(1.2, 3)))
        left -= gpus * length
    return sorted(jobs, key=lambda job: job.arrival)
