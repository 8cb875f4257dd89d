/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "workers/process.h"

#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* Numbered as in proc(5). */
enum stat_field {
    FIELD_STATE = 3,
    FIELD_PARENT = 4,
    FIELD_USER_TIME = 14,
    FIELD_START = 22,
    FIELD_ARGUMENTS_START = 48,
    FIELD_ARGUMENTS_END = 49,
};

enum {
    FIRST_READ = 16384,
    MOST_PASSES = 8,
};

int64_t gl_uptime(void)
{
    struct timespec now;

    (void)clock_gettime(CLOCK_BOOTTIME, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static int open_file(pid_t pid, const char *file)
{
    char path[64];

    (void)snprintf(path, sizeof path, "/proc/%d/%s", (int)pid, file);
    return open(path, O_RDONLY | O_CLOEXEC);
}

bool gl_process_read(pid_t pid, struct gl_process *process)
{
    uint64_t fields[FIELD_ARGUMENTS_END + 1] = {0};
    char text[2048];
    int file = open_file(pid, "stat");

    if (file < 0)
        return false;
    ssize_t length = read(file, text, sizeof text - 1);

    (void)close(file);
    text[length > 0 ? length : 0] = '\0';

    /* The name, in brackets, may hold blanks and brackets itself. */
    struct gl_span rest = gl_span_of(strrchr(text, ')'));

    if (!gl_span_skip(&rest, ") ") || gl_span_is(gl_span_cut(&rest, ' '), "Z"))
        return false;
    for (int i = FIELD_STATE + 1; i <= FIELD_ARGUMENTS_END; i++)
        (void)gl_span_number(gl_span_cut(&rest, ' '), INT64_MAX, &fields[i]);
    *process = (struct gl_process){
        .pid = pid,
        .parent = (pid_t)fields[FIELD_PARENT],
        .start = (int64_t)fields[FIELD_START] * 1000 / sysconf(_SC_CLK_TCK),
        .cpu_time = (int64_t)fields[FIELD_USER_TIME],
        .arguments_start = fields[FIELD_ARGUMENTS_START],
        .arguments_end = fields[FIELD_ARGUMENTS_END],
    };
    return true;
}

/* The kernel limits both files to a few megabytes. */
static char *read_whole(int file, size_t *length)
{
    char *text = NULL;

    *length = 0;
    for (size_t size = FIRST_READ;; size *= 2) {
        char *larger = realloc(text, size);
        ssize_t got = larger ? read(file, larger + *length, size - *length) : -1;

        if (got < 0) {
            free(larger ? larger : text);
            return NULL;
        }
        text = larger;
        *length += (size_t)got;
        if (*length < size)
            return text;
    }
}

static char **split(const char *text, size_t length)
{
    const char *end = text + length;
    size_t count = 0;

    for (const char *at = text; at < end; at += strnlen(at, (size_t)(end - at)) + 1)
        count++;

    char **list = calloc(1, (count + 1) * sizeof *list + length + 1);
    char *at = list ? memcpy(list + count + 1, text, length) : NULL;

    for (size_t i = 0; list && i < count; i++, at += strlen(at) + 1)
        list[i] = at;
    return list;
}

char **gl_process_strings(pid_t pid, const char *file)
{
    int in = open_file(pid, file);
    size_t length;

    if (in < 0)
        return NULL;

    char *text = read_whole(in, &length);
    char **list = text ? split(text, length) : NULL;

    (void)close(in);
    free(text);
    return list;
}

bool gl_thread_cpus(pid_t thread, struct gl_cpus *cpus)
{
    return sched_getaffinity(thread, sizeof *cpus, (cpu_set_t *)cpus) == 0;
}

static bool move_threads(DIR *threads, const struct gl_cpus *from, const struct gl_cpus *to)
{
    bool moved = false;

    rewinddir(threads);
    for (const struct dirent *entry; (entry = readdir(threads));) {
        struct gl_cpus cpus;
        uint64_t thread;

        if (gl_span_number(gl_span_of(entry->d_name), INT_MAX, &thread) &&
            gl_thread_cpus((pid_t)thread, &cpus) && gl_cpus_equal(&cpus, from))
            moved |= sched_setaffinity((pid_t)thread, sizeof *to, (const cpu_set_t *)to) == 0;
    }
    return moved;
}

bool gl_process_move(pid_t pid, const struct gl_cpus *from, const struct gl_cpus *to)
{
    char path[64];
    struct gl_cpus first;
    int passes = 0;

    if (!gl_thread_cpus(pid, &first) || !gl_cpus_equal(&first, from))
        return false;
    (void)snprintf(path, sizeof path, "/proc/%d/task", (int)pid);

    DIR *threads = opendir(path);

    if (!threads)
        return false;
    /* A thread that is not yet moved may start another meanwhile. */
    while (passes < MOST_PASSES && move_threads(threads, from, to))
        passes++;
    (void)closedir(threads);
    return passes > 0;
}
