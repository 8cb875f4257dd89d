# SPDX-License-Identifier: GPL-2.0-or-later
"""doc_examples.py PAGE [HEADING...]: runs a page's fenced blocks, or some sections', on the cluster at hand.

conf      A line such as "# slurm.conf" names the file of the lines below it. Rules replace
          gpu_locality.conf, and other lines are added to their file. They stay in force.
sh        If it starts with #!, it is a job script and must complete. A second line such as
          "# job.sh" is the name by which later blocks know it.
console   Each "$ command" must print the lines below it. "..." stands for any text in a line, and
          alone for any lines. A command that submits nothing is tried again for some seconds.

A block runs once on a cluster. tests/cli/docs.bats checks that other tests run the other kinds.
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
PLACES = {"/etc/slurm": CLUSTER / "etc", "/var/log/slurm": CLUSTER / "log"}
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


def soon(holds):
    deadline = time.monotonic() + 30
    while not holds():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.2)
    return True


def plugin_is_on():
    return re.search(r"^JobSubmitPlugins=.*gpu_locality", (CLUSTER / "etc/slurm.conf").read_text(), re.M)


def load_rules(text):
    def loads():
        return (CLUSTER / "log/slurmctld.log").read_text().count("gpu-locality: rules in force")

    before = loads()
    (CLUSTER / "etc/gpu_locality.conf").write_text(text)
    succeed("gpu-locality check")
    if plugin_is_on() and not soon(lambda: loads() > before):
        raise Wrong("the controller did not load these rules")


def add_lines(path, text):
    """A line takes the place of one with its key, but for those of nodes and partitions."""
    keys = tuple(re.findall(r"^(?!NodeName|PartitionName)\w+=", text, re.M))
    path.write_text("".join(it for it in path.read_text().splitlines(True) if not it.startswith(keys)) + text)


def run_conf(text):
    before, *parts = re.split(r"^# ((?:gpu_locality|slurm|plugstack)\.conf)\b.*\n", text, flags=re.M)
    if before:
        raise Wrong("its first line names no file")
    files = dict(zip(parts[::2], parts[1::2]))
    if "gpu_locality.conf" in files:
        load_rules(files.pop("gpu_locality.conf"))
    for name, lines in files.items():
        add_lines(CLUSTER / "etc" / name, lines)
    if files:
        if plugin_is_on():
            # The harness then waits until the plugin knows the nodes.
            with open(CLUSTER / "description", "a") as description:
                description.write("plugins on\n")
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


def run_command(command, expected):
    pattern = "".join(
        r"(?:.*\n)*" if line.strip() == "..." else ".*".join(map(re.escape, line.rstrip().split("..."))) + r" *\n"
        for line in expected.rstrip().splitlines()
    )
    pattern = re.sub(r"(?<=[jJ]ob\\ )\d+", r"\\d+", pattern)
    typed, outcome = command, ""
    for place, ours in PLACES.items():
        typed = typed.replace(place, str(ours))

    def prints_it():
        nonlocal outcome
        done = shell(typed)
        printed = done.stdout
        for place, ours in PLACES.items():
            printed = printed.replace(str(ours), place)
        outcome = f"{command}: exit status {done.returncode}, and printed\n{printed}"
        return re.fullmatch(pattern, printed) and (expected or not done.returncode)

    if not (prints_it() if re.search(r"\b(sbatch|srun|salloc)\b", command) else soon(prints_it)):
        raise Wrong(outcome)


def run_console(text):
    for command, expected in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", text, re.M):
        if command == "scontrol reconfigure":
            cluster("reconfigure")  # the same, and waits for the nodes
        else:
            run_command(command, expected)


RUNNERS = {"conf": run_conf, "sh": run_sh, "console": run_console}


def main(page, *wanted):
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
        line = text.count("\n", 0, found.start()) + 1
        done = WORK / f"{pathlib.Path(page).name}:{line}"
        if found[2] in RUNNERS and (heading in wanted or not wanted) and not done.exists():
            stand_in_for_programs(found[3])
            try:
                RUNNERS[found[2]](found[3])
            except (Wrong, subprocess.SubprocessError) as error:
                sys.exit(f"{page}:{line}: {error}")
            done.touch()
            count += 1
    if not count:
        sys.exit(f"{page}: no example was run")


main(*sys.argv[1:])
