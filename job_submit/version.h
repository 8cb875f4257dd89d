/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lets slurmctld load the plugin in any micro version of the release that it was built for. */
#ifndef GL_JOB_SUBMIT_VERSION_H
#define GL_JOB_SUBMIT_VERSION_H

/* Names both versions in the log, if they differ. */
void gl_version_log(void);

#endif
