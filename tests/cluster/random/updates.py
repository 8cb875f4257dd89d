#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""As margins.py, with plain requests whose counts are then updated.

An update can leave a job with counts that no client would send together.
"""

import functools

import crowded
import margins
import seeds
from generators import Request, draw_size

GPUS = ["--gres=gpu:1", "--gres=gpu:2", "-G1", "-G2", "-G4", ""]
GPUS += ["--gpus-per-task=1 -n2", "--gpus-per-task=2 -n1"]
PLAIN = [GPUS, ["", "", "-c2", "--cpus-per-gpu=2"], ["", "", "-N1", "-N2"]]
PLAIN += [["", "", "--mem=1000", "--mem-per-cpu=500"], ["", "", "-ppart", "-pgpu,part"]]
# Slurm refuses each of these at another point of an update, and keeps what it has done by then.
FAILING = ["NumCPUs=1-1", "CPUsPerTask=0", "NumNodes=0", "NumTasks=0", "Priority=4000000000"]
FAILING += ["Nice=-5", "Features=nosuch", "Prefer=nosuch", "TasksPerNode=4", "CoreSpec=1"]
# It passes over these, or takes them for something else.
EMPTY = ["MinCPUsNode=0", "NumNodes=ALL", "ReqSockets=0", "ReqCores=0", "ReqThreads=0", "Gres="]
EMPTY += ["MinMemoryNode=0", "MinMemoryCPU=0", "ExcNodeList=", "ReqNodeList=", "Partition=", "Features="]


def draw_field(rng):
    count, few = rng.choice([1, 2, 3, 4, 8]), rng.choice([1, 1, 2, 2, 3, 4])
    gpu = "gres:gpu:" + rng.choice(["", "", "", "a100:", "v100:"])
    lists = [f"TresPer{unit}" for unit in ("Job", "Node", "Socket", "Task")]
    return rng.choice(
        [f"{key}={count}" for key in ("NumCPUs", "CPUsPerTask", "MinCPUsNode", *["NumTasks"] * 2)]
        + [f"{key}={gpu}{few}" for key in lists] * 2
        + [f"{key}=" for key in (*lists, "CpusPerTres", "MemPerTres")]
        + [f"CpusPerTres={gpu}{count}", f"MemPerTres={gpu}{count * 500}"]
        + [f"MinMemoryNode={count * 1000}", f"MinMemoryCPU={count * 500}"]
        + [f"NumNodes={few}", f"NumNodes={few}-{few}", "NumNodes=1-4", "Contiguous=yes"]
        + ["ReqSockets=2", "ReqCores=2", "ReqThreads=1", "ReqNodeList=a[1-2]", "ReqNodeList=a1"]
        + ["Partition=part", "Partition=part", "Partition=gpu", "Partition=gpu,part"]
    )


def draw(rng, site):
    request = Request(level=rng.choice(["none"] * 3 + ["socket", "node"]), batch=True)
    if rng.random() < 0.5:
        draw_size(rng, request, rng.choice(list(site.nodes.values())))
    else:
        request.options = " ".join(map(rng.choice, PLAIN)).split()
    for _ in range(rng.choice([1, 1, 2, 3])):
        fields = [draw_field(rng) for _ in range(rng.choice([1, 1, 2]))]
        request.updates.append(" ".join(["JobId={}", *fields]))
    if rng.random() < 0.3:
        odd = f" {draw_field(rng)} {rng.choice(FAILING + EMPTY)}"
        request.updates[rng.randrange(len(request.updates))] += odd
    if rng.random() < 0.1:
        request.options.append(f"--mincpus={rng.choice([4, 8])}")
    return request


if __name__ == "__main__":
    try_site = functools.partial(margins.try_site, draw_site=crowded.draw_site, draw=draw)
    seeds.try_each(try_site, seeds.parser_for(__doc__, clusters=4).parse_args())
