# SPDX-License-Identifier: GPL-2.0-or-later
"""Measurements in rounds, and rows that give their medians with the spread."""

import random
import statistics
from collections.abc import Callable, Mapping, Sequence


def in_rounds(count: int, measures: Mapping[str, Callable[[int], float]]) -> dict[str, list[float]]:
    """Each round takes every measure once, in a random order, and tells it the round's number."""
    rng = random.Random(1)
    results: dict[str, list[float]] = {name: [] for name in measures}
    for number in range(count):
        for name in rng.sample(list(measures), len(measures)):
            results[name].append(measures[name](number))
    return results


def heading(title: str, unit: str, comparison: str) -> None:
    print(f"\n{title:50} {unit:>9} {'beside':>9} {comparison:>7}  95% interval", flush=True)


def row(name: str, ours: Sequence[float], beside: Sequence[float],
        compare: Callable[[float, float], float] = lambda a, b: a / b) -> None:
    values = sorted(map(compare, ours, beside))
    # The true median lies between this rank and its mirror 19 times in 20.
    rank = max(0, int((len(values) - 1.96 * len(values) ** 0.5) / 2))
    print(f"{name:50} {statistics.median(ours):9.2f} {statistics.median(beside):9.2f}"
          f" {statistics.median(values):7.3f}  {values[rank]:.3f} to {values[-1 - rank]:.3f}",
          flush=True)
