/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/sbatch/job.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "cli/output.h"
#include "rules/cluster/tres.h"

enum {
    MAX_LIST_LENGTH = 1024
};

static void append(char **list, const char *prefix, const char *name, struct gl_span rest)
{
    char *longer = gl_format("%s%s%s%s%.*s", *list ? *list : "", *list ? "," : "", prefix, name,
                             GL_SPAN_ARGS(rest));

    free(*list);
    *list = longer;
}

static void append_gpus(char **list, const char *prefix, const char *counts)
{
    for (struct gl_span rest = gl_span_of(counts); rest.start;) {
        struct gl_span count = gl_span_cut(&rest, ',');

        if (count.length)
            append(list, prefix, "gpu:", count);
    }
}

static void append_gres(char **list, const char *prefix, const char *gres)
{
    if (gl_span_is_nocase(gl_span_of(gres), "none"))
        return;
    for (struct gl_span rest = gl_span_of(gres); rest.length;) {
        struct gl_span entry = gl_span_cut(&rest, ',');

        gl_span_skip(&entry, prefix);
        append(list, prefix, "", entry);
    }
}

static char *per_gpu(const char *prefix, const struct gl_sbatch_value *value)
{
    return value->text ? gl_format("%sgpu:%" PRIu64, prefix, value->number) : NULL;
}

/* What a task gets, from --tres-per-task and the two options that say part of the same. */
struct per_task {
    struct gl_sbatch_value cpus;
    struct gl_sbatch_value gpus;
    char *others;
};

static bool merge_per_task(const struct gl_sbatch_value *tres, struct per_task *task,
                           struct gl_message *error)
{
    for (struct gl_span rest = gl_span_of(tres->text); rest.length;) {
        struct gl_span text = gl_span_cut(&rest, ',');
        struct gl_span unread = text;
        struct gl_tres entry;

        if (gl_tres_next(&unread, &entry) != GL_TRES_ENTRY || entry.count >= INT_MAX)
            return gl_message_set(error, "--tres-per-task=%.100s is malformed", tres->text);

        bool is_cpu = gl_span_is(entry.name, "cpu");
        bool is_gpu = gl_span_is(entry.name, "gpu");

        if ((is_cpu && gl_typed(&task->cpus)) || (is_gpu && gl_typed(&task->gpus))) {
            if (gl_typed(tres))
                return gl_message_set(error,
                                      "--tres-per-task=%.*s and --%cpus-per-task exclude "
                                      "each other",
                                      GL_SPAN_ARGS(text), is_cpu ? 'c' : 'g');
        } else if (is_cpu) {
            task->cpus = *tres;
            task->cpus.number = entry.count;
        } else {
            task->gpus.text = is_gpu ? NULL : task->gpus.text;
            append(&task->others, "", "", text);
        }
    }
    return true;
}

/* From 23.11 sbatch reads one "[TYPE:]COUNT", and asks for no GPU where that has no count. */
static void append_task_gpus(char **list, uint32_t release, const char *text)
{
    if (release < 2311 || !text) {
        append_gpus(list, gl_tres_prefix(release), text);
        return;
    }

    const char *colon = strchr(text, ':');
    long count = strtol(colon ? colon + 1 : text, NULL, 10);
    char *rest = gl_format("%s%.*s%c%ld", colon ? ":" : "", colon ? (int)(colon - text) : 0, text,
                           release >= 2405 ? '=' : ':', count);

    if (count)
        append(list, gl_tres_prefix(release), "gpu", gl_span_of(rest));
    free(rest);
}

static bool spell_per_task(uint32_t release, const struct gl_sbatch_value *value,
                           struct gl_sbatch_job *job, struct gl_message *error)
{
    struct per_task task = {value[GL_KEY_CPUS_PER_TASK], value[GL_KEY_GPUS_PER_TASK], NULL};
    const struct gl_sbatch_value *cpus_per_gpu = &value[GL_KEY_CPUS_PER_GPU];
    bool merged = merge_per_task(&value[GL_KEY_TRES_PER_TASK], &task, error);

    /* From 23.11, of -c and --cpus-per-gpu, one that is typed wins over a variable. */
    if (release >= 2311 && gl_typed(cpus_per_gpu) && task.cpus.from_environment)
        task.cpus.number = 0;
    if (release < 2311 || !gl_typed(&task.cpus) || gl_typed(cpus_per_gpu))
        job->cpus_per = per_gpu(gl_tres_prefix(release), cpus_per_gpu);

    job->request.cpus_per_task = (uint32_t)task.cpus.number;
    if (release >= 2311 && task.cpus.number)
        job->per_task = gl_format("cpu%c%" PRIu64, release >= 2405 ? '=' : ':', task.cpus.number);
    append_task_gpus(&job->per_task, release, task.gpus.text);
    if (task.others)
        append(&job->per_task, "", "", gl_span_of(task.others));
    free(task.others);
    return merged;
}

bool gl_sbatch_spell_tres(uint32_t release, const struct gl_sbatch_options *options,
                          struct gl_sbatch_job *job, struct gl_message *error)
{
    static const enum gl_sbatch_key lists[] = {
        GL_KEY_GPUS,          GL_KEY_GPUS_PER_NODE, GL_KEY_GPUS_PER_SOCKET,
        GL_KEY_GPUS_PER_TASK, GL_KEY_GRES,          GL_KEY_TRES_PER_TASK};
    const struct gl_sbatch_value *value = options->value;
    const char *prefix = gl_tres_prefix(release);
    const char *gres = value[GL_KEY_GRES].text;

    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        if (gl_span_of(value[lists[i]].text).length > MAX_LIST_LENGTH)
            return gl_message_set(error, "\"%.40s...\" is over %d characters", value[lists[i]].text,
                                  MAX_LIST_LENGTH);
    }
    append_gpus(&job->per_job, prefix, value[GL_KEY_GPUS].text);
    append_gpus(&job->per_node, prefix, value[GL_KEY_GPUS_PER_NODE].text);
    if (release >= 2605 && gl_can_clash(&value[GL_KEY_GPUS_PER_NODE]) && gres &&
        strstr(gres, "gpu"))
        return gl_message_set(error, "--gpus-per-node and --gres=gpu exclude each other");
    append_gres(&job->per_node, prefix, gres);
    append_gpus(&job->per_socket, prefix, value[GL_KEY_GPUS_PER_SOCKET].text);
    job->mem_per = per_gpu(prefix, &value[GL_KEY_MEM_PER_GPU]);
    if (!spell_per_task(release, value, job, error))
        return false;

    job->request.tres_per_job = job->per_job;
    job->request.tres_per_node = job->per_node;
    job->request.tres_per_socket = job->per_socket;
    job->request.tres_per_task = job->per_task;
    job->request.cpus_per_tres = job->cpus_per;
    job->request.mem_per_tres = job->mem_per;
    return true;
}
