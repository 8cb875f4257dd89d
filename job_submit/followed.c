/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The file: its heading, a line "ID DEADLINE" for each job, and last "next ID". */
#include "job_submit/followed.h"

#include <stdio.h>
#include <stdlib.h>

#include "job_submit/state_file.h"

#define HEADING "gpu-locality jobs 1\n"

static size_t place_of(const struct gl_followed *followed, uint32_t id)
{
    size_t low = 0;
    size_t high = followed->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (followed->jobs[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct gl_followed_job *gl_followed_add(struct gl_followed *followed, uint32_t id)
{
    size_t place = place_of(followed, id);

    if (place < followed->count && followed->jobs[place].id == id) {
        followed->jobs[place].dropped = false;
        return &followed->jobs[place];
    }
    if (followed->count == followed->room) {
        size_t room = 2 * followed->room + 64;
        struct gl_followed_job *jobs = reallocarray(followed->jobs, room, sizeof *jobs);

        if (!jobs)
            return NULL;
        followed->jobs = jobs;
        followed->room = room;
    }

    struct gl_followed_job *job = &followed->jobs[place];

    memmove(job + 1, job, (followed->count++ - place) * sizeof *job);
    *job = (struct gl_followed_job){.id = id, .unseen = true};
    return job;
}

void gl_followed_compact(struct gl_followed *followed)
{
    size_t kept = 0;

    for (size_t i = 0; i < followed->count; i++) {
        if (!followed->jobs[i].dropped)
            followed->jobs[kept++] = followed->jobs[i];
    }
    followed->count = kept;
    /* Or the longest queue that there ever was would keep its memory. */
    if (!kept) {
        free(followed->jobs);
        followed->jobs = NULL;
        followed->room = 0;
    }
}

static bool parse(struct gl_span rest, struct gl_followed *followed)
{
    if (!gl_span_skip(&rest, HEADING))
        return false;
    for (;;) {
        struct gl_span value = gl_span_cut(&rest, '\n');
        struct gl_span key = gl_span_cut(&value, ' ');
        uint64_t id = 0;
        uint64_t number = 0;

        if (!rest.start || !gl_span_number(value, UINT32_MAX, &number))
            return false;
        if (gl_span_is(key, "next")) {
            followed->next_id = (uint32_t)number;
            return true;
        }

        struct gl_followed_job *job = gl_span_number(key, UINT32_MAX, &id) && id
                                          ? gl_followed_add(followed, (uint32_t)id)
                                          : NULL;

        if (!job)
            return false;
        job->deadline = (uint32_t)number;
    }
}

void gl_followed_restore(struct gl_followed *followed, const char *folder)
{
    size_t length = 0;
    char *text = gl_state_read(folder, GL_FOLLOWED_FILE_NAME, &length);

    followed->count = 0;
    followed->next_id = 0;
    if (text && !parse((struct gl_span){text, length}, followed))
        followed->count = 0;
    free(text);
}

bool gl_followed_save(const struct gl_followed *followed, const char *folder)
{
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);

    if (!stream)
        return false;

    bool saved = fputs(HEADING, stream) >= 0;

    for (size_t i = 0; saved && i < followed->count; i++)
        saved = fprintf(stream, "%u %u\n", followed->jobs[i].id, followed->jobs[i].deadline) > 0;
    saved = saved && fprintf(stream, "next %u\n", followed->next_id) > 0;
    saved = fclose(stream) == 0 && saved && text &&
            gl_state_write(folder, GL_FOLLOWED_FILE_NAME, (struct gl_span){text, length});
    free(text);
    return saved;
}
