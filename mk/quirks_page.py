# SPDX-License-Identifier: GPL-2.0-or-later
"""Prints docs/quirks.md, from the table in rules/rewrite/quirks.c."""

import pathlib
import re
import sys

HEAD = """\
# Slurm's quirks

Slurm miscounts, refuses or never starts some mixes of options. Where the plugin's additions would make
such a mix, it adds one more option or leaves one out, and tells the user. Each row is a row of
`rules/rewrite/quirks.c`, which also names the test that shows it. `make quirks-page` writes this page.

| Slurm | the job | what Slurm does | what the plugin does | Slurm's function |
|---|---|---|---|---|"""

ROW = re.compile(
    r"\{(?P<since>\d+),\s*(?P<until>\d+),(?P<traits>[^,]+),(?P<remedy>[^,]+),(?P<additions>[^,]+),"
    r'\s*"(?P<fault>[^"]+)",\s*"(?P<function>[^"]+)",\s*"[^"]+"\}'
)

# A name that is not here is printed as its own words.
WORDS = {
    "IS_ONE_NODE": "has one node",
    "IS_NODE_RANGE": "has a range of nodes",
    "IS_SALLOC_SHELL": "is from salloc",
    "IS_HELD": "has a socket constraint",
    "HAS_ENFORCE_BINDING": "has `enforce-binding`",
    "HAS_GPU_TOTAL": "has a total of GPUs",
    "HAS_GPUS_BY_SOCKET": "has `--gpus-per-socket`",
    "HAS_TYPED_GPUS_BY_TASK": "has a typed `--gpus-per-task`",
    "HAS_OTHER_GRES": "has another GRES",
    "HAS_CPUS_BY_GPU": "counts CPUs by the GPU",
    "HAS_CPUS_BY_TASK": "counts CPUs by the task",
    "HAS_UNEVEN_CPUS": "has CPUs that do not divide by its GPUs",
    "HAS_CPUS_BELOW_DEFAULT": "has a `--cpus-per-gpu` below `DefCpuPerGPU`",
    "HAS_NODE_LIST": "has `--nodelist`",
    "HAS_TASKS_PER_CORE": "has `--ntasks-per-core`",
    "HAS_IMPLIED_NODES": "has `-n` and `--ntasks-per-node` but no `-N`",
    "HAS_CORE_PER_TASK": "is under `CR_ONE_TASK_PER_CORE`",
    "HAS_THREADS": "has SMT",
    "HAS_ONLY_TASK_TOTAL": "counts tasks only with `-n`",
    "IS_ON_LEAST_LOADED": "is under `CR_LLN` or `LLN=YES`",
    "HAS_TASKS_BY_SOCKET": "has several tasks of `--gpus-per-task` on a socket",
    "HAS_SPARE_TASKS": "has more tasks than its CPUs for each GPU have cores",
    "HAS_MIXED_THREADS": "may get nodes with SMT and without",
    "HAS_OPEN_TOTALS": "has a `--gpus` above its `-n`, and no `-N`",
    "HAS_CPU_LIMIT_BY_NODE": "is under `MaxCPUsPerNode`",
    "HAS_TASKS_BY_GPU": "has `--ntasks-per-gpu`",
    "MAY_GAIN_NODES": "has `--ntasks-per-node` and no total, and may land on MIG slices",
    "HAS_CPUS_TWICE": "has a total of GPUs, and a `-c` above its CPUs for each",
    "HAS_TOO_FEW_NODES": "is updated to fewer nodes than its total of GPUs and `--gpus-per-node` need",
    "HAS_PART_OF_CORE": "has an odd count of CPUs with SMT under `CR_CPU`",
    "HAS_RAISED_TASK_LIST": "has `--gpus-per-task`, `-c`, and memory above `MaxMemPerCPU` under `EnforcePartLimits`",
    "HAS_GPUS_BY_NO_TASKS": "has no task count, and gets `TresPerTask` in an update",
    "HAS_TASKS_OF_ONE_NODE": "has `--ntasks-per-node`, and no `-N` or larger `-n`",
    "SIZE_ON_ONE_NODE": "adds `-N1` with a rule's CPUs",
    "HAS_TOO_MANY_NODES": "is updated to more nodes than its total of GPUs",
    "HAS_OPEN_TASKS": "has no fixed count of tasks for a node",
    "HAS_TASKS_BY_GPU_TOTAL": "has `--ntasks-per-gpu` and a total of GPUs on several nodes",
    "COUNT_CPUS_OF_ANY_TASKS": "counts those CPUs against a cap",
    "COUNT_NO_MORE_THAN_ALL_TASKS": "counts no more than those",
    "COUNT_SYSTEM_CORES": "counts them too",
    "HAS_EVENED_TOTAL": "has a total of GPUs that the plugin divides among several nodes",
    "ADD_NODE_COUNT": "adds `-N`",
    "HAS_ODD_TASKS": "has an odd `-c` with SMT",
    "LOSES_THREAD": "fills whole cores with SMT, and has memory by the CPU beside an odd `-c` or `CR_CPU_Memory`",
    "STILL_LOSES_THREAD": "is the same, and `--ntasks-per-socket` does not help",
    "HAS_LARGE_MEMORY_BY_GPU": "has more than its GPUs' share of memory",
    "HAS_MEMORY_LIMIT_BY_CPU": "is under `MaxMemPerCPU`",
    "HAS_TASKS_PAST_SOCKET": "has tasks with more CPUs than the sockets of their GPUs",
    "HAS_OWN_MEMORY_BY_GPU": "has `--mem-per-gpu`",
    "SPREADS_TOTAL": "has `--spread-job`, and no count of GPUs for each node",
    "IS_ON_SWITCHES": "is under `topology/tree`",
    "HAS_TOO_FEW_TASKS": "has fewer tasks than nodes, as after an update",
    "COUNT_GPUS_OF_TASKS": "counts against a cap only the GPUs of nodes with a task",
    "HAS_GPUS_ONLY_BY_TASK": "has several GPUs by `--gpus-per-task`, and no `--gpus-per-node`",
    "COUNT_ONE_GPU_A_NODE": "under a cap adds `--gpus-per-node`, or else counts one GPU for each node",
    "HAS_LOOSE_PLANES": "has `-m plane`, and fewer planes than it may get nodes",
    "COUNT_CPUS_OF_LEAST_TASKS": "counts those CPUs against a cap",
    "COUNT_DEFAULT_CPUS": "counts those CPUs against a cap",
    "NAMES_GPU_TOTAL": "has `--gpus`",
    "MAY_OUTGROW_TOTAL": "has an `-n` above its `--gpus`, and no `-N`",
    "HAS_SPARE_THREAD": "has `--gpus-per-task` and an odd count of one-CPU tasks with SMT",
    "MAY_BE_OFFERED_MORE": "may be offered nodes where it needs more sockets",
    "HAS_SEVERAL_GPUS": "has several",
    "ADD_TASK_COUNT": "adds `--ntasks-per-node=1`",
    "ADD_GPUS_PER_NODE": "adds `--gpus-per-node`",
    "ADD_TASKS_PER_SOCKET": "adds `--ntasks-per-socket`",
    "GIVE_MEMORY_BY_NODE": "gives memory as `--mem`",
    "AVOID_MEMORY_BY_NODE": "gives memory as `--mem-per-gpu`",
    "AVOID_ENFORCE_BINDING": "does without `enforce-binding`",
    "AVOID_ROUNDED_CPUS_PER_GPU": "adds no rounded `CpusPerTres`",
    "DISTRUST_CPUS_PER_GPU": "does not rely on `CpusPerTres`",
    "BAR_ADDITIONS": "leaves out",
    "PLACEMENT": "the node count, the socket constraint",
    "ADDED_NODES": "the node count",
    "ADDED_HOLD": "the socket constraint",
    "ADDED_CPUS": "the rule's CPUs",
    "ADDED_MEMORY": "the rule's memory",
}


def in_words(names: str) -> str:
    return ", ".join(
        WORDS.get(name) or re.sub(r"[cg]pu", lambda it: it[0].upper(), name.lower().replace("_", " "))
        for name in re.findall(r"\b(?:GL_)?([A-Z]\w+)", names)
    )


def releases(since: str, until: str) -> str:
    ends = (("from", since), ("before", until))
    return ", ".join(f"{word} {it[:2]}.{it[2:]}" for word, it in ends if it != "0") or "all"


def main() -> None:
    source = (pathlib.Path(__file__).parents[1] / "rules/rewrite/quirks.c").read_text()
    table = source.partition("gl_quirks[] = {")[2].partition("    {0},")[0]
    rows = list(ROW.finditer(table))
    if not rows or len(rows) != table.count("\n    {"):
        sys.exit("rules/rewrite/quirks.c has a row that mk/quirks_page.py cannot read")
    print(HEAD)
    for row in rows:
        fault, _, advice = re.sub(r"(?<!\S)--?[a-z][-\w]*", r"`\g<0>`", row["fault"]).partition("; ")
        remedy = f"{in_words(row['remedy'])} {in_words(row['additions'])}".strip()
        cells = (
            releases(row["since"], row["until"]),
            in_words(row["traits"]),
            fault,
            f"{remedy}, and says: {advice}" if advice else remedy,
            f"`{row['function']}`",
        )
        print("|", " | ".join(cells), "|")


main()
