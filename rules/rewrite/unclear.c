/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rules/rewrite/unclear.h"

#include "rules/cluster/shape.h"
#include "rules/cluster/tres.h"

static bool is_on_some_node(const struct gl_cluster *cluster, const struct gl_tres *entry)
{
    for (size_t i = 0; i < cluster->shape_count; i++) {
        if (gl_shape_count(cluster->shapes[i], entry->name, entry->type))
            return true;
    }
    return false;
}

/*
 * Slurm matches a type by a sum of its bytes, so "F1000" gets a v100. 22.05 also takes some words
 * for counts: "gpu:k" is no GPU at all.
 */
static bool find_unknown_type(const struct gl_job *job, struct gl_tres *entry)
{
    const struct gl_request *request = job->request;
    const char *const lists[] = {request->tres_per_job,    request->tres_per_node,
                                 request->tres_per_socket, request->tres_per_task,
                                 request->cpus_per_tres,   request->mem_per_tres};

    for (size_t i = 0; job->site->cluster && i < sizeof lists / sizeof *lists; i++) {
        for (struct gl_span rest = gl_span_of(lists[i]);
             gl_tres_next(&rest, entry) == GL_TRES_ENTRY;) {
            if (entry->is_gres && entry->count && entry->type.length &&
                !is_on_some_node(job->site->cluster, entry))
                return true;
        }
    }
    return false;
}

void gl_refuse_unclear(const struct gl_job *job, const char *unread, struct gl_decision *decision)
{
    const struct gl_request *request = job->request;
    struct gl_tres entry;

    if (!job->site->rules || !gl_rules_may_refuse(job->site->rules) || !gl_job_is_enforced(job))
        return;
    if (unread)
        gl_message_set(gl_decision_refuse(decision, GL_ANY_CAP),
                       "the site's caps cannot count the job: %s", unread);
    else if (request->odd_list)
        gl_message_set(gl_decision_refuse(decision, GL_ANY_CAP),
                       "the site's caps cannot count \"%.200s\"; write each entry as in %sgpu:2",
                       request->odd_list, gl_tres_prefix(job->release));
    else if (find_unknown_type(job, &entry))
        gl_message_set(gl_decision_refuse(decision, GL_ANY_CAP),
                       "no node has a %.*s of type \"%.*s\". \"sinfo -o %%G\" lists the types; if "
                       "it is new, try again in a few seconds",
                       GL_SPAN_ARGS(entry.name), GL_SPAN_ARGS(entry.type));
    else if (job->form.has_size_by_other_gres && gl_job_uses_gpus(job))
        gl_message_set(gl_decision_refuse(decision, GL_ANY_CAP),
                       "the site's caps cannot count CPUs or memory that go by a GRES other than "
                       "the job's GPUs; give them for each task or node");
    else if (request->history.hidden)
        gl_message_set(gl_decision_refuse(decision, GL_ANY_CAP),
                       "Slurm may keep the job's %s unseen, where the site's caps cannot count. "
                       "Submit the job again, as it is to be",
                       request->history.hidden);
}
