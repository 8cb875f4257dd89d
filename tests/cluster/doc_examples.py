# SPDX-License-Identifier: GPL-2.0-or-later
"""doc_examples.py PAGE [HEADING]: runs a page's fenced blocks, or one section's, on the cluster at hand.

conf      Its first line names the file: # gpu_locality.conf, # slurm.conf or # plugstack.conf.
          It is loaded, and stays in force.
sh        If it starts with #!, it is a job script and must complete. A second line such as
          "# job.sh" is the name by which later blocks know it.
console   Each "$ command" must print the lines below it; "..." stands for any lines.
"""

import os
import pathlib
import re
import subprocess
import sys
import time

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[1] / "harness"))
from private_cluster import cluster

TOP = pathlib.Path(__file__).resolve().parents[2]
CLUSTER = pathlib.Path(os.environ["GL_CLUSTER"])
WORK = CLUSTER / "work"
LAUNCHERS = ("python", "torchrun", "accelerate", "deepspeed")


class Wrong(Exception):
    pass


def shell(command):
    return subprocess.run(
        ["bash", "-c", command],
        cwd=WORK,
        env={**os.environ, "PATH": f"{WORK}:{os.environ['PATH']}"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=120,
    )


def succeed(command):
    done = shell(command)
    if done.returncode:
        raise Wrong(f"{command}: exit status {done.returncode}\n{done.stdout}")


def stand_in_for_programs(text):
    """The docs' own programs do nothing, and their job scripts are empty unless the page has them."""
    names = re.findall(r"(?<![\w.])\./([\w.-]+)", text) + re.findall(r"\b[\w-]+\.sh\b", text)
    for path in (WORK / name for name in (*names, *LAUNCHERS)):
        if not path.exists():
            path.write_text("#!/bin/sh\n")
            path.chmod(0o755)


def load_rules(text):
    def loads():
        return (CLUSTER / "log/slurmctld.log").read_text().count("gpu-locality: rules in force")

    before, deadline = loads(), time.monotonic() + 30
    (CLUSTER / "etc/gpu_locality.conf").write_text(text)
    succeed("gpu-locality check")
    while loads() == before:
        if time.monotonic() > deadline:
            raise Wrong("the controller did not load these rules")
        time.sleep(0.1)


def run_conf(text):
    """A block may hold several files, each under its name."""
    before, *parts = re.split(r"^(?=# (?:gpu_locality|slurm|plugstack)\.conf\b)", text, flags=re.M)
    if before:
        raise Wrong("its first line names no file")
    for part in parts:
        lines = [line.partition("#")[0].strip() for line in part.splitlines()]
        if part.startswith("# gpu_locality"):
            load_rules(part)
            continue
        if part.startswith("# plugstack"):
            lines = [re.sub(r"^required spank_gpu_locality\.so\b", "plugstack", it) for it in lines]
        cluster("set", *lines)
        cluster("reconfigure")


def run_sh(text):
    if not text.startswith("#!"):
        return
    named = re.match(r".*\n# ([\w.-]+\.\w+)\n", text)
    name = named[1] if named else "job"
    (WORK / name).write_text(text)
    # A script goes on after a failed command, and would hide it.
    (WORK / "strict").write_text(re.sub(r"^(?=[^#\n])", "set -e\n", text, count=1, flags=re.M))
    succeed("sbatch --wait --output=output strict || { cat output; false; }")


def run_console(text):
    for command, expected in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", text, re.M):
        pattern = "".join(
            r"(?:.*\n)*" if line.strip() == "..." else re.escape(line.rstrip()) + r" *\n"
            for line in expected.rstrip().splitlines()
        )
        pattern = re.sub(r"(?<=[jJ]ob\\ )\d+", r"\\d+", pattern)
        done = shell(command)
        printed = done.stdout.replace(f"{CLUSTER}/etc", "/etc/slurm")
        if not re.fullmatch(pattern, printed) or (done.returncode and not expected):
            raise Wrong(f"{command}: exit status {done.returncode}, and printed\n{printed}")


RUNNERS = {"conf": run_conf, "sh": run_sh, "console": run_console}


def main(page, wanted=None):
    text = pathlib.Path(page).read_text()
    heading, count = "", 0
    if not WORK.exists():
        WORK.mkdir()
        for name in ("docs", "rules", "tests"):
            (WORK / name).symlink_to(TOP / name)
        (WORK / "mpirun").symlink_to(TOP / "tests/cluster/launchers/mpirun")
        (CLUSTER / "etc/job_submit.lua").write_text(
            "".join(f"function slurm_job_{it}() return 0 end\n" for it in ("submit", "modify"))
        )
    for found in re.finditer(r"^#+ (.*)$|^```(\w*)\n((?:.*\n)*?)```$", text, re.M):
        heading = found[1] or heading
        if found[2] in RUNNERS and wanted in (None, heading):
            stand_in_for_programs(found[3])
            try:
                RUNNERS[found[2]](found[3])
            except (Wrong, subprocess.SubprocessError) as error:
                line = text.count("\n", 0, found.start()) + 1
                sys.exit(f"{page}:{line}: {error}")
            count += 1
    if not count:
        sys.exit(f"{page}: no example was run")


main(*sys.argv[1:])
