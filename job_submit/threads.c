/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One thread reads files and the other sends RPCs, so that a slow answer never delays an edit.
 * They last as long as the process; the plugin is linked with -z nodelete for that.
 */
#include "job_submit/threads.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>

#include "job_submit/jobs_watch.h"
#include "job_submit/offers.h"
#include "job_submit/rules_watch.h"
#include "job_submit/shapes_watch.h"
#include "job_submit/site.h"
#include "job_submit/slurmctld.h"

static atomic_bool paused;
static pthread_mutex_t resting = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t wake_up; /* on the monotonic clock */
static unsigned wake_count;
static struct gl_rules_watch *rules_watch;
static struct gl_shapes_watch shapes_watch;

/* Returns after half a second, or on a wake-up that it has not seen, once the plugin is in use. */
static void rest(unsigned *seen)
{
    const long half = 500L * 1000 * 1000;

    pthread_mutex_lock(&resting);
    do {
        struct timespec end;

        clock_gettime(CLOCK_MONOTONIC, &end);
        end.tv_sec += end.tv_nsec >= half;
        end.tv_nsec = (end.tv_nsec + half) % (2 * half);
        while ((!seen || *seen == wake_count || paused) &&
               !pthread_cond_timedwait(&wake_up, &resting, &end))
            continue;
    } while (paused);
    if (seen)
        *seen = wake_count;
    pthread_mutex_unlock(&resting);
}

void gl_threads_wake(void)
{
    pthread_mutex_lock(&resting);
    wake_count++;
    pthread_cond_broadcast(&wake_up);
    pthread_mutex_unlock(&resting);
}

/* A primary that comes back is not in charge until the backup has handed over its jobs. */
static bool is_in_charge(void)
{
    return __atomic_load_n(&control_time, __ATOMIC_RELAXED) != 0;
}

static void *watch_rules(void *unused)
{
    for (;;) {
        rest(NULL);

        struct gl_rules *rules = gl_rules_watch_poll(rules_watch, is_in_charge());
        if (rules)
            gl_site_set_rules(rules);
    }
    return unused;
}

static void *watch_controller(void *unused)
{
    struct gl_pace standby = {0};
    unsigned wakes = 0;

    for (;;) {
        rest(&wakes);
        if (is_in_charge()) {
            gl_shapes_watch_poll(&shapes_watch);
            gl_jobs_watch_poll(shapes_watch.state_folder);
            gl_offers_poll();
        } else if (backup_inx && gl_pace_begin(&standby)) {
            gl_shapes_watch_restore(&shapes_watch);
            gl_pace_done(&standby, 2);
        }
    }
    return unused;
}

/* Signals are for slurmctld's own thread to take. */
static void spawn(void *(*work)(void *), const char *name)
{
    sigset_t all;
    sigset_t before;
    pthread_t thread;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&thread, NULL, work, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error) {
        slurm_error("gpu-locality: cannot start the thread %s: %s", name, strerror(error));
        return;
    }
    pthread_setname_np(thread, name);
    pthread_detach(thread);
}

static void start_once(void)
{
    char *path = slurm_get_extra_conf_path(GL_RULES_FILE_NAME);
    struct gl_rules *rules = NULL;
    pthread_condattr_t monotonic;

    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&wake_up, &monotonic);
    /* A reconfigure frees slurm_conf's strings. */
    shapes_watch.state_folder = slurm_xstrdup(slurm_conf.state_save_location);
    rules_watch = gl_rules_watch_start(path, shapes_watch.state_folder, &rules);
    slurm_xfree((void **)&path);
    gl_site_set_rules(rules);
    gl_shapes_watch_restore(&shapes_watch);
    if (rules_watch)
        spawn(watch_rules, "gpuloc-rules");
    spawn(watch_controller, "gpuloc-shapes");
}

void gl_threads_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    paused = false;
    pthread_once(&once, start_once);
}

void gl_threads_pause(void)
{
    paused = true;
}
