#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""As moves.py, with several updates of which many fail halfway or repeat what the job shows.

Slurm then keeps values that its record does not show, and a later update builds on those.
"""

import functools

import margins
import moves
import seeds

# Each comes after the counts, or after the memory too.
FAILING = ["Priority=4000000000", "Features=nosuch", "TasksPerNode=4"]


def draw_field(rng):
    few, memory = rng.choice([1, 2, 2, 3, 4]), rng.choice([400, 500, 600, 1000, 1200])
    return rng.choice(
        [f"Partition={moves.draw_partitions(rng)}", f"CPUsPerTask={few}"] * 3
        + [f"MinMemoryCPU={memory}", f"MinMemoryNode={memory * few}", f"NumTasks={few}"] * 2
        + [f"NumCPUs={few * 2}", f"MinCPUsNode={few}", f"NumNodes={few}-{few}", "NumNodes=1"]
        + [f"Gres=gpu:{few}", f"TresPerJob=gres:gpu:{few}", f"CpusPerTres=gres:gpu:{few}"]
    )


def draw(rng, site):
    request = moves.draw(rng, site)
    request.updates = []
    for left in reversed(range(rng.choice([2, 2, 3, 4]))):
        fields = [draw_field(rng) for _ in range(rng.choice([1, 1, 2]))]
        fields += [rng.choice(FAILING)] * (rng.random() < (0.6 if left else 0.2))
        request.updates.append(" ".join(["JobId={}", *fields]))
    return request


if __name__ == "__main__":
    try_site = functools.partial(margins.try_site, draw_site=moves.draw_site, draw=draw)
    seeds.try_each(try_site, seeds.parser_for(__doc__, clusters=4).parse_args())
