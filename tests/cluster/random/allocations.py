# SPDX-License-Identifier: GPL-2.0-or-later
"""Node shapes, read from the private cluster's lines, and what Slurm allocates on them."""

import dataclasses
import re

from private_cluster import PROGRAM


@dataclasses.dataclass(frozen=True)
class Shape:
    devices: tuple  # each GPU's type and socket, by its index
    sockets: int
    cores: int  # on each socket
    threads: int
    memory: int
    located: bool
    reserved: int  # cores, for the system
    feature: str

    @classmethod
    def read(cls, words):
        pairs = [word.split("=") for word in words]
        keys = dict(pairs)
        groups = [value.split(":") for key, value in pairs if key == "gpus"]
        devices = tuple(
            (kind, socket)
            for kind, counts in groups
            for socket, count in enumerate(counts.split(","))
            for _ in range(int(count))
        )
        defaults = {"sockets": 2, "cores": 8, "threads": 1, "memory": 64000}
        return cls(
            devices,
            *(int(keys.get(key, default)) for key, default in defaults.items()),
            located=keys.get("affinity") != "no",
            reserved=int(keys.get("CoreSpecCount", 0)),
            feature=keys.get("Features", ""),
        )

    @property
    def types(self):
        return sorted({kind for kind, _ in self.devices})

    @property
    def socket_cpus(self):
        return self.cores * self.threads

    @property
    def usable(self):
        """CPUs on the socket that has the fewest."""
        return self.socket_cpus - -(-self.reserved // self.sockets) * self.threads

    @property
    def cpus(self):
        return (self.sockets * self.cores - self.reserved) * self.threads

    def gpus(self, kind=None, taken=()):
        """The count on each socket, of one type or of any, less the indices that are taken."""
        found = [
            socket
            for index, (its_kind, socket) in enumerate(self.devices)
            if kind in (None, its_kind) and index not in taken
        ]
        return [found.count(socket) for socket in range(self.sockets)]

    def fewest_sockets(self, kind, gpus, cpus):
        """None if the node is too small."""
        counts = sorted(self.gpus(kind), reverse=True)
        for sockets in range(1, self.sockets + 1):
            room = self.cpus if sockets == self.sockets else sockets * self.usable
            if sum(counts[:sockets]) >= gpus and room >= cpus:
                return sockets
        return None

    def whole_cores(self, cpus):
        return -(-cpus // self.threads) * self.threads


def read_nodes(lines):
    """Maps the names of a cluster's nodes to their shapes."""
    nodes = {}
    for keyword, *words in filter(None, map(str.split, lines)):
        if keyword == "site":
            nodes |= read_nodes((PROGRAM.parent / "sites" / words[0]).read_text().splitlines())
        elif keyword == "node":
            nodes |= dict.fromkeys(hosts(words[0]), Shape.read(words[1:]))
    return nodes


@dataclasses.dataclass
class Part:
    """What a job has on one node."""

    node: str
    shape: Shape
    cpus: list
    gpus: list
    memory: int

    @property
    def gpu_sockets(self):
        return {self.shape.devices[gpu][1] for gpu in self.gpus}

    @property
    def cpu_sockets(self):
        return {cpu // self.shape.socket_cpus for cpu in self.cpus}

    def __repr__(self):
        cpus = [cpu // self.shape.socket_cpus for cpu in self.cpus]
        gpus = [self.shape.devices[gpu][1] for gpu in self.gpus]
        cpus, gpus = (
            "+".join(str(places.count(socket)) for socket in range(self.shape.sockets))
            for places in (cpus, gpus)
        )
        return f"{self.node}(cpus={cpus} gpus={gpus} mem={self.memory})"


@dataclasses.dataclass(eq=False)
class Answer:
    """What became of a request."""

    said: str = ""
    job: int = 0  # 0 if there is no such job
    fields: dict = dataclasses.field(default_factory=dict)  # of `scontrol show job`
    parts: list = dataclasses.field(default_factory=list)  # empty unless it started
    refused: bool = False  # for good, rather than for now
    failed_updates: list = dataclasses.field(default_factory=list)
    late: bool = False  # it started, but not at once

    def read(self, shown, nodes):
        self.fields = dict(re.findall(r"(?<!\S)([A-Z][^\s=]*)=(\S*)", shown)[::-1])
        # A job with counts in its constraint can show the nodes of a try that failed.
        if self.fields.get("JobState") == "PENDING":
            shown = ""
        self.parts = [
            Part(name, nodes[name], numbers(cpus), gpu_indices(gres), int(memory))
            for names, cpus, memory, gres in re.findall(
                r" Nodes=(\S+) CPU_IDs=(\S+) Mem=(\d+) GRES=(\S*)", shown
            )
            for name in hosts(names)
        ]

    def __repr__(self):
        lines = self.said.splitlines()
        said = " | ".join(line for line in lines if not re.search("Granted|are ready", line))
        if self.parts:
            return f"{self.fields['Partition']}, {self.tasks} tasks, {self.parts} {said}"
        return f"{self.fields.get('Reason', 'not queued')} {said}"

    @property
    def tasks(self):
        return int(re.match(r"\d*", self.fields.get("NumTasks", ""))[0] or 0)

    @property
    def cpus(self):
        return sum(len(part.cpus) for part in self.parts)

    @property
    def gpus(self):
        """As for a cap, the shards on a node count as one."""
        if "shard" in self.fields.get("JOB_GRES", ""):
            return len(self.parts)
        return sum(len(part.gpus) for part in self.parts)

    @property
    def memory(self):
        return sum(part.memory for part in self.parts)


def numbers(ranges):
    found = re.findall(r"(\d+)(?:-(\d+))?", ranges)
    return [n for first, last in found for n in range(int(first), int(last or first) + 1)]


def gpu_indices(gres):
    return numbers(",".join(re.findall(r"gpu[^(]*\(IDX:([^)]*)", gres)))


def hosts(hostlist):
    found = re.findall(r"([a-z]+)(\d+|\[[^]]*\])", hostlist)
    return [f"{stem}{n}" for stem, ranges in found for n in numbers(ranges)]
