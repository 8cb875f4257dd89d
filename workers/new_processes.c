/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "workers/process.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/span.h"

/* The number that ends the file, or 0. */
static pid_t last_number(int file)
{
    char text[128];
    ssize_t length = pread(file, text, sizeof text - 1, 0);
    uint64_t number = 0;

    text[length > 0 ? length : 0] = '\0';

    const char *blank = strrchr(text, ' ');

    (void)gl_span_number(gl_span_trim(gl_span_of(blank ? blank : text)), INT_MAX, &number);
    return (pid_t)number;
}

bool gl_new_processes_open(struct gl_new_processes *processes, pid_t after)
{
    int limit = open("/proc/sys/kernel/pid_max", O_RDONLY | O_CLOEXEC);

    if (limit < 0)
        return false;
    *processes = (struct gl_new_processes){
        .loadavg = open("/proc/loadavg", O_RDONLY | O_CLOEXEC),
        .last = after,
        .highest = last_number(limit) - 1,
    };
    (void)close(limit);
    return processes->loadavg >= 0;
}

/* Signal 0 sends nothing. It fails with ESRCH for a thread too, and with EPERM for another user. */
static bool is_own_process(pid_t pid)
{
    return syscall(SYS_tgkill, pid, pid, 0) == 0;
}

void gl_new_processes_list(struct gl_new_processes *processes,
                           void (*each)(pid_t pid, void *context), void *context)
{
    const int room = sizeof processes->missing / sizeof *processes->missing;
    pid_t newest = last_number(processes->loadavg);
    int missed = 0;

    for (int i = 0; i < processes->missing_count; i++) {
        if (is_own_process(processes->missing[i]))
            each(processes->missing[i], context);
    }
    if (newest > processes->highest)
        processes->highest = newest;
    while (newest > 0 && processes->last != newest) {
        pid_t pid = processes->last =
            processes->last < processes->highest ? processes->last + 1 : 1;

        if (is_own_process(pid))
            each(pid, context);
        else if (errno == ESRCH)
            processes->missing[missed++ % room] = pid;
    }
    processes->missing_count = missed < room ? missed : room;
}
