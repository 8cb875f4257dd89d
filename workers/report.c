/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "workers/follower.h"

enum {
    STALE_AFTER = 2000, /* milliseconds */
    MOST_REPORTS = 16,  /* a job that starts workers without end must not fill the log */
};

void gl_describe_place(const struct gl_machine *machine, const struct gl_binding *binding,
                       struct gl_message *text)
{
    char cpus[GL_CPUS_TEXT_MAX];

    gl_message_set(text, "CPUs %.300s", gl_cpus_format(&binding->cpus, cpus));
    if (binding->gpu != GL_NOWHERE)
        gl_message_append(text, ", GPU %d (%s)", binding->gpu, machine->gpus[binding->gpu].address);
    if (binding->socket != GL_NOWHERE)
        gl_message_append(text, ", socket %d", binding->socket);
    if (binding->numa != GL_NOWHERE)
        gl_message_append(text, ", NUMA node %d", binding->numa);
}

/* Counts the worker, and returns the words for it. */
static const char *count(struct gl_worker_report *report, const struct gl_worker *worker)
{
    const struct gl_binding *binding = &worker->binding;

    report->count++;
    if (worker->state == GL_WORKER_KEPT) {
        report->kept++;
        return "kept, as you or the program bound it";
    }
    if (worker->state == GL_WORKER_UNMATCHED) {
        report->unmatched++;
        return binding->cause == GL_CAUSE_NO_MAP ? "kept, since without map= its GPU is not known"
                                                 : "kept, as the workers are not one for each GPU";
    }
    switch (binding->locality) {
    case GL_LOCALITY_LOCAL:
        ++*(binding->moved ? &report->moved : &report->local);
        return binding->moved ? "moved" : "already local";
    case GL_LOCALITY_SOCKET:
        report->socket++;
        return "on the socket only";
    case GL_LOCALITY_FAR:
        report->far++;
        return "far";
    default:
        report->unknown++;
        return "locality unknown";
    }
}

static void flush(struct gl_reporter *reporter)
{
    const struct gl_follower *follower = reporter->follower;
    const struct gl_worker_report *report = &reporter->report;
    struct gl_message line;

    if (reporter->trouble.text[0] && !reporter->has_complained) {
        gl_message_set(&line, "%d of %d workers not beside their GPU; %s",
                       report->socket + report->far + report->unknown, report->count,
                       reporter->trouble.text);
        follower->say(line.text, follower->context);
        reporter->has_complained = true;
    }
    if (follower->log && reporter->report_count < MOST_REPORTS) {
        follower->log(report, follower->context);
        reporter->report_count++;
    }
    reporter->report = (struct gl_worker_report){0};
}

void gl_reporter_add(const struct gl_worker *worker, void *context)
{
    struct gl_reporter *reporter = context;
    const struct gl_follower *follower = reporter->follower;
    const char *state = count(&reporter->report, worker);
    struct gl_message place;
    struct gl_message line;

    if (follower->verbose) {
        gl_describe_place(follower->machine, &worker->binding, &place);
        gl_message_set(&line, "worker %d: %s: %s", worker->rank.number, place.text, state);
        follower->say(line.text, follower->context);
    }
    if (worker->binding.mapped && worker->binding.moved && follower->map_is_guess &&
        !reporter->has_told_guess) {
        follower->say(
            "workers that share GPUs were bound as if the program takes GPUs in turn (0 1 0 1); "
            "add map=block to --gpu-locality if it takes them as 0 0 1 1, or map=cyclic to confirm",
            follower->context);
        reporter->has_told_guess = true;
    }
    if (worker->state == GL_WORKER_PLACED && worker->binding.locality != GL_LOCALITY_LOCAL)
        gl_message_set(&reporter->trouble, "worker %d: %s", worker->rank.number,
                       gl_cause_text(worker->binding.cause));
    reporter->last_added = gl_uptime();
    if (reporter->report.count >= worker->rank.count)
        flush(reporter);
}

void gl_reporter_flush_stale(struct gl_reporter *reporter)
{
    if (reporter->report.count > 0 && gl_uptime() > reporter->last_added + STALE_AFTER)
        flush(reporter);
}
