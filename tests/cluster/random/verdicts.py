# SPDX-License-Identifier: GPL-2.0-or-later
"""Judges what a request got with the plugins (on), by what it typed and got without (off)."""

import caps
from client import RELEASE

# The fields of a job's record that a rewrite can set.
REWRITTEN = ["TresPerJob", "TresPerNode", "TresPerSocket", "TresPerTask", "CpusPerTres"]
REWRITTEN += ["MemPerTres", "Socks/Node", "ReqB:S:C:T", "NtasksPerN:B:S:C", "GresEnforceBind"]
REWRITTEN += ["CPUs/Task", "MinMemoryNode", "MinMemoryCPU", "Features", "ExcNodeList"]


def level_of(request, site):
    return (request.level or site.level or "none").split(",")[0].split("@")[0]


def is_left_as_typed(off, on):
    return all(off.fields.get(name) == on.fields.get(name) for name in REWRITTEN)


def changed_counts(request, off, on):
    """Stock Slurm itself gives some jobs other counts than they ask for: either is right.

    So are CPUs between the two.
    """
    nodes = len(on.parts)
    same_size = nodes == len(off.parts)
    is_range = request.nodes and request.nodes[0] < request.nodes[1]  # NumTasks is for its least
    if request.nodes and not same_size and not request.nodes[0] <= nodes <= request.nodes[1]:
        yield "nodes"
    # Without a count of its own a job runs one task on each node, whatever NumTasks shows.
    if not any(name.startswith("ntasks") for name in request.given):
        if (nodes > len(off.parts) and not is_range) or on.tasks > max(off.tasks, nodes):
            yield "added tasks"
    elif on.tasks not in (request.task_count(nodes), off.tasks if same_size or is_range else None):
        yield "tasks"
    elif on.tasks > max(off.tasks, request.task_count(len(off.parts))):
        yield "added tasks"
    if request.whole_nodes or (request.odd and off.gpus != request.gpu_count(len(off.parts))):
        return
    if on.gpus not in (request.gpu_count(nodes), off.gpus if same_size else None):
        yield "gpus"
    asked = request.cpu_count(nodes)
    slack = sum(part.shape.threads - 1 for part in on.parts)
    if on.fields["NtasksPerN:B:S:C"].endswith(":1"):  # each task has its cores to itself
        slack = max(slack, on.tasks * max(part.shape.threads - 1 for part in on.parts))
    # Slurm's own count for the job without the plugins, which it does not always give.
    recorded = off.tasks * int(off.fields["CPUs/Task"])
    if asked and not request.idles_threads and on.cpus not in (off.cpus, recorded):
        least = request.given.get("cpus-per-task", 1) if "overcommit" in request.extra else asked
        most = max(asked, 6 * nodes if request.extra == "--mincpus=6" else 2 * nodes)
        most = max(most if "mincpus" in request.extra else asked, off.cpus * same_size - slack)
        if not least <= on.cpus <= most + slack:
            yield "cpus"
    if "mem-per-cpu" in request.given and request.idles_threads:
        return
    memory = request.memory_of(nodes, on.cpus, on.gpus)
    # scontrol lists whole cores, also where Slurm counts and charges single CPUs.
    least = memory - slack * request.given.get("mem-per-cpu", 0)
    if memory and not least <= on.memory < memory + max(on.gpus, 1) and on.memory != off.memory:
        # Above MaxMemPerCPU, Slurm gives more CPUs with less memory each.
        if "mem-per-cpu" not in request.given or on.memory * off.cpus != off.memory * on.cpus:
            yield "memory"


def ordinary_size(request, off):
    """Nodes, and GPUs and CPUs on each, of an ordinary mix that divides evenly; else None."""
    least, most = request.nodes or (1, 1)
    given = request.given
    if request.extra or request.odd or request.reshaped or least != most:
        return None
    gpus, tasks = request.gpu_count(least), request.task_count(least)
    if not gpus or gpus % least or tasks % least:
        return None
    if "ntasks-per-node" in given and tasks != given["ntasks-per-node"] * least:
        return None
    if "cpus-per-gpu" in given and given["cpus-per-gpu"] * gpus % tasks:
        return None
    cpus = request.cpu_count(least) or tasks
    if len(off.parts) == least:  # slurm.conf's defaults and limits may have added some
        cpus = max(cpus, off.cpus)
    elif "mem-per-cpu" in given or "mem" in given or "mem-per-gpu" in given:
        return None  # its memory may be what did not fit
    return least, gpus // least, -(-cpus // least)


def fits_a_socket(request, site, size, part):
    return (
        part.shape.located
        and part.node != site.reserved_cores
        and part.shape.fewest_sockets(request.kind, *size[1:]) == 1
    )


def missed_locality(request, site, off, on):
    size = ordinary_size(request, off)
    level = level_of(request, site)
    if not size or level == "none":
        return
    if len(on.parts) > size[0]:
        fits = any(fits_a_socket(request, site, size, part) for part in on.parts)
        if len(off.parts) == size[0] or (fits and not request.place):
            yield "not on one node"
    elif level != "node" and all(
        part.shape.fewest_sockets(request.kind, *size[1:]) for part in on.parts
    ):  # else one of its nodes is too small for an even share
        parts = [part for part in on.parts if fits_a_socket(request, site, size, part)]
        if any(len(part.gpu_sockets | part.cpu_sockets) > 1 for part in parts):
            yield "not on one socket"


def placements(request, site, off):
    """CPUs, memory and GPUs, for each count and kind of node that Slurm could give the request."""
    given = request.given
    for shape in set(site.nodes.values()):
        if request.gpu_count(1) and not sum(shape.gpus(request.kind)):
            continue
        spreads = any(name in given for name in ("gpus", "ntasks"))
        least, most = request.nodes or (1, len(site.nodes) if spreads else 1)
        most = min(most, given.get("ntasks", most))
        if request.nodes or " 22.05." not in RELEASE:  # which adds nodes without GPUs for tasks
            most = min(most, given.get("gpus", most))
        for nodes in {*range(least, most + 1), len(off.parts)}:
            gpus = request.gpu_count(nodes)
            tasks = max(request.task_count(nodes), given.get("ntasks-per-node", 0) * nodes)
            cpus = max(request.cpu_count(nodes), tasks * given.get("cpus-per-task", 1))
            if "mincpus" in request.extra:
                cpus = max(cpus, int(request.extra[-1]) * nodes)
            if request.extra.endswith("enforce-binding") and "ntasks-per-node" not in given:
                cpus = max(cpus, shape.cpus * nodes * (nodes > 1))  # all that are beside its GPUs
            if request.idles_threads:
                cpus *= shape.threads
            cpus = (cpus + nodes * (shape.threads - 1)) // shape.threads * shape.threads
            memory = request.memory_of(nodes, cpus, gpus) or site.default_memory * cpus
            if request.whole_nodes:
                cpus, gpus = shape.cpus * nodes, len(shape.devices) * nodes
                memory = request.memory_of(nodes, cpus, gpus) or shape.memory * nodes
            yield shape, cpus, memory or shape.memory * nodes, gpus


def could_pass_a_cap(request, site, off):
    """In stock Slurm's allocation, or at worst; for a list of partitions, the strictest's."""
    if caps.passed(site.caps, off):
        return True
    # quirks.bats shows that Slurm may give such a job nodes without GPUs.
    if site.caps and request.kind and {"gpus-per-task", "cpus-per-gpu"} <= set(request.given):
        if " 22.05." in RELEASE and request.nodes != (1, 1):
            return True
    names = caps.names_of(off)
    if "gpu,part" in request.command():
        names["PartitionName"] = {"gpu", "part"}
    if any(
        cap.passed_by(off.cpus, off.memory, off.gpus)
        for cap in caps.selected(site.caps, names)
        if cap.selector != "GpuType"
    ):
        return True
    # A cap on a type of GPU only keeps a job off the other nodes that have it.
    return any(
        cap.passed_by(*counts)
        for shape, *counts in placements(request, site, off)
        for cap in caps.selected(site.caps, names)
        if cap.selector != "GpuType" or cap.name in shape.types
    )


def excuse(request, site, off, on):
    """The two causes for which the plugins may turn away what stock Slurm starts."""
    if on.refused and "gpu-locality" in on.said:
        if could_pass_a_cap(request.submitted or request, site, off):
            return "refused_by_caps"
        size = ordinary_size(request, off)
        fits = size and len(off.parts) == size[0]
        if "strict" in (request.level or "") and not (
            fits and all(fits_a_socket(request, site, size, part) for part in off.parts)
        ):
            return "refused_by_strict"
    # Under strict the socket constraint stays, and an update that contradicts it is refused.
    contradicts = "Invalid generic" in on.said or "a strict job cannot" in on.said
    if "strict" in (request.level or "") and on.failed_updates and contradicts:
        return "refused_by_strict"
    # Without accounting, stock Slurm fails a change of partition at random: the two jobs differ.
    if "temporarily unavailable" in off.said:
        return "stock_update_failed"
    # Stock Slurm takes some updates, and then gives the job other GPUs or too few CPUs.
    if request.reshaped and not request.odd and not request.whole_nodes and not off.failed_updates:
        if off.gpus != request.gpu_count(len(off.parts)):
            return "stock_update_resized"
        if not on.parts and off.cpus < request.cpu_count(len(off.parts)):
            return "stock_update_resized"
    # Any update cuts the tasks of --ntasks-per-gpu, so stock Slurm may start one that fits nowhere.
    if request.updates and not on.parts and "ntasks-per-gpu" in request.given:
        if off.tasks < request.task_count(len(off.parts)):
            return "stock_update_resized"
    # What the rules filled in counts against a cap too, and only the plugins' run shows that.
    refused = on.failed_updates and not off.failed_updates and "submit it again" not in on.said
    if site.caps and request.reshaped and refused:
        return "updates_refused_by_caps"
    if not on.parts and request.reshaped and could_pass_a_cap(request, site, off):
        return "updates_refused_by_caps"
    return None


def faults_of(request, site, off, on):
    if not on.parts:
        return ["refused" if on.refused else "left waiting"]
    if on.failed_updates and not off.failed_updates:
        return ["update refused"]
    # A failed update leaves the job at counts that the request no longer knows.
    faults = [] if off.failed_updates else [*changed_counts(request, off, on)]
    faults = [f"resized: {count}" for count in faults]
    if not on.late:
        faults += missed_locality(request, site, off, on)
    return faults
