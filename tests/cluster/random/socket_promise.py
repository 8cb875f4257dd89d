#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""Sends ordinary requests to nodes that are fragmented at random, and counts what went wrong.

split      GPUs on more nodes than it asked for, or on more sockets than its node's kind needs
far_cpus   the same, counting its CPUs' sockets too
bare_gpus  on several sockets, and a GPU has no CPU beside it
resized    other counts of GPUs, CPUs or tasks than it asked for
refused    though some node can run it
waited     still pending after --patience, beside room on the fewest sockets of some node
uneven     no fault: split, but its GPUs do not divide by those sockets, so Slurm cannot be asked
unheld     no fault: split or far on 23.02, which cannot hold a total of GPUs with uneven CPUs
late       no fault: it started within --patience, but not at once
leaks      of the faults, those on a node where a socket had free GPUs and no free CPU
"""

import argparse
import collections
import dataclasses
import json
import random
import sys

from allocations import read_nodes
from client import RELEASE, on_cluster, polls

CLUSTERS = {
    "plain": ["node g[1-2] gpus=a100:4,4"],
    "smt": ["node g[1-2] threads=2 gpus=a100:4,4"],
    "four-sockets": ["node g[1-2] sockets=4 cores=6 gpus=a100:2,2,2,2"],
    "uneven": ["node g1 gpus=a100:3,1", "node g2 gpus=a100:0,4"],
    "sizes": [
        "node g1 gpus=a100:4,4",
        "node g2 cores=6 gpus=a100:2,2",
        "node g3 threads=2 gpus=a100:1,1",
    ],
    "one-socket": [
        "node g1 gpus=a100:4,4",
        "node g2 sockets=1 cores=4 gpus=a100:2",
        "node g3 cores=6 gpus=a100:2,2",
    ],
    "mixed": ["site mixed"],
}
RESERVED = "a2"  # on the mixed site
FAULTS = ["split", "far_cpus", "bare_gpus", "resized", "refused", "waited"]


@dataclasses.dataclass
class Request:
    options: list
    names: list  # the nodes that it may use
    kind: str  # of GPU, or None
    nodes: int
    gpus: int  # this and the rest, on each node
    cpus: int
    tasks: int  # 0 if it names none


def draw_size(rng, kind, gpus, most_cpus, nodes):
    """Returns options, and the CPUs and tasks on each node."""
    count = f"{kind}:" if kind else ""
    total = f"--gpus={count}{gpus * nodes}"
    spelling = rng.choice(
        [f"--gres=gpu:{count}{gpus}", f"--gpus-per-node={count}{gpus}"] + [total] * (nodes == 1)
    )
    each, cpus = rng.randint(1, most_cpus // gpus), rng.randint(1, most_cpus)
    tasks = f"-n{gpus * nodes}"
    return rng.choice(
        [
            ([spelling], 1, 0),
            ([spelling, f"-c{cpus}"], cpus, 0),
            ([spelling, f"-n{nodes}", f"-c{cpus}"], cpus, 1),
            ([spelling, "--ntasks-per-node=1", f"-c{cpus}"], cpus, 1),
            ([spelling, f"-n{cpus * nodes}"], cpus, cpus),
            ([spelling, tasks, f"-c{each}"], gpus * each, gpus),
            ([spelling, f"--cpus-per-gpu={each}"], gpus * each, 0),
            ([spelling, f"--ntasks-per-node={gpus}", f"-c{each}"], gpus * each, gpus),
            ([tasks, f"--gpus-per-task={count}1", f"-c{each}"], gpus * each, gpus),
            ([f"-n{nodes}", f"--gpus-per-task={count}{gpus}", f"-c{cpus}"], cpus, 1),
            ([total, "--ntasks-per-gpu=1", f"-c{each}"], gpus * each, gpus),
        ]
    )


def draw_request(rng, nodes, is_site, several_sockets):
    name = rng.choice(list(nodes))
    shape = nodes[name]
    own_kind = rng.choice(shape.types)
    kind = rng.choice([None, own_kind])
    counts = shape.gpus(own_kind)
    gpus, most_cpus = rng.choice([1] + 2 * list(range(2, max(counts) + 1))), shape.socket_cpus
    if rng.random() < several_sockets:
        gpus = rng.randint(max(counts), sum(counts))
        most_cpus *= -(-gpus // max(counts))
    reserved = is_site and name == RESERVED
    names = [other for other in nodes if (is_site and other == RESERVED) == reserved]
    options = ["--reservation=course"] * reserved
    if is_site and not kind and rng.random() < 0.3:
        options.append(f"--constraint={shape.feature}")
        names = [other for other in names if nodes[other] == shape]
    count = 2 if sum(nodes[other] == shape for other in names) > 1 and rng.random() < 0.15 else 1
    size, cpus, tasks = draw_size(rng, kind, gpus, most_cpus, count)
    options += size + [f"-N{count}"] * (count > 1 or rng.random() < 0.3)
    options += rng.choice([[], [], ["--mem=1000"], ["--mem-per-cpu=50"], ["--mem-per-gpu=500"]])
    if is_site:
        small = ["--qos=small"] * (count * (cpus + 1) <= 8)
        options += rng.choice([[], [], [], small, ["-pscavenger"], ["-pgpu,scavenger"]])
    return Request(options, names, kind, count, gpus, cpus, tasks)


def free_on_sockets(name, shape, kind, running):
    """The GPUs and the CPUs of each socket."""
    here = [part for answer in running for part in answer.parts if part.node == name]
    busy = [cpu // shape.socket_cpus for part in here for cpu in part.cpus]
    gpus = shape.gpus(kind, {gpu for part in here for gpu in part.gpus})
    return [(count, shape.socket_cpus - busy.count(socket)) for socket, count in enumerate(gpus)]


def has_room(request, shape, free):
    """On several sockets only an even split counts, or a node that is idle."""
    sockets = shape.fewest_sockets(request.kind, request.gpus, request.cpus)
    if not sockets:
        return False
    gpus, cpus = -(-request.gpus // sockets), -(-request.cpus // sockets)
    if any(count % sockets for count in (request.gpus, request.cpus, request.tasks)):
        return free == free_on_sockets("", shape, request.kind, [])
    return sum(its_gpus >= gpus and its_cpus >= cpus for its_gpus, its_cpus in free) >= sockets


def churn(client, rng, running, is_site):
    """Ends some small jobs and starts others, wherever stock Slurm puts them."""
    ending = [answer for answer in running if rng.random() < 0.15]
    client.cancel(*ending)
    running[:] = [answer for answer in running if answer not in ending]
    slots = [name for name, shape in client.nodes.items() for _ in shape.devices]
    target = len(slots) * rng.uniform(0.15, 0.55)
    for _ in slots:
        if sum(answer.gpus for answer in running) >= target:
            return
        name = rng.choice(slots)
        size = ["--gpus=1", f"-c{rng.randint(1, 2)}"]
        if rng.random() < 0.12:  # it may leave a socket its GPUs and no core
            cpus = client.nodes[name].socket_cpus
            size = ["-mblock:block", f"-c{rng.choice([cpus // 2, cpus - 2, cpus])}"]
        reservation = ["--reservation=course"] * (is_site and name == RESERVED)
        answer = client.salloc(["-w", name, *size, *reservation])
        running += [answer] * bool(answer.parts)


def faults_of(request, answer, had_room):
    if not answer.parts:
        return {"refused"} if answer.refused else {"waited"} if had_room else set()
    faults = {"split"} if len(answer.parts) != request.nodes else set()
    if answer.gpus != request.gpus * request.nodes or (
        request.tasks and answer.tasks != request.tasks * request.nodes
    ):
        faults.add("resized")
    for part in answer.parts if len(answer.parts) == request.nodes else []:
        needed = part.shape.fewest_sockets(request.kind, len(part.gpus), request.cpus) or 1
        cores = len(part.cpus) // part.shape.threads
        checks = {
            "uneven" if request.gpus % needed else "split": len(part.gpu_sockets) > needed,
            "far_cpus": len(part.gpu_sockets) <= needed < len(part.gpu_sockets | part.cpu_sockets),
            "bare_gpus": 1 < needed
            and len(part.gpu_sockets) <= cores
            and not part.gpu_sockets <= part.cpu_sockets,
            "resized": len(part.cpus) != part.shape.whole_cores(request.cpus),
        }
        faults |= {fault for fault, found in checks.items() if found}
    has_total = any(word.startswith(("--gpus=", "--gpus-per-task")) for word in request.options)
    if " 23.02." in RELEASE and has_total and request.cpus % request.gpus:
        return {fault if fault == "resized" else "unheld" for fault in faults}
    return faults


def submit(client, options, as_batch, patience):
    answer = client.schedule(client.sbatch(options)) if as_batch else client.salloc(options)
    if answer.parts or answer.refused or not patience:
        return answer
    if not as_batch:
        answer = client.schedule(client.sbatch(options))
    for _ in polls(patience if answer.job else 0):
        if answer.job and client.look(answer).parts:
            answer.late = True
            break
    return answer


def send_requests(client, arguments):
    kinds = ["sent", "ran", "late", "uneven", "unheld", "leaks", *FAULTS]
    counts = collections.Counter(dict.fromkeys(kinds, 0))
    is_site = arguments.cluster == "mixed"
    level = [] if arguments.stock else [f"--gpu-locality={arguments.level}"]
    running = []
    for number in range(arguments.requests):
        if number % 3 == 0:
            churn(client, random.Random(f"{arguments.seed} churn {number}"), running, is_site)
        rng = random.Random(f"{arguments.seed} {number}")
        request = draw_request(rng, client.nodes, is_site, arguments.several_sockets)
        as_batch = rng.random() < 0.2
        free = {
            name: free_on_sockets(name, client.nodes[name], request.kind, running)
            for name in request.names
        }
        room = [name for name in free if has_room(request, client.nodes[name], free[name])]
        had_room = len(room) >= request.nodes
        patience = arguments.patience if had_room and not arguments.stock else 0
        answer = submit(client, request.options + level, as_batch, patience)
        faults = faults_of(request, answer, had_room)
        counts.update(faults, sent=1, ran=int(bool(answer.parts)), late=int(answer.late))
        if any(gpus and not cpus for part in answer.parts for gpus, cpus in free[part.node]):
            counts["leaks"] += len(faults & {"split", "far_cpus", "bare_gpus"})
        if faults and not arguments.stock:
            command = " ".join(["sbatch" if as_batch else "salloc", *request.options, *level])
            print(f"#{number} {','.join(sorted(faults))}: {command}", file=sys.stderr)
            shown = {name: free[name] for name in room + [part.node for part in answer.parts]}
            print(f"    got {answer}; free (GPUs, CPUs): {shown}", file=sys.stderr)
        client.cancel(answer)
    return counts


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--cluster", choices=CLUSTERS, default="plain")
    parser.add_argument("--level", default="socket", help="such as socket@30")
    parser.add_argument("--requests", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--several-sockets", type=float, default=0.2, help="share of the requests")
    parser.add_argument("--patience", type=float, default=15, help="in seconds")
    parser.add_argument("--stock", action="store_true", help="with the plugins off")
    arguments = parser.parse_args()

    lines = CLUSTERS[arguments.cluster] + ["plugins off" if arguments.stock else "plugins on"]
    if arguments.cluster != "mixed":
        lines.append(f"PartitionName=gpu Nodes=g[1-{len(read_nodes(lines))}] Default=YES")
    counts = on_cluster(lines, send_requests, arguments)
    print(json.dumps({**counts, "faults": sum(counts[fault] for fault in FAULTS)}))


if __name__ == "__main__":
    main()
