#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""As adversary.py, where nodes have GPUs of several types and the caps go by the type."""

import random

import adversary
from caps import Cap
from client import RELEASE
from generators import Request

TYPES = ["small", "small", "big", "big", "v100", ""]
PREFIX = "gres:" if " 22.05." in RELEASE or " 23.02." in RELEASE else "gres/"


def draw_site(seed):
    rng = random.Random(seed)
    kinds = ["gpus=small:2,2", "gpus=big:1,1"]
    nodes = "Nodes=a[1-2],s1,v1"
    defaults = ["", "", "DefCpuPerGPU=2", "DefCpuPerGPU=4 DefMemPerGPU=3000"]
    sizes = ["", "", "SingleNode=yes CpusPerGpu=auto MemPerGpu=auto Locality=socket@30"]
    sizes += ["DefaultGpuType=big", "DefaultGpuType=small CpusPerGpu=6"]
    lines = [
        f"node a[1-2] cores=16 {' '.join(rng.sample(kinds, 2))} Features=a",
        "node s1 cores=8 threads=2 gpus=big:2,2 Features=s",
        f"node v1 cores=16 gpus=v100:2,1 {rng.choice(['', 'gpus=small:0,2'])} Features=v",
        f"PartitionName=gpu {nodes} Default=YES {rng.choice(defaults)}",
        f"PartitionName=open {nodes} {rng.choice(defaults)}",
        f"rules PartitionName=gpu Mode=enforce {rng.choice(sizes)}",
    ]
    return lines, [
        Cap("PartitionName", "gpu", 12, 16000),
        Cap("GpuType", "v100", 4),
        Cap("GpuType", "small", 2, 2000),
    ]


def draw_gpus(rng, prefix=""):
    """A list of one type, or now and then of two."""
    kinds = rng.sample(TYPES, rng.choice([1, 1, 1, 1, 2]))
    counts = [rng.choice([0, *[1, 1, 2] * 4, 4]) for _ in kinds]
    return ",".join(f"{prefix}{kind}{':' * bool(kind)}{n}" for kind, n in zip(kinds, counts))


def draw_size(rng):
    count = rng.choice([1, 2, 2, 4, 8])
    gpus = [f"--gres={draw_gpus(rng, 'gpu:')}"] * 3 + [f"-G{draw_gpus(rng)}"] * 2
    gpus += [f"--gpus-per-node={draw_gpus(rng)}", f"-n2 --gpus-per-task={draw_gpus(rng)}"]
    gpus += [f"--gpus-per-socket={draw_gpus(rng)} --sockets-per-node=1"]
    cpus = ["", f"-c{count}", f"-c{count}", f"--cpus-per-gpu={count}"]
    memory = ["", "", f"--mem={count}000", f"--mem-per-gpu={count}000"]
    rest = ["", "", "", "-N1", "-N1", "-N2", "-n2", "-Ca", "-wv1", "-popen", "--exclusive"]
    rest += ["--ntasks-per-gpu=2", "-xs1", rng.choice(gpus)]
    return " ".join(map(rng.choice, [gpus, cpus, memory, rest])).split()


def draw_field(rng):
    count, few, gpus = rng.choice([2, 4, 8, 12]), rng.choice([0, 1, 2]), f"{PREFIX}gpu:"
    one_type = f"{gpus}{rng.choice(TYPES)}:".replace("::", ":")
    lists = [f"TresPer{unit}" for unit in ("Job", "Node", "Socket", "Task")]
    return rng.choice(
        [f"Gres={draw_gpus(rng, 'gpu:')}"] * 4
        + [f"{key}={draw_gpus(rng, gpus)}" for key in lists]
        + [f"{key}=" for key in (*lists[:2], "ExcNodeList", "Features", "ReqNodeList")]
        + [f"CpusPerTres={one_type}{count}", f"MemPerTres={one_type}{count}000"] * 2
        + [f"CpusPerTres={gpus}{few}", f"MemPerTres={gpus}{few * 1000}", f"NumCPUs={few + 1}"] * 2
        + [f"CPUsPerTask={count}", f"MinMemoryNode={count}000"] * 2
        + ["Partition=gpu", "Partition=open", "Features=a", "ReqNodeList=v1", "NumNodes=2"]
    )


def draw_request(rng, _nodes):
    request = Request(draw_size(rng), level=rng.choice([None] * 4 + ["socket", "socket,strict"]))
    for _ in range(rng.choice([0, 1, 1, 2, 3])):
        fields = [draw_field(rng) for _ in range(rng.choice([1, 1, 2]))]
        fields += [rng.choice(adversary.FAILING)] * (rng.random() < 0.15)
        request.updates.append(" ".join(["JobId={}", *fields]))
    if rng.random() < 0.25:  # too large for the partition that it then moves to
        large = rng.choice(["--cpus-per-gpu=14", "--mem-per-gpu=20000", "-c14"])
        request.options = ["-popen", f"--gres={draw_gpus(rng, 'gpu:')}", large]
        request.updates += [f"JobId={{}} {draw_field(rng)}", "JobId={} Partition=gpu"]
    request.batch = bool(request.updates)
    return request


if __name__ == "__main__":
    adversary.main(__doc__, draw_site=draw_site, draw_request=draw_request)
