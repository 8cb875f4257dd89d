/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "job_submit/environment.h"

#include <string.h>

#include "job_submit/slurmctld.h"
#include "job_submit/text.h"

/* The last entry of that name, as the later one wins in a job; count if there is none. */
static uint32_t find(char *const *entries, uint32_t count, const char *name)
{
    size_t length = strlen(name);

    for (uint32_t i = entries ? count : 0; i-- > 0;) {
        if (entries[i] && entries[i][0] == name[0] && strncmp(entries[i], name, length) == 0 &&
            entries[i][length] == '=')
            return i;
    }
    return count;
}

const char *gl_environment_get(char *const *entries, uint32_t count, const char *name)
{
    uint32_t place = find(entries, count, name);

    return place < count ? entries[place] + strlen(name) + 1 : NULL;
}

void gl_environment_set(char ***entries, uint32_t *count, const char *name, const char *value)
{
    struct gl_span pieces[] = {gl_span_of(name), gl_span_of("="), gl_span_of(value)};
    uint32_t place = find(*entries, *count, name);

    if (place == *count) {
        /* Some of Slurm's code looks for a NULL after the last entry. */
        slurm_xrecalloc((void **)entries, (size_t)place + 2, sizeof **entries, true, false,
                        __FILE__, __LINE__, __func__);
        (*entries)[place] = (*entries)[place + 1] = NULL;
        ++*count;
    }
    gl_text_replace(&(*entries)[place], pieces, sizeof pieces / sizeof *pieces);
}

void gl_environment_unset(char **entries, uint32_t *count, const char *name)
{
    for (uint32_t place = 0; (place = find(entries, *count, name)) < *count;) {
        slurm_xfree((void **)&entries[place]);
        memmove(entries + place, entries + place + 1, (--*count - place) * sizeof *entries);
        entries[*count] = NULL;
    }
}
