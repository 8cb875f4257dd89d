/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The report for people. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/queue/named_job.h"
#include "cli/queue/tag.h"
#include "cli/report/summary.h"
#include "common/arithmetic.h"

enum {
    MOST_JOBS = 5,
    PERCENT = 100
};

static void print_table(const char *title, const struct gl_row *rows, size_t count)
{
    struct gl_message name;
    int width = (int)strlen(title);

    for (const struct gl_row *row = rows; row < rows + count; row++)
        width = (int)gl_max((uint64_t)width, row->has_gpus ? strlen(row->name) : 0);
    printf("\n  %-*s  local    far  split  unknown\n", width, title);
    for (const struct gl_row *row = rows; row < rows + count; row++) {
        const uint64_t *jobs = row->tally.jobs;

        if (!row->has_gpus)
            continue;
        gl_message_set(&name, "%-*s %6" PRIu64 " %6" PRIu64 " %6" PRIu64 " %8" PRIu64, width,
                       row->name, jobs[GL_LOCAL], jobs[GL_FAR], jobs[GL_SPLIT], jobs[GL_UNKNOWN]);
        if (row->nodes)
            gl_message_append(&name, "  %.24s%s", row->nodes, strlen(row->nodes) > 24 ? "..." : "");
        printf("  %s\n", name.text);
    }
}

static void print_counts(const struct gl_summary *summary)
{
    static const struct {
        enum gl_placement_kind kind;
        const char *meaning;
    } lines[] = {
        {GL_LOCAL, "as near as the request allows"},
        {GL_FAR, "CPUs away from the GPUs' sockets, though they would fit there"},
        {GL_SPLIT, "GPUs on more sockets or nodes than the request needs"},
        {GL_UNKNOWN, "it is not known where the GPUs are"},
    };
    uint64_t total = gl_tally_jobs(&summary->all);

    printf("Running GPU jobs: %" PRIu64 "%s\n", total,
           summary->jobs_private ? ", of those that PrivateData lets you see" : "");
    if (!total)
        return;
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++) {
        uint64_t jobs = summary->all.jobs[lines[i].kind];

        if (jobs || lines[i].kind != GL_UNKNOWN)
            printf("  %-7s %5" PRIu64 " %3" PRIu64 "%%  %s\n", gl_placement_name(lines[i].kind),
                   jobs, (jobs * PERCENT + total / 2) / total, lines[i].meaning);
    }
    if (summary->lack_layout)
        printf("  gres.conf on this host does not list the GPUs of %" PRIu64 " of these jobs.\n"
               "  If each socket has as many GPUs as the next, run again with --assume-even.\n",
               summary->lack_layout);
    print_table("partition", summary->partitions, summary->partition_count);
    if (summary->kind_count)
        print_table("kind of node", summary->kinds, summary->kind_count);
}

/* Begins its line. */
static void print_job(const slurm_job_info_t *job)
{
    struct gl_message line;

    gl_message_set(&line, "job %.40s (%s, %.40s): ", gl_job_name(job).text, gl_job_user(job).text,
                   job->name ? job->name : "");
    printf("  %s", line.text);
}

static void print_rest(uint64_t count)
{
    if (count > MOST_JOBS)
        printf("  and %" PRIu64 " more; --json lists them all\n", count - MOST_JOBS);
}

static void print_worst(const struct gl_summary *summary)
{
    uint64_t count = summary->all.jobs[GL_FAR] + summary->all.jobs[GL_SPLIT];

    if (count)
        puts("\nThe worst jobs. Each [ ] is a socket, and # is a GPU of the job.");
    for (size_t i = 0; i < gl_min(count, MOST_JOBS); i++) {
        const struct gl_placement *placement = &summary->running[i].placement;

        print_job(summary->running[i].job);
        printf("%s, as %s\n", gl_placement_name(placement->kind), placement->cause);
        gl_placement_draw(placement, 4);
    }
    print_rest(count);
}

static void print_stranded(const struct gl_summary *summary)
{
    if (!summary->state->cluster) {
        puts("\nStranded GPUs: unknown");
        return;
    }
    printf("\nStranded GPUs: %" PRIu64 " of %" PRIu64 " free, %" PRIu64 " in all\n",
           summary->stranded_gpus, summary->free_gpus, summary->gpus);
    if (summary->stranded_gpus)
        puts("  They are free, but their node has no CPU or no memory left.");
    for (size_t i = 0; i < gl_min(summary->stranding_count, MOST_JOBS); i++) {
        const struct gl_share *share = summary->stranding[i].share;
        const struct gl_shape *shape = share->node->group->shape;
        struct gl_message line;

        print_job(summary->stranding[i].job);
        gl_message_set(&line, "strands %u on %s, with %" PRIu64 "/%u GPUs and ",
                       summary->stranding[i].stranded, share->node->name, share->gpus, shape->gpus);
        if (gl_free_on(summary->state, share->node)->memory)
            printf("%s%" PRIu64 "/%u CPUs\n", line.text, share->cpus, shape->cpus);
        else
            printf("%s%" PRIu64 "/%" PRIu64 " MiB\n", line.text, share->memory, shape->memory);
    }
    print_rest(summary->stranding_count);
}

static void print_waiting(const struct gl_summary *summary)
{
    if (summary->held_jobs)
        printf("\nPending jobs held to a socket: %" PRIu64
               ", of which %zu have room without that\n",
               summary->held_jobs, summary->waiting_count);
    for (size_t i = 0; i < gl_min(summary->waiting_count, MOST_JOBS); i++) {
        const struct gl_wait *wait = &summary->waiting[i].wait;
        struct gl_message line;

        print_job(summary->waiting[i].job);
        gl_message_set(&line,
                       wait->cause == GL_WAITS_FOR_HOLD ? "could start on %s"
                                                        : "fits on %s, behind other jobs",
                       wait->nodes);
        puts(line.text);
    }
    print_rest(summary->waiting_count);
}

static void print_audit(const struct gl_summary *summary)
{
    uint64_t refused = 0;

    if (!summary->audited_count)
        return;
    printf("\nJobs that Mode=audit let pass: %zu. The controller's log has a line for each.\n"
           "  pending  running  split or far  the rules would have\n",
           summary->audited_count);
    for (unsigned bit = 0; bit < GL_WOULD_BITS; bit++) {
        const struct gl_audit_count *count = &summary->would[bit];

        if (count->pending || count->running)
            printf("  %7" PRIu64 "  %7" PRIu64 "  %12" PRIu64 "  %s\n", count->pending,
                   count->running, count->split_or_far, gl_would_words(1U << bit));
    }
    for (size_t i = 0; i < summary->audited_count; i++) {
        if ((summary->audited[i].would & GL_WOULD_REFUSE) && refused++ < MOST_JOBS) {
            print_job(summary->audited[i].job);
            puts("would have been refused");
        }
    }
    print_rest(refused);
}

void gl_summary_print_text(const struct gl_summary *summary)
{
    char *rules = gl_starting_rules(summary);

    print_counts(summary);
    print_worst(summary);
    print_stranded(summary);
    print_waiting(summary);
    print_audit(summary);
    if (rules)
        printf("\nRules to start from; --starting-rules prints them alone:\n\n%s", rules);
    free(rules);
}
