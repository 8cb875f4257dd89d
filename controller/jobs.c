/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "controller/jobs.h"

#include <errno.h>
#include <slurm/slurm_errno.h>
#include <time.h>

#include "common/arithmetic.h"
#include "controller/compat.h"
#include "controller/offer.h"

/* A job's strings that slurm_free_job_info_msg leaves behind. */
#if GL_SLURM_RELEASE < 2302
#define LEAKED_FIELDS(X) \
    X(admin_comment) X(cluster_features) X(cronspec) X(prefer) X(system_comment)
#elif GL_SLURM_RELEASE < 2405
#define LEAKED_FIELDS(X)
#elif GL_SLURM_RELEASE < 2505
#define LEAKED_FIELDS(X) X(resv_ports)
#elif GL_SLURM_RELEASE < 2511
#define LEAKED_FIELDS(X) X(licenses_allocated) X(resv_ports)
#else
#define LEAKED_FIELDS(X)
#endif

job_info_msg_t *gl_jobs_load(uint32_t id, uint16_t flags)
{
    job_info_msg_t *jobs = NULL;
#if GL_SLURM_RELEASE >= 2605
    slurm_step_id_t wanted = SLURM_STEP_ID_INITIALIZER;

    wanted.job_id = id;
#else
    uint32_t wanted = id;
#endif

    flags |= SHOW_ALL;
    if ((id ? slurm_load_job(&jobs, wanted, flags) : slurm_load_jobs(0, &jobs, flags)) !=
        SLURM_SUCCESS)
        return NULL;
    for (uint32_t i = 0; i < jobs->record_count; i++)
        gl_correct_reason(&jobs->job_array[i]);
    return jobs;
}

/* xfree clears the pointer, so a release that has mended its leak frees nothing twice. */
void gl_jobs_free(job_info_msg_t *jobs)
{
#define FREE(field) slurm_xfree((void **)&jobs->job_array[i].field);
    for (uint32_t i = 0; i < jobs->record_count; i++) {
        LEAKED_FIELDS(FREE)
    }
    slurm_free_job_info_msg(jobs);
}

uint32_t gl_job_id(const slurm_job_info_t *job)
{
    return GL_JOB_ID(job);
}

/* A job that is held has no priority, and one that waits for another no eligible time. */
bool gl_job_is_eligible(const slurm_job_info_t *job)
{
    return job->priority && job->eligible_time && job->eligible_time <= time(NULL);
}

bool gl_job_waits_for_nodes(const slurm_job_info_t *job)
{
    uint32_t reason = job->state_reason;

    /* A job of no reservation has that reason while others' reservations take its nodes. */
    return gl_job_is_eligible(job) &&
           (reason == WAIT_NO_REASON || reason == WAIT_PRIORITY || reason == WAIT_RESOURCES ||
            reason == WAIT_NODE_NOT_AVAIL || (reason == WAIT_RESERVATION && !job->resv_name));
}

uint32_t gl_job_nodes_asked(const slurm_job_info_t *job)
{
    struct gl_span rest = gl_span_of(job->tres_req_str);
    uint64_t nodes = job->num_nodes;

    while (rest.length) {
        struct gl_span entry = gl_span_cut(&rest, ',');

        if (gl_span_skip(&entry, "node=") && !gl_span_number(entry, job->num_nodes, &nodes))
            nodes = job->num_nodes;
    }
    return (uint32_t)nodes;
}

/*
 * num_nodes is Slurm's estimate, which may lie above what the job asks for, or allows. ReqTRES has
 * what it asked for, but not what a later count of tasks has made of that.
 */
static uint32_t least_nodes(const slurm_job_info_t *job)
{
    uint64_t for_tasks = job->ntasks_per_node && job->num_tasks != NO_VAL
                             ? gl_divide_up(job->num_tasks, job->ntasks_per_node)
                             : 0;
    uint64_t most = job->max_nodes ? job->max_nodes : gl_max(gl_job_nodes_asked(job), for_tasks);

    return (uint32_t)gl_stricter(job->num_nodes, most);
}

bool gl_list_is_default(const char *list)
{
    struct gl_span rest = gl_span_of(list);

    /* A request has a prefix. */
    return gl_span_skip(&rest, "gpu:") && strspn(rest.start, "0123456789") == rest.length;
}

job_desc_msg_t gl_job_describe(const slurm_job_info_t *job)
{
    job_desc_msg_t description;

    slurm_init_job_desc_msg(&description);
#define SAME(field) description.field = job->field
    SAME(user_id);
    SAME(group_id);
    SAME(account);
    SAME(qos);
    SAME(partition);
    SAME(features);
    SAME(prefer);
    SAME(req_nodes);
    SAME(exc_nodes);
    SAME(time_limit);
    SAME(time_min);
    SAME(bitflags);
    SAME(num_tasks);
    SAME(ntasks_per_node);
    SAME(ntasks_per_socket);
    SAME(ntasks_per_tres);
    SAME(cpus_per_task);
    SAME(pn_min_cpus);
    SAME(sockets_per_node);
    SAME(cores_per_socket);
    SAME(threads_per_core);
    SAME(pn_min_memory);
    SAME(tres_per_job);
    SAME(tres_per_node);
    SAME(tres_per_socket);
    SAME(tres_per_task);
    description.cpus_per_tres = gl_list_is_default(job->cpus_per_tres) ? NULL : job->cpus_per_tres;
    description.mem_per_tres = gl_list_is_default(job->mem_per_tres) ? NULL : job->mem_per_tres;
    description.reservation = job->resv_name;
    description.min_cpus = job->num_cpus;
    description.max_nodes = job->max_nodes ? job->max_nodes : NO_VAL;
    description.min_nodes = least_nodes(job);
    return description;
}

char *gl_comment_with_tag(const char *comment, const struct gl_tag *tag)
{
    struct gl_span pieces[GL_COMMENT_PIECES];
    struct gl_message text;
    char *result = NULL;

    gl_tag_format(tag, &text);
    if (!comment || !*comment)
        return slurm_xstrdup(text.text);
    gl_tag_place(comment, text.text, pieces);
    for (size_t i = 0; i < GL_COMMENT_PIECES; i++)
        slurm_xstrfmtcat(&result, "%.*s", GL_SPAN_ARGS(pieces[i]));
    return result;
}

int gl_job_update(const slurm_job_info_t *job, job_desc_msg_t *update)
{
    /* As a string, the id of an array or a heterogeneous job would mean all its records. */
    GL_JOB_ID(update) = GL_JOB_ID(job);

    int error = slurm_update_job(update) == SLURM_SUCCESS ? 0 : errno;

    gl_take_back_free(update);
    return error;
}

static int update_with_tag(const slurm_job_info_t *job, const struct gl_tag *tag,
                           job_desc_msg_t *update)
{
    struct gl_message text;
    char *variable = NULL;

    gl_tag_format(tag, &text);
    slurm_xstrfmtcat(&variable, GL_UPDATE_TAG "=%s", text.text);
    update->spank_job_env = &variable;
    update->spank_job_env_size = 1;
    update->admin_comment = gl_comment_with_tag(job->admin_comment, tag);

    int error = gl_job_update(job, update);

    update->spank_job_env = NULL;
    slurm_xfree((void **)&update->admin_comment);
    slurm_xfree((void **)&variable);
    return error;
}

int gl_job_write_tag(const slurm_job_info_t *job, const struct gl_tag *tag)
{
    job_desc_msg_t now = gl_job_describe(job);
    job_desc_msg_t update;

    slurm_init_job_desc_msg(&update);
    if (gl_job_is_pending(job))
        gl_take_back_task_limits(&now, tag, 0, &update);
    return update_with_tag(job, tag, &update);
}

static int update_as_owner(const slurm_job_info_t *job, job_desc_msg_t *update)
{
    static char *variables[] = {GL_UPDATE_SIZES "=1"};

    update->user_id = job->user_id;
    update->spank_job_env = variables;
    update->spank_job_env_size = 1;
    return gl_job_update(job, update);
}

int gl_job_take_back(const slurm_job_info_t *job, struct gl_tag tag,
                     const struct gl_take_back *what, enum gl_why_back why)
{
    job_desc_msg_t now = gl_job_describe(job);
    job_desc_msg_t update;

    slurm_init_job_desc_msg(&update);
    gl_take_back(&now, &tag, what, &update);
    /* Sizes go in the owner's name, and so pass the caps and the limits as the owner's would. */
    if ((what->additions & gl_additions_left(&now, &tag) & ~(unsigned)GL_ADDED_HOLD) ||
        (update.min_cpus != NO_VAL && update.min_cpus != now.min_cpus)) {
        job_desc_msg_t counts = gl_take_back_result(&now, &update);

        now.min_nodes = counts.min_nodes;
        now.num_tasks = counts.num_tasks;
        now.min_cpus = counts.min_cpus;
        now.pn_min_cpus = counts.pn_min_cpus;
        now.cpus_per_task = counts.cpus_per_task;

        int error = update_as_owner(job, &update);

        if (error)
            return error;
        slurm_init_job_desc_msg(&update);
    }
    gl_offer_withdraw(&now, &tag, &update);
    gl_offer_forget(&tag, &update);
    gl_take_back_task_limits(&now, &tag, what->additions, &update);
    gl_tag_take_back(&tag, what->additions, why);

    struct gl_message changes;

    if (GL_GIVEN(update.ntasks_per_node) && (now.bitflags & GRES_ENFORCE_BIND))
        gl_tag_set_derived_tasks(&tag, update.ntasks_per_node, &changes);

    int error = update_with_tag(job, &tag, &update);

    /*
     * Slurm has passed over an unchanged total, and made a new one of a node's least. This comes
     * last, since a cap would count our tasks on a node for each node that the job may now get.
     */
    if (now.min_cpus == job->num_cpus && now.pn_min_cpus != job->pn_min_cpus) {
        slurm_init_job_desc_msg(&update);
        update.min_cpus = now.min_cpus;
        update.num_tasks = now.num_tasks;
        (void)update_as_owner(job, &update);
    }
    return error;
}

int gl_job_offer(const slurm_job_info_t *job, struct gl_tag tag, uint32_t sockets,
                 const char *exclusion)
{
    job_desc_msg_t now = gl_job_describe(job);
    job_desc_msg_t update;

    slurm_init_job_desc_msg(&update);
    gl_offer_make(&now, sockets, exclusion, &tag, &update);
    gl_take_back_task_limits(&now, &tag, 0, &update);

    slurm_job_info_t offered = *job;

    offered.exc_nodes = slurm_xstrdup(update.exc_nodes);

    int error = update_with_tag(job, &tag, &update);

    if (error && error != ESLURM_JOB_NOT_PENDING)
        (void)gl_job_withdraw_offer(&offered, tag);
    slurm_xfree((void **)&offered.exc_nodes);
    return error;
}

int gl_job_withdraw_offer(const slurm_job_info_t *job, struct gl_tag tag)
{
    return gl_job_take_back(job, tag, &(struct gl_take_back){0}, tag.why);
}
