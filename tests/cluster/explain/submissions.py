# SPDX-License-Identifier: GPL-2.0-or-later
"""Random submissions for the cluster of explain.bats, spelled and placed as people do."""

import dataclasses

LETTERS = {"partition": "p", "nodes": "N", "ntasks": "n", "cpus-per-task": "c", "gpus": "G",
           "constraint": "C", "nodelist": "w", "exclude": "x", "account": "A", "time": "t",
           "distribution": "m", "extra-node-info": "B", "overcommit": "O", "oversubscribe": "s"}
ABBREVIATIONS = {"partition": "part", "cpus-per-task": "cpus-per-t", "exclusive": "exclus",
                 "ntasks-per-node": "tasks-per-node", "gpu-locality": "gpu-loc"}
VARIABLES = {name: "SBATCH_" + name.upper().replace("-", "_") for name in (
    "partition", "gpus", "gres", "gpus-per-node", "gpus-per-task", "cpus-per-gpu", "mem-per-cpu",
    "mem-per-gpu", "constraint", "account", "hint", "gres-flags", "threads-per-core")}
VARIABLES.update({"mem": "SBATCH_MEM_PER_NODE", "gpu-locality": "SLURM_GPU_LOCALITY"})

# The chance that a job has the option, and its values. None is no value.
EXTRAS = [
    (0.70, "partition", ["gpu", "capped", "smt", "mixed", "plain", "trial", "gpu,capped"]),
    (0.45, "gpu-locality", ["none", "node", "socket", "socket", "socket@30", "numa,verbose",
                            "socket,strict", "SOCKET@0:45"]),
    (0.25, "nodes", ["1", "1", "2", "1-2", "2-3"]),
    (0.30, "ntasks", ["1", "2", "2", "4", "4", "8"]),
    (0.12, "ntasks-per-node", ["1", "2", "4"]),
    (0.25, "cpus-per-task", ["1", "2", "3", "4", "8"]),
    (0.08, "cpus-per-gpu", ["1", "2", "4", "6"]),
    (0.12, "mem", ["0", "500", "2G", "1025K", "30g"]),
    (0.06, "mem-per-cpu", ["100", "1G"]),
    (0.06, "mem-per-gpu", ["300M", "4G"]),
    (0.05, "constraint", ["fast", "fast&ib", "fast|slow"]),
    (0.04, "nodelist", ["a1", "a[1-2]", "s1"]),
    (0.04, "exclude", ["a1", "s1,u1"]),
    (0.04, "exclusive", [None, None, "user"]),
    (0.04, "hint", ["nomultithread", "multithread", "compute_bound", "memory_bound"]),
    (0.04, "gres-flags", ["enforce-binding", "disable-binding"]),
    (0.03, "account", ["physics"]),
    (0.02, "threads-per-core", ["1", "2"]),
    (0.02, "sockets-per-node", ["1", "2"]),
    (0.02, "cores-per-socket", ["2", "4"]),
    (0.02, "extra-node-info", ["1:2", "2:*:1"]),
    (0.02, "ntasks-per-socket", ["1", "2"]),
    (0.02, "ntasks-per-core", ["1"]),
    (0.02, "mincpus", ["2", "6"]),
    (0.02, "overcommit", [None]),
    (0.02, "oversubscribe", [None]),
    (0.02, "spread-job", [None]),
    (0.02, "use-min-nodes", [None]),
    (0.03, "distribution", ["block:block", "cyclic"]),
    (0.20, "time", ["10", "1:00:00"]),
    (0.10, "comment", ["one", "-n7", "a#b c"]),
    (0.05, "no-requeue", [None]),
]


@dataclasses.dataclass
class Submission:
    words: list
    script: str
    environment: dict

    def __str__(self):
        return f"{self.environment} {self.words} {self.script!r}"


def gpu_options(random, release):
    count = random.choice([1, 1, 2, 2, 2, 3, 4, 6])
    kind = random.choice(["", "", "", "a100:"])
    ways = 3 * [
        [("gpus", f"{kind}{count}")],
        [("gres", f"gpu:{kind}{min(count, 4)}")],
        [("gpus-per-node", f"{kind}{min(count, 4)}")],
    ] + [
        [],
        [("gres", random.choice(["gpu", "gpu:a100", "gpu:0", "none", "gpu:2,nic:1", "shard:2"]))],
        [("gpus-per-task", f"{kind}1"), ("ntasks", str(count))],
        [("gpus-per-task", "1"), ("gpus", str(count))],
        [("gpus-per-task", "2")],
        [("gpus-per-node", "2"), ("gpus", "4")],
        [("gpus-per-socket", "1"), ("sockets-per-node", random.choice("12"))],
        [("gpus", str(count)), ("ntasks-per-gpu", random.choice("12"))],
        [("ntasks", "4"), ("ntasks-per-gpu", "2")],
    ]
    if release >= 2405:
        ways.append([("tres-per-task", random.choice(["gres/gpu=1", "cpu=2,gres/gpu=1"])),
                     ("ntasks", str(count))])
    return random.choice(ways)


def options(random, release):
    chosen = [(name, random.choice(values)) for chance, name, values in EXTRAS
              if random.random() < chance]
    chosen += gpu_options(random, release)
    random.shuffle(chosen)
    return chosen


def spell(random, name, value):
    if name in LETTERS and random.random() < 0.5:
        short = "-" + LETTERS[name]
        return [short] if value is None else random.choice([[short + value], [short, value]])
    long = "--" + (ABBREVIATIONS.get(name, name) if random.random() < 0.2 else name)
    if value is None:
        return [long]
    return [long, value] if name != "exclusive" and random.random() < 0.2 else [f"{long}={value}"]


def directive(random, words):
    quoted = [f'"{word}"' if "#" in word or random.random() < 0.1 else word for word in words]
    return ("#SBATCH" + random.choice([" ", "\t", "   "]) + " ".join(quoted)
            + random.choice(["", "", " ", "  # -n9"]))


def submission(random, release):
    """One in twenty is heterogeneous. Options go to the command line, script and environment."""
    words, lines, environment = [], ["#!/bin/sh"], {}
    parts = 2 if random.random() < 0.05 else 1
    in_script = random.choice([0, 1] if parts > 1 else [0, 0.5, 1])
    for part in range(parts):
        if part and in_script:
            lines.append("#SBATCH hetjob")
        elif part:
            words.append(":")
        for name, value in options(random, release) + [("job-name", "agree")]:
            if name in VARIABLES and random.random() < 0.08:
                environment[VARIABLES[name]] = value
            elif random.random() < in_script:
                lines.append(directive(random, spell(random, name, value)))
                lines += random.choice([[], [], [], [""], ["##SBATCH -n9"]])
            else:
                words += spell(random, name, value)
    return Submission(words, "\n".join(lines + ["true", ""]), environment)
