#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""Sends the same random requests to random idle sites, with the plugins off and then on.

Each fault is printed with the seed of its site and its number: --seed S --only N sends it again.
The answers without the plugins are kept in the build directory.
"""

import collections
import hashlib
import os
import pathlib
import pickle
import random
import time

import caps
import seeds
import verdicts
from allocations import Answer
from client import RELEASE, ControllerDown, on_cluster, polls
from generators import draw_request, draw_site

HERE = pathlib.Path(__file__).resolve().parent
CACHE = pathlib.Path(os.environ.get("GL_BUILD", HERE.parents[2] / "build")) / "stock-answers"
# No GPU of these nodes is real, so at launch `strict` would end a job before it is judged.
SPARES_SCRIPTS = "plugstack action=audit"


def level_option(request):
    return [f"--gpu-locality={request.level}"] if request.level else []


def send(client, request, options):
    if request.batch:
        answer = client.schedule(client.sbatch(options, request.updates))
    else:
        answer = client.salloc(options)
    client.cancel(answer)
    return answer


def wait_for_each(client, submissions, patience):
    """Queues them together, and ends each as it starts, until none has started for a while."""
    answers = [client.sbatch(options, request.updates) for request, options in submissions]
    pending = [answer for answer in answers if answer.job]
    while pending:
        for _ in polls(patience):
            if over := [answer for answer in pending if client.look(answer).parts]:
                break
        else:  # those behind a job that never starts get a short turn without it
            over = [each for each in pending if each.fields["Reason"] != "Priority"] or pending
            patience = min(patience, 3)
        client.cancel(*over)
        for answer in over:
            answer.late = bool(answer.parts)
        pending = [answer for answer in pending if answer not in over]
    return answers


def send_the_rest(client, submissions, answers, patience, has_reservation):
    """Returns the answers so far, and whether that is all. One that stops the controller has None.

    With a patience, those that could not start at once get a second chance as batch jobs.
    """
    if patience and has_reservation:
        time.sleep(7)  # Slurm marks the nodes of a new reservation in a pass every 5 seconds
    try:
        for request, options in submissions[len(answers) :]:
            answers.append(send(client, request, options))
    except ControllerDown:
        return [*answers, None], False
    if patience:
        again = [n for n, each in enumerate(answers) if each and not (each.parts or each.refused)]
        later = wait_for_each(client, [submissions[n] for n in again], patience)
        for n, answer in zip(again, later):
            answers[n] = answer
    return answers, True


def answers_of(lines, submissions, patience=0):
    answers, is_done = [], not submissions
    while not is_done:
        answers, is_done = on_cluster(
            lines, send_the_rest, submissions, answers, patience, "create reservation" in str(lines)
        )
    return answers


def stock_answers(site, requests):
    commands = [request.command() for request in requests]
    sources = [(HERE / name).read_text() for name in ("allocations.py", "client.py")]
    key = hashlib.sha256(repr([RELEASE, site.lines, commands, sources]).encode()).hexdigest()
    if not (CACHE / key).exists():
        submissions = [(request, request.options) for request in requests]
        answers = answers_of([*site.lines, "plugins off"], submissions)
        CACHE.mkdir(parents=True, exist_ok=True)
        (CACHE / f"{key}.{os.getpid()}").write_bytes(pickle.dumps(answers))
        (CACHE / f"{key}.{os.getpid()}").rename(CACHE / key)
    return [answer or Answer() for answer in pickle.loads((CACHE / key).read_bytes())]


def judge(request, site, off, on, counts):
    if on is None:
        return ["the controller ended or hung"]
    faults = ["past a cap"] if on.parts and caps.passed(site.caps, on) else []
    if excuse := verdicts.excuse(request, site, off, on):
        counts[excuse] += 1
        return faults
    counts["late"] += on.late
    if on.parts and on.gpus and verdicts.level_of(request, site) in ("socket", "numa"):
        counts["with_level"] += 1
        counts["left_as_typed"] += verdicts.is_left_as_typed(off, on)
    return faults + verdicts.faults_of(request, site, off, on)


def stops_stock_slurm(request):
    """Without any plugin, these can crash the controller or keep it in a loop."""
    if " 24.11." in RELEASE:
        return request.extra == "--spread-job"
    loops = request.extra == "--overcommit" and "gpus-per-task" in request.given
    return loops and " 22.05." in RELEASE


def try_site(seed, arguments):
    """Returns counts, and the lines that tell of the faults."""
    site = draw_site(seed)
    numbers = arguments.only or range(arguments.requests)
    requests = {
        n: draw_request(random.Random(f"{seed} {n}"), site, arguments.updated) for n in numbers
    }
    requests = {n: request for n, request in requests.items() if not stops_stock_slurm(request)}
    before = dict(zip(requests, stock_answers(site, list(requests.values()))))
    started = {n: request for n, request in requests.items() if before[n].parts}
    submissions = [(each, each.options + level_option(each)) for each in started.values()]
    after = answers_of([*site.lines, *site.rules, SPARES_SCRIPTS], submissions, arguments.patience)

    counts, report = collections.Counter(sent=len(requests), started=len(started)), []
    counts.update(faults=0, with_level=0, left_as_typed=0)
    for (number, request), on in zip(started.items(), after):
        faults = judge(request, site, before[number], on, counts)
        counts.update(faults, faults=int(bool(faults)))
        if faults or arguments.only:
            command = request.command(level_option(request))
            report.append(f"seed {seed} #{number} {', '.join(faults) or 'right'}: {command}")
            report.append(f"    off: {before[number]}  ON: {on}")
    if report:
        lines = " ".join(f"'{line}'" for line in site.lines + site.rules)
        report.insert(0, f"seed {seed}: cluster run {lines}")
    return counts, report


def main():
    parser = seeds.parser_for(__doc__, clusters=10)
    parser.add_argument("--patience", type=float, default=70, help="seconds until left waiting")
    parser.add_argument("--updated", action="store_true", help="send an update for every request")
    arguments = parser.parse_args()
    seeds.try_each(try_site, arguments)


if __name__ == "__main__":
    main()
