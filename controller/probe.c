/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Under AutoDetect only the scheduler knows how many GPUs each socket has. It is asked as by
 * "sbatch --test-only", which runs nothing: can so many sockets give so many GPUs each?
 */
#include "controller/probe.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <slurm/slurm_errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/arithmetic.h"
#include "controller/layout.h"

enum {
    MAX_GPUS = 256
};

enum answer {
    YES,
    NO,
    TROUBLE, /* a refusal for another cause, which says nothing of the node */
};

struct question {
    const struct gl_node_facts *node;
    char partition[NAME_MAX];
    struct gl_tres gpus; /* the node's, of one type */
};

static char *spell(const struct question *question, uint64_t count, struct gl_message *text)
{
    struct gl_span type = question->gpus.type;

    gl_message_set(text, "%sgpu:%.*s%s%" PRIu64, gl_tres_prefix(GL_SLURM_RELEASE),
                   GL_SPAN_ARGS(type), type.length ? ":" : "", count);
    return text->text;
}

static enum answer will_run(job_desc_msg_t *job)
{
    will_run_response_msg_t *response = NULL;

    job->name = GL_PROBE_JOB_NAME;
    job->work_dir = "/";
    if (slurm_job_will_run2(job, &response) != SLURM_SUCCESS)
        return errno == ESLURM_REQUESTED_NODE_CONFIG_UNAVAILABLE ? NO : TROUBLE;
    slurm_free_will_run_response_msg(response);
    return YES;
}

bool gl_probe_never_starts(uint32_t job_id)
{
    job_desc_msg_t job;

    slurm_init_job_desc_msg(&job);
    GL_JOB_ID(&job) = job_id;
    job.user_id = job.group_id = 0;
    return will_run(&job) == NO;
}

bool gl_probe_would_start(job_desc_msg_t job)
{
    /* A record has Slurm's defaults and its own flags, which no client sends. */
    job.bitflags &=
        GRES_ENFORCE_BIND | GRES_DISABLE_BIND | JOB_NTASKS_SET | JOB_CPUS_SET | JOB_MEM_SET;
    if (!(job.bitflags & JOB_MEM_SET))
        job.pn_min_memory = NO_VAL64;
    if (!(job.bitflags & JOB_CPUS_SET) && job.cpus_per_task == 1)
        job.cpus_per_task = NO_VAL16;
    if (!job.ntasks_per_node)
        job.ntasks_per_node = NO_VAL16;
    if (job.ntasks_per_socket == INFINITE16 || !job.ntasks_per_socket)
        job.ntasks_per_socket = NO_VAL16;
    if (job.ntasks_per_tres == INFINITE16 || !job.ntasks_per_tres)
        job.ntasks_per_tres = NO_VAL16;
    if (!job.time_min)
        job.time_min = NO_VAL;
    return will_run(&job) == YES;
}

/* With no sockets: can it give that many at all? Root is the one user who always has an account. */
static enum answer ask(struct question *question, uint64_t sockets, uint64_t each)
{
    struct gl_message per_node;
    struct gl_message per_socket;
    job_desc_msg_t job;

    slurm_init_job_desc_msg(&job);
    job.user_id = job.group_id = 0;
    job.partition = question->partition;
    job.req_nodes = (char *)question->node->names;
    job.min_nodes = job.max_nodes = job.time_limit = 1;
    job.pn_min_memory = 1;
    job.tres_per_node = spell(question, gl_max(sockets, 1) * each, &per_node);
    if (sockets) {
        job.sockets_per_node = (uint16_t)sockets;
        job.tres_per_socket = spell(question, each, &per_socket);
    }
    return will_run(&job);
}

/* Fills in the counts of the sockets that have any, the fullest first. Returns their sum, or -1. */
static int64_t ask_counts(struct question *question, uint64_t places, uint64_t *counts)
{
    uint64_t left = question->gpus.count;
    /* Any socket will do for GPUs that are beside them all. */
    enum answer anywhere = places == question->node->sockets ? ask(question, 1, left) : NO;

    if (anywhere != NO)
        return anywhere == YES ? 0 : -1;
    for (uint64_t each = 1; left && places; each++) {
        enum answer answer = NO;

        for (places = gl_min(places, left); places; places--) {
            if ((answer = ask(question, places, each)) != NO)
                break;
        }
        if (answer == TROUBLE)
            return -1;
        for (uint64_t i = 0; i < places; i++)
            counts[i] = each;
        left -= places;
    }
    return (int64_t)(question->gpus.count - left);
}

/*
 * Slurm does not tell which socket is the fuller. It is taken to be the later one, from which
 * CoreSpecCount takes its cores first.
 */
static bool count_gpus(const struct gl_tres *gpus, void *context, struct gl_layout *layout)
{
    struct question *question = context;
    uint32_t sockets = question->node->sockets;
    uint64_t mask = gl_span_sockets(gpus->sockets, sockets, 1);
    uint64_t named[GL_MAX_SOCKETS];
    uint64_t counts[GL_MAX_SOCKETS] = {0};
    uint64_t places = 0;
    uint64_t used = 0;

    for (; mask; mask &= mask - 1)
        named[places++] = (uint64_t)__builtin_ctzll(mask);
    question->gpus = *gpus;
    if (places == 1)
        counts[0] = gpus->count;
    if (places > 1) {
        /* A node that takes no job just now would say no to everything. */
        int64_t sum = gpus->count <= MAX_GPUS && ask(question, 0, gpus->count) == YES
                          ? ask_counts(question, places, counts)
                          : -1;

        if (sum < 0 || ((uint64_t)sum < gpus->count && ask(question, 0, gpus->count) != YES))
            return false;
        places = (uint64_t)sum == gpus->count ? places : 0;
    }
    while (used < places && counts[used])
        used++;
    if (!used)
        gl_layout_add(layout, GL_MAX_SOCKETS, gpus->count);
    for (uint64_t i = 0; i < used; i++)
        gl_layout_add(layout, named[i * places / used], counts[used - 1 - i]);
    return true;
}

bool gl_probe_is_needed(const struct gl_node_facts *node)
{
    struct gl_span rest = gl_span_of(node->gres);
    struct gl_tres entry;
    uint64_t socket = 0;

    while (node->sockets <= GL_MAX_SOCKETS && gl_tres_next(&rest, &entry) == GL_TRES_ENTRY) {
        if (gl_span_is(entry.name, "gpu") && entry.sockets.length &&
            !gl_span_number(entry.sockets, GL_MAX_SOCKETS, &socket))
            return true;
    }
    return false;
}

const char *gl_probe_layout(const struct gl_node_facts *node, struct gl_pool *pool)
{
    struct question question = {.node = node};
    const char *layout = NULL;

    for (struct gl_span rest = gl_span_of(node->partitions); !layout && rest.length;) {
        struct gl_span name = gl_span_cut(&rest, ',');

        (void)snprintf(question.partition, sizeof question.partition, "%.*s", GL_SPAN_ARGS(name));
        layout = gl_layout_of(node->gres, count_gpus, &question, pool);
    }
    return layout;
}
