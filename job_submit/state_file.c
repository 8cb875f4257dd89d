/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "job_submit/state_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    STATE_MAX_BYTES = 64 << 20
};

static bool join(char path[PATH_MAX], const char *folder, const char *name, const char *suffix)
{
    if (snprintf(path, PATH_MAX, "%s/%s%s", folder, name, suffix) < PATH_MAX)
        return true;
    errno = ENAMETOOLONG;
    return false;
}

static char *read_whole(int file, size_t *length)
{
    struct stat status;

    if (fstat(file, &status) != 0)
        return NULL;
    if (!S_ISREG(status.st_mode) || status.st_size > STATE_MAX_BYTES) {
        errno = S_ISREG(status.st_mode) ? EFBIG : EINVAL;
        return NULL;
    }
    size_t size = (size_t)status.st_size;
    char *text = malloc(size + 1);
    if (!text)
        return NULL;
    *length = 0;
    for (ssize_t got = 1; got != 0 && *length < size; *length += (size_t)got) {
        got = TEMP_FAILURE_RETRY(read(file, text + *length, size - *length));
        if (got < 0) {
            free(text);
            return NULL;
        }
    }
    text[*length] = '\0';
    return text;
}

char *gl_state_read(const char *folder, const char *name, size_t *length)
{
    char path[PATH_MAX];
    int file = join(path, folder, name, "") ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;

    if (file < 0)
        return NULL;
    char *text = read_whole(file, length);
    int cause = errno;
    close(file);
    errno = cause;
    return text;
}

static bool write_and_close(int file, struct gl_span text)
{
    ssize_t put = 0;

    for (size_t done = 0; put >= 0 && done < text.length; done += (size_t)put)
        put = TEMP_FAILURE_RETRY(write(file, text.start + done, text.length - done));
    if (put >= 0 && fsync(file) == 0)
        return close(file) == 0;
    int cause = errno;
    close(file);
    errno = cause;
    return false;
}

bool gl_state_write(const char *folder, const char *name, struct gl_span text)
{
    char path[PATH_MAX];
    char temporary[PATH_MAX];

    if (!join(path, folder, name, "") || !join(temporary, folder, name, ".new"))
        return false;
    /* An old and a new slurmctld overlap in a reconfigure: they must never write one inode. */
    unlink(temporary);
    int file = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return false;
    if (write_and_close(file, text) && rename(temporary, path) == 0)
        return true;
    int cause = errno;
    unlink(temporary);
    errno = cause;
    return false;
}
