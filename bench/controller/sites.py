# SPDX-License-Identifier: GPL-2.0-or-later
"""Private clusters that run side by side, so that both halves of a ratio meet the same machine."""

import contextlib
import os
import pathlib
import re
import subprocess
import time
from collections.abc import Iterator

from private_cluster import cluster, private_cluster

HERE = pathlib.Path(__file__).resolve().parent
BUILD = pathlib.Path(os.environ["GL_BUILD"], "bench")
RULES = f"copy {HERE}/policy.conf gpu_locality.conf"
# Nodes that never register. The plugin takes their GPUs to lie as those of their twin, g1.
ABSENT = "NodeAddr=127.0.0.1 Sockets=2 CoresPerSocket=8 ThreadsPerCore=1 RealMemory=64000 State=IDLE"


class Site:
    def __init__(self) -> None:
        self.environment = dict(os.environ)
        self.pid = int(cluster("pid"))
        maps = pathlib.Path(f"/proc/{self.pid}/maps").read_text()
        self.plugins = {name: path for path, name in re.findall(r"(/\S+/job_submit_(\w+)\.so)", maps)}

    def run(self, *command: str) -> str:
        return subprocess.check_output(command, env=self.environment, text=True)

    def submit(self, count: int, partition: str, held: bool = True) -> float:
        """Jobs of two GPUs, or of none in partition cpu. Returns how many went in each second."""
        slash = self.run("sbatch", "-V").split()[1] >= "23.11"
        gres = ["gres/gpu:2" if slash else "gres:gpu:2"] if partition != "cpu" else []
        enter = self.environment["GL_CLUSTER"] + "/run/enter"
        return float(self.run(enter, f"{BUILD}/controller-submit", str(count),
                              "held" if held else "eligible", partition, *gres))

    def check_holding(self, partition: str) -> None:
        job = self.run("sbatch", "--parsable", "--hold", "-G2", "-p", partition, "--wrap=true")
        if "socket=held" not in self.run("scontrol", "show", "job", job.strip()):
            raise RuntimeError("the plugin does not hold GPU jobs to a socket")

    def stopwatch(self, *options: str) -> tuple[int, str]:
        """The number and the words with which stopwatch.c answers this sbatch."""
        told = subprocess.run(["sbatch", "--wrap=true", *options], env=self.environment,
                              capture_output=True, text=True, check=False).stderr
        answer = re.search(r"stopwatch (\d+) (.*)", told)
        if not answer:
            raise RuntimeError(f"sbatch {' '.join(options)}: {told}")
        return int(answer[1]), answer[2]


def await_sockets(snapshot: pathlib.Path) -> None:
    for _ in range(600):
        if snapshot.exists() and "(S:" in snapshot.read_text():
            return
        time.sleep(0.2)
    raise RuntimeError("the plugin has not learned where the GPUs are")


@contextlib.contextmanager
def site(plugins: str, *lines: str, nodes: int = 10) -> Iterator[Site]:
    """A tenth of the nodes have no GPUs. One slurmd runs, and the controller pings none."""
    with private_cluster(
        "node g1 gpus=a100:2,2",
        f"NodeName=g[2-{nodes - nodes // 10}] {ABSENT} Gres=gpu:a100:4",
        f"NodeName=c[1-{nodes // 10}] {ABSENT}",
        f"PartitionName=gpu Nodes=g[1-{nodes - nodes // 10}] Default=YES",
        f"PartitionName=cpu Nodes=c[1-{nodes // 10}]",
        "SlurmdTimeout=0", "MessageTimeout=60", "MaxJobCount=1000000", "SchedulerParameters=",
        # So spelled, `cluster` takes this for any other line. It would else wait for the plugin
        # by asking for all nodes again and again, and those answers' memory would count as ours.
        "plugins off", f"Jobsubmitplugins={plugins}",
        f"copy {BUILD}/job_submit_stopwatch.so ../lib/job_submit_stopwatch.so",
        f"copy {HERE}/policy.lua job_submit.lua",
        *lines,
    ) as directory:
        if "gpu_locality" in plugins:
            await_sockets(directory / "state/gpu_locality.shapes")
        yield Site()
