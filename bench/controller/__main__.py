# SPDX-License-Identifier: GPL-2.0-or-later
"""What the job_submit plugin costs a real slurmctld. docs/figures.md has the method."""

import argparse

import hook
import queued
import rate
import upkeep

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--only", choices=["hook", "rate", "upkeep", "queued"],
                    help="measure just this")
parser.add_argument("--rounds", type=int, default=150, help="of the hook and of the rate")
parser.add_argument("--windows", type=int, default=6,
                    help="of twenty seconds for the upkeep, and of thirty for the queued jobs")
options = parser.parse_args()

if options.only in (None, "hook"):
    hook.measure(options.rounds)
if options.only in (None, "rate"):
    rate.measure(options.rounds)
if options.only in (None, "upkeep"):
    upkeep.measure(options.windows)
if options.only in (None, "queued"):
    queued.measure(5 * options.windows)
