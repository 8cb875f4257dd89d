# SPDX-License-Identifier: GPL-2.0-or-later
"""Replays one day of jobs on real Slurm under several policies at once, a cluster for each.

Prints a line of JSON for each replay, which report.py turns into a table and a plot.
"""

import argparse
import dataclasses
import itertools
import json
import multiprocessing
import sys
from multiprocessing.synchronize import Barrier

import workload
from figures import measure
from player import Player, cluster_lines
from private_cluster import private_cluster
from variants import POLICIES, SPEED, STEERING_LOAD, VARIANTS


def replay(name: str, load: int, seed: int, span: int, ready: Barrier) -> None:
    jobs = workload.generate(seed, load / 100, span)
    try:
        with private_cluster(*cluster_lines(VARIANTS[name])):
            ready.wait()
            player = Player(VARIANTS[name], jobs)
            player.play()
    except BaseException:
        ready.abort()
        raise
    print(json.dumps(dataclasses.asdict(measure(name, load, seed, span, player))), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="replay", description=__doc__)
    parser.add_argument("--variants", nargs="+", choices=VARIANTS)
    parser.add_argument("--loads", nargs="+", type=int, default=[70, 95], metavar="PERCENT")
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    parser.add_argument("--hours", type=int, default=24, help="in which the jobs arrive")
    arguments = parser.parse_args()
    span = arguments.hours * 60

    # What is compared runs side by side, so that a busy machine slows all alike.
    for seed, load in itertools.product(arguments.seeds, arguments.loads):
        print(f"seed {seed}, load {load}%: {span / SPEED:.0f} s and more", file=sys.stderr)
        names = arguments.variants or list(VARIANTS if load == STEERING_LOAD else POLICIES)
        ready = multiprocessing.Barrier(len(names))
        runs = [
            multiprocessing.Process(target=replay, args=(name, load, seed, span, ready))
            for name in names
        ]
        for run in runs:
            run.start()
        for run in runs:
            run.join()
        if any(run.exitcode for run in runs):
            sys.exit("replay: a replay failed")


if __name__ == "__main__":
    main()
