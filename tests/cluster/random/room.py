#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""Sends random requests to random busy sites, and looks for a changed job that waits beside room.

Slurm itself shows the room: the job starts once it names its nodes. No job here is held for a
socket, which socket_promise.py judges. --seed S --only N sends a request again.
"""

import itertools
import re

import seeds
from differential import SPARES_SCRIPTS, level_option, send
from generators import draw_request, draw_site
from margins import send_to_busy_nodes


def draw(rng, site):
    request = draw_request(rng, site)
    request = request.submitted or request
    request.batch, request.level = False, rng.choice(["node", "node", "none"])
    return request


def room_for(client, request, added):
    """What the job gets with its additions typed, on the first nodes that take it; or None."""
    counts = [int(count) for count in re.findall(r"-N(\d+)", " ".join(request.options + added))]
    for nodes in itertools.combinations(client.nodes, min(counts, default=1)):
        named = f"--nodelist={','.join(nodes)}"
        answer = send(client, request, [*request.options, *added, named, "--gpu-locality=none"])
        if {part.node for part in answer.parts} == set(nodes) and "set " not in answer.said:
            return answer
    return None


def faults_of(client, request, counts):
    level = level_option(request)
    answer = send(client, request, request.options + level)
    added = re.search(r"gpu-locality: set (.*)", answer.said)
    counts.update(changed=int(bool(added)), beside_room=0)
    if not added or answer.parts or answer.refused or "--nodelist" in request.extra:
        return
    counts["waited"] += 1
    if room := room_for(client, request, added[1].split()):
        counts["beside_room"] += 1
        yield f"waits beside room: {request.command(level)}\n    {answer}  NAMED: {room}"


def try_site(seed, arguments):
    site = draw_site(seed)
    lines = [*site.lines, site.rules[0], SPARES_SCRIPTS]
    return seeds.send_all(seed, lines, arguments, send_to_busy_nodes, site, draw, faults_of)


def main():
    seeds.try_each(try_site, seeds.parser_for(__doc__, clusters=4).parse_args())


if __name__ == "__main__":
    main()
