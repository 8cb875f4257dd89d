#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""heap.py JOBS METER: slurmctld's live heap is the same before and after many jobs and edits.

It counts all of the process, so also what the plugin takes from Slurm's own allocator. Every job
is cancelled and purged before a measurement.
"""

import itertools
import os
import struct
import subprocess
import sys
import time

import policy
from clients import Clients
from private_cluster import cluster
from report import tap
from state_in_memory import cluster_for
from upsets import Upsets

# A block of malloc's has 24 bytes or more, so one that is lost with every third job shows.
BYTES_PER_JOB = 8
SLACK = 16384
# The heap also rises in a few steps of 16 KB, and then stays. A leak shows in every round.
ROUNDS = 4


def live_bytes(meter):
    """The least of many looks, since threads are at work."""
    pid = cluster("pid").strip()
    symbols = subprocess.check_output(["nm", "--dynamic", meter], text=True).splitlines()
    offset = next(int(line.split()[0], 16) for line in symbols if line.endswith(" gl_live_bytes"))
    with open(f"/proc/{pid}/maps") as maps:
        base = next(int(line.split("-")[0], 16) for line in maps if meter in line)
    looks = []
    with open(f"/proc/{pid}/mem", "rb") as memory:
        for _ in range(100):
            looks.append(struct.unpack("q", os.pread(memory.fileno(), 8, base + offset))[0])
            time.sleep(0.03)
    return min(looks)


def is_purged():
    return not subprocess.check_output(["squeue", "--noheader", "--all", "--states=all"])


def work(upsets, jobs):
    """Returns how many were answered."""
    clients = upsets.clients
    before = clients.answers()
    edits = [upsets.edit_badly, upsets.edit_by_renaming]
    with clients.running(2, 0):
        for turn, edit in enumerate(itertools.cycle(edits)):
            if turn and edit == edits[0] and clients.answers() >= before + jobs:
                break
            edit()
    ids = subprocess.check_output(["squeue", "--noheader", "--format=%i"], text=True).split()
    for job in ids[::20]:
        subprocess.run(["scontrol", "update", f"job={job}", "MinCPUsNode=2"], check=True)
    subprocess.run(["scancel", "--me"], check=True)
    policy.wait_until(is_purged, "the jobs are purged", 300)
    return clients.answers() - before


def main():
    total, meter = int(sys.argv[1]), os.path.realpath(sys.argv[2])
    os.environ["GL_CTLD_PREFIX"] = f"env LD_PRELOAD={meter}"
    with cluster_for(total, *policy.CLUSTER, "MinJobAge=2") as directory:
        upsets = Upsets(directory, Clients(directory / "clients"))
        work(upsets, total)
        for _ in range(ROUNDS):
            before = live_bytes(meter)
            edits = len(upsets.history.delays)
            jobs = work(upsets, total)
            edits = len(upsets.history.delays) - edits
            growth = live_bytes(meter) - before
            print(f"# {before} bytes; {growth:+} after {jobs} more jobs, and", end=" ")
            print(f"{edits} good and {edits} broken edits")
            if not (grew := growth > SLACK + BYTES_PER_JOB * jobs):
                break
    return tap([("the controller's heap does not grow", [f"{growth} bytes"] if grew else [])])


if __name__ == "__main__":
    sys.exit(main())
