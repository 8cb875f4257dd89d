# SPDX-License-Identifier: GPL-2.0-or-later
"""agree.py JOBS SEED: compares `gpu-locality explain` with sbatch until so many jobs are stored.

Slurm is asked twice: witness.lua sees every field as it leaves our plugin, and `scontrol show job`
has what the controller made of them.
"""

import collections
import concurrent.futures
import functools
import json
import os
import pathlib
import random
import re
import subprocess
import sys
import tempfile

from submissions import submission

SAME_NAME = """account qos min_nodes max_nodes cpus_per_task sockets_per_node cores_per_socket
    threads_per_core tres_per_job tres_per_node tres_per_socket tres_per_task cpus_per_tres
    mem_per_tres""".split()
WITNESSED = {name: name for name in SAME_NAME} | {
    "partitions": "partition", "constraint": "features", "nodelist": "req_nodes",
    "exclude": "exc_nodes", "tasks": "num_tasks", "tasks_per_node": "ntasks_per_node",
    "tasks_per_socket": "ntasks_per_socket", "tasks_per_core": "ntasks_per_core",
    "tasks_per_gpu": "ntasks_per_gpu", "min_cpus_per_node": "pn_min_cpus",
    "mem_per_node": "min_mem_per_node", "mem_per_cpu": "min_mem_per_cpu"}
BITS = {"enforce_binding": 4, "spread": 8, "use_min_nodes": 9, "disable_binding": 19}
UNSET = {None, "65534", "65535", "4294967294", "4294967295"}


def output(*command):
    return subprocess.check_output(command, text=True)


RELEASE = int("".join(re.search(r"(\d+)\.(\d+)", output("sbatch", "--version")).groups()))


def pairs(line):
    return dict(word.partition("=")[::2] for word in line.split())


def text(value):
    return None if value is None else str(value)


def with_task_cpus(part):
    """From 24.05 a job has its -c in this list too. explain shows only a typed one there."""
    after = part["after"]
    entries = (after["tres_per_task"] or "").split(",")
    if RELEASE >= 2405 and after["cpus_per_task"] != part["before"]["cpus_per_task"]:
        entries.insert(0, f"cpu={after['cpus_per_task']}")
    return after | {"tres_per_task": ",".join(filter(None, entries)) or None}


def witnessed(after, seen):
    """Yields (field, explain's value, Slurm's value) for the job's description."""
    for ours, theirs in WITNESSED.items():
        told, value = text(after[ours]), None if seen.get(theirs) in UNSET else seen[theirs]
        # Some releases of sbatch send 1 where the user gave none.
        if ours in ("min_nodes", "min_cpus_per_node"):
            told, value = told or "1", value or "1"
        # Where --ntasks-per-gpu overrides -n, explain folds the job's total of CPUs into this one.
        if ours == "min_cpus_per_node" and after["tasks_per_gpu"] and int(told) > int(value):
            yield "min_cpus", True, int(told) <= int(seen["min_cpus"])
        elif ours == "nodelist":  # 22.05 writes a list anew where it shortens it
            yield ours, hosts(told), hosts(value)
        else:
            yield ours, told, value
    for name, bit in BITS.items():
        yield name, after[name], bool(int(seen["bitflags"]) >> bit & 1)
    yield "exclusive", after["exclusive"], seen["shared"] == "0"


def mebibytes(size):
    return size and int(float(size.rstrip("MG")) * (1024 if size.endswith("G") else 1))


@functools.cache
def hosts(names):
    """The controller sorts a list of nodes as it stores it."""
    if names in (None, "(null)"):
        return set()
    return set(output("scontrol", "show", "hostnames", names).split())


def stored(part, job):
    """The same for the job's record. Slurm derives counts that were left out: those are skipped."""
    after, tag = with_task_cpus(part), part["tag"]
    _, sockets, cores, threads = job["ReqB:S:C:T"].split(":")
    per_node, _, per_socket, per_core = job["NtasksPerN:B:S:C"].split(":")
    always = {"tres_per_job": "TresPerJob", "tres_per_node": "TresPerNode",
              "tres_per_socket": "TresPerSocket", "tres_per_task": "TresPerTask",
              "cpus_per_tres": "CpusPerTres", "mem_per_tres": "MemPerTres",
              "constraint": "Features"}
    if_given = {"partitions": job["Partition"], "account": job["Account"],
                "tasks": job["NumTasks"], "cpus_per_task": job["CPUs/Task"],
                "max_nodes": job["NumNodes"].split("-")[-1], "tasks_per_node": per_node,
                "tasks_per_socket": per_socket, "tasks_per_core": per_core,
                "tasks_per_gpu": job.get("NtasksPerTRES"), "sockets_per_node": job["Socks/Node"],
                "cores_per_socket": cores, "threads_per_core": threads,
                "mem_per_node": mebibytes(job.get("MinMemoryNode")),
                "mem_per_cpu": mebibytes(job.get("MinMemoryCPU"))}
    for ours, theirs in always.items():
        yield ours, after[ours], None if job.get(theirs) == "(null)" else job.get(theirs)
    for ours, theirs in ("nodelist", "ReqNodeList"), ("exclude", "ExcNodeList"):
        yield ours, hosts(after[ours]), hosts(job[theirs])
    for ours, value in if_given.items():
        if after[ours] is not None:
            yield ours, text(after[ours]), text(value)
    yield "enforce_binding", after["enforce_binding"], "GresEnforceBind=Yes" in job["line"]

    found = re.search(r"gpu-locality\((.*?)\)", job["line"])
    yield "tag", bool(tag), bool(found)
    if tag and found:
        real = {"mode": "enforce", "socket": "free", "set": ""}
        real.update(pair.partition("=")[::2] for pair in found[1].split(";"))
        for key in "back", "would":
            real[key] = [word for word in real.get(key, "").split(",") if word]
        for key, value in tag.items():
            yield "tag " + key, value, real.get(key)


def attempt(seed):
    """Runs explain and then sbatch on one submission."""
    job = submission(random.Random(seed), RELEASE)
    with tempfile.TemporaryDirectory() as folder:
        script, seen = pathlib.Path(folder, "job.sh"), pathlib.Path(folder, "seen")
        script.write_text(job.script)
        seen.touch()
        explain, sbatch = (
            subprocess.run([*command, *job.words, "job.sh"], env=os.environ | job.environment,
                           cwd=folder, text=True, capture_output=True, check=False)
            for command in (["gpu-locality", "explain", "--json"],
                            ["sbatch", "--parsable", "--hold"]))
        return job, explain, sbatch, [pairs(line) for line in seen.read_text().splitlines()]


def compare(explain, sbatch, seen, records):
    """Yields each comparison, as witnessed() does."""
    if explain.returncode not in (0, 1):
        yield "sbatch gives up: " + explain.stderr, (2, True), (explain.returncode, not seen)
        return
    parts = json.loads(explain.stdout)["parts"]
    refusals = [part["refusal"]["text"] for part in parts if part["refusal"]]
    if refusals:
        yield "refusal: " + refusals[0], (True, True), (sbatch.returncode != 0,
                                                        refusals[0] in sbatch.stderr)
        return
    # Slurm may still refuse a part for its own reasons, and then looks at no later one.
    yield "parts", len(parts), len(seen) if not sbatch.returncode or not seen else len(parts)
    for part, description in zip(parts, seen):
        yield from witnessed(with_task_cpus(part), description)
    if not sbatch.returncode:
        notes = [note for part in parts for note in part["notes"]]
        yield "notes", notes, re.findall(r"gpu-locality: (?!set -)(.*)", sbatch.stderr)
        for offset, part in enumerate(parts):
            for field, told, real in stored(part, records[int(sbatch.stdout) + offset]):
                yield "stored " + field, told, real


def kind(explain, sbatch):
    if sbatch.returncode:
        return ["refused by Slurm", "refused by the rules", "refused by sbatch"][explain.returncode]
    changed = explain.returncode == 0 and json.loads(explain.stdout)["parts"][0]["changes"]
    return "stored with changes" if changed else "stored as it came"


def main(wanted, seed):
    attempts, kinds, compared, faults = [], collections.Counter(), 0, 0
    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        while (lacking := wanted - sum(not sbatch.returncode for _, _, sbatch, _ in attempts)) > 0:
            assert len(attempts) < 3 * wanted, attempts[-1]
            attempts += pool.map(attempt, [f"{seed}/{len(attempts) + i}" for i in range(lacking)])
    lines = output("scontrol", "--details", "--oneliner", "show", "job").splitlines()
    records = {int(pairs(line)["JobId"]): pairs(line) | {"line": line} for line in lines}

    for job, explain, sbatch, seen in attempts:
        comparisons = list(compare(explain, sbatch, seen, records))
        differences = [row for row in comparisons if row[1] != row[2]]
        kinds[kind(explain, sbatch)] += 1
        compared += len(comparisons)
        faults += bool(differences)
        if differences:
            print(job, repr(sbatch.stderr), sep="\n")
        for field, told, real in differences:
            print(f"    {field}: explain has {told}, Slurm {real}")
    print(f"{len(attempts)} requests, {compared} comparisons, {faults} requests that disagree:",
          ", ".join(f"{count} {name}" for name, count in sorted(kinds.items())))
    # Slurm may take every held job, so that kind need not occur.
    return faults or len(kinds.keys() - {"refused by Slurm"}) < 4


if __name__ == "__main__":
    sys.exit(bool(main(int(sys.argv[1]), sys.argv[2])))
