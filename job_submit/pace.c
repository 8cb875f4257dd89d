/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "job_submit/pace.h"

#include <time.h>

/* Our own CPU time measures the size of the answer; wall time would measure the machine's load. */
enum {
    REST_PER_WORK = 200,
    LONGEST_REST = 60
};

static double seconds_on(clockid_t clock)
{
    struct timespec now = {0};

    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

bool gl_pace_begin(struct gl_pace *pace)
{
    pace->cpu_at_start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    return seconds_on(CLOCK_MONOTONIC) >= pace->next;
}

void gl_pace_done(struct gl_pace *pace, double least_rest)
{
    double rest = (seconds_on(CLOCK_THREAD_CPUTIME_ID) - pace->cpu_at_start) * REST_PER_WORK;

    rest = rest < least_rest ? least_rest : rest;
    pace->next = seconds_on(CLOCK_MONOTONIC) + (rest < LONGEST_REST ? rest : LONGEST_REST);
}
