/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options that one source gives: a command line, a script's lines, or the environment. */
#ifndef GL_CLI_SBATCH_OPTIONS_H
#define GL_CLI_SBATCH_OPTIONS_H

#include "cli/sbatch.h"
#include "cli/sbatch_table.h"

/* All zero means none. The texts are borrowed from the source. */
struct gl_sbatch_options {
    struct gl_sbatch_value value[GL_KEY_COUNT];
};

struct gl_sbatch_words {
    int count;
    char **words;          /* the first is passed over */
    const char *file;      /* NULL for a command line */
    const unsigned *lines; /* of each word, in a file */
};

/*
 * Reads up to the first word that is no option, and returns its index; or returns -1 with the
 * cause. A long option that sbatch lacks may be a SPANK plugin's: it gets a warning.
 */
int gl_sbatch_options_read(const struct gl_sbatch *sbatch, const struct gl_sbatch_words *source,
                           struct gl_sbatch_options *options, struct gl_message *error);

bool gl_sbatch_options_from_environment(const struct gl_sbatch *sbatch,
                                        struct gl_sbatch_options *options,
                                        struct gl_message *error);

/* What the later source gives wins. */
void gl_sbatch_options_overlay(struct gl_sbatch_options *options,
                               const struct gl_sbatch_options *later);

#endif
