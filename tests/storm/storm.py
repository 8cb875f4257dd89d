#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""storm.py JOBS: parallel submissions while the rules and the controller are upset in turn.

It goes on until that many are answered and every upset has had a turn, and then judges each job by
what Slurm has stored. It mounts a file system, so it needs a mount namespace of its own.
"""

import contextlib
import itertools
import re
import subprocess
import sys

import policy
from clients import Clients
from report import tap
from state_in_memory import cluster_for
from upsets import Upsets

CLIENTS = 4


def stored_jobs():
    lines = subprocess.check_output(["scontrol", "--oneliner", "show", "job"], text=True)
    jobs = (dict(re.findall(r"(\S+?)=(\S*)", line)) for line in lines.splitlines())
    return {job["JobName"]: job for job in jobs if job}


def size_of(stored):
    """CPUs and MiB for the job's one GPU; no memory if the rules gave none."""
    memory = stored.get("MemPerTres") or stored.get("MinMemoryNode")
    if memory and memory.endswith("G"):
        memory = str(int(memory[:-1]) * 1024)
    cpus = stored.get("CpusPerTres") or stored["CPUs/Task"]
    return tuple(text and int(re.findall(r"\d+", text)[-1]) for text in (cpus, memory))


def size_by(number):
    if number == policy.NO_RULES:
        return 1, None
    return policy.cpus_of(number), policy.memory_of(number)


def overlaps(job, periods):
    return any(start <= job["end"] and job["start"] <= end for start, end in periods)


def was_told_of_no_shapes(job, upsets):
    return "does not know the nodes yet" in job["said"] and overlaps(job, upsets.blind_spells)


def came_after_the_last_save(job, kept_jobs, risks):
    """A save has all jobs up to some moment, so no later one of that controller may have survived."""
    return any(
        start <= job["end"] and job["start"] <= kill
        and not any(job["end"] < kept["start"] and kept["end"] <= kill for kept in kept_jobs)
        for start, kill in risks
    )


def judge(jobs, stored, upsets):
    lost, failed, escaped, mixed = [], [], [], []
    at_risk = unsized = 0
    kept_jobs = [job for job in jobs if job["accepted"] and job["name"] in stored]
    for job in jobs:
        sets = upsets.history.between(job["start"], job["end"])
        kept = stored.get(job["name"])
        if job["accepted"] and not kept:
            if came_after_the_last_save(job, kept_jobs, upsets.risks):
                at_risk += 1
            else:
                lost.append(job)
        if not job["answered"] and not overlaps(job, upsets.outages):
            failed.append(job)
        if job["kind"] == "greedy":
            if (job["accepted"] or kept) and policy.NO_RULES not in sets:
                escaped.append(job)
        elif job["answered"] and not job["accepted"]:
            failed.append(job)
        elif kept and was_told_of_no_shapes(job, upsets) and size_of(kept) == (1, None):
            unsized += 1
        elif kept and size_of(kept) not in map(size_by, sets):
            mixed.append(f"{job}: has {size_of(kept)} under the sets {sets}")
    print(f"# {at_risk} jobs were taken after Slurm's last save before a kill -9, and lost with it")
    print(f"# {unsized} jobs came just after a start with a damaged snapshot, and were not sized")
    return [
        ("no job is lost that Slurm had time to save", lost),
        ("no job within the caps is refused, and none fails while Slurm is well", failed),
        ("no job escapes the cap", escaped),
        ("each job is sized by one whole set of rules, of those of its time", mixed),
    ]


def still_waiting():
    return [f"JobId={job['JobId']} of {job['SubmitTime']}: {job.get('AdminComment')}"
            for job in stored_jobs().values() if job.get("TresPerSocket")]


def main():
    total = int(sys.argv[1])
    with cluster_for(total, *policy.CLUSTER, "with backup") as directory:
        clients = Clients(directory / "clients")
        upsets = Upsets(directory, clients)
        rounds = 0
        # A short storm has slow clients, so that its jobs are spread over all the upsets.
        with clients.running(CLIENTS, 200 / total):
            for turn, upset in enumerate(itertools.cycle(upsets.all())):
                rounds = turn // len(upsets.all())
                if rounds and clients.answers() >= total:
                    break
                print(f"# {clients.answers()} answers; {upset.__name__}", flush=True)
                upset()
                clients.wait_for(10)
        with contextlib.suppress(TimeoutError):
            policy.wait_until(lambda: not still_waiting(), "every wait limit has passed")
        jobs, stored = clients.jobs(), stored_jobs()
        delays = sorted(upsets.history.delays)
        print(f"# {len(jobs)} submissions, {clients.answers()} answered, {len(stored)} jobs stored")
        print(f"# {turn} upsets; {len(delays)} good edits were seen to act after", end=" ")
        print(f"{delays[len(delays) // 2]:.1f} s (median), {delays[-1]:.1f} s at most")
        return tap([*judge(jobs, stored, upsets), ("every wait limit ends", still_waiting())])


if __name__ == "__main__":
    sys.exit(main())
