/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/replay/past_job.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "common/arithmetic.h"
#include "rules/cluster/tres.h"
#include "rules/rewrite/estimate.h"

enum {
    KIBI = 1024,
    HUNDREDTHS = 100
};

/* ReqTRES or AllocTRES. */
struct totals {
    uint64_t nodes;
    uint64_t cpus;
    uint64_t memory; /* MiB */
    uint64_t slack;  /* by how much sacct may have rounded that */
    uint64_t gpus;
    uint64_t typed_gpus;
    struct gl_span type;  /* empty unless there is just one */
    struct gl_span share; /* "shard" or "mps" */
    uint64_t shares;
};

/* "16000M", "16G" or, under sacct's --units, "15.62G". */
static bool read_memory(struct gl_span text, struct totals *totals)
{
    static const char units[] = "KMGTP";
    const char *unit = text.length && isalpha((unsigned char)text.start[text.length - 1])
                           ? strchr(units, toupper((unsigned char)text.start[--text.length]))
                           : &units[1];
    uint64_t whole = 0;
    uint64_t fraction = 0;

    if (!unit || !gl_span_number(gl_span_cut(&text, '.'), UINT32_MAX, &whole) ||
        (text.start && (text.length > 2 || !gl_span_number(text, HUNDREDTHS, &fraction))))
        return false;

    uint64_t kib = UINT64_C(1) << (10 * (unit - units));
    uint64_t hundredths = whole * HUNDREDTHS + fraction * (text.length == 1 ? 10 : 1);

    totals->memory = gl_divide_up(gl_times(hundredths, kib) / HUNDREDTHS, KIBI);
    totals->slack = text.start ? gl_divide_up(kib / KIBI, 2 * (uint64_t)HUNDREDTHS) : 0;
    return totals->memory <= GL_MAX_MEMORY;
}

static bool read_entry(struct gl_span value, struct totals *totals)
{
    struct gl_span name = gl_span_trim(gl_span_cut(&value, '='));
    uint64_t count = 0;

    value = gl_span_trim(value);
    if (gl_span_is_nocase(name, "mem"))
        return read_memory(value, totals);

    bool is_count = gl_span_number(value, GL_MAX_COUNT, &count);

    if (gl_span_is_nocase(name, "cpu")) {
        totals->cpus = count;
    } else if (gl_span_is_nocase(name, "node")) {
        totals->nodes = count;
    } else if (gl_span_is_nocase(name, "gres/gpu")) {
        totals->gpus = count;
    } else if (gl_span_skip(&name, "gres/gpu:")) {
        totals->type = totals->typed_gpus ? (struct gl_span){0} : name;
        totals->typed_gpus += count;
    } else if (gl_span_skip(&name, "gres/") && gl_tres_is_gpu_share(name)) {
        totals->share = name;
        totals->shares = count;
    } else {
        return value.length > 0;
    }
    return is_count;
}

static bool read_totals(const struct gl_row *row, enum gl_column column, struct totals *totals,
                        struct gl_message *error)
{
    *totals = (struct totals){0};
    for (struct gl_span rest = row->field[column]; rest.length;) {
        struct gl_span entry = gl_span_cut(&rest, ',');

        if (!read_entry(entry, totals))
            return gl_message_set(error, "%s has \"%.*s\", which is malformed or too large",
                                  gl_column_name(column), GL_SPAN_ARGS(entry));
    }
    totals->gpus = gl_max(totals->gpus, totals->typed_gpus);
    return true;
}

static bool read_options(const struct gl_sbatch *sbatch, const struct gl_submit_line *line,
                         struct gl_sbatch_job *sent)
{
    struct gl_sbatch_options options = {0};
    struct gl_message unused;
    const char *text = line->values;

    for (size_t i = 0; i < line->count; i++, text += strlen(text) + 1) {
        if (!gl_sbatch_options_set(&options, line->options[i],
                                   (struct gl_sbatch_value){.text = text}, &unused))
            return false;
    }
    return gl_sbatch_job_derive(sbatch, &options, sent, &unused);
}

static const char *given(const struct gl_row *row, enum gl_column column)
{
    return row->field[column].length ? row->field[column].start : NULL;
}

static void take_columns(const struct gl_row *row, struct gl_request *request)
{
    /* Once a job has started, accounting has only one partition of its list. */
    if (given(row, GL_COLUMN_PARTITION) &&
        !gl_span_in_list(row->field[GL_COLUMN_PARTITION], request->partitions))
        request->partitions = given(row, GL_COLUMN_PARTITION);
    if (!request->constraint && !request->prefer)
        request->constraint = given(row, GL_COLUMN_CONSTRAINTS);
    if (!request->reservation)
        request->reservation = given(row, GL_COLUMN_RESERVATION);
    request->account = given(row, GL_COLUMN_ACCOUNT);
    request->qos = given(row, GL_COLUMN_QOS);
    request->name = given(row, GL_COLUMN_NAME);
    request->time_limit = row->time_limit;
    request->is_queued = true;
}

static void add_gpus(const struct totals *asked, struct gl_past_job *job)
{
    struct gl_request *request = &job->sent.request;
    struct gl_span name = asked->gpus ? gl_span_of("gpu") : asked->share;
    uint64_t count = asked->gpus ? asked->gpus : asked->shares;
    bool is_even = count % asked->nodes == 0;

    if (!count)
        return;
    gl_message_set(&job->gres, "%.*s:%.*s%s%" PRIu64, GL_SPAN_ARGS(name), GL_SPAN_ARGS(asked->type),
                   asked->type.length ? ":" : "", is_even ? count / asked->nodes : count);
    *(is_even ? &request->tres_per_node : &request->tres_per_job) = job->gres.text;
    if (asked->gpus && !asked->type.length)
        job->doubts |= 1U << GL_DOUBT_NO_TYPE;
}

static void add_cpus(const struct gl_partition *partition, const struct totals *asked,
                     const struct totals *got, struct gl_request *request)
{
    /* Before 24.05, ReqTRES leaves --cpus-per-gpu out. AllocTRES is rounded up to whole cores. */
    uint64_t cpus = got->cpus > asked->cpus + asked->nodes ? got->cpus : asked->cpus;
    uint64_t tasks = gl_max(request->tasks, asked->nodes * gl_max(request->tasks_per_node, 1));

    if (request->cpus_per_tres || cpus <= tasks * gl_max(request->cpus_per_task, 1) ||
        cpus == partition->def_cpus_per_gpu * asked->gpus)
        return;
    if (request->cpus_per_task)
        request->tasks = (uint32_t)(cpus / request->cpus_per_task);
    else if (cpus % tasks == 0)
        request->cpus_per_task = (uint32_t)(cpus / tasks);
    else
        request->tasks = (uint32_t)cpus;
}

static bool is_about(const struct totals *totals, uint64_t memory)
{
    return memory && totals->memory <= memory + totals->slack &&
           memory <= totals->memory + totals->slack;
}

/* Whether a job that named no memory would have so much. */
static bool is_default_memory(const struct gl_partition *partition, const struct totals *totals)
{
    uint64_t usual = totals->gpus && partition->def_mem_per_gpu
                         ? totals->gpus * partition->def_mem_per_gpu
                         : gl_max(totals->cpus * partition->def_mem_per_cpu,
                                  totals->nodes * partition->def_mem_per_node);

    for (size_t i = 0; !usual && i < partition->set_count; i++) {
        if (is_about(totals, totals->nodes * partition->sets[i].shape->memory))
            return true;
    }
    return is_about(totals, usual);
}

static bool has_gpus(const struct gl_partition *partition)
{
    for (size_t i = 0; i < partition->set_count; i++) {
        if (partition->sets[i].shape->gpus)
            return true;
    }
    return false;
}

/* Whether the memory that it got, over that asked for, is as these two counts are to each other. */
static bool grew_with(const struct totals *asked, const struct totals *got, uint64_t few,
                      uint64_t many)
{
    return few && many > few && asked->memory % few == 0 &&
           is_about(got, asked->memory / few * many);
}

/* A job that got whole nodes shows whether its memory goes by the CPU or by the GPU. */
static void add_memory_by_count(const struct gl_partition *partition, const struct totals *asked,
                                const struct totals *got, struct gl_past_job *job)
{
    struct gl_request *request = &job->sent.request;

    if (is_default_memory(partition, got))
        return;
    if (grew_with(asked, got, asked->cpus, got->cpus)) {
        request->mem_per_cpu = asked->memory / asked->cpus;
    } else if (grew_with(asked, got, asked->gpus, got->gpus)) {
        gl_message_set(&job->memory, "gpu:%" PRIu64, asked->memory / asked->gpus);
        request->mem_per_tres = job->memory.text;
    }
}

static bool names_memory(const struct gl_request *request)
{
    return request->mem_per_node || request->mem_per_cpu || request->mem_per_tres;
}

/* Adds what a script must have had, for the job to have these totals. */
static void add_totals(const struct gl_partition *partition, bool names_gpus, struct totals asked,
                       struct totals got, struct gl_past_job *job)
{
    struct gl_request *request = &job->sent.request;

    asked.nodes = gl_max(asked.nodes, 1);
    job->doubts |= got.nodes ? 0 : 1U << GL_DOUBT_NOT_RUN;
    request->exclusive |= got.nodes == asked.nodes && got.gpus > asked.gpus && !got.shares;
    bool whole_nodes = request->exclusive || partition->whole_nodes;

    if (whole_nodes && got.nodes == asked.nodes && !names_memory(request))
        add_memory_by_count(partition, &asked, &got, job);
    if (whole_nodes || got.nodes != asked.nodes)
        got = asked;
    job->doubts |= 1U << GL_DOUBT_TOTALS;
    if (asked.nodes > gl_max(request->min_nodes, 1))
        request->min_nodes = request->max_nodes = (uint32_t)asked.nodes;
    if (!names_gpus)
        add_gpus(&asked, job);
    if (!names_gpus && !asked.gpus && !asked.shares && has_gpus(partition))
        job->doubts |= 1U << GL_DOUBT_NO_GPUS;
    add_cpus(partition, &asked, &got, request);
    if (names_memory(request) || is_default_memory(partition, &got))
        return;
    /* A rounded size is not held against the job. */
    request->mem_per_node = gl_divide_up(got.memory - gl_min(got.slack, got.memory), got.nodes);
    job->doubts |= got.slack ? 1U << GL_DOUBT_ROUNDED : 0;
}

bool gl_past_job_read(const struct gl_sbatch *sbatch, const struct gl_cluster *cluster,
                      const struct gl_row *row, const struct gl_submit_line *line,
                      struct gl_past_job *job, struct gl_message *error)
{
    struct gl_request *request = &job->sent.request;
    struct gl_form form = {0};
    struct totals asked;
    struct totals got;

    job->sent = (struct gl_sbatch_job){0};
    job->doubts = 0;
    if (!read_totals(row, GL_COLUMN_REQUESTED, &asked, error))
        return false;
    got = asked;
    if (!gl_span_equal(row->field[GL_COLUMN_REQUESTED], row->field[GL_COLUMN_ALLOCATED]) &&
        !read_totals(row, GL_COLUMN_ALLOCATED, &got, error))
        return false;

    bool has_options =
        line->count && read_options(sbatch, line, &job->sent) && gl_form_of(request, &form, error);
    bool is_whole = line->is_whole && (has_options || !line->count);
    bool names_gpus = has_options && (form.wants_gpus || form.wants_gpu_share);

    if (!has_options) {
        gl_sbatch_job_clear(&job->sent);
        request->enforce_binding = sbatch->enforces_binding;
    }
    request->client = line->client;
    take_columns(row, request);
    job->gpus = got.gpus ? got.gpus : asked.gpus;
    if (!job->gpus && names_gpus)
        job->gpus = gl_part_whole(&form, gl_max(got.nodes, form.min_nodes)).gpus;

    struct gl_span names = gl_span_of(request->partitions);
    const struct gl_partition *partition = gl_cluster_partition(cluster, gl_span_cut(&names, ','));

    /* GPUs that a whole line lacks came from a variable, or from another plugin. */
    if (partition && !(is_whole && (names_gpus || !asked.gpus)))
        add_totals(partition, names_gpus, asked, got, job);
    return true;
}
