#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""caps.py JOBS SEED: random requests and updates under caps, judged by their allocation.

Each kind of node is in a capped partition and in a twin without rules. A job that the first takes
must get no more than the caps, and one that it refuses must get more in the twin.
"""

import collections
import concurrent.futures
import random
import re
import subprocess
import sys
import time

from private_cluster import private_cluster

CPUS, MEMORY = 4, 4000
Kind = collections.namedtuple("Kind", "threads defaults")
KINDS = {
    "plain": Kind(1, ""),
    "smt": Kind(2, ""),
    "pergpu": Kind(1, "DefCpuPerGPU=3 DefMemPerGPU=3000"),
    "percpu": Kind(1, "DefMemPerCPU=1100 MaxMemPerCPU=1500"),
}
# Some releases allocate fewer CPUs than these ask for. The caps go by what was asked.
UNDERGIVEN = "--mincpus|--ntasks-per-gpu|CPUsPerTask=|NumTasks=|TasksPerNode=|MinCPUsNode="


def cluster_lines():
    yield "plugins submit"
    yield "SchedulerParameters=sched_interval=1,sched_min_interval=0,batch_sched_delay=0"
    yield f"rules PartitionName={','.join(KINDS)} MaxCpusPerGpu={CPUS} MaxMemPerGpu={MEMORY}"
    for name, kind in KINDS.items():
        yield f"node {name}[1-2] cores={16 // kind.threads} threads={kind.threads} gpus=2,2"
        for partition in (name, f"{name}-twin"):
            yield f"PartitionName={partition} Nodes={name}[1-2] {kind.defaults}"


def request(pick):
    """The node count is always given, since what Slurm would choose depends on its load."""
    nodes, gpus = pick([1, 1, 2]), pick([1, 1, 2, 3])
    tasks = pick([1, 1, 2, 3, 5])
    words = [f"-N{nodes}"] + pick([
        [f"--gres=gpu:{gpus}"],
        [f"--gres=gpu:{gpus}", f"--ntasks-per-node={tasks}"],
        [f"--gpus-per-node={gpus}", f"-n{nodes * tasks}"],
        [f"--gpus={gpus * nodes}"],
        [f"--gpus={gpus * nodes}", f"-n{nodes * tasks}"],
        [f"--gpus={gpus * nodes}", f"--ntasks-per-gpu={tasks}"],
        ["--gpus-per-task=1", f"-n{nodes * gpus}"],
        ["--gpus-per-socket=1", "--sockets-per-node=2"],
    ])
    count = pick([1, 2, 3, 4, 5, 8, 9])
    words += pick([[], [f"-c{count}"], [f"-c{count}"], [f"--cpus-per-gpu={count}"],
                   [f"--mincpus={count}"]])
    size = pick([500, 1000, 2000, 4000, 4100, 8000, 9000])
    words += pick([[], [], [f"--mem={size}"], [f"--mem-per-cpu={size // 2}"],
                   [f"--mem-per-gpu={size}"]])
    return words + pick([[]] * 8 + [["--threads-per-core=1"], ["--ntasks-per-core=1"],
                                    ["--overcommit"], ["--cores-per-socket=5"], ["--exclusive"]])


def update(pick):
    count, size = pick([1, 2, 3, 4, 6, 9]), pick([500, 1500, 4000, 6000])
    return pick([None] * 6 + [
        f"CPUsPerTask={count}", f"NumTasks={count}", f"NumCPUs={count}", f"MinCPUsNode={count}",
        f"TasksPerNode={count}", f"MinMemoryNode={size}", f"MinMemoryCPU={size}", "Gres=gpu:1",
        "NumNodes=1-1", "NumNodes=2-2", "ExcNodeList=", "ThreadsPerCore=1"])


def run(*command):
    return subprocess.run(command, capture_output=True, text=True)


def allocation(job):
    """Releases the job and returns its nodes, CPUs, MiB and GPUs, or None if it cannot start."""
    run("scontrol", "release", job)
    deadline = time.monotonic() + 10
    while time.monotonic() < deadline:
        shown = run("scontrol", "--details", "show", "job", job).stdout
        if "CPU_IDs=" in shown:
            nodes = re.findall(r" Nodes=(\S+) CPU_IDs=\S+ Mem=(\d+) GRES=gpu:(\d+)", shown)
            each = [(int(mem), int(gpus)) for name, mem, gpus in nodes
                    for _ in range(2 if "[" in name else 1)]
            cpus = int(re.search(r"NumCPUs=(\d+)", shown)[1])
            return len(each), cpus, sum(mem for mem, _ in each), sum(gpus for _, gpus in each)
        if re.search("Reason=(BadConstraints|PartitionConfig|MaxMemPerLimit|Resources)", shown):
            break
        time.sleep(0.05)
    return None


def attempt(partition, words, change):
    """Returns our refusal, the allocation, or None where Slurm would not run the job."""
    answer = run("sbatch", "--parsable", "--hold", "-o/dev/null", f"-p{partition}", *words,
                 "--wrap=sleep 600")
    if answer.returncode:
        return "at submission" if "gpu-locality" in answer.stderr else None
    job = answer.stdout.strip()
    try:
        if change and run("scontrol", "update", f"job={job}", change).returncode:
            return "at the update"
        return allocation(job)
    finally:
        run("scancel", job)
        while run("squeue", "--noheader", f"--jobs={job}").stdout:
            time.sleep(0.05)


def is_over(kind, nodes, cpus, memory, gpus):
    """No job can be given less than a core on each node."""
    return cpus > max(CPUS * gpus, nodes * kind.threads) or memory > MEMORY * gpus


def verdict(name, words, change):
    got = attempt(name, words, change)
    if isinstance(got, tuple):
        return "escaped" if is_over(KINDS[name], *got) else "within", got
    if got:
        got = attempt(f"{name}-twin", words, change if got == "at the update" else None)
    if not isinstance(got, tuple):
        return "not run by Slurm", got
    if is_over(KINDS[name], *got):
        return "refused", got
    if re.search(UNDERGIVEN, f"{words} {change}"):
        return "refused for more than Slurm gives", got
    return "refused needlessly", got


def try_kind(name, jobs, seed):
    pick = random.Random(f"{seed} {name}").choice
    cases = [(request(pick), update(pick)) for _ in range(jobs)]
    return [(*verdict(name, *case), name, *case) for case in cases]


def main():
    jobs, seed = int(sys.argv[1]) // len(KINDS), sys.argv[2]
    with private_cluster(*cluster_lines()), concurrent.futures.ThreadPoolExecutor(4) as threads:
        results = sum(threads.map(lambda name: try_kind(name, jobs, seed), KINDS), [])
    counts = collections.Counter(outcome for outcome, *_ in results)
    for outcome, got, name, words, change in results:
        if outcome in ("escaped", "refused needlessly"):
            print(f"{outcome}: -p {name} {' '.join(words)}; {change}: nodes, CPUs, MiB, GPUs {got}")
    print(dict(counts))
    is_sound = not counts["escaped"] and not counts["refused needlessly"]
    return 0 if is_sound and counts["within"] and counts["refused"] else 1


if __name__ == "__main__":
    sys.exit(main())
