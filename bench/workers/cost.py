# SPDX-License-Identifier: GPL-2.0-or-later
"""What the follower costs, and how soon it binds. Runs as root on a private cluster.

The cost is the follower's CPU time over the time that passed, from the scheduler's own count. The
delay is from a worker's start until the kernel shows its new CPUs, beside its `import torch`.
"""

import os
import pathlib
import statistics
import subprocess
import sys

TESTS = pathlib.Path(__file__).resolve().parents[2] / "tests"
PYTHON = "/usr/bin/python3"
SECONDS = 30
STARTS = 20
WORKERS = "launcher 2 sleep 600"
# name: what runs in the step, and what runs outside it
LOADS = {
    "workers alone": (WORKERS, "sleep 600"),
    "each worker starts 8 loaders every 10 s": (
        "launcher 2 bash -c 'while :; do for i in {1..8}; do sleep 10 & done; wait; done'",
        "sleep 600",
    ),
    "the script starts a process a second": (f"{WORKERS} & while sleep 1; do :; done", "sleep 600"),
    "the node starts 100 processes a second": (WORKERS, "while sleep 0.01; do :; done"),
}
AWAIT_CPUS = """
import os, time
start = float(os.environ["START"])
while len(os.sched_getaffinity(0)) > 1 and time.time() < start + 10: time.sleep(0.002)
os.write(1, f"{time.time() - start}\\n".encode())
"""
IMPORT = "import time; start = time.time(); import torch; print(time.time() - start)"


def in_step(*command: str) -> list[float]:
    step = ["srun", "--quiet", "-n1", "-c2", "--gpus=2", "--gpu-locality=socket"]
    return [float(word) for word in subprocess.check_output([*step, *command]).split()]


def share_of_core(inside: str, outside: str) -> float:
    read = "cut -d' ' -f1 /proc/$pid/schedstat"
    script = f"pid=$(follower); ({inside}) >/dev/null & sleep 15; {read}; sleep {SECONDS}; {read}"
    with subprocess.Popen(["sh", "-c", outside], user="nobody", start_new_session=True) as load:
        try:
            before, after = in_step("bash", "-c", script)
        finally:
            os.killpg(load.pid, 9)
    return (after - before) / 1e9 / SECONDS


def delays() -> list[float]:
    start = 'sleep 0.$((RANDOM % 90 + 10)); START=$EPOCHREALTIME launcher 2 "$0" -Sc "$1"'
    return in_step("bash", "-c", f"for i in {{1..{STARTS}}}; do {start}; done", PYTHON, AWAIT_CPUS)


def main() -> None:
    cpus = sorted(os.sched_getaffinity(0))[:2]
    if len(cpus) < 2 or os.geteuid():
        sys.exit("it takes two CPUs, and root to mount their sysfs")
    subprocess.run([TESTS / "cluster/launch/hardware", *map(str, cpus)], check=True)
    os.environ["PATH"] = f"{TESTS / 'workers'}:{os.environ['PATH']}"
    for name, load in LOADS.items():
        print(f"{share_of_core(*load):.3%} of a core: {name}", flush=True)
    found = delays()
    imported = min(in_step(PYTHON, "-c", IMPORT)[0] for _ in range(3))
    print(
        f"bound after {statistics.median(found):.2f} s, at worst {max(found):.2f} s;",
        f"the worst is {max(found) / imported:.2f} of the fastest import of torch, {imported:.2f} s",
    )


main()
