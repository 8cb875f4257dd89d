/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "spank/environment.h"

#include "binding/visible.h"

/* spank_getenv would copy the value, and cut a long one. */
const char *gl_environment_get(spank_t spank, const char *name)
{
    char **entries = NULL;

    (void)spank_get_item(spank, S_JOB_ENV, &entries);
    return gl_variable_in(entries, name);
}

void gl_environment_set(spank_t spank, const char *name, const char *value)
{
    if (!value || !*value)
        (void)spank_unsetenv(spank, name);
    else if (spank_setenv(spank, name, value, 1) != ESPANK_SUCCESS)
        slurm_error("gpu-locality: cannot set %s", name);
}
