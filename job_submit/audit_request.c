/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A request as sbatch's options, for the audit log. */
#include <inttypes.h>

#include "job_submit/audit.h"
#include "rules/cluster/tres.h"

static void add_text(struct gl_message *text, const char *option, const char *value)
{
    if (value)
        gl_message_append(text, " %s%.60s", option, value);
}

static void add_count(struct gl_message *text, const char *option, uint64_t count, const char *unit)
{
    if (count)
        gl_message_append(text, " %s%" PRIu64 "%s", option, count == GL_ALL_MEMORY ? 0 : count,
                          unit);
}

/* GPUs go under the option, and another GRES as --gres. */
static void add_gres(struct gl_message *text, const char *option, const char *list,
                     const char *unit)
{
    struct gl_tres entry;

    for (struct gl_span rest = gl_span_of(list); gl_tres_next(&rest, &entry) == GL_TRES_ENTRY;) {
        if (!entry.is_gres)
            continue;
        if (gl_span_is(entry.name, "gpu"))
            gl_message_append(text, " %s", option);
        else
            gl_message_append(text, " --gres=%.*s:", GL_SPAN_ARGS(entry.name));
        gl_message_append(text, "%.*s%s%" PRIu64 "%s", GL_SPAN_ARGS(entry.type),
                          entry.type.length ? ":" : "", entry.count, unit);
    }
}

static void add_sizes(struct gl_message *text, const struct gl_request *request)
{
    add_count(text, "-N", request->max_nodes || request->min_nodes > 1 ? request->min_nodes : 0,
              "");
    if (request->min_nodes && request->max_nodes > request->min_nodes)
        gl_message_append(text, "-%" PRIu32, request->max_nodes);
    add_count(text, "-n", request->tasks, "");
    add_count(text, "-c", request->cpus_per_task, "");
    add_gres(text, "--gpus=", request->tres_per_job, "");
    add_gres(text, "--gpus-per-node=", request->tres_per_node, "");
    add_gres(text, "--gpus-per-socket=", request->tres_per_socket, "");
    add_gres(text, "--gpus-per-task=", request->tres_per_task, "");
    add_gres(text, "--cpus-per-gpu=", request->cpus_per_tres, "");
    add_gres(text, "--mem-per-gpu=", request->mem_per_tres, "M");
    add_count(text, "--mem=", request->mem_per_node, "M");
    add_count(text, "--mem-per-cpu=", request->mem_per_cpu, "M");
    add_count(text, "--ntasks-per-node=", request->tasks_per_node, "");
    add_count(text, "--ntasks-per-socket=", request->tasks_per_socket, "");
    add_count(text, "--ntasks-per-core=", request->tasks_per_core, "");
    add_count(text, "--ntasks-per-gpu=", request->tasks_per_gpu, "");
    add_count(text, "--sockets-per-node=", request->sockets_per_node, "");
    add_count(text, "--cores-per-socket=", request->cores_per_socket, "");
    add_count(text, "--threads-per-core=", request->threads_per_core, "");
    if (request->min_cpus_per_node > 1 && request->min_cpus_per_node > request->cpus_per_task)
        add_count(text, "--mincpus=", request->min_cpus_per_node, "");
}

struct gl_message gl_audit_request(const struct gl_request *request)
{
    const char *partitions = request->partitions ? request->partitions : request->default_partition;
    struct gl_message text;

    gl_message_set(&text, "-p %.60s", partitions ? partitions : "?");
    add_sizes(&text, request);
    add_text(&text, "--exclusive", request->exclusive ? "" : NULL);
    add_text(&text, "--overcommit", request->overcommit ? "" : NULL);
    add_text(&text, "--spread-job", request->spread ? "" : NULL);
    add_text(&text, "--gres-flags=", request->enforce_binding ? "enforce-binding" : NULL);
    add_text(&text, "--gres-flags=", request->disable_binding ? "disable-binding" : NULL);
    add_text(&text, "--gpu-locality=", request->choice);
    add_text(&text, "-A ", request->account);
    add_text(&text, "-q ", request->qos);
    add_text(&text, "--reservation=", request->reservation);
    add_text(&text, "-C ", request->constraint);
    add_text(&text, "--prefer=", request->prefer);
    add_text(&text, "-w ", request->nodelist);
    add_text(&text, "-x ", request->exclude);
    return text;
}
