#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""Parallel clients. As a program it is one of them: clients.py FOLDER NAME PAUSE [OPTION...]"""

import contextlib
import itertools
import json
import os
import pathlib
import random
import subprocess
import sys
import time

import policy
from private_cluster import PROGRAM

# Slurm's words for the error that the plugin refuses with.
REFUSAL = "Requested node configuration is not available"

# The weight of each kind of job, and its options.
KINDS = {
    "plain": (50, ["--hold", "--gres=gpu:1"]),
    "lua": (25, ["--hold", "--gpus=1", "--constraint=lua"]),
    "greedy": (23, ["--hold", "--gres=gpu:1", f"-c{policy.CAP + 1}"]),
    "waiting": (2, ["--partition=closed", "--gres=gpu:1", "--constraint=wait"]),
}


def submit_until_told(folder, name, pause, options):
    kinds = random.Random(name)
    weights = [weight for weight, _ in KINDS.values()]
    # Only slurmctld loads a plugin here, so no client needs a sanitizer.
    os.environ.pop("LD_PRELOAD", None)
    with open(folder / f"{name}.jobs", "w", buffering=1) as record:
        for number in itertools.count():
            if (folder / "stop").exists():
                return
            job = {"name": f"{name}-{number}", "kind": kinds.choices(list(KINDS), weights)[0]}
            command = ["sbatch", "-J", job["name"], *KINDS[job["kind"]][1], *options, "--wrap=true"]
            job["start"] = time.monotonic()
            answer = subprocess.run(command, capture_output=True, text=True)
            job.update(end=time.monotonic(), accepted=answer.returncode == 0, said=answer.stderr)
            job["answered"] = job["accepted"] or REFUSAL in answer.stderr
            print(json.dumps(job), file=record)
            time.sleep(pause if job["answered"] else 0.5)


class Clients:
    def __init__(self, folder):
        self.folder = folder
        self.started = 0
        folder.mkdir()

    @contextlib.contextmanager
    def running(self, count, pause, *options):
        """Each stays in the cluster's network, which saves entering it for every job."""
        (self.folder / "stop").unlink(missing_ok=True)
        names = [f"client{self.started + i}" for i in range(count)]
        self.started += count
        command = [PROGRAM, "exec", sys.executable, __file__, self.folder]
        processes = [subprocess.Popen([*command, name, str(pause), *options]) for name in names]
        try:
            yield
        finally:
            (self.folder / "stop").touch()
        if any([process.wait() for process in processes]):
            raise RuntimeError("a client failed")

    def jobs(self):
        texts = (path.read_text() for path in self.folder.glob("*.jobs"))
        return [json.loads(line) for text in texts for line in text.split("\n")[:-1]]

    def answers(self):
        return sum(path.read_text().count('"answered": true') for path in self.folder.glob("*.jobs"))

    def wait_for(self, more):
        goal = self.answers() + more
        policy.wait_until(lambda: self.answers() >= goal, f"{more} more answers", 120 + more)


if __name__ == "__main__":
    submit_until_told(pathlib.Path(sys.argv[1]), sys.argv[2], float(sys.argv[3]), sys.argv[4:])
