/* SPDX-License-Identifier: GPL-2.0-or-later */
/* On a node: what is wanted for a step, out of all that the user and the site have said. */
#ifndef GL_SPANK_CHOICE_H
#define GL_SPANK_CHOICE_H

#include <slurm/spank.h>
#include <stdint.h>

#include "common/arguments.h"
#include "common/tag.h"

/* How far the plugin goes. */
enum gl_step_action {
    GL_STEP_BIND,
    GL_STEP_KEEP,  /* all but the CPUs, which the user bound or the level leaves alone */
    GL_STEP_TELL,  /* action=audit: it changes nothing, and says what is far */
    GL_STEP_YIELD, /* a site's level, and the user's --cpu-bind: only the log */
    GL_STEP_LOG,   /* the site's level under Mode=audit: only the log */
};

struct gl_choice {
    uint32_t job_id;
    uint32_t step_id;
    bool is_script;  /* a batch script or salloc's shell, which starts the real tasks */
    bool has_others; /* the step also runs elsewhere than in this slurmstepd */
    bool got_gpus;   /* Slurm gave it some; if not, it may still reach those of a whole node */

    struct gl_option option; /* strict also if action= says so, and only if a step may be ended */
    enum gl_chooser chooser; /* of the level */
    struct gl_option flags;  /* those that the user gave without a level */
    enum gl_step_action action;
    bool may_yield; /* a site's level with --cpu-bind, where gl_choice_yield is yet to decide */
    bool job_asked; /* the job had socket or numa when it was submitted */
    enum gl_socket_state socket;
    bool task_per_node;        /* a batch job whose CPUs, which a rule gave it, are not tasks */
    struct gl_message warning; /* something that was passed over; may be empty */
};

/*
 * Returns false if nothing is to be done for the step. For a step with GPUs whose srun has not
 * fetched the job's tag, it asks the controller; otherwise it reads only the environment.
 */
bool gl_choose(spank_t spank, const struct gl_arguments *arguments, struct gl_choice *choice);

/* Leaves the CPUs where the user's --cpu-bind has put them, if may_yield is set. */
void gl_choice_yield(struct gl_choice *choice);

#endif
