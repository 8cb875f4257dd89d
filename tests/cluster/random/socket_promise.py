#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""Sends random requests that fit one socket to fragmented nodes, and counts what went wrong."""

import argparse
import collections
import json
import random
import sys

from allocations import Shape, allocate, release
from private_cluster import private_cluster

CLUSTERS = {
    "plain": [Shape((4, 4))] * 2,
    "smt": [Shape((4, 4), threads=2)] * 2,
    "four-sockets": [Shape((2, 2, 2, 2), cores=6)] * 2,
    "uneven": [Shape((3, 1)), Shape((0, 4))],
    "sizes": [Shape((4, 4)), Shape((2, 2), cores=6), Shape((1, 1), threads=2)],
    "mixed": [Shape((4, 4)), Shape((2,), cores=4), Shape((2, 2), cores=6)],
}


def draw_request(rng, shapes):
    """Returns options, GPUs and CPUs."""
    shape = rng.choice(shapes)
    most = max(shape.gpus)
    gpus = rng.choice([1] + 2 * list(range(2, most + 1)))
    count = rng.choice(["", f"{shape.gpu_type}:"]) + str(gpus)
    spelling = rng.choice([f"--gpus={count}", f"--gres=gpu:{count}", f"--gpus-per-node={count}"])
    each = rng.randint(1, shape.socket_cpus // gpus)
    cpus = rng.randint(1, shape.socket_cpus)
    options, cpus = rng.choice(
        [
            ([spelling, f"-c{cpus}"], cpus),
            ([spelling, "-n1", f"-c{cpus}"], cpus),
            ([spelling, f"-n{cpus}"], cpus),
            ([spelling, f"-n{gpus}", f"-c{each}"], gpus * each),
            ([spelling, f"--cpus-per-gpu={each}"], gpus * each),
            ([spelling, f"--ntasks-per-node={gpus}", f"-c{each}"], gpus * each),
            ([f"-n{gpus}", "--gpus-per-task=1", f"-c{each}"], gpus * each),
            (["-n1", f"--gpus-per-task={count}", f"-c{cpus}"], cpus),
            ([f"--gpus={count}", "--ntasks-per-gpu=1", f"-c{each}"], gpus * each),
        ]
    )
    return options, gpus, cpus


def free_on_sockets(nodes, running):
    parts = [part for answer in running for part in answer.parts]
    for name, shape in nodes.items():
        here = [part for part in parts if part.node == name]
        for socket, gpus in enumerate(shape.gpus):
            yield (
                gpus - sum(shape.socket_of_gpu(g) == socket for p in here for g in p.gpus),
                shape.socket_cpus
                - sum(cpu // shape.socket_cpus == socket for p in here for cpu in p.cpus),
            )


def churn(rng, nodes, running):
    """Ends some small jobs and starts others, wherever stock Slurm puts them."""
    ending = [answer for answer in running if rng.random() < 0.15]
    release(*ending)
    running[:] = [answer for answer in running if answer not in ending]
    target = sum(sum(shape.gpus) for shape in nodes.values()) * rng.uniform(0.2, 0.75)
    while sum(answer.gpus for answer in running) < target:
        node = rng.choice(list(nodes))
        answer = allocate(["-w", node, "--gpus=1", f"-c{rng.randint(1, 2)}"], nodes)
        if not answer.job:
            return
        running.append(answer)


def faults_of(answer, gpus, cpus, had_room):
    if not answer.job:
        return ["waited"] if had_room else []
    part = answer.parts[0]
    checks = {
        "split": len(answer.parts) > 1 or len(part.gpu_sockets) > 1,
        "far_cpus": any(not p.cpu_sockets <= p.gpu_sockets for p in answer.parts),
        "resized": answer.gpus != gpus or answer.cpus != part.shape.whole_cores(cpus),
    }
    return [fault for fault, found in checks.items() if found]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cluster", choices=CLUSTERS, default="plain")
    parser.add_argument("--requests", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--stock", action="store_true", help="with the plugins off")
    arguments = parser.parse_args()

    rng = random.Random(arguments.seed)
    shapes = CLUSTERS[arguments.cluster]
    nodes = {f"g{number}": shape for number, shape in enumerate(shapes, 1)}
    level = [] if arguments.stock else ["--gpu-locality=socket"]
    counts = collections.Counter(ran=0, split=0, far_cpus=0, resized=0, waited=0)
    running = []
    with private_cluster(
        *(line for name, shape in nodes.items() for line in shape.lines(name)),
        "plugins off" if arguments.stock else "plugins on",
    ):
        for number in range(arguments.requests):
            if number % 3 == 0:
                churn(rng, nodes, running)
            options, gpus, cpus = draw_request(rng, shapes)
            free = list(free_on_sockets(nodes, running))
            answer = allocate(options + level, nodes)
            faults = faults_of(answer, gpus, cpus, any(g >= gpus and c >= cpus for g, c in free))
            counts.update(faults + ["ran"] * bool(answer.job))
            if faults and not arguments.stock:
                print(faults, *options, "free:", free, answer, file=sys.stderr)
            release(answer)
    print(json.dumps(counts))


if __name__ == "__main__":
    main()
