/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "job_submit/offers.h"

#include <errno.h>
#include <slurm/slurm_errno.h>
#include <stdlib.h>

#include "common/arithmetic.h"
#include "controller/jobs.h"
#include "controller/offer.h"
#include "controller/shapes.h"
#include "job_submit/description.h"
#include "job_submit/jobs_watch.h"
#include "job_submit/pace.h"
#include "job_submit/site.h"
#include "job_submit/update.h"
#include "rules/rewrite/other_kinds.h"

enum {
    MOST_OFFERS = 32,
    READ_BUDGET = 20,      /* records in one round, for new offers */
    CHECK_SECONDS = 2,     /* between two looks at a job with an offer */
    BACKFILL_SECONDS = 30, /* Slurm's default bf_interval */
    MARGIN_SECONDS = 5,
    LONGEST_REST = 300,
    MOST_DOUBLINGS = 7,
    FORGET_SECONDS = 3600 /* the watch reads every job far more often */
};

/* One record of a pending job that has other kinds, or an offer. Times are seconds since 1970. */
struct waiting {
    uint32_t id;
    uint32_t priority; /* 0 if it waited for something else than nodes */
    uint32_t noted_at; /* 0 once it is of no more concern */
    uint32_t offered_at;
    uint32_t not_before;
    uint16_t kind;
    uint8_t failures;
    bool has_claim; /* on the room as it was last read */
    struct gl_least_room least;
};

static struct waiting *list;
static size_t count;
static size_t capacity;
static struct gl_room room;
static bool room_is_current;
static uint32_t next_round;
static struct gl_pace pace;

static const struct gl_cluster *cluster_now(void)
{
    const struct gl_cluster *cluster = gl_site_lock()->cluster;

    /* This thread alone replaces it. */
    gl_site_unlock();
    return cluster;
}

/* *own gets a string that the result borrows. */
static void find_others(const slurm_job_info_t *job, const struct gl_tag *tag,
                        struct gl_other_kinds *others, char **own)
{
    job_desc_msg_t description = gl_job_describe(job);
    job_desc_msg_t no_update;
    struct gl_request request;

    slurm_init_job_desc_msg(&no_update);
    description = gl_update_merge(&description, &no_update, GL_STAGE_LAST);
    description.exc_nodes = *own = gl_offer_own_exclusion(job->exc_nodes, tag);
    gl_description_read(&description, &request);
    request.is_queued = true;
    gl_other_kinds_find(others, cluster_now(), gl_controller_hostlist, &request, tag);
}

static void free_others(struct gl_other_kinds *others, char **own)
{
    gl_other_kinds_free(others);
    slurm_xfree((void **)own);
}

static struct waiting *find(uint32_t id)
{
    for (size_t i = 0; i < count; i++) {
        if (list[i].id == id)
            return &list[i];
    }
    return NULL;
}

static struct waiting *add(uint32_t id)
{
    if (count == capacity) {
        struct waiting *grown = reallocarray(list, 2 * capacity + 64, sizeof *list);

        if (!grown)
            return NULL;
        list = grown;
        capacity = 2 * capacity + 64;
    }
    list[count] = (struct waiting){.id = id};
    return &list[count++];
}

/* A job that had an offer has started, as a rule, and the room does not yet show it. */
static void drop(struct waiting *entry)
{
    room_is_current &= !entry->offered_at || entry->has_claim;
    entry->noted_at = 0;
}

void gl_offers_note(const slurm_job_info_t *job, const struct gl_tag *tag, uint16_t kind)
{
    struct waiting *entry = find(gl_job_id(job));
    bool offered = gl_job_is_pending(job) && gl_tag_has_offer(tag);
    struct gl_least_room least = {0};

    if (gl_job_is_pending(job) && job->priority && tag->socket == GL_SOCKET_HELD) {
        struct gl_other_kinds others;
        char *own = NULL;

        find_others(job, tag, &others, &own);
        if (others.count)
            least = gl_other_kinds_least(&others);
        free_others(&others, &own);
    }
    if (!offered && !least.nodes) {
        if (entry)
            drop(entry);
        return;
    }
    entry = entry ? entry : add(gl_job_id(job));
    if (!entry)
        return;
    entry->priority = gl_job_waits_for_nodes(job) ? job->priority : 0;
    entry->noted_at = (uint32_t)time(NULL);
    entry->offered_at = !offered ? 0 : entry->offered_at ? entry->offered_at : entry->noted_at;
    entry->kind = kind;
    entry->least = least;
    next_round = 0;
}

struct gl_room *gl_offers_room(void)
{
    return count ? &room : NULL;
}

bool gl_offers_need_room(void)
{
    return count && !room_is_current;
}

void gl_offers_note_answer(bool has_room)
{
    if (!has_room) {
        gl_pool_free(&room.pool);
        room = (struct gl_room){0};
    }
    for (size_t i = 0; i < count; i++)
        list[i].has_claim = false;
    room_is_current = has_room;
    next_round = 0;
}

/* The others of its kind rest too: they would fare no better, and must not pass it. */
static void rest(struct waiting *entry, uint64_t seconds, uint32_t now)
{
    uint32_t until = now + (uint32_t)gl_min(seconds << entry->failures, LONGEST_REST);

    entry->failures += entry->failures < MOST_DOUBLINGS;
    for (size_t i = 0; i < count; i++) {
        if (list[i].kind == entry->kind && !list[i].offered_at)
            list[i].not_before = until;
    }
}

static bool has_failed(int error)
{
    return error && error != ESLURM_JOB_NOT_PENDING && error != ESLURM_JOB_FINISHED;
}

/* Behind a job of higher priority, only backfill can start it. */
static uint64_t offer_seconds(void)
{
    slurm_conf_t *conf = NULL;
    static uint64_t seconds;
    static time_t read_at;

    if (read_at <= slurm_conf.last_update && slurm_load_ctl_conf(0, &conf) == SLURM_SUCCESS) {
        const char *given =
            conf->sched_params ? strcasestr(conf->sched_params, "bf_interval=") : NULL;
        long interval = given ? strtol(strchr(given, '=') + 1, NULL, 10) : BACKFILL_SECONDS;

        seconds = interval > 0 ? gl_min((uint64_t)interval, LONGEST_REST) : 0;
        read_at = time(NULL);
        slurm_free_ctl_conf(conf);
    }
    return seconds + MARGIN_SECONDS;
}

static bool has_been_passed_over(const struct waiting *entry, const slurm_job_info_t *job,
                                 uint32_t now)
{
    return now > entry->offered_at + offer_seconds() ||
           (job->state_reason == WAIT_RESOURCES && job->last_sched_eval > entry->offered_at + 1);
}

static void check_offer(struct waiting *entry, const slurm_job_info_t *job,
                        const struct gl_tag *tag, const struct gl_other_kinds *others, uint32_t now)
{
    bool in_force = gl_offer_exclusion(job->exc_nodes, tag);

    if (in_force && !entry->has_claim && room_is_current && gl_job_waits_for_nodes(job))
        entry->has_claim = gl_other_kinds_claim(others, tag->offer.sockets, &room);

    bool has_room = in_force && (entry->has_claim || !room_is_current);

    entry->not_before = now + CHECK_SECONDS;
    if (has_room && gl_job_waits_for_nodes(job) && !has_been_passed_over(entry, job, now))
        return;

    int error = gl_job_withdraw_offer(job, *tag);
    uint64_t lasted = gl_max(now - entry->offered_at, CHECK_SECONDS);

    if (has_failed(error)) {
        slurm_error("gpu-locality: JobId=%u: cannot put its socket constraint back: %s", entry->id,
                    slurm_strerror(error));
        entry->not_before = now + BACKFILL_SECONDS;
    }
    if (error)
        return;
    slurm_info("gpu-locality: JobId=%u has not started on the nodes that it was offered",
               entry->id);
    gl_jobs_watch_look_soon(job);
    entry->offered_at = entry->not_before = 0;
    room_is_current &= !entry->has_claim;
    if (has_room || job->state_reason == FAIL_BAD_CONSTRAINTS)
        rest(entry, lasted, now);
}

static void make_offer(struct waiting *entry, const slurm_job_info_t *job, const struct gl_tag *tag,
                       struct gl_other_kinds *others, uint32_t now)
{
    uint32_t sockets = 0;
    const char *exclusion = NULL;

    /* No hook hears of a dependency's end, or of a limit that has room again. */
    if (!gl_job_waits_for_nodes(job)) {
        entry->priority = 0;
        entry->not_before =
            now + (uint32_t)gl_min(1 + (uint64_t)(now - job->submit_time) / 4, BACKFILL_SECONDS);
        return;
    }
    if (gl_gpus_in(job->tres_per_socket) && gl_other_kinds_choose(others, &room, &sockets))
        exclusion = gl_other_kinds_exclusion(others, sockets);
    if (!exclusion) {
        entry->failures = (uint8_t)gl_min(entry->failures, 2);
        rest(entry, CHECK_SECONDS, now);
        return;
    }

    int error = gl_job_offer(job, *tag, sockets, exclusion);

    if (has_failed(error)) {
        slurm_error("gpu-locality: JobId=%u: cannot offer it other nodes: %s", entry->id,
                    slurm_strerror(error));
        rest(entry, LONGEST_REST, now);
    }
    if (error)
        return;
    slurm_info("gpu-locality: JobId=%u is offered nodes of another kind, which have room",
               entry->id);
    gl_jobs_watch_look_soon(job);
    entry->offered_at = now;
    entry->not_before = now + CHECK_SECONDS;
    entry->has_claim = true;
}

/* Returns how many records it read. */
static size_t attend(struct waiting *entry, uint32_t now)
{
    job_info_msg_t *jobs = gl_jobs_load(entry->id, SHOW_LOCAL);
    size_t records = jobs ? jobs->record_count : 0;
    const slurm_job_info_t *job = NULL;
    struct gl_tag tag;

    if (!jobs && errno != ESLURM_INVALID_JOB_ID)
        return READ_BUDGET;
    for (size_t i = 0; i < records; i++)
        job = gl_job_id(&jobs->job_array[i]) == entry->id ? &jobs->job_array[i] : job;
    if (job && gl_job_is_pending(job) && gl_tag_find(job->admin_comment, &tag, NULL) &&
        tag.socket == GL_SOCKET_HELD) {
        struct gl_other_kinds others;
        char *own = NULL;

        find_others(job, &tag, &others, &own);
        entry->offered_at = !gl_tag_has_offer(&tag) ? 0
                            : entry->offered_at     ? entry->offered_at
                                                    : now;
        if (entry->offered_at)
            check_offer(entry, job, &tag, &others, now);
        else if (room_is_current)
            make_offer(entry, job, &tag, &others, now);
        free_others(&others, &own);
    } else {
        drop(entry);
    }
    if (jobs)
        gl_jobs_free(jobs);
    return gl_max(records, 1);
}

static int by_turn(const void *a, const void *b)
{
    const struct waiting *x = a;
    const struct waiting *y = b;

    if (x->priority != y->priority)
        return x->priority > y->priority ? -1 : 1;
    return (x->id > y->id) - (x->id < y->id);
}

static void put_in_order(uint32_t now)
{
    size_t kept = 0;
    bool sorted = true;

    for (size_t i = 0; i < count; i++) {
        if (list[i].noted_at + FORGET_SECONDS < now)
            continue;
        list[kept] = list[i];
        sorted &= !kept || by_turn(&list[kept - 1], &list[kept]) < 0;
        kept++;
    }
    count = kept;
    if (!sorted)
        qsort(list, count, sizeof *list, by_turn);
}

/* Returns how many jobs still have an offer. */
static size_t check_offers(uint32_t now)
{
    size_t offers = 0;

    for (struct waiting *entry = list; entry < list + count; entry++) {
        if (entry->offered_at &&
            (entry->not_before <= now || (room_is_current && !entry->has_claim)))
            attend(entry, now);
        offers += entry->offered_at && entry->noted_at;
    }
    return offers;
}

static void make_offers(size_t offers, uint32_t now)
{
    uint64_t roomless[(UINT16_MAX + 1) / 64] = {0}; /* a bit for each kind */
    size_t spent = 0;

    for (struct waiting *entry = list; entry < list + count && room_is_current; entry++) {
        if (entry->offered_at || !entry->noted_at || entry->not_before > now ||
            (roomless[entry->kind / 64] >> entry->kind % 64 & 1))
            continue;
        if (offers >= MOST_OFFERS || spent >= READ_BUDGET) {
            next_round = now + 1;
            return;
        }
        if (gl_room_may_have(&room, &entry->least))
            spent += attend(entry, now);
        else
            roomless[entry->kind / 64] |= UINT64_C(1) << entry->kind % 64;
        offers += entry->offered_at != 0;
    }
}

void gl_offers_poll(void)
{
    uint32_t now = (uint32_t)time(NULL);

    if (!count || now < next_round || !gl_pace_begin(&pace) || !cluster_now())
        return;
    next_round = now + LONGEST_REST;
    put_in_order(now);
    gl_room_attach(&room, cluster_now());
    make_offers(check_offers(now), now);
    for (size_t i = 0; i < count; i++) {
        if (list[i].not_before > now || !list[i].noted_at)
            next_round = (uint32_t)gl_min(next_round, list[i].not_before);
    }
    gl_pace_done(&pace, 0);
}
