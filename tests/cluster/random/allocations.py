# SPDX-License-Identifier: GPL-2.0-or-later
"""Node shapes for the private cluster, and what Slurm allocates on them."""

import dataclasses
import re
import subprocess
import time


@dataclasses.dataclass(frozen=True)
class Shape:
    gpus: tuple  # on each socket
    cores: int = 8  # on each socket
    threads: int = 1
    memory: int = 64000
    gpu_type: str = "a100"
    located: bool = True
    reserved: int = 0  # cores, for the system
    corrected: bool = True  # whether the rules tell how many GPUs each socket has
    extra: str = ""

    @property
    def socket_cpus(self):
        return self.cores * self.threads

    @property
    def usable(self):
        """CPUs on the socket that has the fewest."""
        return self.socket_cpus - -(-self.reserved // len(self.gpus)) * self.threads

    @property
    def known_gpus(self):
        """The most on one socket, as far as the plugin can know."""
        with_gpus = max(sum(count > 0 for count in self.gpus), 1)
        return max(self.gpus) if self.corrected else -(-sum(self.gpus) // with_gpus)

    @property
    def uneven(self):
        return len(set(self.gpus) - {0}) > 1

    def lines(self, names):
        yield self.line(names)
        if self.corrected and self.uneven:
            yield f"rules NodeName={names} GpusPerSocket={','.join(map(str, self.gpus))}"

    def line(self, names):
        gpus = f"gpus={self.gpu_type}:{','.join(map(str, self.gpus))}" if sum(self.gpus) else ""
        return (
            f"node {names} sockets={len(self.gpus)} cores={self.cores} threads={self.threads} "
            f"memory={self.memory} {gpus} {'' if self.located else 'affinity=no'} {self.extra}"
            + (f" CoreSpecCount={self.reserved}" if self.reserved else "")
        )

    def socket_of_gpu(self, index):
        return [socket for socket, count in enumerate(self.gpus) for _ in range(count)][index]

    def whole_cores(self, cpus):
        return -(-cpus // self.threads) * self.threads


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
        return {self.shape.socket_of_gpu(gpu) for gpu in self.gpus}

    @property
    def cpu_sockets(self):
        return {cpu // self.shape.socket_cpus for cpu in self.cpus}

    def __repr__(self):
        return f"{self.node}(cpus={','.join(map(str, self.cpus))} gpus={self.gpus} mem={self.memory})"


@dataclasses.dataclass(eq=False)
class Answer:
    said: str
    job: int = 0  # 0 if it did not start
    tasks: int = 0
    parts: list = dataclasses.field(default_factory=list)
    batch_refusal: str = ""

    def __repr__(self):
        lines = (self.said + self.batch_refusal).splitlines()
        said = [line for line in lines if "Granted" not in line]
        return f"{self.tasks} tasks {self.parts} {' | '.join(said)}"

    @property
    def cpus(self):
        return sum(len(part.cpus) for part in self.parts)

    @property
    def gpus(self):
        return sum(len(part.gpus) for part in self.parts)

    @property
    def memory(self):
        return sum(part.memory for part in self.parts)


def numbers(ranges):
    found = re.findall(r"(\d+)(?:-(\d+))?", ranges)
    return [n for first, last in found for n in range(int(first), int(last or first) + 1)]


def hosts(hostlist):
    found = re.findall(r"([a-z]+)(\d+|\[[^]]*\])", hostlist)
    return [f"{stem}{n}" for stem, ranges in found for n in numbers(ranges)]


def output(*command):
    return subprocess.check_output(command, text=True)


def allocate(options, nodes):
    """Asks for an allocation that must start at once. nodes maps names to shapes."""
    said = subprocess.run(
        ["salloc", "--no-shell", "--immediate", *options],
        capture_output=True,
        text=True,
        check=False,
    ).stderr
    granted = re.search(r"Granted job allocation (\d+)", said)
    if not granted:
        return Answer(said)
    shown = output("scontrol", "-d", "show", "job", granted[1])
    tasks = re.search(r"NumTasks=(\d*)", shown)[1]
    answer = Answer(said, int(granted[1]), int(tasks or 0))
    for names, cpus, memory, gres in re.findall(
        r" Nodes=(\S+) CPU_IDs=(\S+) Mem=(\d+) GRES=(\S*)", shown
    ):
        gpus = numbers(",".join(re.findall(r"gpu[^(]*\(IDX:([^)]*)", gres)))
        answer.parts += [Part(n, nodes[n], numbers(cpus), gpus, int(memory)) for n in hosts(names)]
    return answer


def refusal_to_queue(options):
    """What sbatch says if it is refused. Slurm tests a job that must wait by other means."""
    done = subprocess.run(
        ["sbatch", "--parsable", "--begin=now+1hour", *options, "--wrap=true"],
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        return done.stderr
    subprocess.run(["scancel", done.stdout.strip()], check=True)
    return ""


def release(*answers):
    """Returns once the nodes take jobs again."""
    jobs = [str(answer.job) for answer in answers if answer.job]
    if not jobs:
        return
    subprocess.run(["scancel", *jobs], check=True)
    deadline = time.monotonic() + 60
    while output("squeue", "--noheader", "--states=COMPLETING", "--format=%i"):
        assert time.monotonic() < deadline, "jobs stay in the completing state"
        time.sleep(0.005)
