/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the plugins would know of the site: its node shapes, its rules and plugstack.conf. */
#ifndef GL_CLI_SITE_POLICY_H
#define GL_CLI_SITE_POLICY_H

#include <slurm/slurm.h>

#include "cli/command.h"
#include "cli/site/plugstack.h"

struct gl_policy {
    struct gl_conf slurm_conf;      /* empty where this host has none */
    const slurm_conf_t *controller; /* NULL unless the shapes are live */
    char *shapes_path;              /* NULL if they are live */
    char *shapes;
    char *rules_path; /* NULL if there is no rules file */
    struct gl_rules *rules;
    struct gl_cluster *cluster;
    struct gl_plugstack plugstack;
};

/* These tell the user what went wrong. Start with all zero, and end with gl_policy_clear. */

/* From the file, if one is given. Else from the controller or, if that is down, its snapshot. */
enum gl_exit gl_policy_read_shapes(struct gl_policy *site, const char *shapes_path);

/* Then the rest, with the site's own rules unless a file is given. */
enum gl_exit gl_policy_load(struct gl_policy *site, const char *rules_path);

void gl_policy_clear(struct gl_policy *site);

#endif
