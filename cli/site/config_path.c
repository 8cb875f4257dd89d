/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/site/files.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* libslurm has this compiled in, and does not tell. */
#ifndef GL_SLURM_SYSCONFDIR
#define GL_SLURM_SYSCONFDIR "/etc/slurm"
#endif

static const char installed[] = GL_SLURM_SYSCONFDIR "/slurm.conf";
static const char cached[] = "/run/slurm/conf/slurm.conf";

const char *gl_slurm_conf_path(void)
{
    const char *chosen = getenv("SLURM_CONF");

    if (chosen)
        return chosen;
    return access(installed, F_OK) != 0 && access(cached, F_OK) == 0 ? cached : installed;
}

char *gl_config_path(const char *name)
{
    return gl_path_beside(gl_slurm_conf_path(), name);
}

bool gl_configless(void)
{
    const char *conf = gl_slurm_conf_path();

    /* Inside a job, SLURM_CONF names the cache in slurmd's spool directory. */
    if (strcmp(conf, cached) == 0 || strstr(conf, "/conf-cache/"))
        return true;
    return !getenv("SLURM_CONF") && getenv("SLURM_CONF_SERVER") && access(conf, F_OK) != 0;
}
