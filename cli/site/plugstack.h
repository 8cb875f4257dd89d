/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds our SPANK plugin's line in plugstack.conf, as Slurm reads that file and its includes. */
#ifndef GL_CLI_SITE_PLUGSTACK_H
#define GL_CLI_SITE_PLUGSTACK_H

#include <limits.h>

#include "cli/site/files.h"
#include "common/arguments.h"

#define GL_SPANK_FILE_NAME "spank_gpu_locality.so"

struct gl_plugstack_line {
    char file[PATH_MAX];
    unsigned number; /* 0 if there is no such line */
    char plugin[PATH_MAX];
};

struct gl_plugstack {
    char path[PATH_MAX];           /* of the main file */
    struct gl_plugstack_line ours; /* the first that names our plugin, which Slurm goes by */
    struct gl_plugstack_line last; /* of any other plugin, if it comes after ours */
    bool required;
    bool ends_in_cr; /* to Slurm, the CR of a CRLF is part of the last word */
    struct gl_arguments arguments;
    struct gl_message wrong_argument; /* the first that the plugin ignores, and why; or empty */
};

/* A missing file is an empty one, as it is to Slurm. */
bool gl_plugstack_read(const struct gl_conf *slurm_conf, struct gl_plugstack *plugstack,
                       struct gl_message *error);

#endif
