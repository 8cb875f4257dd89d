#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""Sends random requests to random busy sites, and looks for a changed job that waits beside room.

Slurm itself shows the room: the job starts once it names its nodes. No job here is held for a
socket, which socket_promise.py judges. --seed S --only N sends a request again.
"""

import collections
import itertools
import random
import re

import seeds
from adversary import FRAGMENT_EVERY
from client import ControllerDown
from differential import SPARES_SCRIPTS, stops_stock_slurm
from generators import draw_request, draw_site
from margins import fragment


def start_at_once(client, options):
    answer = client.salloc(options)
    client.cancel(answer)
    return answer


def room_for(client, request, added):
    """What the job gets with its additions typed, on the first nodes that take it; or None."""
    counts = [int(count) for count in re.findall(r"-N(\d+)", " ".join(request.options + added))]
    for nodes in itertools.combinations(client.nodes, min(counts, default=1)):
        named = f"--nodelist={','.join(nodes)}"
        answer = start_at_once(client, [*request.options, *added, named, "--gpu-locality=none"])
        if {part.node for part in answer.parts} == set(nodes) and "set " not in answer.said:
            return answer
    return None


def fault_of(client, request, counts):
    level = f"--gpu-locality={request.level}"
    answer = start_at_once(client, [*request.options, level])
    added = re.search(r"gpu-locality: set (.*)", answer.said)
    counts["changed"] += bool(added)
    if not added or answer.parts or answer.refused or "--nodelist" in request.extra:
        return None
    counts["waited"] += 1
    if not (room := room_for(client, request, added[1].split())):
        return None
    counts["beside_room"] += 1
    return f"waits beside room: {request.command([level])}\n    {answer}  NAMED: {room}"


def send_requests(client, seed, numbers, site):
    """Stops after a request that stops the controller, as some do without any plugin."""
    counts, report, fillers, period = collections.Counter(beside_room=0), [], [], None
    for number in numbers:
        if period != number // FRAGMENT_EVERY:
            period = number // FRAGMENT_EVERY
            client.cancel(*fillers)
            fillers = fragment(client, random.Random(f"{seed} fragment {period}"))
        rng = random.Random(f"{seed} {number}")
        request = draw_request(rng, site)
        request = request.submitted or request
        request.batch, request.level = False, rng.choice(["node", "node", "none"])
        counts["sent"] += 1
        try:
            if not stops_stock_slurm(request) and (fault := fault_of(client, request, counts)):
                report.append(f"seed {seed} #{number} {fault}")
        except ControllerDown:
            counts["stopped_the_controller"] += 1
            report.append(f"seed {seed} #{number} stopped the controller: {request.command()}")
            break
    return counts, report


def try_site(seed, arguments):
    site = draw_site(seed)
    lines = [*site.lines, site.rules[0], SPARES_SCRIPTS]
    return seeds.send_all(seed, lines, arguments, send_requests, site)


def main():
    seeds.try_each(try_site, seeds.parser_for(__doc__, clusters=4).parse_args())


if __name__ == "__main__":
    main()
