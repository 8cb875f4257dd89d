/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "workers/follower.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workers/process.h"

#define NAME "gpu-locality"

/* The headers of Enterprise Linux 8 may lack it. x86, Arm and POWER share the number. */
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif

/* In milliseconds. The first is what a new worker waits at most, and sets the follower's cost. */
enum {
    LONGEST_PAUSE = 200,
    SHORTEST_PAUSE = 20,
};

static bool is_log(int file)
{
    struct stat status;

    return fcntl(file, F_GETFD) == FD_CLOEXEC &&
           (fcntl(file, F_GETFL) & (O_ACCMODE | O_APPEND)) == (O_WRONLY | O_APPEND) &&
           fstat(file, &status) == 0 && S_ISREG(status.st_mode);
}

/* Whoever waits for the end of a pipe or a socket must not wait for us. */
static bool close_files(void)
{
    DIR *files = opendir("/proc/self/fd");
    uint64_t file;

    if (!files)
        return false;
    for (const struct dirent *entry; (entry = readdir(files));) {
        if (gl_span_number(gl_span_of(entry->d_name), INT_MAX, &file) && file != STDERR_FILENO &&
            (int)file != dirfd(files) && !is_log((int)file))
            (void)close((int)file);
    }
    return closedir(files) == 0;
}

/* Else ps would show one more slurmstepd, or one more copy of the user's command. */
static void take_name(void)
{
    struct gl_process self;

    (void)prctl(PR_SET_NAME, NAME);
    if (gl_process_read(getpid(), &self) && self.arguments_start < self.arguments_end) {
        char *arguments = (char *)self.arguments_start; // NOLINT(performance-no-int-to-ptr)
        size_t size = self.arguments_end - self.arguments_start;

        memset(arguments, 0, size);
        memcpy(arguments, NAME, strnlen(NAME, size - 1));
    }
}

/* A kernel before 5.3 gives no descriptor for a process, and poll() then only sleeps. */
static bool task_outlasts(const struct gl_process *task, int descriptor, int64_t pause)
{
    struct pollfd end = {.fd = descriptor, .events = POLLIN};
    struct gl_process now;

    pause = pause < SHORTEST_PAUSE ? SHORTEST_PAUSE : pause;
    if (poll(&end, 1, (int)(pause < LONGEST_PAUSE ? pause : LONGEST_PAUSE)) > 0)
        return false;
    return descriptor >= 0 || (gl_process_read(task->pid, &now) && now.start == task->start);
}

static void add_process(pid_t pid, void *workers)
{
    gl_workers_add(workers, pid);
}

static void follow(const struct gl_follower *follower, struct gl_launch *launch)
{
    struct gl_reporter reporter = {.follower = follower};
    struct gl_new_processes processes;

    /* It is a copy of the daemon, whose memory and log are not for the user's debugger. */
    if (prctl(PR_SET_DUMPABLE, 0) != 0 || !close_files() || chdir("/") != 0)
        return;
    take_name();
    gl_visible_in(launch->machine, launch->environment, &launch->task.visible);

    struct gl_workers *workers = gl_workers_create(launch, gl_reporter_add, &reporter);
    int task = (int)syscall(SYS_pidfd_open, launch->process.pid, 0);

    if (!workers || !gl_new_processes_open(&processes, getpid()))
        return;
    for (int64_t pause = 0; task_outlasts(&launch->process, task, pause);) {
        gl_new_processes_list(&processes, add_process, workers);
        pause = gl_workers_look(workers) - gl_uptime();
        gl_reporter_flush_stale(&reporter);
    }
}

bool gl_follower_start(const struct gl_follower *follower, struct gl_message *error)
{
    struct gl_launch launch = {
        .machine = follower->machine,
        .level = follower->level,
        .map = follower->map,
        .environment = follower->environment,
    };
    sigset_t signals;
    sigset_t before;
    int status = 0;

    if (!gl_process_read(getpid(), &launch.process) || !gl_thread_cpus(0, &launch.task.cpus))
        return gl_message_set(error, "cannot read /proc");
    (void)sigfillset(&signals);
    (void)sigprocmask(SIG_SETMASK, &signals, &before);

    /* The child ends at once, so that its own child is not the program's. */
    pid_t child = fork();

    if (child == 0) {
        child = fork();
        if (child == 0)
            follow(follower, &launch);
        _exit(child < 0 ? errno : 0);
    }

    int cause = child < 0 ? errno : 0;

    if (child > 0 && waitpid(child, &status, 0) == child)
        cause = WEXITSTATUS(status);
    (void)sigprocmask(SIG_SETMASK, &before, NULL);
    return !cause || gl_message_set(error, "cannot start a process: %s", strerror(cause));
}
