/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * job_submit does not learn a job's id. But Slurm gives ids in order and tells the next one, so the
 * thread reads those that were given out after we changed a job. What was done to a job is in its
 * tag; the file has only ids, so that a restart need not load the whole queue.
 */
#include "job_submit/jobs_watch.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <slurm/slurm_errno.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "common/arithmetic.h"
#include "controller/jobs.h"
#include "job_submit/audit.h"
#include "job_submit/comment.h"
#include "job_submit/record.h"
#include "job_submit/review.h"
#include "job_submit/site.h"
#include "job_submit/update.h"

enum {
    /* Records to read in one poll, by how pressing they are. */
    DUE_BUDGET = 100,
    UNSEEN_BUDGET = 25,
    ROUTINE_BUDGET = 10,
    UNSEEN_POLLS = 1200, /* a greater backlog of unseen jobs is still read in so many polls */
    LARGE_ARRAY = 200,   /* with more records, it is read less often */
    KIND_SECONDS = 20,   /* one job of each kind is read this often */
    ID_SECONDS = 30,     /* the longest that a job takes from the hook to its id */
    QUIET_SECONDS = 10,  /* between two questions for the next id, when nothing was changed */
    SAVE_SECONDS = 10,
    UNSAVED_IDS = 2000,    /* the most that Slurm is taken to give out between two saves */
    MOST_NEW_IDS = 100000, /* past this, the whole queue is the quicker way */
    MOST_NOTES = 4096
};

/* From the hooks. */
static _Atomic int64_t changed_at;
static pthread_mutex_t noting = PTHREAD_MUTEX_INITIALIZER;
static uint32_t notes[MOST_NOTES];
static size_t note_count; /* past MOST_NOTES, some were lost */

/* The thread's own. */
static struct gl_followed followed;
static time_t known_rewind;
static bool unsaved;
static bool save_failed;
static unsigned rules_edition;
static time_t asked_at;
static time_t saved_at;
static size_t kind_place;
static size_t routine_place;
static uint32_t kind_read_at[UINT16_MAX + 1];

static void note(uint32_t id)
{
    pthread_mutex_lock(&noting);
    if (note_count < MOST_NOTES)
        notes[note_count] = id;
    if (!note_count || note_count >= MOST_NOTES || notes[note_count - 1] != id)
        note_count++;
    pthread_mutex_unlock(&noting);
}

void gl_jobs_watch_note_job(const job_desc_msg_t *job)
{
    changed_at = time(NULL);
    /* Another cluster of a federation has given the id. */
    if (GL_JOB_ID(job) && GL_JOB_ID(job) != NO_VAL)
        note(GL_JOB_ID(job));
}

void gl_jobs_watch_note_update(const job_desc_msg_t *update, const struct job_record *job)
{
    uint32_t id = gl_update_job_id(update);
    const char *comment = NULL;
    struct gl_tag tag;

    if (id && id != NO_VAL &&
        (!gl_record_comment(job, &comment) || gl_tag_find(comment, &tag, NULL) ||
         gl_tag_find(update->admin_comment, &tag, NULL) || gl_comment_may_be_lost()))
        note(id);
}

static void mark_updated(uint32_t id, time_t when)
{
    struct gl_followed_job *job = gl_followed_add(&followed, id);

    if (job) {
        job->updated = true;
        job->deadline = (uint32_t)gl_stricter(job->deadline, (uint64_t)when);
    }
}

static void take_notes(time_t now)
{
    static uint32_t taken[MOST_NOTES];

    pthread_mutex_lock(&noting);
    size_t count = note_count;
    memcpy(taken, notes, gl_min(count, MOST_NOTES) * sizeof *notes);
    note_count = 0;
    pthread_mutex_unlock(&noting);

    /* A note comes from under the controller's lock, so the job is read only after its update. */
    for (size_t i = 0; i < gl_min(count, MOST_NOTES); i++)
        mark_updated(taken[i], now);
    for (size_t i = 0; count > MOST_NOTES && i < followed.count; i++)
        followed.jobs[i].unseen = true;
}

static void take_new_rules(void)
{
    rules_edition = gl_site_rules_edition();
    for (size_t i = 0; i < followed.count; i++)
        followed.jobs[i].unseen = followed.jobs[i].under_new_rules = true;
}

/* One id stands for a whole array or heterogeneous job, since Slurm sends all its records. */
static uint32_t first_id(const slurm_job_info_t *job)
{
    return job->het_job_id     ? job->het_job_id
           : job->array_job_id ? job->array_job_id
                               : gl_job_id(job);
}

void gl_jobs_watch_look_soon(const slurm_job_info_t *job)
{
    struct gl_followed_job *entry = gl_followed_add(&followed, first_id(job));

    if (entry)
        entry->deadline = (uint32_t)gl_stricter(entry->deadline, (uint64_t)time(NULL) + 1);
}

static bool read_whole_queue(void)
{
    job_info_msg_t *jobs = gl_jobs_load(0, SHOW_LOCAL);
    bool complete = true;

    if (!jobs)
        return false;
    for (uint32_t i = 0; i < jobs->record_count; i++) {
        const slurm_job_info_t *job = &jobs->job_array[i];
        struct gl_tag tag;

        if (gl_tag_find(job->admin_comment, &tag, NULL) ? gl_tag_still_acts(&tag) || tag.audit
                                                        : gl_comment_may_be_lost())
            complete &= gl_followed_add(&followed, first_id(job)) != NULL;
    }
    gl_jobs_free(jobs);
    /* The answer has a hundred megabytes for 20,000 jobs, which glibc would keep. */
    malloc_trim(0);
    take_new_rules();
    return complete;
}

/*
 * At a start, a takeover or a reconfigure, Slurm goes back to the id of its last save. It then
 * gives out again those that have no job, as of dry runs, and can have caught up before we look.
 */
static bool find_new_jobs(const char *state_folder, time_t now)
{
    time_t in_charge_since = __atomic_load_n(&control_time, __ATOMIC_RELAXED);
    time_t rewound_at =
        (time_t)gl_max(in_charge_since, __atomic_load_n(&slurm_conf.last_update, __ATOMIC_RELAXED));
    bool rewound = rewound_at != known_rewind || rewound_at == asked_at;
    int64_t previous = asked_at;
    slurm_conf_t *conf = NULL;

    if (!rewound && now < asked_at + (changed_at + 1 >= asked_at ? 1 : QUIET_SECONDS))
        return true;
    if (slurm_load_ctl_conf(0, &conf) != SLURM_SUCCESS || !conf)
        return false;

    uint32_t next = conf->next_job_id;

    slurm_free_ctl_conf(conf);
    asked_at = now;
    if (rewound && in_charge_since >= previous) {
        gl_followed_restore(&followed, state_folder);
        take_new_rules();
    }
    unsaved |= next != followed.next_id;
    /* There is no file, or the ids have wrapped or started anew. */
    if (!followed.next_id || next < followed.next_id || next - followed.next_id > MOST_NEW_IDS) {
        if (!read_whole_queue())
            return false;
        followed.next_id = next;
        saved_at = 0;
    } else if (rewound) {
        followed.next_id -= (uint32_t)gl_min(followed.next_id - 1, UNSAVED_IDS);
    }
    for (; followed.next_id < next; followed.next_id++) {
        if ((rewound || changed_at + ID_SECONDS >= previous) &&
            !gl_followed_add(&followed, followed.next_id))
            return false;
    }
    known_rewind = rewound_at;
    return true;
}

/* Returns how many records it read, or 0 if the controller does not answer. */
static size_t look_at(size_t place, time_t now)
{
    const struct gl_followed_job before = followed.jobs[place];
    struct gl_followed_job after = {.id = before.id, .dropped = true};
    job_info_msg_t *jobs = gl_jobs_load(before.id, SHOW_LOCAL);
    size_t count = jobs ? jobs->record_count : 0;
    uint32_t first = count ? first_id(jobs->job_array) : before.id;
    bool stranded = false;

    if (!jobs && errno != ESLURM_INVALID_JOB_ID)
        return 0;
    for (size_t i = 0; first == before.id && i < count; i++) {
        const slurm_job_info_t *job = &jobs->job_array[i];

        gl_audit_found_job(job->array_job_id ? job->array_job_id : gl_job_id(job),
                           job->admin_comment);
        stranded |= gl_review(job, &before, &after);
    }
    if (jobs)
        gl_jobs_free(jobs);
    if (count > LARGE_ARRAY) {
        after.kind = 0;
        after.routine = (uint32_t)gl_max(after.routine, (uint64_t)now + count / ROUTINE_BUDGET);
    }
    followed.jobs[place] = after;
    unsaved |= after.dropped || after.deadline != before.deadline;
    kind_read_at[after.kind] = (uint32_t)now;
    /* The first id was given out earlier, and is in the list if it is of concern. */
    if (first != before.id && before.updated)
        note(first);
    for (size_t i = 0; stranded && after.kind && i < followed.count; i++) {
        if (i != place && followed.jobs[i].kind == after.kind)
            followed.jobs[i].unseen = true;
    }
    return gl_max(count, 1);
}

static bool is_due(const struct gl_followed_job *job, time_t now)
{
    return job->deadline && job->deadline <= now;
}

static bool is_unseen(const struct gl_followed_job *job, time_t now)
{
    (void)now;
    return job->unseen;
}

static bool is_of_unread_kind(const struct gl_followed_job *job, time_t now)
{
    return job->kind && kind_read_at[job->kind] + KIND_SECONDS <= now;
}

static bool is_routine(const struct gl_followed_job *job, time_t now)
{
    return !job->unseen && job->routine <= now;
}

/*
 * Goes once round the list from *place, or until the budget is spent, and leaves *place there.
 * False if the controller does not answer.
 */
static bool look_at_each(bool (*wanted)(const struct gl_followed_job *, time_t), size_t budget,
                         size_t *place, bool newest_first)
{
    time_t now = time(NULL);

    for (size_t passed = 0, spent = 0; passed < followed.count && spent < budget; passed++) {
        size_t turn = (*place)++ % followed.count;
        size_t i = newest_first ? followed.count - 1 - turn : turn;

        if (followed.jobs[i].dropped || !wanted(&followed.jobs[i], now))
            continue;

        size_t records = look_at(i, now);

        if (!records)
            return false;
        spent += records;
    }
    *place %= gl_max(followed.count, 1);
    return true;
}

static size_t unseen_budget(void)
{
    size_t unseen = 0;

    for (size_t i = 0; i < followed.count; i++)
        unseen += followed.jobs[i].unseen;
    return gl_max(UNSEEN_BUDGET, unseen / UNSEEN_POLLS);
}

static void save(const char *state_folder, time_t now)
{
    if (!unsaved || now < saved_at + SAVE_SECONDS)
        return;
    saved_at = now;
    unsaved = !gl_followed_save(&followed, state_folder);
    if (unsaved && !save_failed)
        slurm_error("gpu-locality: cannot save %s/" GL_FOLLOWED_FILE_NAME ": %m", state_folder);
    save_failed = unsaved;
}

void gl_jobs_watch_poll(const char *state_folder)
{
    time_t now = time(NULL);

    if (!find_new_jobs(state_folder, now))
        return;
    if (rules_edition != gl_site_rules_edition())
        take_new_rules();
    take_notes(now);
    /* New jobs come first among the unseen, so that a flood does not delay those after it. */
    (void)(look_at_each(is_due, DUE_BUDGET, &(size_t){0}, false) &&
           look_at_each(is_unseen, unseen_budget(), &(size_t){0}, true) &&
           look_at_each(is_of_unread_kind, ROUTINE_BUDGET, &kind_place, false) &&
           look_at_each(is_routine, ROUTINE_BUDGET, &routine_place, false));
    gl_followed_compact(&followed);
    gl_audit_expire();
    save(state_folder, now);
}
