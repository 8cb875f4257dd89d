/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Splits a job script's #SBATCH lines into words, as sbatch does. It reads no file. */
#ifndef GL_CLI_SBATCH_SCRIPT_H
#define GL_CLI_SBATCH_SCRIPT_H

#include "cli/sbatch.h"

struct gl_script {
    char **words;    /* words[0] is no word, since getopt_long passes over the first */
    unsigned *lines; /* of each word */
    size_t part_count;
    /* Part i of a heterogeneous job has the words from first[i] to just before first[i + 1]. */
    size_t first[GL_MAX_PARTS + 1];
    char *storage;
};

/*
 * What sbatch would refuse though its meaning is plain (CRLF, a byte order mark, no "#!") is read
 * as if it were clean, with a warning. Call gl_script_clear afterwards, also after a failure.
 */
bool gl_script_read(const struct gl_sbatch *sbatch, const char *name, struct gl_span text,
                    struct gl_script *script, struct gl_message *error);
void gl_script_clear(struct gl_script *script);

#endif
