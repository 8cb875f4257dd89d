# SPDX-License-Identifier: GPL-2.0-or-later
"""Random clusters, with rules, and random requests that know what they ask for."""

import dataclasses

from allocations import Shape

LAYOUTS = [(2, 2), (2, 2), (4, 4), (4, 4), (4,), (3, 1), (0, 4), (1, 1), (2, 2, 2, 2), (2, 0, 2, 0)]


def draw_shape(rng, name):
    return Shape(
        rng.choice(LAYOUTS),
        cores=rng.choice([4, 6, 8, 12]),
        threads=rng.choice([1, 1, 2]),
        memory=rng.choice([16000, 64000]),
        gpu_type=rng.choice(["a100", "v100"]),
        located=rng.random() < 0.85,
        reserved=rng.choice([0, 0, 0, 2]),
        corrected=rng.random() < 0.5,
        extra=f"Features={name} gres=nic:2",
    )


def draw_cluster(rng):
    """Returns the nodes by name, and the lines that describe the cluster."""
    shapes = {name: draw_shape(rng, name) for name in "ab"[: rng.choice([1, 2, 2])]}
    nodes = {f"{name}{number}": shape for name, shape in shapes.items() for number in (1, 2)}
    if rng.random() < 0.3:
        nodes["c1"] = Shape((0, 0), extra="Features=c")
    rules = [
        rng.choice(["SingleNode=yes", "SingleNode=yes", ""]),
        rng.choice(["CpusPerGpu=auto", "CpusPerGpu=auto", "CpusPerGpu=3", "CpusPerGpu=16", ""]),
        rng.choice(["MemPerGpu=auto", "MemPerGpu=10G", ""]),
        rng.choice(["TasksPerNode=auto", "TasksPerNode=auto", "TasksPerNode=pack", ""]),
    ]
    return nodes, [
        *(line for name, shape in nodes.items() for line in shape.lines(name)),
        "PartitionName=gpu Nodes=ALL Default=YES",
        "PartitionName=part Nodes=a[1-2]",
        "SelectTypeParameters=" + rng.choice(["CR_Core_Memory"] * 3 + ["CR_CPU_Memory", "CR_Core"]),
        *rng.choice([[], [], [], ["DefCpuPerGPU=2"], ["DefMemPerCPU="], ["MaxMemPerCPU=2000"]]),
        "rules PartitionName=DEFAULT Mode=enforce " + " ".join(rules),
    ]


@dataclasses.dataclass
class Request:
    options: list = dataclasses.field(default_factory=list)
    given: dict = dataclasses.field(default_factory=dict)
    level: str = None
    nodes: tuple = None  # the least and the most that it asks for
    partitions: str = ""
    whole_nodes: bool = False
    idles_threads: bool = False
    odd: bool = False  # it has an option that outranks the level

    def give(self, name, count, text=None):
        self.given[name] = count
        self.options.append(text or f"--{name}={count}")

    def task_count(self, nodes):
        given = self.given
        if "ntasks-per-gpu" in given:
            return given["ntasks-per-gpu"] * self.gpu_count(nodes)
        return given.get("ntasks") or given.get("ntasks-per-node", 1) * nodes

    def gpu_count(self, nodes):
        if "gpus-per-task" in self.given:
            return self.given["gpus-per-task"] * self.task_count(nodes)
        return self.given.get("gpus") or self.given.get("gpus-per-node", 0) * nodes

    def cpu_count(self, nodes):
        if "cpus-per-gpu" in self.given:
            return max(self.given["cpus-per-gpu"] * self.gpu_count(nodes), self.task_count(nodes))
        return self.given.get("cpus-per-task", 0) * self.task_count(nodes)

    def memory_of(self, answer):
        return (
            self.given.get("mem", 0) * len(answer.parts)
            + self.given.get("mem-per-gpu", 0) * answer.gpus
            + self.given.get("mem-per-cpu", 0) * answer.cpus * (not self.idles_threads)
        )


def draw_gpus(rng, request, shape):
    count = rng.choice([1, 1, 2, 2, 2, 3, 4, 4, 6, 8])
    kind = rng.choice(["", "", f"{shape.gpu_type}:"])
    form = rng.choice(["gpus"] * 6 + ["gres"] * 4 + ["node", "task"] * 3 + ["socket", "none"])
    if form == "gpus":
        request.give("gpus", count, f"--gpus={kind}{count}")
    elif form == "gres":
        other = rng.choice(["", "", ",nic:1"])
        request.give("gpus-per-node", count, f"--gres=gpu:{kind}{count}{other}")
    elif form == "node":
        request.give("gpus-per-node", count, f"--gpus-per-node={kind}{count}")
    elif form == "task":
        count = rng.choice([1, 1, 2])
        request.give("gpus-per-task", count, f"--gpus-per-task={kind}{count}")
    elif form == "socket":
        count, sockets = rng.randint(1, 2), rng.randint(1, 2)
        request.give("gpus-per-node", count * sockets, f"--gpus-per-socket={kind}{count}")
        request.options.append(f"--sockets-per-node={sockets}")
        request.odd = sockets > 1
    return form


def draw_extra(rng, request, nodes):
    node = rng.choice(list(nodes))
    extra = rng.choice(
        ["--exclusive", "--hint=nomultithread", "--ntasks-per-core=1", "--mincpus=2"]
        + [f"--constraint={node[0]}", f"--nodelist={node}", f"--exclude={node}"]
        + ["--partition=part", "--partition=gpu,part", "--spread-job", "-mcyclic", "-mblock:block"]
        + ["--gres-flags=disable-binding", "--gres-flags=enforce-binding", "--cores-per-socket=2"]
    )
    request.options.append(extra)
    request.whole_nodes = extra == "--exclusive"
    request.idles_threads = "multithread" in extra or "per-core" in extra
    request.odd |= any(word in extra for word in ("spread", "disable", "cores-per"))
    request.partitions = extra if "partition" in extra else ""


def draw_request(rng, nodes):
    request = Request(level=rng.choice(["socket"] * 5 + ["numa", "node", "none", None, None]))
    form = draw_gpus(rng, request, rng.choice(list(nodes.values())))
    request.nodes = rng.choice([None] * 6 + [(1, 1), (2, 2), (2, 2), (1, 2)])
    if request.nodes:
        request.options.append("-N{}-{}".format(*request.nodes))

    tasks = rng.choice(["ntasks"] * 4 + ["ntasks-per-node"] * 2 + ["ntasks-per-gpu"] + [None] * 4)
    if tasks == "ntasks" or form == "task":
        request.give("ntasks", rng.choice([1, 2, 2, 3, 4, 4, 8, 12]))
    elif tasks:
        request.give(tasks, rng.choice([1, 2, 2, 4]))

    cpus = rng.choice(["cpus-per-task"] * 4 + ["cpus-per-gpu"] + [None] * 4)
    if cpus and form != "none":
        request.give(cpus, rng.choice([1, 2, 2, 3, 4, 5, 8]))
        # Slurm 22.05 gives such a job all the GPUs of its nodes.
        request.odd |= form == "task" and cpus == "cpus-per-gpu" and ":" in request.options[0]
    memory = rng.choice(["mem", "mem-per-cpu", "mem-per-gpu", None, None, None])
    if memory:
        request.give(memory, rng.choice([500, 1000, 3000]))
    if rng.random() < 0.35:
        draw_extra(rng, request, nodes)
    return request
