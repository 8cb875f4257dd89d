/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "job_submit/file_stamps.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

struct gl_file_stamp {
    const char *path;
    int error;
    dev_t device;
    ino_t inode;
    off_t size;
    struct timespec changed; /* unlike the modification time, cp -p and rsync cannot set it */
};

static struct gl_file_stamp take_stamp(const char *path)
{
    /* NFS answers stat from a cache for up to a minute, but asks the server at each open. */
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat status = {0};
    int error = file < 0 || fstat(file, &status) != 0 ? errno : 0;

    if (file >= 0)
        close(file);
    return (struct gl_file_stamp){path,          error,          status.st_dev,
                                  status.st_ino, status.st_size, status.st_ctim};
}

void gl_file_stamps_add(struct gl_file_stamps *stamps, const char *path)
{
    const char *copy = gl_pool_string(&stamps->pool, gl_span_of(path));
    struct gl_file_stamp *files =
        gl_pool_grow(&stamps->pool, stamps->files, stamps->count, sizeof *files);

    if (!copy || !files)
        return;
    stamps->files = files;
    files[stamps->count++] = take_stamp(copy);
}

bool gl_file_stamps_current(const struct gl_file_stamps *stamps)
{
    for (size_t i = 0; i < stamps->count; i++) {
        const struct gl_file_stamp *then = &stamps->files[i];
        struct gl_file_stamp now = take_stamp(then->path);

        if (now.error != then->error || now.device != then->device || now.inode != then->inode ||
            now.size != then->size || now.changed.tv_sec != then->changed.tv_sec ||
            now.changed.tv_nsec != then->changed.tv_nsec)
            return false;
    }
    return stamps->count && !stamps->pool.exhausted;
}

static double seconds(struct timespec time)
{
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double last_touched(const struct gl_file_stamp *stamp)
{
    char path[PATH_MAX];

    if (stamp->error != ENOENT)
        return seconds(stamp->changed);
    snprintf(path, sizeof path, "%s", stamp->path);
    return seconds(take_stamp(dirname(path)).changed);
}

double gl_file_stamps_age(const struct gl_file_stamps *stamps)
{
    struct timespec now;
    double last = 0;

    for (size_t i = 0; i < stamps->count; i++) {
        double touched = last_touched(&stamps->files[i]);

        last = touched > last ? touched : last;
    }
    clock_gettime(CLOCK_REALTIME, &now);
    return seconds(now) - last;
}

void gl_file_stamps_clear(struct gl_file_stamps *stamps)
{
    gl_pool_free(&stamps->pool);
    *stamps = (struct gl_file_stamps){0};
}
