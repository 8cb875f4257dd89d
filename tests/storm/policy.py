# SPDX-License-Identifier: GPL-2.0-or-later
"""Numbered sets of rules, made so that a job shows which one judged it, and whether all of it did."""

import math
import subprocess
import time

CAP = 12
EDIT_SECONDS = 5  # by then an edit has taken effect, as the manual promises
NO_RULES = 0

# Jobs that ask for the feature "wait" stay pending in "closed", until their wait limit passes.
CLUSTER = [
    "plugins submit",
    "node g1 cores=16 gpus=2,2 Features=lua,wait",
    "PartitionName=gpu Nodes=ALL Default=YES",
    "PartitionName=closed Nodes=ALL State=DOWN",
    "SchedulerParameters=bf_interval=60",
]
FUNCTION = """function gpu_locality(job, shapes, settings)
  return {CpusPerGpu = math.min(settings.CpusPerGpu, shapes[1] and shapes[1].cpus or 99)}
end
"""


def cpus_of(number):
    return 2 + number % (CAP - 2)


def memory_of(number):
    return 1000 + number


def pieces(number):
    """The text of a set. Each piece leaves a valid file, and only the last one has the cap."""
    filler = "".join(f"Account=group{i} SingleNode=yes\n" for i in range(200))
    return [
        f"CpusPerGpu={cpus_of(number)}\n{filler}",
        f"MemPerGpu={memory_of(number)}\nFeature=lua LuaRules=site.lua\n{filler}",
        "Feature=wait Locality=socket@0:01\n",
        f"Account=set{number} RequireGpu=yes\nMaxCpusPerGpu={CAP}\n",
    ]


def text(number):
    return "".join(pieces(number))


def replace(path, content):
    unfinished = path.with_name("unfinished")
    unfinished.write_text(content)
    unfinished.replace(path)


def install(cluster_directory):
    """Puts set 1 in force, and returns the path of the rules file."""
    path = cluster_directory / "etc/gpu_locality.conf"
    replace(path.with_name("site.lua"), FUNCTION)
    replace(path, text(1))
    wait_until(lambda: refuses("--account=set1"), "set 1 is in force")
    return path


def dry_run(*options):
    return subprocess.run(["sbatch", "--test-only", "--wrap=true", *options], capture_output=True)


def refuses(*options):
    answer = dry_run(*options)
    return answer.returncode != 0 and b"only jobs that use a GPU" in answer.stderr


def wait_until(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"still not true after {seconds} seconds: {what}")
        time.sleep(0.1)


class History:
    """When each set may have been in force. It begins with set 1."""

    def __init__(self):
        self.last = 1
        self.delays = []
        self.periods = [[1, -math.inf, math.inf]]

    def change(self, write, number=None):
        """Calls write(number) for a new set, and returns once the controller judges by it."""
        if number is None:
            number = self.last = self.last + 1
        before = self.periods[-1]
        self.periods.append([number, time.monotonic(), math.inf])
        write(number)
        written = time.monotonic()
        if number == NO_RULES:
            wait_until(lambda: dry_run(f"--account=set{before[0]}").returncode == 0, "no rules")
        else:
            wait_until(lambda: refuses(f"--account=set{number}"), f"set {number} is in force")
        self.delays.append(time.monotonic() - written)
        before[2] = max(time.monotonic(), written + EDIT_SECONDS)

    def between(self, start, end):
        return {number for number, first, last in self.periods if first <= end and start <= last}
