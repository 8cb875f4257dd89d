/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "job_submit/text.h"

#include "job_submit/slurmctld.h"

void gl_text_replace(char **text, const struct gl_span *pieces, size_t count)
{
    size_t size = 1;

    for (size_t i = 0; i < count; i++)
        size += pieces[i].length;

    char *joined = slurm_xcalloc(1, size, false, false, __FILE__, __LINE__, __func__);
    char *end = joined;

    for (size_t i = 0; i < count; i++) {
        if (pieces[i].length)
            end = mempcpy(end, pieces[i].start, pieces[i].length);
    }
    *end = '\0';
    slurm_xfree((void **)text);
    *text = joined;
}
