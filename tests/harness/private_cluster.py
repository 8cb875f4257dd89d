# SPDX-License-Identifier: GPL-2.0-or-later
"""The private cluster for Python drivers; `cluster --help` describes its lines and commands.

    with private_cluster("node g[1-2] gpus=2,2", "plugins off") as directory:
        subprocess.run(["sinfo"], check=True)
        cluster("plugins", "on")
"""

import contextlib
import os
import pathlib
import subprocess
from collections.abc import Iterator

PROGRAM = pathlib.Path(__file__).resolve().with_name("cluster")


def cluster(*arguments: str) -> str:
    """Runs a command of `cluster` and returns what it printed."""
    return subprocess.check_output([PROGRAM, *arguments], text=True)


@contextlib.contextmanager
def private_cluster(*lines: str) -> Iterator[pathlib.Path]:
    """Starts a cluster, points this process's environment at it, and yields its directory."""
    before = dict(os.environ)
    script = 'started=$("$@") && eval "$started" && env -0'
    environment = subprocess.check_output(
        ["bash", "-c", script, "bash", PROGRAM, "start", *lines],
        env={**before, "GL_CLUSTER_OWNER": str(os.getpid())},
        text=True,
    )
    os.environ.clear()
    os.environ.update(pair.partition("=")[::2] for pair in environment.split("\0") if pair)
    try:
        yield pathlib.Path(os.environ["GL_CLUSTER"])
    finally:
        try:
            cluster("stop")
        finally:
            os.environ.clear()
            os.environ.update(before)
