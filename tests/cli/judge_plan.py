#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""Judges `gpu-locality plan` on a machine's XML, which is read here without hwloc.

Prints how many plans were right, and fails at the first that is not."""

import collections
import json
import subprocess
import sys
import xml.etree.ElementTree as ElementTree

Gpu = collections.namedtuple("Gpu", "address nearest numa socket")


def cpus_of(element):
    mask = int("".join(word[2:].zfill(8) for word in element.get("cpuset").split(",")), 16)
    return frozenset(cpu for cpu in range(mask.bit_length()) if mask >> cpu & 1)


def parse_list(text):
    ranges = ([int(end) for end in item.split("-")] for item in text.split(","))
    return frozenset(cpu for ends in ranges for cpu in range(ends[0], ends[-1] + 1))


def find_gpus(element, nearest, numa, socket):
    if element.get("cpuset"):
        nearest = cpus_of(element)
    if element.find("object[@type='NUMANode']") is not None:
        numa = cpus_of(element)
    if element.get("type") == "Package":
        socket = cpus_of(element)
    kind = element.get("pci_type", "")
    if kind.startswith("03") and kind[6:10] in ("10de", "1002"):
        yield Gpu(element.get("pci_busid"), nearest, numa, socket)
    for child in element.findall("object"):
        yield from find_gpus(child, nearest, numa, socket)


class Machine:
    def __init__(self, path):
        root = ElementTree.parse(path).getroot().find("object")
        self.path = path
        self.cpus = cpus_of(root)
        self.gpus = sorted(find_gpus(root, None, None, None))
        self.cores = [cpus_of(core) for core in root.iterfind(".//object[@type='Core']")]

    def plan(self, level, tasks, options):
        command = ["gpu-locality", "plan", "--json", "--topology", self.path, f"-n{tasks}"]
        command += [f"--gpu-locality={level}"] + options
        plan = json.loads(subprocess.check_output(command))["tasks"]
        assert [task["task"] for task in plan] == list(range(tasks))
        return plan

    def judge(self, level, tasks, size):
        plan = self.plan(level, tasks, [f"-c{size}" if size else "--exclusive"])
        masks = [parse_list(task["cpus"]) for task in plan]
        assert all(mask <= self.cpus for mask in masks)
        if size:
            assert all(len(mask) == size for mask in masks)
            assert len(frozenset().union(*masks)) == tasks * size
        share = len(self.cpus) / tasks
        if not size and any(task["moved"] for task in plan):
            assert all(len(mask) >= int(share) for mask in masks)
            assert len(frozenset().union(*masks)) == sum(map(len, masks))
        if (size or share) % len(self.cores[0]) == 0:
            assert all(core <= mask or not core & mask for core in self.cores for mask in masks)
        if tasks < len(self.gpus) or not self.gpus:
            assert all(task["gpus"] == list(range(len(self.gpus))) for task in plan)
            assert not any(task["moved"] for task in plan)
            return
        assert all(task["gpus"] == [task["task"] % len(self.gpus)] for task in plan)
        wishes = [getattr(self.gpus[task["gpus"][0]], level) for task in plan]
        local = [mask <= wish for mask, wish in zip(masks, wishes)]
        assert [task["local"] for task in plan] == local
        self.count_within(wishes, masks, size or int(share))
        if level == "socket":
            nearest = [self.gpus[task["gpus"][0]].nearest for task in plan]
            self.count_within(nearest, masks, size or int(share))

    def judge_without_size(self, tasks):
        """Each task has CPUs of its own at its GPU's nearest, and one more core would not fit."""
        plan = self.plan("socket", tasks, [])
        masks = [parse_list(task["cpus"]) for task in plan]
        nearest = [self.gpus[task["gpus"][0]].nearest for task in plan]
        size = min(map(len, masks))
        assert all(mask <= cpus for mask, cpus in zip(masks, nearest))
        assert len(frozenset().union(*masks)) == sum(map(len, masks))
        wider = size + len(self.cores[0])
        assert tasks * wider > len(self.cpus) or any(
            count * wider > len(cpus) for cpus, count in collections.Counter(nearest).items()
        )

    @staticmethod
    def count_within(wishes, masks, size):
        """As many tasks have the CPUs that they wish for as fit there."""
        assert sum(mask <= wish for mask, wish in zip(masks, wishes)) == sum(
            min(count, len(wish) // size) for wish, count in collections.Counter(wishes).items()
        )


def main():
    machine = Machine(sys.argv[1])
    gpus = len(machine.gpus) or 2
    steps = [
        (level, tasks, size)
        for level in ("socket", "numa")
        for tasks in (gpus - 1, gpus, 2 * gpus + 1)
        for size in (0, 3, 4, len(machine.cpus) // tasks)
    ]
    for step in steps:
        print("level, tasks, CPUs a task:", *step, file=sys.stderr)
        machine.judge(*step)
    for tasks in (gpus, 2 * gpus + 1) if machine.gpus else ():
        machine.judge_without_size(tasks)
    print(f"{len(steps)} plans for {len(machine.gpus)} GPUs")


main()
