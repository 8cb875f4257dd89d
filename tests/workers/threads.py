# SPDX-License-Identifier: GPL-2.0-or-later
"""threads.py CPU PREFIX: a worker that starts threads and children before it is bound, and after.

It makes the file PREFIX + rank once the early ones run. One thread it pins to the CPU, and its last
child gets all the CPUs back.
"""

import os
import subprocess
import sys
import threading
import time


def cpus(pid):
    return ",".join(map(str, sorted(os.sched_getaffinity(pid))))


def start_thread():
    thread = threading.Thread(target=time.sleep, args=(60,), daemon=True)
    thread.start()
    return thread.native_id


def start_child():
    return subprocess.Popen(["/bin/sleep", "60"], env={})


def wait_while(condition):
    deadline = time.monotonic() + 30
    while condition() and time.monotonic() < deadline:
        time.sleep(0.05)


rank, ready = os.environ["LOCAL_RANK"], sys.argv[2]
whole = os.sched_getaffinity(0)
early_thread, pinned_thread, early_child = start_thread(), start_thread(), start_child()
os.sched_setaffinity(pinned_thread, {int(sys.argv[1])})
open(ready + rank, "w").close()
wait_while(lambda: whole in map(os.sched_getaffinity, (0, early_thread, early_child.pid)))
time.sleep(0.2)
late_thread, late_child, wide_child = start_thread(), start_child(), start_child()
os.sched_setaffinity(wide_child.pid, whole)
time.sleep(1)
ids = (0, early_thread, late_thread, early_child.pid, late_child.pid)
# In one write, or the lines of two workers could mix.
sys.stdout.write(
    f"rank={rank} cpus={'/'.join(sorted(set(map(cpus, ids))))} "
    f"pinned={cpus(pinned_thread)} wide={len(os.sched_getaffinity(wide_child.pid))}\n"
)
for child in (early_child, late_child, wide_child):
    child.kill()
