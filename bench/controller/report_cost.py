# SPDX-License-Identifier: GPL-2.0-or-later
"""Times `gpu-locality report` beside `scontrol -d show job`, with two running jobs on each node.

The nodes are cloud nodes that never come up, so no slurmd is needed. The controller still gives each
job its cores and its GPUs. Its time for that grows with the partition, so each has 100 nodes.
"""

import argparse
import json
import os
import pathlib
import subprocess
import time
from collections.abc import Callable

from private_cluster import cluster, private_cluster
from table import heading, in_rounds, row

FILL = pathlib.Path(os.environ["GL_BUILD"], "bench", "report-fill")
BESIDE = "scontrol -d show job"
COMMANDS = ["gpu-locality report", "gpu-locality report --json", "gpu-locality report --prometheus"]


def timer(command: str) -> Callable[[int], float]:
    def measure(_: int) -> float:
        start = time.monotonic()
        subprocess.run(command.split(), stdout=subprocess.DEVNULL, check=True)
        return 1000 * (time.monotonic() - start)
    return measure


def fill(nodes: int, running: int, jobs: int, directory: pathlib.Path) -> None:
    with (directory / "etc/gres.conf").open("a") as gres:
        for socket in range(2):
            print(f"NodeName=g[1-{nodes}] Name=gpu File=/dev/nvidia[{2 * socket}-{2 * socket + 1}]",
                  f"Cores={8 * socket}-{8 * socket + 7}", file=gres)
    cluster("restart")
    slash = subprocess.check_output(["sbatch", "-V"], text=True).split()[1] >= "23.11"
    cluster("exec", str(FILL), str(running), str(jobs), "gres/gpu:2" if slash else "gres:gpu:2")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=10000)
    parser.add_argument("--jobs", type=int, default=20000)
    parser.add_argument("--running", type=int, default=20000, help="the rest wait for a socket")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    nodes = f"g[1-{arguments.nodes}]"
    os.environ["TMPDIR"] = "/dev/shm"
    with private_cluster(
        "node real1 gpus=2,2", "plugins off",
        f"NodeName={nodes} NodeAddr=127.0.0.1 Sockets=2 CoresPerSocket=8 RealMemory=64000"
        " Gres=gpu:4 State=CLOUD",
        *(f"PartitionName=p{i // 100} Nodes=g[{i + 1}-{min(i + 100, arguments.nodes)}]"
          for i in range(0, arguments.nodes, 100)),
        "ResumeProgram=/bin/true", "SuspendProgram=/bin/true", "SuspendTime=9999",
        "ResumeTimeout=9999", "ResumeRate=1", "SlurmdTimeout=0", "MessageTimeout=60",
        "MaxJobCount=1000000", "SchedulerParameters=",
        "SlurmctldDebug=error",
    ) as directory:
        fill(arguments.nodes, arguments.running, arguments.jobs, directory)
        report = json.loads(subprocess.check_output(COMMANDS[1].split()))
        placements = report["placements"]
        print(f"{arguments.nodes} nodes, {arguments.jobs} jobs; running: {placements}", flush=True)
        if sum(placements.values()) != arguments.running or placements["unknown"] or (
            report["held_jobs"] != arguments.jobs - arguments.running
        ):
            raise RuntimeError("the report did not judge every job")
        times = in_rounds(arguments.rounds, {name: timer(name) for name in [BESIDE, *COMMANDS]})
        heading(f"beside {BESIDE}", "ms", "ratio")
        for command in COMMANDS:
            row(command, times[command], times[BESIDE])


main()
