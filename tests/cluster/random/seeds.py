# SPDX-License-Identifier: GPL-2.0-or-later
"""The command line of a program that tries a random site for each seed, several at a time."""

import argparse
import collections
import json
import sys

from client import on_cluster, processes


def parser_for(description, clusters):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--clusters", type=int, default=clusters)
    parser.add_argument("--requests", type=int, default=250, help="for each cluster")
    parser.add_argument("--seed", type=int, default=1, help="of the first cluster")
    parser.add_argument("--only", type=int, nargs="+", help="these requests of the first cluster")
    parser.add_argument("--jobs", type=int, default=4, help="clusters at a time")
    return parser


def send_all(seed, lines, arguments, send, *more):
    """send(client, seed, numbers, *more) may stop early. The rest then go to a new cluster."""
    counts, report = collections.Counter(), []
    while numbers := (arguments.only or range(arguments.requests))[counts["sent"] :]:
        further, told = on_cluster(lines, send, seed, numbers, *more)
        counts.update(further)
        report += told
    if report:
        report.insert(0, f"seed {seed}: cluster run " + " ".join(f"'{line}'" for line in lines))
    return counts, report


def try_each(try_site, arguments):
    """try_site(seed, arguments) returns counts, which are summed, and lines for stderr."""
    seeds = range(arguments.seed, arguments.seed + (1 if arguments.only else arguments.clusters))
    totals = collections.Counter()
    with processes(arguments.jobs) as pool:
        for counts, report in pool.map(try_site, seeds, [arguments] * len(seeds)):
            totals.update(counts)
            sys.stderr.writelines(f"{line}\n" for line in report)
    print(json.dumps(totals))
