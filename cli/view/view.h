/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A step's tasks on a machine, as `plan` and `show` present them: in text, as SVG and as JSON. */
#ifndef GL_CLI_VIEW_VIEW_H
#define GL_CLI_VIEW_VIEW_H

#include <json.h>
#include <stdio.h>

#include "binding/plan.h"

enum {
    /* Who is on a CPU, if not one task. */
    GL_CPU_IDLE = -1,
    GL_CPU_SHARED = -2,
    GL_CPU_FOREIGN = -3, /* it is not the step's */

    GL_FIRST_NIC = GL_MAX_GPUS, /* in a set of devices, the cards come after the GPUs */

    GL_ABSENT = -1, /* the rank of a task that is left out */
};

/* From the best to the worst. */
enum gl_mark {
    GL_MARK_LOCAL,
    GL_MARK_SPREAD, /* it has several GPUs, and is beside some only, or with some CPUs only */
    GL_MARK_UNKNOWN,
    GL_MARK_SOCKET,
    GL_MARK_FAR,
    GL_MARK_COUNT,
};

struct gl_view {
    struct gl_message title;
    const struct gl_machine *machine;
    struct gl_step step;
    int ranks[GL_MAX_TASKS]; /* SLURM_PROCID, by SLURM_LOCALID */

    /* The rest is filled by gl_view_plan. */
    struct gl_binding *bindings;
    int owner[GL_MAX_CPUS];          /* a SLURM_LOCALID, or GL_CPU_* */
    enum gl_mark worst[GL_MAX_CPUS]; /* of the tasks on each CPU */
    int marked[GL_MARK_COUNT];       /* tasks */
};

/* Plans or judges the step. It ends the command without memory. The caller frees the bindings. */
void gl_view_plan(struct gl_view *view);

enum gl_mark gl_view_mark(const struct gl_view *view, int task);

/* "local", "far" and so on; and '!' for far, '~' for the socket only, or else ' '. */
const char *gl_mark_name(enum gl_mark mark);
char gl_mark_sign(enum gl_mark mark);

/* The GPUs that a task uses. A set of CPUs serves as a set of numbers. */
struct gl_cpus gl_view_gpus(const struct gl_view *view, int task);

/* The CPUs of one NUMA node on one socket, as a grid with a column for each core. */
struct gl_grid {
    int socket;
    int numa;
    int cores;
    int threads;                     /* the most of any core */
    bool opens_socket;               /* it is the first on its socket */
    int16_t starts[GL_MAX_CPUS + 1]; /* where each core begins in the machine's order */
};

/* Turns a zeroed grid into the first, and any other into the next. False after the last. */
bool gl_grid_next(const struct gl_machine *machine, struct gl_grid *grid);

/* GL_NOWHERE if the core has fewer threads. */
int gl_grid_cpu(const struct gl_machine *machine, const struct gl_grid *grid, int core, int thread);

/* Whether the core has another level 3 cache than the one before it. */
bool gl_grid_opens_cache(const struct gl_machine *machine, const struct gl_grid *grid, int core);

/* The GPUs and cards with just this socket and NUMA node, of which either may be GL_NOWHERE. */
struct gl_cpus gl_devices_at(const struct gl_machine *machine, int socket, int numa);

/*
 * The words that both pictures have, in words.c. Each fills a message.
 */
void gl_words_machine(const struct gl_machine *machine, struct gl_message *words);
void gl_words_device(const struct gl_view *view, int device, struct gl_message *words);
void gl_words_cell(const struct gl_view *view, int cpu, struct gl_message *words);
void gl_words_row(const struct gl_machine *machine, const struct gl_grid *grid, int first_core,
                  int end_core, int thread, struct gl_message *words);

/* Writes the key to the picture, the table of tasks and the sum, within 80 columns. */
void gl_view_write_table(const struct gl_view *view, FILE *out);

/* Writes text from this column on, and breaks it after blanks and commas to stay within 80. */
void gl_write_wrapped(FILE *out, const char *text, int column, int indent);

void gl_view_print(const struct gl_view *view);
void gl_view_write_svg(const struct gl_view *view, FILE *out);

/* {"tasks": [], "gpus": [...]}. gl_view_add_json adds to "tasks"; step may be NULL. */
struct json_object *gl_machine_json(const struct gl_machine *machine);
struct json_object *gl_task_json(const struct gl_view *view, int task, const char *step);
void gl_view_add_json(const struct gl_view *view, const char *step, struct json_object *answer);

#endif
