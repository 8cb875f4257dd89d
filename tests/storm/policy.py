# SPDX-License-Identifier: GPL-2.0-or-later
"""Numbered sets of rules, made so that a job shows which one judged it, and whether all of it did."""

import math
import subprocess
import time

CAP = 12
EDIT_SECONDS = 5  # by then an edit has taken effect, as the manual promises
NO_RULES = 0


def cpus_of(number):
    return 2 + number % (CAP - 2)


def memory_of(number):
    return 1000 + number


def pieces(number):
    """The text of a set. Each piece leaves a valid file, and only the last one has the cap."""
    filler = "".join(f"Account=group{i} SingleNode=yes\n" for i in range(200))
    return [
        f"CpusPerGpu={cpus_of(number)}\n{filler}",
        f"MemPerGpu={memory_of(number)}\nFeature=lua LuaRules=site.lua\n{filler}",
        f"Account=set{number} RequireGpu=yes\nMaxCpusPerGpu={CAP}\n",
    ]


def text(number):
    return "".join(pieces(number))


def refuses(*options):
    answer = subprocess.run(
        ["sbatch", "--test-only", "--wrap=true", *options], capture_output=True, text=True
    )
    return answer.returncode != 0 and "gpu-locality" in answer.stderr


def wait_until(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"still not true after {seconds} seconds: {what}")
        time.sleep(0.1)


class History:
    """When each set may have been in force. It begins with set 1."""

    def __init__(self):
        self.last = 1
        self.periods = [[1, -math.inf, math.inf]]

    def change(self, write, number=None):
        """Calls write(number) for a new set, and returns once the controller judges by it."""
        if number is None:
            number = self.last = self.last + 1
        before = self.periods[-1]
        self.periods.append([number, time.monotonic(), math.inf])
        write(number)
        written = time.monotonic()
        if number == NO_RULES:
            wait_until(lambda: not refuses(f"--account=set{before[0]}"), "no rules")
        else:
            wait_until(lambda: refuses(f"--account=set{number}"), f"set {number} is in force")
        before[2] = max(time.monotonic(), written + EDIT_SECONDS)

    def between(self, start, end):
        return {number for number, first, last in self.periods if first <= end and start <= last}
