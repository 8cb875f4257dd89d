# SPDX-License-Identifier: GPL-2.0-or-later
"""What happens to the rules file and to the controller while the clients submit."""

import contextlib
import errno
import time

import policy
from private_cluster import cluster

SAVING_SECONDS = 0.3  # between an editor's steps


class Upsets:
    def __init__(self, directory, clients):
        self.directory = directory
        self.state = directory / "state"
        self.clients = clients
        self.rules = policy.install(directory)
        self.history = policy.History()
        self.outages = []  # when Slurm itself may fail a submission
        self.risks = []  # when Slurm itself may lose a job that it took
        self.blind_spells = []  # when the plugin may know no node
        self.breakages = 0

    def all(self):
        return [
            self.edit_by_renaming,
            self.edit_in_pieces,
            self.edit_by_moving_aside,
            self.edit_badly,
            self.delete_the_rules,
            self.reconfigure_with_broken_rules,
            self.crash_with_broken_rules_and_a_damaged_snapshot,
            self.take_over_with_broken_rules,
            self.fill_the_state_folder,
        ]

    @staticmethod
    @contextlib.contextmanager
    def during(periods):
        start = time.monotonic()
        yield
        periods.append((start, time.monotonic()))

    def times_logged(self, text):
        return (self.directory / "log/slurmctld.log").read_text(errors="replace").count(text)

    def edit_by_renaming(self):
        self.history.change(lambda number: policy.replace(self.rules, policy.text(number)))

    def write_in_pieces(self, number):
        with open(self.rules, "w") as file:
            for piece in policy.pieces(number):
                time.sleep(SAVING_SECONDS)
                print(piece, end="", file=file, flush=True)

    def edit_in_pieces(self):
        self.history.change(self.write_in_pieces)

    def edit_by_moving_aside(self):
        self.rules.replace(self.rules.with_suffix(".conf~"))
        time.sleep(2 * SAVING_SECONDS)
        self.edit_in_pieces()

    def edit_badly(self):
        """What stands before the error would lift the cap."""
        self.breakages += 1
        key = f"Broken{self.breakages}x"
        policy.replace(self.rules, f"MaxCpusPerGpu=unlimited\n{key}=yes\n")
        policy.wait_until(lambda: self.times_logged(key), "the broken edit is logged")

    def delete_the_rules(self):
        self.history.change(lambda _: self.rules.unlink(), policy.NO_RULES)
        self.clients.wait_for(10)
        self.edit_by_renaming()

    def reconfigure_with_broken_rules(self):
        self.edit_badly()
        with self.during(self.outages):
            cluster("reconfigure")

    def wait_for_slurm_to_save(self):
        """The second save began after this call did, so it has every job from before."""
        for _ in range(2):
            before = self.saved_at()
            policy.wait_until(lambda: self.saved_at() not in (before, None), "job_state is saved")

    def saved_at(self):
        with contextlib.suppress(FileNotFoundError):
            return (self.state / "job_state").stat().st_mtime_ns

    def kill(self):
        with self.during(self.risks):
            self.wait_for_slurm_to_save()
            cluster("kill")

    def crash_with_broken_rules_and_a_damaged_snapshot(self):
        self.edit_badly()
        with self.during(self.outages):
            cluster("kill", "backup")
            self.kill()
            snapshot = self.state / "gpu_locality.shapes"
            snapshot.write_bytes(snapshot.read_bytes()[:-40] + b"\xff\0junk")
            with self.during(self.blind_spells):
                cluster("up")
            cluster("up", "backup")

    def take_over_with_broken_rules(self):
        self.edit_by_renaming()
        self.edit_badly()
        with self.during(self.outages):
            self.kill()
            policy.wait_until(lambda: policy.dry_run("--gpus=1").returncode == 0, "the takeover")
        self.clients.wait_for(20)
        self.edit_by_renaming()
        with self.during(self.outages):
            cluster("up")

    def take_all_space(self):
        try:
            with open(self.state / "filler", "ab", buffering=0) as filler:
                while True:
                    filler.write(bytes(1 << 20))
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise

    def fill_the_state_folder(self):
        """An edit acts all the same, and is saved once there is room."""
        saved = self.state / "gpu_locality.rules"
        with self.during(self.outages):
            self.take_all_space()
            self.edit_by_renaming()
            (self.state / "filler").unlink()
        wanted = policy.text(self.history.last)
        policy.wait_until(lambda: wanted in saved.read_text(), "the rules are saved")
