/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The report as gauges in Prometheus's text format. No job or user is a label. */
#include <inttypes.h>
#include <stdio.h>

#include "cli/output.h"
#include "cli/report/summary.h"

static void print_head(const char *name, const char *help)
{
    printf("# HELP gpu_locality_%s %s\n# TYPE gpu_locality_%s gauge\n", name, help, name);
}

static void print_gauge(const char *name, const char *help, uint64_t value)
{
    print_head(name, help);
    printf("gpu_locality_%s %" PRIu64 "\n", name, value);
}

/* Like JSON, the format takes only UTF-8. */
static void print_label(const char *value)
{
    struct gl_message plain;

    gl_message_set(&plain, "%s", value);

    struct json_object *text = gl_json_text(plain.text);

    for (const char *next = json_object_get_string(text); *next; next++)
        printf("%s%c", *next == '"' || *next == '\\' ? "\\" : "", *next);
    json_object_put(text);
}

static void print_partitions(const struct gl_summary *summary, const char *name, bool gpus)
{
    for (size_t i = 0; i < summary->partition_count; i++) {
        const struct gl_row *row = &summary->partitions[i];

        for (enum gl_placement_kind kind = 0; row->has_gpus && kind < GL_PLACEMENT_KINDS; kind++) {
            printf("gpu_locality_%s{partition=\"", name);
            print_label(row->name);
            printf("\",placement=\"%s\"} %" PRIu64 "\n", gl_placement_name(kind),
                   gpus ? row->tally.gpus[kind] : row->tally.jobs[kind]);
        }
    }
}

void gl_summary_print_prometheus(const struct gl_summary *summary)
{
    uint64_t only_hold = 0;

    print_head("running_jobs", "Running jobs with GPUs.");
    print_partitions(summary, "running_jobs", false);
    print_head("allocated_gpus", "The GPUs of those jobs.");
    print_partitions(summary, "allocated_gpus", true);
    print_gauge("held_jobs", "Pending jobs that are held to a socket.", summary->held_jobs);
    print_head("audited_jobs",
               "Jobs in the queue, by what the rules would have done but for Mode=audit.");
    for (unsigned bit = 0; bit < GL_WOULD_BITS; bit++)
        printf("gpu_locality_audited_jobs{would=\"%s\"} %" PRIu64 "\n", gl_addition_key(1U << bit),
               summary->would[bit].pending + summary->would[bit].running);
    print_gauge("jobs_private", "1 if PrivateData may hide jobs from these counts.",
                summary->jobs_private);
    /* What is not known is left out, since 0 would be an answer. */
    if (!summary->state->cluster)
        return;
    for (size_t i = 0; i < summary->waiting_count; i++)
        only_hold += summary->waiting[i].wait.cause == GL_WAITS_FOR_HOLD;
    print_gauge("jobs_waiting_only_for_hold", "Held jobs that could start now without the hold.",
                only_hold);
    print_gauge("gpus", "The GPUs of all nodes.", summary->gpus);
    print_gauge("free_gpus", "GPUs that no job has.", summary->free_gpus);
    print_gauge("stranded_gpus", "Free GPUs on nodes with no CPU or no memory left.",
                summary->stranded_gpus);
}
