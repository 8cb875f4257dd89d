#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""Sends each random request without a cap, and again under a cap just below what it then got.

So any request for which Slurm gives more than the plugin counts is a fault, not only one that is
near some site's cap. --seed S --only N sends a request again.
"""

import collections
import pathlib
import random

import adversary
import caps
import seeds
from caps import Cap
from client import ControllerDown
from differential import SPARES_SCRIPTS, level_option, stops_stock_slurm
from generators import draw_request, draw_site

LUA = pathlib.Path(__file__).resolve().parent / "cap_by_name.lua"
CAP_BY_NAME = [f"copy {LUA}", f"rules LuaRules={LUA.name}"]


def draw(rng, site):
    request = draw_request(rng, site)
    request.options += [adversary.draw_option(rng) for _ in range(rng.choice([0, 0, 1, 1, 2]))]
    request.options = [word for word in request.options if "--array" not in word]
    if rng.random() < 0.1:
        request.updates.append(f"JobId={{}} {adversary.draw_field(rng)}")
    request.updates = [update for update in request.updates if " Name=" not in update]
    request.batch = bool(request.updates)
    request.level = rng.choice([request.level, "none"])
    return request


def fragment(client, rng):
    """Leaves some nodes few GPUs, few CPUs, or none on a socket. In some periods, all nodes."""
    fillers, share = [], rng.choice([0.3, 0.6, 1])
    for name, shape in client.nodes.items():
        if len(shape.devices) > 1 and rng.random() < share:
            size = [f"--gpus={rng.randrange(1, len(shape.devices))}", f"-c{rng.randint(1, 3)}"]
            crowd = [f"-c{max(shape.cpus - rng.randint(2, 8), 1)}"]
            socket = [f"-c{shape.cpus // len(shape.gpus(None))}", "-mblock:block"]
            for each in rng.choice([[size], [crowd], [socket], [socket, size]]):
                fillers.append(client.salloc([f"-w{name}", "-N1", "--mem=100", "-Jfill", *each]))
    return fillers


def caps_just_below(answer, nodes):
    """By the names that give them. No cap keeps a job from a core for each GPU."""
    gpus = answer.gpus
    cpus, memory = (answer.cpus - 1) // gpus, (answer.memory - 1) // gpus
    if cpus >= max(shape.threads for shape in nodes.values()):
        yield f"MaxCpusPerGpu={cpus}", Cap("PartitionName", "DEFAULT", cpus=cpus)
    if memory > 0:
        yield f"MaxMemPerGpu={memory}", Cap("PartitionName", "DEFAULT", memory=memory)


def send(client, request, name):
    options = [*request.options, *level_option(request), f"-J{name}"]
    answer = adversary.allocations_of(client, request, options)[0]
    client.cancel(answer)
    return answer


def faults_of(client, request, counts):
    free = send(client, request, "free")
    counts.update(started=int(bool(free.gpus)), past_a_cap=0)
    for name, cap in caps_just_below(free, client.nodes) if free.gpus else ():
        capped = send(client, request, name)
        counts.update(capped=1, refused=capped.refused)
        if capped.gpus and caps.passed([cap], capped):
            counts["past_a_cap"] += 1
            yield f"past {name}: {request.command(level_option(request))}\n    got {capped}"


def send_to_busy_nodes(client, seed, numbers, site, draw, faults_of):
    """Stops after a request that stops the controller, as some do without any plugin."""
    counts, report, fillers, period = collections.Counter(), [], [], None
    for number in numbers:
        if period != number // adversary.FRAGMENT_EVERY:
            period = number // adversary.FRAGMENT_EVERY
            client.cancel(*fillers)
            fillers = fragment(client, random.Random(f"{seed} fragment {period}"))
        request = draw(random.Random(f"{seed} {number}"), site)
        counts["sent"] += 1
        try:
            if not stops_stock_slurm(request):
                report += [f"seed {seed} #{number} {it}" for it in faults_of(client, request, counts)]
        except ControllerDown:
            counts["stopped_the_controller"] += 1
            report.append(f"seed {seed} #{number} stopped the controller: {request.command()}")
            break
    return counts, report


def try_site(seed, arguments, draw_site=draw_site, draw=draw):
    site = draw_site(seed)
    sizes = site.rules[:1] if seed % 4 == 0 else []
    lines = [*site.lines, *sizes, *CAP_BY_NAME, SPARES_SCRIPTS]
    return seeds.send_all(seed, lines, arguments, send_to_busy_nodes, site, draw, faults_of)


def main():
    seeds.try_each(try_site, seeds.parser_for(__doc__, clusters=4).parse_args())


if __name__ == "__main__":
    main()
