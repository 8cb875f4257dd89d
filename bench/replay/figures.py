# SPDX-License-Identifier: GPL-2.0-or-later
"""What a replay cost, from the outcomes of its jobs."""

import dataclasses
import math
import statistics

from player import Player
from workload import GPUS, SOCKET_GPUS

# The cluster starts empty, so this share of the span is left out.
WARM_UP = 1 / 8


@dataclasses.dataclass(frozen=True)
class Figures:
    variant: str
    load: int
    seed: int
    jobs: int
    split: float  # percent of the jobs of several GPUs that one socket could hold
    median_wait: float
    long_wait: float  # 95th percentile
    utilisation: float  # percent
    stretch: float  # percent by which a busy machine made the day longer


def percentile_95(values: list[float]) -> float:
    return statistics.quantiles(values, n=20, method="inclusive")[-1]


def measure(variant: str, load: int, seed: int, span: int, player: Player) -> Figures:
    outcomes = player.outcomes.values()
    begin = span * WARM_UP
    counted = [each for each in outcomes if each.job.arrival >= begin]
    splits = [len(each.sockets) > 1 for each in counted if 1 < each.job.gpus <= SOCKET_GPUS]
    waits = [float(each.started - each.job.arrival) for each in counted]
    busy = math.fsum(
        each.job.gpus * max(0, min(each.started + each.job.length, span) - max(each.started, begin))
        for each in outcomes
    )
    return Figures(
        variant,
        load,
        seed,
        jobs=len(counted),
        split=100 * statistics.fmean(splits),
        median_wait=statistics.median(waits),
        long_wait=percentile_95(waits),
        utilisation=100 * busy / (GPUS * (span - begin)),
        stretch=100 * player.stretch,
    )
