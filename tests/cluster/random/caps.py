# SPDX-License-Identifier: GPL-2.0-or-later
"""Lines of caps for the rules file, and whether an allocation is past them."""

import dataclasses
import re


@dataclasses.dataclass(frozen=True)
class Cap:
    selector: str  # PartitionName, QOS, Account, GpuType or Reservation
    name: str
    cpus: int = 0  # for each GPU; 0 for no cap
    memory: int = 0
    needs_gpu: bool = False

    def __str__(self):
        return (
            f"rules {self.selector}={self.name}"
            + f" MaxCpusPerGpu={self.cpus}" * bool(self.cpus)
            + f" MaxMemPerGpu={self.memory}" * bool(self.memory)
            + " RequireGpu=yes" * self.needs_gpu
        )

    def passed_by(self, cpus, memory, gpus):
        if not gpus:
            return self.needs_gpu
        return 0 < self.cpus * gpus < cpus or 0 < self.memory * gpus < memory


def selected(caps, names):
    """names maps a selector to a set. Lists of caps grow stricter, so each that matches holds."""
    return [cap for cap in caps if cap.name == "DEFAULT" or cap.name in names[cap.selector]]


def is_of_whole_nodes(answer):
    fields = answer.fields
    return fields["Exclusive"] == "NODE" if "Exclusive" in fields else fields["OverSubscribe"] == "NO"


def types_of(answer):
    """A job of whole nodes also gets the GPUs of types that it did not name."""
    lists = [value for name, value in answer.fields.items() if name.startswith("TresPer")]
    named = set(re.findall(r"gpu:([a-z][^:=,]*)[:=][1-9]", ",".join(lists)))
    given = {part.shape.devices[gpu][0] for part in answer.parts for gpu in part.gpus}
    return given & named if named and is_of_whole_nodes(answer) else given


def names_of(answer):
    fields = answer.fields
    return {
        "PartitionName": {fields["Partition"]},
        "QOS": {fields.get("QOS")},
        "Account": {fields.get("Account")},
        "Reservation": {fields.get("Reservation")},
        "GpuType": types_of(answer),
    }


def passed(caps, answer):
    """The caps that a running job is past. A job that takes whole nodes counts all their GPUs."""
    gpus = answer.gpus
    if is_of_whole_nodes(answer):
        gpus = sum(len(part.shape.devices) for part in answer.parts)
        if len(answer.parts) > 1:  # each has the caps of its own type, and for its own GPUs
            alone = [dataclasses.replace(answer, parts=[part]) for part in answer.parts]
            return [cap for each in alone for cap in passed(caps, each)]
    # scontrol lists whole cores, also where Slurm counts single CPUs.
    cpus = min(answer.cpus, int(answer.fields["NumCPUs"]))
    return [
        cap
        for cap in selected(caps, names_of(answer))
        if cap.passed_by(cpus, answer.memory, gpus) and not holds_on_its_type(cap, answer)
    ]


def holds_on_its_type(cap, answer):
    """A cap on a type does not limit the job's nodes of other types."""
    parts = [
        part
        for part in answer.parts
        if any(part.shape.devices[gpu][0] == cap.name for gpu in part.gpus)
    ]
    if cap.selector != "GpuType" or len(parts) in (0, len(answer.parts)):
        return False
    there = dataclasses.replace(answer, parts=parts)
    return not cap.passed_by(there.cpus, there.memory, there.gpus)
