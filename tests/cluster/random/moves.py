#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""As margins.py, with ordinary requests that come by several partitions of unlike defaults.

Slurm carries some of what it worked out in one partition into the next.
"""

import functools
import random

import margins
import seeds
from allocations import read_nodes
from generators import TOPOLOGY, Request, Site, draw_nodes, draw_rules

PARTITIONS = ["gpu", "p1", "p2", "p3"]
DEFAULTS = [["", "DefCpuPerGPU=1", "DefCpuPerGPU=2", "DefCpuPerGPU=3"]]
DEFAULTS += [["", "", "DefMemPerGPU=900", "DefMemPerCPU=400", "DefMemPerNode=2500"]]
DEFAULTS += [["", "", "", "MaxMemPerCPU=600"], ["", "PriorityTier=2", "PriorityTier=3"]]
GPUS = ["--gres=gpu:1", "--gres=gpu:2", "--gres=gpu:2 -n2", "-G1", "-G2", "-G4", "-G2 -n2", "-G4 -n2"]
GPUS += ["--gpus-per-task=1 -n2", "--gpus-per-task=1 -n3", "--gpus-per-task=2 -n1"]
GPUS += ["--gpus-per-task=1 --ntasks-per-node=2", "-G2 --ntasks-per-gpu=2", "-n4 --ntasks-per-gpu=2"]
ORDINARY = [GPUS, ["", "", "", "-c2", "--cpus-per-gpu=2"], ["", "", "-N1", "-N2"]]
ORDINARY += [["", "", "", "--mem=3000", "--mem-per-cpu=1000", "--mem-per-gpu=1500"]]


def draw_site(seed):
    rng = random.Random(seed)
    lines = [draw_nodes(rng, "a", 3), *[draw_nodes(rng, "b", 1)] * (rng.random() < 0.4)]
    site = Site(lines, read_nodes(lines))
    for name in PARTITIONS:
        nodes = "ALL" if name == "gpu" else rng.choice(["a1", "a3", "a[1-2]", "a[2-3]"])
        nodes = nodes.replace("ALL", ",".join(site.nodes) + " Default=YES")
        lines.append(f"PartitionName={name} Nodes={nodes} {' '.join(map(rng.choice, DEFAULTS))}")
    unit = rng.choice(["CR_Core_Memory"] * 2 + ["CR_CPU_Memory", "CR_Core_Memory,CR_ONE_TASK_PER_CORE"])
    lines += [f"SelectTypeParameters={unit}", "with slurmdbd"]  # else a move fails at random
    lines += ["TopologyPlugin=topology/tree", f"copy {TOPOLOGY}"] * (rng.random() < 0.3)
    draw_rules(rng, site)
    return site


def draw_partitions(rng):
    return ",".join(rng.sample(PARTITIONS, rng.choice([1, 1, 2, 3])))


def draw(rng, site):
    request = Request(level=rng.choice(["none"] * 3 + ["socket", "node"]), batch=True)
    request.options = [*" ".join(map(rng.choice, ORDINARY)).split(), f"-p{draw_partitions(rng)}"]
    for _ in range(rng.choice([0, 1, 1, 2])):
        request.updates.append(f"JobId={{}} Partition={draw_partitions(rng)}")
    return request


if __name__ == "__main__":
    try_site = functools.partial(margins.try_site, draw_site=draw_site, draw=draw)
    seeds.try_each(try_site, seeds.parser_for(__doc__, clusters=4).parse_args())
