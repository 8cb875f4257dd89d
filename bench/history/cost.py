# SPDX-License-Identifier: GPL-2.0-or-later
"""The CPU time and memory of `gpu-locality replay` on a million jobs, beside awk's."""

import os
import random
import subprocess
import tempfile
from pathlib import Path

JOBS = 1_000_000
ROUNDS = 3
HEADER = (
    "JobID|User|Account|QOS|Partition|Reservation|Constraints|TimelimitRaw|ElapsedRaw|"
    "ReqTRES|AllocTRES|JobName|SubmitLine\n"
)
SHAPES = """ShapesFormat=1 Slurm=2411
PartitionName=gpu Default=1 WholeCores=1 CountsMemory=1 DefMemPerCpu=1000
NodeName=a[1-200] Sockets=2 CoresPerSocket=32 Cpus=64 Memory=512000 Gres=gpu:a100:4(S:0-1) Partitions=gpu
NodeName=v[1-100] Sockets=2 CoresPerSocket=24 Cpus=48 Memory=384000 Gres=gpu:v100:4(S:0-1) Partitions=gpu
End=1
"""
RULES = """SingleNode=yes CpusPerGpu=auto MemPerGpu=auto Locality=socket@30
RequireGpu=yes MaxCpusPerGpu=auto MaxMemPerGpu=auto
"""


def job_line(job: int, request: int) -> str:
    """A third of the requests are on a command line. Each job has a name and arguments of its own."""
    gpus, cpus, memory = 1 + request % 4, 1 + request // 4 % 16, 1000 + request // 64 * 7
    tres = f"billing={cpus},cpu={cpus},gres/gpu={gpus},mem={memory}M,node=1"
    command = "sbatch" if request % 3 else f"srun --gres=gpu:{gpus} -c {cpus} --mem={memory}M"
    return (
        f"{job}|user{request % 500}|lab|normal|gpu|||1440|{job % 86400}|{tres}|{tres}|run{job}|"
        f"{command} -J run{job} train.sh --seed {job}\n"
    )


def write_history(path: Path, jobs: int, requests: int) -> None:
    """Requests come in random order, which is harder than a real history's runs of equal ones."""
    chance = random.Random(1)
    with path.open("w") as file:
        file.write(HEADER)
        file.writelines(job_line(job, chance.randrange(requests)) for job in range(1, jobs + 1))


def cost(command: list[str]) -> tuple[float, int]:
    """CPU seconds, and the most resident KiB."""
    said = subprocess.run(
        ["time", "-f", "%U %S %M", *command],
        stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=True,
    ).stderr.split()
    return float(said[-3]) + float(said[-2]), int(said[-1])


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        history = folder / "history"
        (folder / "shapes").write_text(SHAPES)
        (folder / "rules").write_text(RULES)
        os.environ["SLURM_CONF"] = f"{folder}/slurm.conf"
        awk = ["awk", "-F|", "{ sum += $9 } END { print sum }", str(history)]
        replay = [f"{os.environ['GL_BUILD']}/gpu-locality", "replay", str(history)]
        replay += [f"--shapes={folder}/shapes", f"--rules={folder}/rules"]
        print("| jobs | different requests | replay, s | awk, s | ratio | memory, MiB |")
        print("|---|---|---|---|---|---|")
        for jobs, requests in [(JOBS, 10_000), (JOBS // 4, JOBS), (JOBS, JOBS)]:
            write_history(history, jobs, requests)
            rounds = [(cost(replay), cost(awk)) for _ in range(ROUNDS)]
            rounds.sort(key=lambda pair: pair[0][0] / pair[1][0])
            (ours, memory), (theirs, _) = rounds[ROUNDS // 2]
            print(
                f"| {jobs:,} | up to {min(jobs, requests):,} | {ours:.2f} | {theirs:.2f} "
                f"| {ours / theirs:.1f} | {memory / 1024:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
