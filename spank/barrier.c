/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "spank/task.h"

#include <errno.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <time.h>

struct gl_barrier {
    sem_t arrived;
    sem_t released;
    atomic_int outcome;
    int task_count;
    struct gl_task tasks[]; /* and after them, as many bindings */
};

struct gl_barrier *gl_barrier_create(int task_count)
{
    size_t size = sizeof(struct gl_barrier) +
                  (size_t)task_count * (sizeof(struct gl_task) + sizeof(struct gl_binding));
    struct gl_barrier *barrier =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    if (barrier == MAP_FAILED)
        return NULL;
    (void)sem_init(&barrier->arrived, true, 0);
    (void)sem_init(&barrier->released, true, 0);
    atomic_init(&barrier->outcome, GL_OUTCOME_OPEN);
    barrier->task_count = task_count;
    return barrier;
}

struct gl_task *gl_barrier_tasks(struct gl_barrier *barrier)
{
    return barrier->tasks;
}

struct gl_binding *gl_barrier_bindings(struct gl_barrier *barrier)
{
    return (struct gl_binding *)(barrier->tasks + barrier->task_count);
}

static bool take(sem_t *semaphore, int count)
{
    struct timespec deadline;

    (void)clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += GL_BARRIER_SECONDS;
    while (count > 0) {
        if (sem_timedwait(semaphore, &deadline) == 0)
            count--;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool gl_barrier_gather(struct gl_barrier *barrier)
{
    return take(&barrier->arrived, barrier->task_count - 1);
}

enum gl_outcome gl_barrier_wait(struct gl_barrier *barrier)
{
    (void)sem_post(&barrier->arrived);
    (void)take(&barrier->released, 1);
    return atomic_load(&barrier->outcome);
}

bool gl_barrier_settle(struct gl_barrier *barrier, enum gl_outcome *outcome)
{
    int before = GL_OUTCOME_OPEN;

    if (atomic_compare_exchange_strong(&barrier->outcome, &before, (int)*outcome))
        return true;
    *outcome = before;
    return false;
}

void gl_barrier_release(struct gl_barrier *barrier)
{
    for (int i = 0; i < barrier->task_count; i++)
        (void)sem_post(&barrier->released);
}
