/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * job_submit/stopwatch stands first in JobSubmitPlugins and times the hook of a later plugin, whose
 * file the job's --comment names. The job's name is a number: 0 times the one call on the job as it
 * arrived, and N gives the median of N calls on copies. Without a comment it tells the heap's size.
 *
 * The answer is a refusal, so the queue stays empty: job_submit/lua walks it after each change.
 */
#include <dlfcn.h>
#include <malloc.h>
#include <slurm/slurm_errno.h>
#include <slurm/slurm_version.h>
#include <stdlib.h>
#include <time.h>

#include "job_submit/slurmctld.h"

enum {
    MAX_CALLS = 4096
};

typedef int hook_fn(job_desc_msg_t *job, uint32_t submit_uid, char **message);

const char plugin_name[] = "stopwatch";
const char plugin_type[] = "job_submit/stopwatch";
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

hook_fn job_submit;
int job_modify(void);
int init(void);
int fini(void);

/* The time in nanoseconds, or -1 if the hook refuses the job. */
static long time_call(hook_fn *hook, job_desc_msg_t *job)
{
    struct timespec start;
    struct timespec end;
    char *message = NULL;

    clock_gettime(CLOCK_MONOTONIC, &start);
    int result = hook(job, job->user_id, &message);
    clock_gettime(CLOCK_MONOTONIC, &end);
    slurm_xfree((void **)&message);
    return result ? -1 : (end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec;
}

/* The copy owns what either hook may replace or add to. */
static long time_call_on_copy(hook_fn *hook, const job_desc_msg_t *job)
{
    job_desc_msg_t copy = *job;
    char **texts[] = {&copy.tres_per_node, &copy.tres_per_socket, &copy.cpus_per_tres,
                      &copy.mem_per_tres,  &copy.admin_comment,   NULL};

    for (char ***text = texts; *text; text++)
        **text = slurm_xstrdup(**text);
    copy.environment = NULL;
    slurm_xrecalloc((void **)&copy.environment, job->env_size + 1, sizeof(char *), true, false,
                    __FILE__, __LINE__, __func__);
    for (uint32_t i = 0; i < job->env_size; i++)
        copy.environment[i] = slurm_xstrdup(job->environment[i]);

    long time = time_call(hook, &copy);

    for (char ***text = texts; *text; text++)
        slurm_xfree((void **)*text);
    for (uint32_t i = 0; i < copy.env_size; i++)
        slurm_xfree((void **)&copy.environment[i]);
    slurm_xfree((void **)&copy.environment);
    return time;
}

static int by_value(const void *a, const void *b)
{
    return (*(const long *)a > *(const long *)b) - (*(const long *)a < *(const long *)b);
}

static const char *or_none(const char *text)
{
    return text ? text : "none";
}

static void time_hook(hook_fn *hook, job_desc_msg_t *job, size_t calls, char **message)
{
    static long times[MAX_CALLS];

    for (size_t i = 0; i < calls; i++)
        times[i] = time_call_on_copy(hook, job);
    qsort(times, calls, sizeof *times, by_value);

    long time = time_call(hook, job);

    slurm_xstrfmtcat(
        message, "stopwatch %ld nodes=%u-%u gpus=%s,%s sockets=%u cpus=%u,%s binding=%d",
        calls ? times[calls / 2] : time, job->min_nodes, job->max_nodes,
        or_none(job->tres_per_node), or_none(job->tres_per_socket), job->sockets_per_node,
        job->cpus_per_task, or_none(job->cpus_per_tres), (job->bitflags & GRES_ENFORCE_BIND) != 0);
}

int job_submit(job_desc_msg_t *job, uint32_t submit_uid, char **message)
{
    void *plugin = job->comment ? dlopen(job->comment, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    size_t calls = strtoul(job->name, NULL, 10);

    (void)submit_uid;
    if (plugin && calls <= MAX_CALLS) {
        time_hook((hook_fn *)dlsym(plugin, "job_submit"), job, calls, message);
    } else if (!job->comment) {
        struct mallinfo2 heap = mallinfo2();

        slurm_xstrfmtcat(message, "stopwatch %zu bytes", heap.uordblks + heap.hblkhd);
    }
    if (plugin)
        dlclose(plugin);
    return ESLURM_ACCESS_DENIED;
}

int job_modify(void)
{
    return SLURM_SUCCESS;
}

int init(void)
{
    return SLURM_SUCCESS;
}

int fini(void)
{
    return SLURM_SUCCESS;
}
