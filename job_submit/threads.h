/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The plugin's two threads, which do all of its I/O. */
#ifndef GL_JOB_SUBMIT_THREADS_H
#define GL_JOB_SUBMIT_THREADS_H

/* Puts the rules and the saved shapes in force, and starts the threads if they do not run yet. */
void gl_threads_start(void);

/* Lets them rest until the next start. It does not wait: one may be in an RPC to our caller. */
void gl_threads_pause(void);

/* For the hooks: the thread that follows jobs does not wait for its next round. */
void gl_threads_wake(void);

#endif
