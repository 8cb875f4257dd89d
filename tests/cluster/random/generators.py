# SPDX-License-Identifier: GPL-2.0-or-later
"""Random sites, with rules, and random requests that know what they ask for."""

import copy
import dataclasses
import pathlib
import random

from allocations import read_nodes
from caps import Cap
from client import USER

LAYOUTS = ["2,2", "2,2", "4,4", "4,4", "4", "3,1", "2,1", "0,4", "1,1", "2,2,2,2", "2,0,2,0"]
QOS_LIMITS = ["MaxTRESPerJob=cpu=8", "MaxTRESPerUser=cpu=12", "MaxTRESPerNode=cpu=6"]
QOS_LIMITS += ["MaxTRESPerJob=mem=12000", "GrpTRES=cpu=10", "MaxTRESPerJob=node=2"]
ASSOCIATION_LIMITS = ["MaxTRESPerJob=cpu=6", "GrpTRES=cpu=12", "MaxTRESPerJob=mem=9000"]
TOPOLOGY = pathlib.Path(__file__).resolve().parent / "topology.conf"
SELECTION = ["CR_LLN", "CR_Pack_Nodes", "CR_ONE_TASK_PER_CORE", "CR_CORE_DEFAULT_DIST_BLOCK"]
LEVELS = ["socket"] * 5 + ["socket@30"] * 3 + ["socket,strict", "socket@0:02", "numa", "node"]
LEVELS += ["node,strict", "none"] + [None] * 4


@dataclasses.dataclass
class Site:
    lines: list  # for the private cluster
    nodes: dict
    rules: list = dataclasses.field(default_factory=list)
    caps: list = dataclasses.field(default_factory=list)
    level: str = None  # of the rules
    places: list = dataclasses.field(default_factory=list)  # options that choose where a job runs
    reserved_cores: str = ""  # the node that has some in a reservation
    default_memory: int = 100  # for each CPU; 0 for the node's


def draw_nodes(rng, stem, count):
    layout = rng.choice(LAYOUTS)
    return (
        f"node {stem}[1-{count}] sockets={layout.count(',') + 1} cores={rng.choice([4, 6, 8, 12])} "
        f"threads={rng.choice([1, 1, 2])} memory={rng.choice([16000, 64000])} "
        f"gpus={rng.choice(['a100', 'v100'])}:{layout} gres=nic:2 Features={stem}"
        + " affinity=no" * (rng.random() < 0.1)
        + " CoreSpecCount=2" * (rng.random() < 0.2)
    )


def draw_hardware(rng):
    lines = [draw_nodes(rng, "a", rng.choice([2, 3, 4]))]
    lines += [draw_nodes(rng, "b", rng.choice([1, 2]))] * (rng.random() < 0.65)
    lines += ["node c1 Features=c"] * (rng.random() < 0.3)
    slices = "gpus=a100_3g.20gb:1,1 gpus=a100_1g.5gb:4,4"
    lines += [f"node m1 cores=14 {slices} Features=m"] * (rng.random() < 0.3)
    nodes = read_nodes(lines)
    unit = rng.choice(["CR_Core_Memory"] * 3 + ["CR_CPU_Memory", "CR_Core"])
    default = rng.choice(["", "", "", "DefCpuPerGPU=2", "DefMemPerCPU=", "MaxMemPerCPU=2000"])
    lines += [
        f"PartitionName=gpu Nodes={','.join(nodes)} Default=YES",
        "PartitionName=part Nodes=a[1-2]"
        + rng.choice(["", "", " MaxCPUsPerNode=6", " MaxNodes=1"]),
        f"SelectTypeParameters={unit}",
        *filter(None, [default]),
    ]
    site = Site(lines, nodes, places=["--partition=part", "--partition=gpu,part"])
    site.default_memory = 0 if default == "DefMemPerCPU=" else 100
    return site


def draw_limits(rng, site):
    if rng.random() < 0.5:
        site.lines += [
            "with slurmdbd",
            "AccountingStorageEnforce=associations,limits,qos",
            f"sacctmgr add qos small {rng.choice(QOS_LIMITS)}",
            f"sacctmgr add qos deny {rng.choice(QOS_LIMITS)} Flags=DenyOnLimit",
            "sacctmgr add account lab,tight qos=normal,small,deny defaultqos=normal",
            f"sacctmgr add user {USER} account=lab",
            f"sacctmgr add user {USER} account=tight {rng.choice(ASSOCIATION_LIMITS)}",
        ]
        site.places += ["--qos=small", "--qos=deny", "--account=tight"]
    if rng.random() < 0.4:
        shape = site.nodes["a2"]
        size = rng.choice(["", " CoreCnt=4"]) * (shape.cpus >= 4 * shape.threads)
        site.reserved_cores = "a2" if size else ""
        site.lines.append(
            f"scontrol create reservation ReservationName=course Users={USER} StartTime=now "
            f"Duration=1-0 Nodes=a2{size}"
        )
        site.places.append("--reservation=course")


def draw_rules(rng, site):
    site.level = rng.choice([None, None, "socket", "socket@30"])
    settings = [
        rng.choice(["SingleNode=yes", "SingleNode=yes", ""]),
        rng.choice(["CpusPerGpu=auto", "CpusPerGpu=auto", "CpusPerGpu=3", "CpusPerGpu=16", ""]),
        rng.choice(["MemPerGpu=auto", "MemPerGpu=10G", ""]),
        rng.choice(["TasksPerNode=auto", "TasksPerNode=auto", "TasksPerNode=pack", ""]),
        f"Locality={site.level}" if site.level else "",
    ]
    if rng.random() < 0.35:
        memory = rng.choice([0, 8000]) * ("SelectTypeParameters=CR_Core" not in site.lines)
        site.caps = [Cap("PartitionName", "DEFAULT", 8, memory, rng.random() < 0.5)]
        stricter = [Cap("PartitionName", "part", 4)], [Cap("GpuType", "v100", 4)]
        site.caps += rng.choice([[], *stricter])
    site.rules = [
        "rules PartitionName=DEFAULT Mode=enforce " + " ".join(filter(None, settings)),
        *map(str, site.caps),
    ]


def append_to(site, start, text):
    site.lines = [line + text * line.startswith(start) for line in site.lines]


def draw_settings(rng, site):
    """What else sites have in slurm.conf that bears on which nodes and CPUs a job gets."""
    if rng.random() < 0.4:
        site.lines += ["TopologyPlugin=topology/tree", f"copy {TOPOLOGY}"]
    if rng.random() < 0.5:
        site.lines.append(f"EnforcePartLimits={rng.choice(['ALL', 'ALL', 'ANY'])}")
    if rng.random() < 0.5:
        append_to(site, "SelectTypeParameters=CR_Core", f",{rng.choice(SELECTION)}")
    if rng.random() < 0.3:
        append_to(site, f"node {rng.choice('ab')}", " Weight=10")
    if rng.random() < 0.3 and "with slurmdbd" in site.lines:
        site.lines.append("AccountingStorageTRES=gres/gpu")
    if rng.random() < 0.3 and "_Memory" in str(site.lines):
        size = rng.choice(["DefMemPerGPU=2000", "DefMemPerNode=4000", "MaxMemPerNode=12000"])
        append_to(site, "PartitionName=gpu", f" {size}")
    if rng.random() < 0.25 and "_Memory" in str(site.lines):
        size = rng.choice(["DefCpuPerGPU=1", "DefCpuPerGPU=3", "DefMemPerGPU=1500"])
        append_to(site, f"PartitionName={rng.choice(['gpu', 'part'])}", f" {size}")


def draw_site(seed):
    rng = random.Random(seed)
    site = draw_hardware(rng)
    draw_limits(rng, site)
    draw_rules(rng, site)
    draw_settings(rng, site)
    return site


@dataclasses.dataclass
class Request:
    options: list = dataclasses.field(default_factory=list)
    given: dict = dataclasses.field(default_factory=dict)
    level: str = None
    kind: str = None  # of GPU
    nodes: tuple = None  # the least and the most that it asks for
    place: str = ""  # one of the site's
    extra: str = ""  # an option that no ordinary mix has
    odd: bool = False  # stock Slurm may not give it the GPUs that it names
    batch: bool = False
    updates: list = dataclasses.field(default_factory=list)
    reshaped: bool = False  # by an update
    submitted: "Request" = None  # as it was before its update

    @property
    def whole_nodes(self):
        return self.extra == "--exclusive"

    @property
    def idles_threads(self):
        return "multithread" in self.extra or "per-core" in self.extra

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
        """0 if it names no CPUs."""
        if "cpus-per-gpu" in self.given:
            return max(self.given["cpus-per-gpu"] * self.gpu_count(nodes), self.task_count(nodes))
        return self.given.get("cpus-per-task", 0) * self.task_count(nodes)

    def memory_of(self, nodes, cpus, gpus):
        return (
            self.given.get("mem", 0) * nodes
            + self.given.get("mem-per-gpu", 0) * gpus
            + self.given.get("mem-per-cpu", 0) * cpus
        )

    def command(self, options=()):
        words = ["sbatch" if self.batch else "salloc", *self.options, *options]
        return "; scontrol update ".join([" ".join(words), *self.updates]).replace("{}", "ID")


def draw_gpus(rng, request, shape):
    count = rng.choice([1, 1, 1, 2, 2, 2, 2, 3, 4, 4, 6, 8])
    request.kind = rng.choice([None, None, rng.choice(shape.types or [None])])
    kind = f"{request.kind}:" if request.kind else ""
    form = rng.choice(["gpus"] * 6 + ["gres"] * 4 + ["node", "task"] * 3 + ["socket", "none"])
    if form == "gpus":
        request.give("gpus", count, f"--gpus={kind}{count}")
    elif form == "gres":
        request.extra = rng.choice(["", "", "", "", ",nic:1"])
        request.give("gpus-per-node", count, f"--gres=gpu:{kind}{count}{request.extra}")
    elif form == "node":
        request.give("gpus-per-node", count, f"--gpus-per-node={kind}{count}")
    elif form == "task":
        count = rng.choice([1, 1, 2])
        request.give("gpus-per-task", count, f"--gpus-per-task={kind}{count}")
    elif form == "socket":
        count, sockets = rng.randint(1, 2), rng.randint(1, 2)
        request.give("gpus-per-node", count * sockets, f"--gpus-per-socket={kind}{count}")
        request.extra = f"--sockets-per-node={sockets}"
        request.options.append(request.extra)
        request.odd = True
    return form


def draw_size(rng, request, shape):
    form = draw_gpus(rng, request, shape)
    request.nodes = rng.choice(
        [None] * 11 + [(1, 1)] * 3 + [(2, 2)] * 3 + [(1, 2), (3, 3), (2, 4)]
    )
    if request.nodes:
        least, most = request.nodes
        request.options.append(f"-N{least}" + f"-{most}" * (most > least))

    tasks = rng.choice(["ntasks"] * 4 + ["ntasks-per-node"] * 2 + ["ntasks-per-gpu"] + [None] * 4)
    if tasks == "ntasks" or form == "task":
        request.give("ntasks", rng.choice([1, 2, 2, 3, 4, 4, 6, 8, 12]))
        if rng.random() < 0.12:
            request.give("ntasks-per-node", rng.choice([1, 2, 4]))
    elif tasks:
        request.give(tasks, rng.choice([1, 2, 2, 4]))

    cpus = rng.choice(["cpus-per-task"] * 4 + ["cpus-per-gpu"] + [None] * 4)
    if cpus and (form != "none" or cpus == "cpus-per-task"):
        request.give(cpus, rng.choice([1, 2, 2, 3, 4, 5, 8]))
        # Slurm 22.05 gives such a job all the GPUs of its nodes.
        request.odd |= form == "task" and cpus == "cpus-per-gpu" and bool(request.kind)
    memory = rng.choice(["mem", "mem-per-cpu", "mem-per-gpu", None, None, None])
    if memory:
        request.give(memory, rng.choice([500, 1000, 3000]))


def draw_extra(rng, request, nodes):
    node, other = rng.choice(list(nodes)), rng.choice(list(nodes))
    request.extra = rng.choice(
        ["--exclusive", "--hint=nomultithread", "--ntasks-per-core=1", "--threads-per-core=1"]
        + [f"--constraint={node[0]}", f"--constraint={node[0]}|{other[0]}", f"--prefer={node[0]}"]
        + [f"--nodelist={node}", f"--exclude={node}", "--spread-job", "-mcyclic", "-mblock:block"]
        + ["--gres-flags=disable-binding", "--gres-flags=enforce-binding", "--cores-per-socket=2"]
        + ["--overcommit", "--overcommit", "--mincpus=2", "--mincpus=6", "--ntasks-per-socket=2"]
    )
    request.options.append(request.extra)
    request.odd |= any(word in request.extra for word in ("spread", "disable", "cores-per"))


def draw_update(rng, request, site):
    """Adds an update, and keeps what the request asks for in step with it."""
    request.submitted = copy.deepcopy(request)
    count, given = rng.choice([1, 2, 3, 4]), request.given
    choices = ["TimeLimit=60", "Name=other", f"Features={rng.choice(list(site.nodes))[0]}"]
    choices += [place[2:] for place in site.places]
    choices += [f"CPUsPerTask={count}"] * ("cpus-per-gpu" not in given)
    choices += [f"NumTasks={count}"] * ("ntasks" in given and "ntasks-per-node" not in given)
    choices += [f"Gres=gpu:{count}"] * 2 * any("--gres=" in word for word in request.options)
    choices += ["MinMemoryNode=2000"] * ("mem" in given) + ["NumNodes=2-2"]
    key, value = rng.choice(choices).split("=")
    key = key.replace("reservation", "ReservationName")
    request.updates.append(f"JobId={{}} {key}={value}")
    request.reshaped = key not in ("TimeLimit", "Name")
    names = {"CPUsPerTask": "cpus-per-task", "NumTasks": "ntasks", "Gres": "gpus-per-node"}
    if key in names:
        given[names[key]] = count
    elif key == "MinMemoryNode":
        given["mem"] = 2000
    elif key == "NumNodes":
        request.nodes = (2, 2)


def draw_request(rng, site, updated=False):
    request = Request(level=rng.choice(LEVELS), batch=rng.random() < 0.2 or updated)
    draw_size(rng, request, rng.choice(list(site.nodes.values())))
    if rng.random() < 0.3:
        draw_extra(rng, request, site.nodes)
    if rng.random() < 0.08 * len(site.places):
        request.place = rng.choice(site.places)
        request.options.append(request.place)
    if request.batch and (rng.random() < 0.5 or updated):
        draw_update(rng, request, site)
    return request
