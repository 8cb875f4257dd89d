# SPDX-License-Identifier: GPL-2.0-or-later
"""An ordinary user of a private cluster, who sends many requests quickly.

Only sbatch and salloc cost a process each, since they derive a job's fields from its options.
"""

import concurrent.futures
import ctypes
import multiprocessing
import os
import pathlib
import pwd
import re
import shutil
import signal
import subprocess
import time
import zlib

from allocations import Answer, read_nodes
from private_cluster import cluster, private_cluster

RELEASE = subprocess.check_output([shutil.which("slurmd") or "/usr/sbin/slurmd", "-V"], text=True)
USER = "daemon" if os.geteuid() == 0 else pwd.getpwuid(os.geteuid()).pw_name
NOT_NOW = "nodes are busy|Immediate exec|accounting/QOS|not available now|Required node not avail"
NOT_NOW += "|topology (unit|allocation)"
CRASHED = "Unable to contact slurm controller|Zero Bytes were|connection failure|Socket timed out"
SCRIPT = ": >started.$SLURM_JOB_ID; exec sleep 600"
WAITS = [("--hold", "release {}"), ("--begin=now+1hour", "update JobId={} StartTime=now")]

# A batch job waits up to a second for the scheduler, but the end of any epilog wakes that at once.
SPARE_NODE = [
    "node spare1 sockets=1 cores=1",
    "PartitionName=spare Nodes=spare1",
    "Epilog=/bin/true",
    "rules PartitionName=spare Mode=off",
]


class ControllerDown(Exception):
    pass


def processes(count):
    return concurrent.futures.ProcessPoolExecutor(count, multiprocessing.get_context("fork"))


def on_cluster(lines, function, *arguments):
    """Starts a cluster, and returns function(client, *arguments) from a process in its network."""
    os.environ["TMPDIR"] = "/dev/shm"  # the controller syncs each batch script to its disk
    with private_cluster(*lines, *SPARE_NODE), processes(1) as process:
        return process.submit(call_with_client, lines, function, arguments).result()


def call_with_client(lines, function, arguments):
    return function(Client(read_nodes(lines)), *arguments)


def join_network(directory):
    init = (directory / "run/init.pid").read_text().strip()
    libc = ctypes.CDLL(None, use_errno=True)
    for kind in ["user"] * (os.geteuid() != 0) + ["net"]:
        with open(f"/proc/{init}/ns/{kind}", "rb") as namespace:
            if libc.setns(namespace.fileno(), 0):
                raise OSError(ctypes.get_errno(), f"cannot join the cluster's {kind} namespace")


class Client:
    def __init__(self, nodes):
        self.nodes = nodes
        directory = pathlib.Path(os.environ["GL_CLUSTER"])
        pairs = cluster("exec", "env", "-0").split("\0")
        os.environ.update(pair.partition("=")[::2] for pair in pairs if pair)
        join_network(directory)
        os.chdir(directory / "log")
        if os.geteuid() == 0:
            user = pwd.getpwnam(USER)
            os.setgroups([])
            os.setgid(user.pw_gid)
            os.setuid(user.pw_uid)
        library = re.search(r"/\S*/libslurm\S*", run("ldd", shutil.which("scontrol")).stdout)[0]
        self.libslurm = ctypes.CDLL(library, ctypes.RTLD_GLOBAL)
        self.libslurm.slurm_init(None)
        self.shell = None
        self.spare = Answer()

    def scontrol(self, line):
        """One line to an scontrol that stays at its prompt."""
        if not self.shell or self.shell.poll() is not None:
            self.shell = subprocess.Popen(
                ["stdbuf", "-o0", "scontrol", "--details"],  # without readline, for the prompt
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                bufsize=0,
                env={**os.environ, "COLUMNS": "1000", "TERM": "dumb"},
            )
            self.read_to_prompt()
        self.shell.stdin.write(f"{line}\n".encode())
        return checked(self.read_to_prompt().removeprefix(f"{line}\n"))

    def read_to_prompt(self):
        text = b""
        while not (b"\n" + text).endswith(b"\nscontrol: "):
            more = self.shell.stdout.read(65536)
            if not more:
                self.shell.wait()
                break
            text += more
        # After a failed update, 22.05 may show freed memory as the name of a reservation.
        return text.decode(errors="replace").removesuffix("scontrol: ")

    def look(self, answer):
        answer.read(self.scontrol(f"show job {answer.job}"), self.nodes)
        return answer

    def salloc(self, options):
        """Asks for an allocation that must start at once."""
        answer = self.allocate(options)
        return self.look(answer) if answer.job else answer

    def allocate(self, options):
        # On 26.05, salloc at times hangs after it has given its answer.
        said = run("timeout", "-sKILL", "60", "salloc", "--no-shell", "--immediate", *options).stderr
        granted = re.search(r"Granted job allocation (\d+)", said)
        if not granted:
            return Answer(said, refused=not re.search(NOT_NOW, said))
        return Answer(said, int(granted[1]))

    def sbatch(self, options, updates=()):
        """Queues a job and updates it before it can start. In an update, {} is the job's id.

        Half of them wait by --begin. Slurm tries those on the nodes, which changes their records.
        """
        if not self.spare.job:
            self.spare = self.allocate(["-pspare", "--mem=1"])
        wait, go = WAITS[zlib.crc32(repr(updates).encode()) % len(WAITS)]
        options = [wait, *options] if updates else options
        done = run("sbatch", "--parsable", "-o/dev/null", *options, f"--wrap={SCRIPT}")
        if done.returncode:
            return Answer(done.stderr, refused=True)
        answer = Answer(done.stderr, int(done.stdout))
        for update in updates:
            self.update(answer, update)
        if updates:
            answer.said += self.scontrol(go.format(answer.job))
        return answer

    def update(self, answer, update):
        said = self.scontrol("update " + update.format(answer.job))
        if said.strip():
            answer.failed_updates.append(update)
            answer.said += said

    def schedule(self, answer):
        """Returns once a batch job runs, or the scheduler has given a reason why not."""
        if answer.job:
            self.cancel(self.spare)
            self.spare = Answer()
            self.await_reason(answer, 2, other_than=["None"])
            # After some updates the plugin puts the start off by three seconds.
            if answer.fields["Reason"] == "BeginTime":
                self.await_reason(answer, 6, other_than=["None", "BeginTime"])
        return answer

    def await_reason(self, answer, seconds, other_than):
        for _ in polls(seconds):
            if self.look(answer).parts or answer.fields["Reason"] not in other_than:
                return

    def cancel(self, *answers):
        """Returns once the nodes take jobs again."""
        jobs = [answer.job for answer in answers if answer.job]
        # A batch job that is cancelled while it is launched takes 5 seconds to end.
        for answer in answers:
            if answer.parts and answer.fields["BatchFlag"] != "0":
                any(os.path.exists(f"started.{answer.fields['JobId']}") for _ in polls(1))
        for job in jobs:
            self.libslurm.slurm_kill_job2(str(job).encode(), signal.SIGKILL, 0, None)
        for job in jobs:
            for _ in polls(60):
                shown = self.scontrol(f"show job {job}")
                if not re.search("JobState=(COMPLETING|RUNNING|PENDING|CONFIGURING)", shown):
                    break
            else:
                raise TimeoutError(f"a job does not end: {shown}")


def polls(seconds):
    """Yields at once, and then ever less often until the time is up."""
    start = time.monotonic()
    yield
    while (passed := time.monotonic() - start) < seconds:
        time.sleep(min(0.002 + passed / 4, 0.2))
        yield


def checked(said):
    if re.search(CRASHED, said):
        raise ControllerDown(said)
    return said


def run(*command):
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    checked(done.stderr)
    return done
