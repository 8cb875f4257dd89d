/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Strings for Slurm to own. Its own formatting would add a tenth to the time in the hook. */
#ifndef GL_JOB_SUBMIT_TEXT_H
#define GL_JOB_SUBMIT_TEXT_H

#include "common/span.h"

/* Replaces *text, which may be NULL, by the pieces in a row. They may point into it. */
void gl_text_replace(char **text, const struct gl_span *pieces, size_t count);

#endif
