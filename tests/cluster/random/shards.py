#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""As margins.py, with the sites and requests of its kin, but with shards in place of GPUs."""

import functools
import re

import crowded
import halfway
import margins
import moves
import seeds
import updates

KIN = [(crowded, crowded), (crowded, updates), (moves, moves), (moves, halfway), (margins, margins)]
BY_GPU = re.compile(r"--gres=|--gpus|-G|--(cpus|mem|ntasks)-per-gpu")


def draw_site(draw_plain, seed):
    site = draw_plain(seed)
    site.lines = [line + " gres=shard:48" * (line.count(" gpus=") == 1) for line in site.lines]
    return site


def draw(draw_plain, rng, site):
    request = draw_plain(rng, site)
    request.options = [word for word in request.options if not BY_GPU.match(word)]
    request.options.append(f"--gres=shard:{rng.choice([1, 2, 8])}")
    request.options += ["--gres-flags=enforce-binding"] * (rng.random() < 0.2)
    request.updates = [re.sub(r"gpu:(\w+:)?(?=\d)", "shard:", each) for each in request.updates]
    return request


def try_site(seed, arguments):
    sites, requests = KIN[seed % len(KIN)]
    return margins.try_site(
        seed,
        arguments,
        functools.partial(draw_site, sites.draw_site),
        functools.partial(draw, requests.draw),
    )


if __name__ == "__main__":
    seeds.try_each(try_site, seeds.parser_for(__doc__, clusters=5).parse_args())
