#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""Sends the same random requests to random idle clusters, with the plugins off and then on."""

import argparse
import collections
import json
import random
import sys
import time

from allocations import allocate, output, refusal_to_queue, release
from generators import draw_cluster, draw_request
from private_cluster import cluster, private_cluster

# Requests that fit, and that Slurm still cannot hold. pitfalls.bats shows that of each.
CANNOT_BE_HELD = [
    "-per-gpu beside another GRES",
    "more tasks than its --cpus",
    "needs a -c of whole cores",
    "a --mincpus above",
    "by the GPU with idle threads",
]


def run_all(requests, nodes, with_level):
    for request in requests:
        level = [f"--gpu-locality={request.level}"] if with_level and request.level else []
        answer = allocate(request.options + level, nodes)
        if "nodes are busy" in answer.said:  # the last job's nodes may not be back yet
            time.sleep(1)
            answer = allocate(request.options + level, nodes)
        release(answer)
        if answer.job:
            answer.batch_refusal = refusal_to_queue(request.options + level)
        yield answer


def changed_counts(request, off, on):
    """Stock Slurm itself gives some jobs other counts than they ask for: either is right."""
    nodes = len(on.parts)
    same_size = nodes == len(off.parts)
    if request.nodes and not same_size and not request.nodes[0] <= nodes <= request.nodes[1]:
        yield "nodes"
    # Without a count of its own a job runs one task on each node, whatever NumTasks shows.
    if not any(name.startswith("ntasks") for name in request.given):
        if nodes > len(off.parts):
            yield "added tasks"
    elif on.tasks not in (request.task_count(nodes), off.tasks if same_size else None):
        yield "tasks"
    elif on.tasks > max(off.tasks, request.task_count(len(off.parts))):
        yield "added tasks"
    if request.whole_nodes:
        return
    if request.odd and off.gpus != request.gpu_count(len(off.parts)):
        return
    if on.gpus not in (request.gpu_count(nodes), off.gpus if same_size else None):
        yield "gpus"
    asked = request.cpu_count(nodes)
    slack = sum(part.shape.threads - 1 for part in on.parts)
    if asked and not request.idles_threads and not asked <= on.cpus <= asked + slack:
        if on.cpus != off.cpus:
            yield "cpus"
    memory = request.memory_of(on)
    # scontrol lists whole cores, also where Slurm counts and charges single CPUs.
    least = memory - slack * request.given.get("mem-per-cpu", 0)
    if memory and not least <= on.memory < memory + max(on.gpus, 1) and on.memory != off.memory:
        # Above MaxMemPerCPU, Slurm gives more CPUs with less memory each.
        if "mem-per-cpu" not in request.given or on.memory * off.cpus != off.memory * on.cpus:
            yield "memory"


def missed_locality(request, nodes, off, on):
    """What fits is worked out from stock Slurm's own allocation, not from what we told the user."""
    if request.level in (None, "none") or request.odd or not off.gpus:
        return
    if any(cause in on.said for cause in CANNOT_BE_HELD):
        return
    told = "gpu-locality: the job" in on.said or "acts as node" in on.said
    shapes = [part.shape for part in off.parts]
    if not request.nodes and len(on.parts) > 1 and (len(off.parts) == 1 or not told):
        yield "several nodes"
    if request.level == "node" or request.whole_nodes:
        return
    parts = [part for part in on.parts if part.shape.located]
    if all(len(part.gpu_sockets | part.cpu_sockets) == 1 for part in parts):
        return
    even = len({(len(part.gpus), len(part.cpus)) for part in off.parts}) == 1
    fixed = request.nodes[0] == request.nodes[1] if request.nodes else len(off.parts) == 1
    fits = all(
        shape.located and len(part.gpus) <= shape.known_gpus and len(part.cpus) <= shape.usable
        for part, shape in zip(off.parts, shapes)
    )
    fits &= off.cpus >= request.cpu_count(len(off.parts))  # 22.05 may give --ntasks-per-gpu too few
    known = all(shape.located or not sum(shape.gpus) for shape in nodes.values())
    known &= "would rule out the nodes with one socket" not in on.said or all(
        len(shape.gpus) > 1 or not sum(shape.gpus) for shape in nodes.values()
    )
    if not told or (even and fixed and fits and known and "," not in request.partitions):
        yield "several sockets"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clusters", type=int, default=10)
    parser.add_argument("--requests", type=int, default=100, help="for each cluster")
    parser.add_argument("--seed", type=int, default=1, help="of the first cluster")
    arguments = parser.parse_args()

    counts = collections.Counter(sent=0, started=0, rewritten=0, faults=0, wrong_guesses=0)
    for seed in range(arguments.seed, arguments.seed + arguments.clusters):
        rng = random.Random(seed)
        nodes, lines = draw_cluster(rng)
        requests = [draw_request(rng, nodes) for _ in range(arguments.requests)]
        if " 24.11." in output("slurmd", "-V"):  # without any plugin, these can crash its controller
            requests = [request for request in requests if "--spread-job" not in request.options]
        with private_cluster(*lines, "plugins off"):
            before = list(run_all(requests, nodes, False))
            cluster("plugins", "on")
            after = list(run_all(requests, nodes, True))
        for request, off, on in zip(requests, before, after):
            counts.update(sent=1, started=int(off.job > 0), rewritten=int(": set -" in on.said))
            if not off.job:
                continue
            faults = ["does not start"]
            if on.job:
                faults = [*changed_counts(request, off, on)]
                faults += missed_locality(request, nodes, off, on)
                faults += ["not queued"] if on.batch_refusal and not off.batch_refusal else []
            if faults:
                # Slurm does not tell the plugin that a node's sockets have unequally many GPUs.
                guessed = any(shape.uneven and not shape.corrected for shape in nodes.values())
                refused = not on.job or faults == ["not queued"]
                counts.update(["wrong_guesses" if guessed and refused else "faults"])
                if lines:
                    print(f"seed {seed}:", *lines, sep="\n  ", file=sys.stderr)
                    lines = None
                print(faults, *request.options, request.level, file=sys.stderr)
                print(f"  off: {off}\n  on: {on}", file=sys.stderr)
    print(json.dumps(counts))


if __name__ == "__main__":
    main()
