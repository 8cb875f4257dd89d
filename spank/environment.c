/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "spank/environment.h"

#include <string.h>

/* spank_getenv would copy the value, and cut a long one. */
const char *gl_environment_get(spank_t spank, const char *name)
{
    size_t length = strlen(name);
    char **entries = NULL;

    (void)spank_get_item(spank, S_JOB_ENV, &entries);
    for (; entries && *entries; entries++) {
        if (strncmp(*entries, name, length) == 0 && (*entries)[length] == '=')
            return *entries + length + 1;
    }
    return NULL;
}

void gl_environment_set(spank_t spank, const char *name, const char *value)
{
    if (!value || !*value)
        (void)spank_unsetenv(spank, name);
    else if (spank_setenv(spank, name, value, 1) != ESPANK_SUCCESS)
        slurm_error("gpu-locality: cannot set %s", name);
}
