# SPDX-License-Identifier: GPL-2.0-or-later
"""A cluster whose state folder is a tmpfs, for a process with a mount namespace of its own.

A tmpfs can be filled. And on a slow disk, slurmctld answers nobody while it purges many jobs.
"""

import contextlib
import subprocess
import tempfile

from private_cluster import cluster, private_cluster


def move_state(directory, folder, controllers):
    for controller in reversed(controllers):
        cluster("down", controller)
    subprocess.run(["mv", directory / "state", folder], check=True)
    (directory / "state").symlink_to(f"{folder}/state")
    for controller in controllers:
        cluster("up", controller)


@contextlib.contextmanager
def cluster_for(jobs, *lines):
    """As private_cluster, with room for that many jobs."""
    controllers = ["slurmctld", "backup"] if "with backup" in lines else ["slurmctld"]
    with tempfile.TemporaryDirectory() as folder:
        size = f"size={64 + jobs // 50}M"
        subprocess.run(["mount", "-t", "tmpfs", "-o", size, "state", folder], check=True)
        try:
            with private_cluster(*lines, f"MaxJobCount={10 * jobs + 10000}") as directory:
                move_state(directory, folder, controllers)
                yield directory
        finally:
            subprocess.run(["umount", folder], check=True)
