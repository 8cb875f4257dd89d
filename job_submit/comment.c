/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "job_submit/comment.h"

#include <pthread.h>
#include <stdatomic.h>

#include "controller/jobs.h"
#include "job_submit/environment.h"
#include "job_submit/record.h"
#include "job_submit/update.h"

/* In a job's SPANK environment, which is saved with it. Slurm puts "SPANK_" before each name. */
#define SPARE "GPU_LOCALITY_SPARE_TAG"
/* In an update's. */
#define QUESTION "GPU_LOCALITY_QUESTION"
#define SITE_TEXT "GPU_LOCALITY_SITE_TEXT"

static atomic_bool has_later_plugin;
static pthread_mutex_t answering = PTHREAD_MUTEX_INITIALIZER;
static struct gl_message answer;

static const char *variable(const job_desc_msg_t *description, const char *name)
{
    return gl_environment_get(description->spank_job_env, description->spank_job_env_size, name);
}

static void set_variable(job_desc_msg_t *description, const char *name, const char *value)
{
    gl_environment_set(&description->spank_job_env, &description->spank_job_env_size, name, value);
}

void gl_comment_start(void)
{
    const char *list = slurm_conf.job_submit_plugins;
    const char *last = list ? strrchr(list, ',') : NULL;

    has_later_plugin = last && last[1] && !strstr(last, "gpu_locality");
}

bool gl_comment_may_be_lost(void)
{
    return has_later_plugin;
}

void gl_comment_keep_spare(job_desc_msg_t *job)
{
    struct gl_message text = {""};
    struct gl_tag tag;

    if (!has_later_plugin)
        return;
    if (gl_tag_find(job->admin_comment, &tag, NULL))
        gl_tag_format(&tag, &text);
    /* A user can send these variables too. */
    if (variable(job, SPARE))
        set_variable(job, SPARE, text.text);
    if (text.text[0] || variable(job, "SPANK_" SPARE))
        set_variable(job, "SPANK_" SPARE, text.text);
}

static void give_answer(struct job_record *job)
{
    job_desc_msg_t *copy = gl_update_copy_job(job).job;
    const char *spare = variable(copy, "SPANK_" SPARE);

    pthread_mutex_lock(&answering);
    gl_message_set(&answer, "%s", spare ? spare : "");
    pthread_mutex_unlock(&answering);
    slurm_free_job_desc_msg(copy);
}

static void write_comment(job_desc_msg_t *update, const char *text, const struct gl_tag *tag)
{
    char *comment = tag ? gl_comment_with_tag(text, tag) : slurm_xstrdup(text);

    slurm_xfree((void **)&update->admin_comment);
    update->admin_comment = comment;
}

enum gl_update_kind gl_comment_keep_tag(job_desc_msg_t *update, struct job_record *job,
                                        uint32_t submit_uid)
{
    bool trusted = submit_uid == slurm_conf.slurm_user_id || submit_uid == 0;
    const char *comment = NULL;
    bool readable = gl_record_comment(job, &comment);
    struct gl_tag tag;

    if (trusted && variable(update, QUESTION)) {
        give_answer(job);
        return GL_UPDATE_QUESTION;
    }
    if (trusted && gl_tag_find(variable(update, GL_UPDATE_TAG), &tag, NULL)) {
        /* The site may have written since the sender read the job. */
        if (readable)
            write_comment(update, comment, &tag);
        return GL_UPDATE_OURS;
    }
    if (update->admin_comment) {
        /* One update passes by each record of an array or a heterogeneous job. */
        if (!variable(update, SITE_TEXT))
            set_variable(update, SITE_TEXT, update->admin_comment);
        write_comment(update, variable(update, SITE_TEXT),
                      gl_tag_find(comment, &tag, NULL) ? &tag : NULL);
    }
    return GL_UPDATE_OTHER;
}

bool gl_comment_ask_for_spare(const slurm_job_info_t *job, struct gl_message *text,
                              struct gl_tag *tag)
{
    char *question = QUESTION "=1";
    job_desc_msg_t description = gl_job_describe(job);
    job_desc_msg_t update;

    /* Each question is a line in the log, so jobs without GPUs are spared it. */
    if (!has_later_plugin || !gl_names_gpus(&description))
        return false;
    slurm_init_job_desc_msg(&update);
    update.spank_job_env = &question;
    update.spank_job_env_size = 1;
    pthread_mutex_lock(&answering);
    answer.text[0] = '\0';
    pthread_mutex_unlock(&answering);
    (void)gl_job_update(job, &update);
    pthread_mutex_lock(&answering);
    *text = answer;
    pthread_mutex_unlock(&answering);
    return gl_tag_find(text->text, tag, NULL);
}
