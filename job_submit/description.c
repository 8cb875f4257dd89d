/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "job_submit/description.h"

#include <stdio.h>
#include <string.h>

#include "common/arithmetic.h"
#include "controller/counts.h"
#include "controller/jobs.h"
#include "job_submit/compat.h"
#include "job_submit/environment.h"
#include "job_submit/slurmctld.h"
#include "rules/cluster/tres.h"
#include "rules/rewrite/form.h"

static const char *given_text(const char *text)
{
    return text && *text ? text : NULL;
}

/* A name has the prefix once a controller has taken the job, as elsewhere in a federation. */
static const char *control(const job_desc_msg_t *job, const char *prefixed_name)
{
    const char *value = gl_environment_get(job->spank_job_env, job->spank_job_env_size,
                                           prefixed_name + strlen("SPANK_"));

    return value ? value
                 : gl_environment_get(job->spank_job_env, job->spank_job_env_size, prefixed_name);
}

static enum gl_client client_of(const job_desc_msg_t *job)
{
    if (job->bitflags & CRON_JOB)
        return GL_CLIENT_CRON;
    if (job->script || job->script_buf)
        return GL_CLIENT_BATCH;

    struct gl_span line = gl_span_of(job->submit_line);
    struct gl_span command = gl_span_cut(&line, ' ');
    return command.length && memmem(command.start, command.length, "salloc", strlen("salloc"))
               ? GL_CLIENT_SALLOC
               : GL_CLIENT_SRUN;
}

static void read_memory(uint64_t memory, struct gl_request *request)
{
    if (memory >= NO_VAL64)
        return;
    if (!(memory & ~MEM_PER_CPU))
        request->mem_per_node = GL_ALL_MEMORY;
    else if (memory & MEM_PER_CPU)
        request->mem_per_cpu = memory & ~MEM_PER_CPU;
    else
        request->mem_per_node = memory;
}

void gl_description_read(const job_desc_msg_t *job, struct gl_request *request)
{
    *request = (struct gl_request){
        .client = client_of(job),
        .uid = job->user_id,
        .gid = job->group_id,
        .name = job->name,
        .account = given_text(job->account),
        .qos = given_text(job->qos),
        .partitions = given_text(job->partition),
        .partition_assigned = job->bitflags & JOB_PART_ASSIGNED,
        .default_partition = default_part_name,
        .constraint = given_text(job->features),
        .prefer = given_text(job->prefer),
        .nodelist = given_text(job->req_nodes),
        .exclude = given_text(job->exc_nodes),
        .reservation = given_text(job->reservation),
        .time_limit = GL_GIVEN(job->time_limit),
        .min_nodes = GL_GIVEN(job->min_nodes),
        .max_nodes = GL_GIVEN(job->max_nodes),
        .tasks = GL_GIVEN(job->num_tasks),
        .tasks_per_node = GL_GIVEN(job->ntasks_per_node),
        .tasks_per_socket = GL_GIVEN(job->ntasks_per_socket),
        .tasks_per_core = GL_GIVEN(job->ntasks_per_core),
        .tasks_per_gpu = GL_GIVEN(job->ntasks_per_tres),
        .cpus_per_task = GL_GIVEN(job->cpus_per_task),
        .min_cpus_per_node = GL_GIVEN(job->pn_min_cpus),
        .sockets_per_node = GL_GIVEN(job->sockets_per_node),
        .cores_per_socket = GL_GIVEN(job->cores_per_socket),
        .threads_per_core = GL_GIVEN(job->threads_per_core),
        .tres_per_job = given_text(job->tres_per_job),
        .tres_per_node = given_text(job->tres_per_node),
        .tres_per_socket = given_text(job->tres_per_socket),
        .tres_per_task = given_text(job->tres_per_task),
        .cpus_per_tres = given_text(job->cpus_per_tres),
        .mem_per_tres = given_text(job->mem_per_tres),
        .exclusive = job->shared == JOB_SHARED_NONE,
        .core_spec = GL_GIVEN(job->core_spec),
        .immediate = job->immediate == 1,
        .no_shell = job->submit_line && strstr(job->submit_line, " --no-sh"),
        .overcommit = job->overcommit && job->overcommit != NO_VAL8,
        .keeps_tasks = job->bitflags & JOB_NTASKS_SET,
        .spread = (job->bitflags & SPREAD_JOB) ||
                  (job->task_dist & SLURM_DIST_STATE_BASE) == SLURM_DIST_ARBITRARY,
        .plane = (job->task_dist & SLURM_DIST_STATE_BASE) == SLURM_DIST_PLANE
                     ? (uint32_t)GL_AT_LEAST_ONE(job->plane_size)
                     : 0,
        .contiguous = GL_GIVEN(job->contiguous),
        .use_min_nodes = job->bitflags & USE_MIN_NODES,
        .enforce_binding = job->bitflags & GRES_ENFORCE_BIND,
        .disable_binding = job->bitflags & GRES_DISABLE_BIND,
        .choice = control(job, "SPANK_" GL_CONTROL_CHOICE),
        .default_choice = control(job, "SPANK_" GL_CONTROL_DEFAULT),
        .default_partitions = control(job, "SPANK_" GL_CONTROL_PARTITIONS),
        .admin_comment = job->admin_comment,
    };
    /* Beside a list of nodes, no count at all means all of them. */
    if (request->min_nodes == 1 && !request->max_nodes && !request->nodelist)
        request->min_nodes = 0;
    read_memory(job->pn_min_memory, request);
    gl_request_add_total_cpus(request,
                              (uint32_t)gl_max(GL_GIVEN(job->min_cpus), GL_GIVEN(job->max_cpus)));
}

void gl_description_read_queued(const struct gl_site *site, const job_desc_msg_t *job,
                                struct gl_request *request, struct gl_account_names *names)
{
    gl_description_read(job, request);
    request->is_queued = true;
    /* A record has the tasks of its fewest nodes, but a total of GPUs may spread over its range. */
    if (request->max_nodes > request->min_nodes && gl_gpus_in(job->tres_per_job) &&
        !gl_gpus_in(job->tres_per_task) &&
        request->tasks == gl_times(request->min_nodes, request->tasks_per_node))
        request->tasks = 0;
    if (site->rules && gl_rules_need_account(site->rules))
        gl_accounts_fill_in(request, names);
}

const char *gl_description_odd_list(const job_desc_msg_t *job)
{
    const char *const lists[] = {job->tres_per_job,  job->tres_per_node, job->tres_per_socket,
                                 job->tres_per_task, job->cpus_per_tres, job->mem_per_tres};

    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        if (lists[i] && !gl_tres_is_plain(lists[i], GL_SLURM_RELEASE))
            return lists[i];
    }
    return NULL;
}

static void write16(uint16_t *field, uint32_t before, uint32_t after)
{
    if (after != before)
        *field = (uint16_t)after;
}

static void write32(uint32_t *field, uint32_t before, uint32_t after)
{
    if (after != before)
        *field = after;
}

static void write_text(char **field, const char *before, const char *after)
{
    if (after == before)
        return;
    slurm_xfree((void **)field);
    *field = slurm_xstrdup(after);
}

/* sbatch tells a script, and so its steps, of the sizes that it was given. */
static void write_variable(job_desc_msg_t *job, const char *name, const char *value)
{
    char in_part[sizeof "SLURM_CPUS_PER_TASK_HET_GROUP_4294967295"];

    if (!job->environment)
        return;
    if (job->het_job_offset == NO_VAL) {
        const char *ours = gl_environment_get(job->environment, job->env_size, GL_SIZES_VARIABLE);
        struct gl_message list;

        gl_message_set(&list, "%s%s%s", ours ? ours : "", ours ? "," : "", name);
        gl_environment_set(&job->environment, &job->env_size, GL_SIZES_VARIABLE, list.text);
    } else {
        (void)snprintf(in_part, sizeof in_part, "%s_HET_GROUP_%u", name, job->het_job_offset);
        name = in_part;
    }
    gl_environment_set(&job->environment, &job->env_size, name, value);
}

/* srun fails on sizes of two kinds, and the job may have inherited another's. */
static void drop_variable(job_desc_msg_t *job, const char *name)
{
    gl_environment_unset(job->environment, &job->env_size, name);
}

/* The count in a list that we wrote, which has only that entry. */
static const char *count_in(const char *list)
{
    return strrchr(list, ':') + 1;
}

/* All that a client would have sent with -c. */
static void write_cpus_per_task(job_desc_msg_t *job, uint16_t cpus)
{
    char count[sizeof "65535"];

    (void)snprintf(count, sizeof count, "%u", cpus);
    job->cpus_per_task = cpus;
    job->pn_min_cpus = (uint16_t)gl_max(GL_GIVEN(job->pn_min_cpus), cpus);
    job->bitflags |= JOB_CPUS_SET;
    drop_variable(job, "SLURM_CPUS_PER_GPU");
    write_variable(job, "SLURM_CPUS_PER_TASK", count);
    if (GL_SLURM_RELEASE >= 2405) {
        char *list = NULL;

        slurm_xstrfmtcat(&list, "cpu=%s%s%s", count, given_text(job->tres_per_task) ? "," : "",
                         job->tres_per_task ? job->tres_per_task : "");
        /* An older srun refuses --ntasks-per-gpu beside this variable, whatever it holds. */
        if (GL_SLURM_RELEASE >= 2605 || given_text(job->tres_per_task))
            write_variable(job, "SLURM_TRES_PER_TASK", list);
        else
            drop_variable(job, "SLURM_TRES_PER_TASK");
        slurm_xfree((void **)&job->tres_per_task);
        job->tres_per_task = list;
    }
}

static void write_tag(job_desc_msg_t *job, struct gl_tag tag)
{
    char *comment = gl_comment_with_tag(job->admin_comment, &tag);
    struct gl_message text;

    slurm_xfree((void **)&job->admin_comment);
    job->admin_comment = comment;
    if (!job->environment)
        return;
    tag.changes = (struct gl_span){0};
    gl_tag_format(&tag, &text);
    gl_environment_set(&job->environment, &job->env_size, GL_TAG_VARIABLE, text.text);
}

void gl_description_rewrite(job_desc_msg_t *job, const struct gl_request *before,
                            const struct gl_decision *decision)
{
    const struct gl_request *after = &decision->after;

    if (decision->tagged)
        write_tag(job, decision->tag);
    if (!decision->change_count)
        return;
    write32(&job->min_nodes, before->min_nodes, after->min_nodes);
    write32(&job->max_nodes, before->max_nodes, after->max_nodes);
    write32(&job->num_tasks, before->tasks, after->tasks);
    write16(&job->ntasks_per_node, before->tasks_per_node, after->tasks_per_node);
    write16(&job->ntasks_per_socket, before->tasks_per_socket, after->tasks_per_socket);
    write16(&job->sockets_per_node, before->sockets_per_node, after->sockets_per_node);
    write16(&job->cores_per_socket, before->cores_per_socket, after->cores_per_socket);
    write_text(&job->exc_nodes, before->exclude, after->exclude);
    write_text(&job->tres_per_job, before->tres_per_job, after->tres_per_job);
    write_text(&job->tres_per_task, before->tres_per_task, after->tres_per_task);
    write_text(&job->tres_per_node, before->tres_per_node, after->tres_per_node);
    write_text(&job->tres_per_socket, before->tres_per_socket, after->tres_per_socket);
    write_text(&job->cpus_per_tres, before->cpus_per_tres, after->cpus_per_tres);
    write_text(&job->mem_per_tres, before->mem_per_tres, after->mem_per_tres);
    if (after->cpus_per_task != before->cpus_per_task)
        write_cpus_per_task(job, (uint16_t)after->cpus_per_task);
    if (after->cpus_per_tres != before->cpus_per_tres &&
        gl_tag_added(&decision->tag, "--cpus-per-gpu=")) {
        drop_variable(job, "SLURM_CPUS_PER_TASK");
        write_variable(job, "SLURM_CPUS_PER_GPU", count_in(after->cpus_per_tres));
    }
    if (after->mem_per_tres != before->mem_per_tres) {
        drop_variable(job, "SLURM_MEM_PER_CPU");
        drop_variable(job, "SLURM_MEM_PER_NODE");
        write_variable(job, "SLURM_MEM_PER_GPU", count_in(after->mem_per_tres));
    }
    if (after->mem_per_node != before->mem_per_node)
        job->pn_min_memory = after->mem_per_node;
    if (decision->min_cpus)
        job->min_cpus = (uint32_t)gl_max(GL_GIVEN(job->min_cpus), decision->min_cpus);
    job->bitflags |= (after->tasks != before->tasks ? JOB_NTASKS_SET : 0) |
                     (after->use_min_nodes ? USE_MIN_NODES : 0) |
                     (after->enforce_binding ? GRES_ENFORCE_BIND : 0);
}
