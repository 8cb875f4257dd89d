/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/sbatch/job.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/output.h"

enum {
    MAX_HOSTS = 1 << 17
};

struct hosts {
    char **names;
    uint32_t distinct;
    uint32_t all;
};

static int compare_names(const void *one, const void *other)
{
    return strverscmp(*(char *const *)one, *(char *const *)other);
}

static bool add_host(const char *name, void *context)
{
    struct hosts *hosts = context;

    if (hosts->all == MAX_HOSTS)
        return false;
    hosts->names[hosts->all++] = gl_need(strdup(name));
    return true;
}

/* Puts the distinct names first, in Slurm's order. */
static void sort_hosts(struct hosts *hosts)
{
    qsort(hosts->names, hosts->all, sizeof *hosts->names, compare_names);
    for (uint32_t i = 0; i < hosts->all; i++) {
        char *name = hosts->names[i];

        if (!hosts->distinct || strcmp(name, hosts->names[hosts->distinct - 1]) != 0) {
            hosts->names[i] = hosts->names[hosts->distinct];
            hosts->names[hosts->distinct++] = name;
        }
    }
}

static void keep_first_hosts(const struct hosts *hosts, uint32_t count, char **list)
{
    size_t size = 0;

    free(*list);

    FILE *text = gl_need(open_memstream(list, &size));

    for (uint32_t i = 0; i < count; i++)
        (void)fprintf(text, "%s%s", i ? "," : "", hosts->names[i]);
    (void)fclose(text);
    gl_need(*list);
}

/* With fewer tasks than listed nodes, 22.05 drops the last of them. */
static bool count_hosts(const struct gl_sbatch *sbatch, struct gl_sbatch_job *job,
                        struct hosts *hosts, struct gl_message *error)
{
    uint32_t tasks = job->request.tasks;

    hosts->names = gl_need(calloc(MAX_HOSTS, sizeof *hosts->names));

    bool read = sbatch->hostlist(job->nodelist, add_host, hosts);

    sort_hosts(hosts);
    if (read && sbatch->release < 2302 && tasks && tasks < hosts->distinct)
        keep_first_hosts(hosts, tasks, &job->nodelist);
    for (uint32_t i = 0; i < hosts->all; i++)
        free(hosts->names[i]);
    free(hosts->names);
    hosts->names = NULL;
    return read || gl_message_set(error, "\"%.100s\" is not a list of %d nodes or fewer",
                                  job->nodelist, MAX_HOSTS);
}

static bool read_list(const struct gl_sbatch *sbatch, const char *text, bool is_file, char **list,
                      struct gl_message *error)
{
    if (!text)
        return true;
    *list =
        is_file || strchr(text, '/') ? sbatch->read_hostfile(text, error) : gl_need(strdup(text));
    return *list;
}

/* 0 stands for a count that was not given. */
static bool multiply(uint32_t *count, uint32_t factor)
{
    return !factor || !__builtin_mul_overflow(*count, factor, count);
}

static bool derive_tasks(uint32_t release, bool has_shape, struct gl_request *request)
{
    uint32_t tasks = request->min_nodes ? request->min_nodes : 1;

    if (request->max_nodes && request->max_nodes != request->min_nodes)
        return true;
    if (request->tasks_per_node) {
        if (release >= 2302)
            return true;
        request->tasks = tasks;
        return multiply(&request->tasks, request->tasks_per_node);
    }
    /* A task for each socket, core or thread that was asked for, even by --hint=nomultithread. */
    if (!(request->min_nodes || has_shape) ||
        !(request->sockets_per_node || request->cores_per_socket || request->threads_per_core))
        return true;
    request->tasks = tasks;
    return multiply(&request->tasks, request->sockets_per_node) &&
           multiply(&request->tasks, request->cores_per_socket) &&
           multiply(&request->tasks, request->threads_per_core);
}

static void derive_from_tasks(uint32_t release, struct gl_request *request)
{
    if (request->max_nodes > request->tasks)
        request->max_nodes = request->tasks;
    if (request->min_nodes > request->tasks)
        request->min_nodes = request->max_nodes = request->tasks;
    if (!request->min_nodes && request->tasks_per_node && release >= 2311)
        request->min_nodes = (request->tasks - 1) / request->tasks_per_node + 1;
}

bool gl_sbatch_derive_nodes(const struct gl_sbatch *sbatch, const struct gl_sbatch_options *options,
                            struct gl_sbatch_job *job, struct gl_message *error)
{
    const struct gl_sbatch_value *value = options->value;
    struct gl_request *request = &job->request;
    const char *file = value[GL_KEY_NODEFILE].text;
    bool arbitrary = value[GL_KEY_DISTRIBUTION].number == GL_DISTRIBUTION_ARBITRARY;
    struct hosts hosts = {0};

    if (!file && !value[GL_KEY_NODELIST].text) {
        file = sbatch->hostfile;
        arbitrary = arbitrary || file;
    }
    if (!read_list(sbatch, value[GL_KEY_EXCLUDE].text, false, &job->exclude, error) ||
        !read_list(sbatch, file ? file : value[GL_KEY_NODELIST].text, file, &job->nodelist,
                   error) ||
        (job->nodelist && !count_hosts(sbatch, job, &hosts, error)))
        return false;
    if (arbitrary && !job->nodelist)
        return gl_message_set(error, "--distribution=arbitrary needs --nodelist");
    request->nodelist = job->nodelist;
    request->exclude = job->exclude;
    request->spread = request->spread || arbitrary;
    request->plane = value[GL_KEY_DISTRIBUTION].number == GL_DISTRIBUTION_PLANE
                         ? value[GL_KEY_DISTRIBUTION].most
                         : 0;

    if (request->min_nodes < hosts.distinct && (!request->min_nodes || sbatch->release < 2302))
        request->min_nodes = hosts.distinct;
    if (request->max_nodes && request->max_nodes < request->min_nodes)
        return gl_message_set(error, "--nodelist names more nodes than --nodes allows");

    if (request->tasks)
        derive_from_tasks(sbatch->release, request);
    else if (!derive_tasks(sbatch->release, value[GL_KEY_EXTRA_NODE_INFO].text, request))
        return gl_message_set(error, "the options make too many tasks");
    if (arbitrary && !request->tasks)
        request->tasks = sbatch->release < 2311 ? hosts.distinct : hosts.all;
    request->keeps_tasks = request->tasks > 0;
    return true;
}
