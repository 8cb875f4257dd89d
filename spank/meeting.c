/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "spank/meeting.h"

#include <errno.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <time.h>

struct gl_meeting {
    sem_t arrived;
    sem_t released;
    atomic_int outcome;
    int task_count;
    struct gl_task tasks[]; /* and after them, as many bindings */
};

struct gl_meeting *gl_meeting_create(int task_count)
{
    size_t size = sizeof(struct gl_meeting) +
                  (size_t)task_count * (sizeof(struct gl_task) + sizeof(struct gl_binding));
    struct gl_meeting *meeting =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    if (meeting == MAP_FAILED)
        return NULL;
    (void)sem_init(&meeting->arrived, true, 0);
    (void)sem_init(&meeting->released, true, 0);
    atomic_init(&meeting->outcome, GL_OUTCOME_OPEN);
    meeting->task_count = task_count;
    return meeting;
}

struct gl_task *gl_meeting_tasks(struct gl_meeting *meeting)
{
    return meeting->tasks;
}

struct gl_binding *gl_meeting_bindings(struct gl_meeting *meeting)
{
    return (struct gl_binding *)(meeting->tasks + meeting->task_count);
}

static bool take(sem_t *semaphore, int count)
{
    struct timespec deadline;

    (void)clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += GL_MEETING_SECONDS;
    while (count > 0) {
        if (sem_timedwait(semaphore, &deadline) == 0)
            count--;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool gl_meeting_gather(struct gl_meeting *meeting)
{
    return take(&meeting->arrived, meeting->task_count - 1);
}

enum gl_outcome gl_meeting_attend(struct gl_meeting *meeting)
{
    (void)sem_post(&meeting->arrived);
    (void)take(&meeting->released, 1);
    return atomic_load(&meeting->outcome);
}

bool gl_meeting_settle(struct gl_meeting *meeting, enum gl_outcome *outcome)
{
    int before = GL_OUTCOME_OPEN;

    if (atomic_compare_exchange_strong(&meeting->outcome, &before, (int)*outcome))
        return true;
    *outcome = before;
    return false;
}

void gl_meeting_release(struct gl_meeting *meeting)
{
    for (int i = 0; i < meeting->task_count; i++)
        (void)sem_post(&meeting->released);
}
