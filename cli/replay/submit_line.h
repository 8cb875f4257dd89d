/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The options in accounting's SubmitLine that bear on a request. Slurm joins the words with blanks
 * and keeps no quotes, and the line has nothing of a script's #SBATCH lines.
 */
#ifndef GL_CLI_REPLAY_SUBMIT_LINE_H
#define GL_CLI_REPLAY_SUBMIT_LINE_H

#include <limits.h>

#include "cli/sbatch_table.h"
#include "rules/cluster/request.h"

enum {
    GL_SUBMIT_LINE_MAX = 4096,
    GL_SUBMIT_LINE_WORDS = 64
};

struct gl_submit_line {
    enum gl_client client;
    bool is_whole; /* no option can have stood elsewhere, or have been missed */
    size_t length;
    char options[GL_SUBMIT_LINE_MAX]; /* each as "--name=value" and a NUL */
};

/* A release's options, for a quick search. */
struct gl_option_index {
    size_t count;
    const struct gl_sbatch_option *by_name[GL_SBATCH_OPTIONS_MAX];
    const struct gl_sbatch_option *by_letter[UCHAR_MAX + 1];
};

void gl_option_index_build(struct gl_option_index *index, uint32_t release);

void gl_submit_line_read(const struct gl_option_index *index, struct gl_span text,
                         struct gl_submit_line *line);

#endif
