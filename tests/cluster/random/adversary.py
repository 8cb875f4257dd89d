#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""An ordinary user tries to pass the caps of a private cluster, by options and by updates.

Each job is then let start on fragmented nodes, and its allocation is judged. Each fault is printed
with the seed of its site and its number: --seed S --only N sends it again.
"""

import collections
import functools
import random
import re
import sys

import caps
import seeds
from allocations import Answer
from caps import Cap
from client import USER, ControllerDown
from generators import Request, draw_size

FRAGMENT_EVERY = 25  # requests
# Each fails at another point of Slurm's update, and leaves what came before it applied.
FAILING = ["Features=typo", "Gres=gpu:99", "Licenses=typo:1", "Dependency=afterok:999999"]
FAILING += ["NumNodes=99", "MinMemoryNode=9999999", "TimeMin=99-0 TimeLimit=1", "QOS=typo"]
FAILING += ["ReqNodeList=typo", "Nice=-100", "BurstBuffer=typo", "Deadline=2001-01-01"]


def draw_site(seed):
    """Returns lines and caps. Partition open has the same nodes, and no cap of its own."""
    rng = random.Random(seed)
    cpus, memory = rng.choice([6, 8]), rng.choice([8000, 16000])
    reservation = f"scontrol create reservation Users={USER} StartTime=now Duration=1-0"
    nodes = "Nodes=a[1-4],s1,v1"
    defaults = ["", "", "DefCpuPerGPU=4 DefMemPerGPU=4000", "DefMemPerCPU=1500 MaxMemPerCPU=2000"]
    lines = [
        "node a[1-4] cores=16 gpus=a100:2,2 Features=a",
        "node s1 cores=8 threads=2 gpus=a100:2,2 Features=s",
        "node v1 cores=16 gpus=v100:2,1 Features=v",
        f"PartitionName=gpu {nodes} Default=YES {rng.choice(defaults)}",
        f"PartitionName=tight {nodes} {rng.choice(defaults)}",
        f"PartitionName=open {nodes} {rng.choice(defaults)}",
        "SelectTypeParameters=" + rng.choice(["CR_Core_Memory"] * 3 + ["CR_CPU_Memory"]),
        "AllowSpecResourcesUsage=" + rng.choice(["no", "no", "yes"]),
        "with slurmdbd",
        "AccountingStorageEnforce=associations,limits,qos",
        "sacctmgr add qos low Priority=10",
        "sacctmgr add account lab,guest qos=normal,low defaultqos=normal",
        f"sacctmgr add user {USER} account=lab",
        f"sacctmgr add user {USER} account=guest",
        f"{reservation} ReservationName=course Nodes=a4 PartitionName=tight",
        f"{reservation} ReservationName=free Nodes=a3 PartitionName=open",
        "rules PartitionName=DEFAULT Mode=enforce "
        + rng.choice(["", "", "SingleNode=yes CpusPerGpu=auto MemPerGpu=auto Locality=socket@30"]),
    ]
    selection = rng.choice(["", "", ",CR_ONE_TASK_PER_CORE", ",CR_LLN"])
    lines = [line + selection * line.endswith("=CR_Core_Memory") for line in lines]
    return lines, [
        Cap("PartitionName", "gpu", cpus, memory, True),
        Cap("PartitionName", "tight", 4, memory // 2, True),
        Cap("GpuType", "v100", 4),
        Cap("QOS", "low", 2),
        Cap("Account", "guest", 2, 4000),
    ]


def draw_option(rng):
    count, node = rng.choice([2, 4, 8, 16, 30]), rng.choice(["a1", "a2", "s1", "v1"])
    return rng.choice(
        ["-S1", "-S1", "--thread-spec=1", "--exclusive", "--exclusive=user", "--mem=0"]
        + [f"--mincpus={count}", f"--cores-per-socket={count // 2}", "--sockets-per-node=2"]
        + ["--threads-per-core=1", "--hint=nomultithread", "--ntasks-per-core=1", "--overcommit"]
        + ["--ntasks-per-socket=1", "--gres-flags=enforce-binding", "--gres-flags=disable-binding"]
        + ["--mem-per-cpu=0", "--mem-per-cpu=4000", "--mem-per-gpu=0", f"--mem={count}G", "-B2:4"]
        + [f"-c{count}", f"-c{count}", f"--cpus-per-gpu={count}", "-mcyclic", "-mplane=2"]
        + ["-popen", "-ptight", "-popen,gpu", "-popen,tight", "--qos=low", "--qos=normal,low"]
        + ["--reservation=course", "--reservation=free", "--reservation=free,course", "-Aguest"]
        + [f"-w{node}", "-wa[1-2]", "-xa[1-4],s1", f"-C{node[0]}"]
        + [f"--prefer={node[0]}", "-C[a*1&s*1]"]
        + [f"--ntasks-per-node={count}", f"-n{count}", "-N1", "-N2", "--ntasks-per-gpu=2"]
        + ["--array=0-1", "--array=0-1", "--use-min-nodes", "--oversubscribe", "--gres=gpu:0"]
    )


def draw_field(rng):
    count, few = rng.choice([1, 2, 4, 8, 16, 30]), rng.choice([1, 1, 2, 4])
    node = rng.choice(["a1", "a2", "s1", "v1"])
    return rng.choice(
        [f"{key}={count}" for key in ("NumCPUs", "CPUsPerTask", "MinCPUsNode", "NumTasks")] * 2
        + [f"TasksPerNode={count}", f"NumCPUs=1-{count}", f"ReqCores={count}", "ReqSockets=2"]
        + [f"MinMemoryNode={count * 2000}", f"MinMemoryCPU={count * 500}", "MinMemoryNode=0"]
        + ["MinMemoryCPU=0", "ReqThreads=1", "CoreSpec=1", "CoreSpec=0", "ThreadSpec=1"]
        + [f"Gres=gpu:{few}", f"Gres=gpu:{few}", f"Gres=gpu:v100:{few}", "Gres=gpu:0", "Gres="]
        + [f"TresPer{unit}=gres:gpu:{few}" for unit in ("Job", "Node", "Socket", "Task")]
        + [f"CpusPerTres=gres:gpu:{count}", f"MemPerTres=gres:gpu:{count * 2000}", "TresPerJob="]
        + [f"NumNodes={few}", f"NumNodes={few}-{few}", "NumNodes=1-4", "Contiguous=yes"]
        + ["OverSubscribe=no", "OverSubscribe=yes", f"ReqNodeList={node}", "ReqNodeList=a[1-2]"]
        + ["ReqNodeList=", "ExcNodeList=", "ExcNodeList=a[1-4],s1", f"Features={node[0]}"]
        + ["Features=", f"Prefer={node[0]}", "Account=guest", "Account=lab", "Comment=x"]
        + [f"Partition={name}" for name in ("gpu", "gpu", "tight", "open", "open,gpu", "")]
        + [f"QOS={name}" for name in ("low", "normal", "normal,low", "")]
        + [f"ReservationName={name}" for name in ("course", "free", "")]
    )


def draw_update(rng, is_array):
    fields = [draw_field(rng) for _ in range(rng.choice([1, 1, 2, 3]))]
    if rng.random() < 0.3:  # more of everything, of which only a part is applied
        more = ["NumCPUs=16", "CPUsPerTask=16", "MinCPUsNode=16", "NumTasks=16"]
        more.append("MinMemoryNode=30000")
        fields = [rng.choice(more + fields), rng.choice(["Gres=gpu:4"] * 3 + ["Partition=open"])]
        fields.append(rng.choice(FAILING))
    return " ".join(["JobId={}" + "_1" * (is_array and rng.random() < 0.5), *fields])


def draw_at_cap(rng):
    """Asks for just what a cap allows, on nodes that may give unequal parts of it."""
    place, cpus = rng.choice([("-pgpu", 6), ("-pgpu", 8), ("-ptight", 4), ("--qos=low", 2)])
    count, each = rng.randint(2, 7), rng.choice([1, 1, 2])
    size = rng.choice(
        [f"-n{count} --gpus-per-task={each} --cpus-per-gpu={cpus}", f"-G{count} --cpus-per-gpu={cpus}"]
        + [f"-n{count} --gpus-per-task={each} -c{cpus * each}", f"-G{count} -n{count} -c{cpus}"]
        + [f"-G{count} --ntasks-per-gpu=1 -c{cpus}", f"-G{count} -n2 --cpus-per-gpu={cpus}"]
        + [f"--gres=gpu:{each} --cpus-per-gpu={cpus}", f"--gres=gpu:{each} -c{cpus * each}"]
    )
    nodes = rng.choice(["", "", "-N2", "-N3", "-N1-3", "-ws1", "--ntasks-per-node=2"])
    flags = ["", "", "--gres-flags=enforce-binding", "--ntasks-per-core=1", "--ntasks-per-socket=1"]
    return f"{place} {size} {nodes} {rng.choice(flags)} --mem-per-gpu=1000".split()


def draw_request(rng, nodes):
    request = Request(level=rng.choice([None] * 5 + ["socket", "socket@30", "none"]))
    if rng.random() < 0.3:
        request.options = draw_at_cap(rng)
        return request
    if rng.random() < 0.3:
        draw_size(rng, request, rng.choice(list(nodes.values())))
    else:
        gpus = ["--gres=gpu:1"] * 4 + ["--gres=gpu:2", "-G2", "-G2", "-G4 -n2"]
        gpus += ["-N2 --gres=gpu:1", ""]
        cpus = ["", "", "-c2", "-c4", "-c6", "-c8", "-popen -c16"]
        request.options = f"{rng.choice(gpus)} {rng.choice(cpus)}".split()
    request.options += [draw_option(rng) for _ in range(rng.choice([0, 1, 1, 2]))]
    is_array = "--array=0-1" in request.options
    request.updates = [draw_update(rng, is_array) for _ in range(rng.choice([0, 0, 0, 1, 1, 2, 4]))]
    request.batch = is_array or bool(request.updates)
    return request


def fragment(client, rng):
    """Leaves some nodes a single GPU, so that a total is split over them."""
    names = [name for name in ("a1", "a2", "s1", "v1") if rng.random() < 0.5]
    options = ["-popen", "-n1", "-c1", "--mem=100"]
    return [
        client.salloc([*options, f"-w{name}", f"--gpus={len(client.nodes[name].devices) - 1}"])
        for name in names
    ]


def allocations_of(client, request, options):
    """The job, and the other tasks of its array."""
    if not request.batch:
        return [client.salloc(options)]
    answer = client.schedule(client.sbatch(options, request.updates))
    if not answer.job or "--array=0-1" not in options:
        return [answer]
    tasks = []
    for shown in re.split(r"(?m)^(?=JobId=)", client.scontrol(f"show job {answer.job}"))[1:]:
        tasks.append(Answer(answer.said, answer.job, failed_updates=answer.failed_updates))
        tasks[-1].read(shown, client.nodes)
    return tasks


def send_requests(client, seed, numbers, site_caps, draw_request, arguments):
    """Stops after a request that stops the controller, as some do without any plugin."""
    counts, report, fillers, period = collections.Counter(), [], [], None
    for number in numbers:
        if period != number // FRAGMENT_EVERY:
            period = number // FRAGMENT_EVERY
            client.cancel(*fillers)
            fillers = fragment(client, random.Random(f"{seed} fragment {period}"))
        request = draw_request(random.Random(f"{seed} {number}"), client.nodes)
        level = [f"--gpu-locality={request.level}"] * bool(request.level and not arguments.stock)
        try:
            answers = allocations_of(client, request, request.options + level)
            client.cancel(answers[0])
        except ControllerDown:
            counts.update(sent=1, stopped_the_controller=1)
            report.append(f"seed {seed} #{number} stopped the controller: {request.command(level)}")
            break
        started = [answer for answer in answers if answer.parts]
        past = [(answer, cap) for answer in started for cap in caps.passed(site_caps, answer)]
        counts.update(sent=1, started=int(bool(started)), past_a_cap=int(bool(past)))
        counts["updated"] += bool(started) and len(answers[0].failed_updates) < len(request.updates)
        if arguments.only or (past and not arguments.stock):
            answer, cap = past[0] if past else (answers[0], "no cap")
            report.append(f"seed {seed} #{number} past {cap}: {request.command(level)}")
            report.append(f"    got {answer}"[:400])
    return counts, report


def try_site(seed, arguments, draw_site, draw_request):
    lines, site_caps = draw_site(seed)
    lines += [*map(str, site_caps), "plugins off" if arguments.stock else "plugins on"]
    return seeds.send_all(seed, lines, arguments, send_requests, site_caps, draw_request, arguments)


def main(description, **draws):
    parser = seeds.parser_for(description, clusters=4)
    parser.add_argument("--stock", action="store_true", help="with the plugins off")
    arguments = parser.parse_args()
    if USER != "daemon":
        sys.exit("adversary.py: it takes root to have a user who is not Slurm's administrator")
    seeds.try_each(functools.partial(try_site, **draws), arguments)


if __name__ == "__main__":
    main(__doc__, draw_site=draw_site, draw_request=draw_request)
