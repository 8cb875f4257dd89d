/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reaches the controller without libslurm's ways of failing: fatal(), or a minute of retries. */
#ifndef GL_CLI_SITE_CONNECTION_H
#define GL_CLI_SITE_CONNECTION_H

#include <slurm/slurm.h>

#include "common/message.h"

/*
 * Returns the controller's configuration, which lasts as long as the command; libslurm's calls and
 * gl_controller_shapes may be used from then on. Otherwise returns NULL with the cause: at once
 * without a slurm.conf or SLURM_CONF_SERVER (DNS is not searched), or if the controllers are down.
 * One that is busy gets the site's MessageTimeout, up to 30 seconds.
 * A second call gives the first one's answer.
 */
const slurm_conf_t *gl_connect(struct gl_message *error);

#endif
