#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""As margins.py, with requests that are crowded with rare options, or whose counts disagree.

Slurm gives most of what nobody asked for where such options meet, and plain draws seldom mix them.
"""

import functools
import random

import margins
import seeds
from generators import Request, append_to, draw_hardware, draw_rules, draw_settings, draw_size

RARE = ["--gres-flags=enforce-binding"] * 5 + ["--gres-flags=disable-binding", "--overcommit"]
RARE += [f"--{name}={n}" for name in ("ntasks-per-socket", "ntasks-per-core") for n in (1, 2, 4)]
RARE += ["--sockets-per-node=1", "--sockets-per-node=2", "--cores-per-socket=2", "-B2:2:1"]
RARE += [f"--hint={it}" for it in ("nomultithread", "multithread", "compute_bound", "memory_bound")]
RARE += ["-mcyclic", "-mblock:block", "-mplane=2", "-mblock,Pack", "-mcyclic,NoPack"]
RARE += ["--threads-per-core=2", "--mincpus=3", "--mincpus=4", "--use-min-nodes", "--contiguous"]
RARE += ["--oversubscribe", "--exclusive", "--exclusive=user", "--switches=1"]
DEFAULTS = [
    ["DefMemPerCPU=", "DefMemPerNode=5000", "MaxMemPerCPU=2000"],
    ["DefMemPerCPU=1000", "MaxMemPerCPU=1000"],
    ["DefMemPerGPU=3000", "DefCpuPerGPU=3"],
    ["DefMemPerCPU=500", "DefCpuPerGPU=4", "MaxMemPerCPU=700"],
]
OWN = ["MaxMemPerCPU=700", "DefMemPerGPU=3000", "DefCpuPerGPU=4", "DefMemPerCPU=900"]


def draw_site(seed):
    rng = random.Random(seed)
    site = draw_hardware(rng)
    draw_rules(rng, site)
    if seed % 2:
        draw_settings(rng, site)
    if seed % 3 == 0 and "_Memory" in str(site.lines):
        site.lines = [line for line in site.lines if not line.startswith(("MaxMem", "Def"))]
        site.lines += rng.choice(DEFAULTS)
    if seed % 3 == 1 and "_Memory" in str(site.lines):
        partition, own = rng.choice(["gpu", "part"]), rng.choice(OWN)
        # A partition cannot have the same size both for a CPU and for a node.
        if own.split("=")[0].replace("PerCPU", "PerNode") not in str(site.lines) or "PerCPU" not in own:
            append_to(site, f"PartitionName={partition}", f" {own}")
    return site


def draw_loose_counts(rng, request, site):
    kind = rng.choice(["", "", "", "a100:", "v100:"])
    ways = {"gpus": [1, 2, 2, 3, 4, 6, 8], "gpus-per-node": [1, 2, 4]}
    ways |= {"gpus-per-task": [1, 1, 2], "gpus-per-socket": [1, 2]}
    for name in rng.sample(list(ways), rng.choice([1, 1, 2])):
        count = rng.choice(ways[name])
        request.give(name, count, f"--{name}={kind}{count}")
    if "gpus-per-socket" in request.given:
        request.give("sockets-per-node", rng.randint(1, 2))
    for share, name, counts in [
        (0.5, "nodes", [1, 2, 2, 3, "1-2", "1-3", "2-4"]),
        (0.65, "ntasks", [1, 1, 2, 2, 3, 4, 6, 8]),
        (0.5, "ntasks-per-node", [1, 1, 2, 4]),
        (0.12, "ntasks-per-gpu", [1, 2, 4]),
        (0.4, "cpus-per-task", [1, 2, 3, 4]),
        (0.3, "cpus-per-gpu", [1, 2, 3, 4]),
        (0.6, rng.choice(["mem", "mem-per-cpu", "mem-per-gpu"]), [500, 1000, 2500]),
        (0.08, "nodelist", list(site.nodes)),
    ]:
        if rng.random() < share:
            request.give(name, rng.choice(counts))


def draw(rng, site):
    request = Request(level=rng.choice(["none"] * 4 + ["node", "socket"]))
    if rng.random() < 0.5:
        draw_size(rng, request, rng.choice(list(site.nodes.values())))
        rare = rng.sample(RARE, rng.choice([1, 1, 2, 2, 3]))
    else:
        draw_loose_counts(rng, request, site)
        rare = rng.sample(RARE, rng.choice([0, 0, 1]))
    request.options += rare
    request.extra = "--overcommit" * ("--overcommit" in rare)
    return request


if __name__ == "__main__":
    try_site = functools.partial(margins.try_site, draw_site=draw_site, draw=draw)
    seeds.try_each(try_site, seeds.parser_for(__doc__, clusters=4).parse_args())
