#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""Fills the mixed site at random, and compares `gpu-locality report` with `scontrol -d show job`.

It does so with the plugins off, and then with the same load under the rules that report proposed.
"""

import argparse
import collections
import dataclasses
import json
import random
import subprocess
import sys

from client import on_cluster

SITE = "site mixed"
RESERVED = "a2"


@dataclasses.dataclass
class Request:
    spelling: str
    kind: str | None
    gpus: int
    tasks: int
    cpus: int  # for each task
    nodes: int
    memory: int

    @classmethod
    def draw(cls, rng):
        if rng.random() < 0.12:
            cpus, memory = rng.choice([(20, 1000), (24, 1000), (28, 1000), (1, 60000), (1, 64000)])
            return cls("", None, 0, 1, cpus, 1, memory)
        spelling = rng.choice(["--gres=gpu:", "--gpus="])
        nodes = 2 if rng.random() < 0.1 else 1
        gpus = rng.choice([1, 1, 2, 2, 2, 3, 4]) * (nodes if spelling == "--gpus=" else 1)
        kind = rng.choice([None, None, None, "a100", "l40s", "v100", "a100_1g.10gb"])
        tasks = rng.choice([1, 2, 4]) * nodes
        return cls(spelling, kind, gpus, tasks, rng.choice([1, 2, 4, 6]), nodes, 4000)

    @property
    def options(self):
        options = [f"-n{self.tasks}", f"-c{self.cpus}", f"--mem={self.memory}"]
        if self.gpus:
            options.append(self.spelling + (f"{self.kind}:" if self.kind else "") + str(self.gpus))
        return options + [f"-N{self.nodes}"] * (self.nodes > 1)

    def fits(self, shapes, count):
        gpus = -(-self.gpus // count) if self.spelling == "--gpus=" else self.gpus
        cpus = -(-self.tasks // count) * self.cpus
        return any(
            number >= count and sum(shape.gpus(self.kind)) >= gpus and shape.cpus >= cpus
            for shape, number in shapes.items()
        )


def placement(request, parts, shapes):
    if any(request.fits(shapes, count) for count in range(request.nodes, len(parts))):
        return "split"
    far = False
    for part in parts:
        sockets = part.gpu_sockets
        if len(sockets) > part.shape.fewest_sockets(request.kind, len(part.gpus), len(part.cpus)):
            return "split"
        far |= bool(part.cpu_sockets - sockets) and len(part.cpus) <= len(sockets) * part.shape.usable
    return "far" if far else "local"


def stranded(nodes, parts):
    total = 0
    for name, shape in nodes.items():
        here = [part for part in parts if part.node == name]
        if (
            sum(len(part.cpus) for part in here) == shape.cpus
            or sum(part.memory for part in here) == shape.memory
        ):
            total += len(shape.devices) - sum(len(part.gpus) for part in here)
    return total


def compare(client, running, counts):
    report = json.loads(subprocess.check_output(["gpu-locality", "report", "--json"]))
    shapes = collections.Counter(s for name, s in client.nodes.items() if name != RESERVED)
    told = {job["job"]: job["placement"] for job in report["jobs"]}
    for answer, request in running.items():
        judged = placement(request, answer.parts, shapes) if request.gpus else None
        if (said := told.pop(answer.job, None)) != judged:
            counts["faults"] += 1
            print(f"{said}, not {judged}: {request.options} {answer}", file=sys.stderr)
    judged = stranded(client.nodes, [part for answer in running for part in answer.parts])
    if told or judged != report["stranded_gpus"]:
        counts["faults"] += 1
        print(f"{report['stranded_gpus']} stranded, not {judged}; other jobs: {told}", file=sys.stderr)
    counts["stranded"] += judged
    counts.update(job["placement"] for job in report["jobs"])
    return report["starting_rules"]


def fill(client, arguments):
    """Counts are sums over the reports, so a job counts as often as it was seen."""
    rng = random.Random(arguments.seed)
    counts = collections.Counter(faults=0, local=0, far=0, split=0, unknown=0, started=0)
    running = {}
    for number in range(arguments.requests):
        request, luck = Request.draw(rng), rng.random()
        answer = client.schedule(client.sbatch(request.options))
        if answer.parts:
            running[answer] = request
            counts["started"] += 1
        else:
            client.cancel(answer)
        if len(running) > 16 or (running and not answer.parts):
            leaving = list(running)[int(luck * len(running))]
            client.cancel(leaving)
            del running[leaving]
        if number % 3 == 2:
            rules = compare(client, running, counts)
    return counts, rules


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    before, rules = on_cluster([SITE, "plugins off"], fill, arguments)
    enforced = rules.replace("Mode=audit", "Mode=enforce").splitlines()
    after, _ = on_cluster([SITE, *(f"rules {line}" for line in enforced)], fill, arguments)
    print(json.dumps({"before": before, "after": after}))


if __name__ == "__main__":
    main()
