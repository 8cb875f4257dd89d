/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "workers/rank.h"

#include <stdlib.h>

#include "workers/process.h"

/* Where launchers nest, as in "mpirun torchrun", the inner one comes first. */
static const struct {
    const char *number;
    const char *count;
} variables[GL_LAUNCHER_COUNT] = {
    [GL_LAUNCHER_TORCHRUN] = {"LOCAL_RANK", "LOCAL_WORLD_SIZE"},
    [GL_LAUNCHER_DEEPSPEED] = {"LOCAL_RANK", "LOCAL_SIZE"},
    [GL_LAUNCHER_OPEN_MPI] = {"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
    [GL_LAUNCHER_MPICH] = {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
};

static bool read_rank(char *const *environment, enum gl_launcher launcher, struct gl_rank *rank)
{
    struct gl_span number_text =
        gl_span_of(gl_variable_in(environment, variables[launcher].number));
    struct gl_span count_text = gl_span_of(gl_variable_in(environment, variables[launcher].count));
    uint64_t number;
    uint64_t count;

    if (!gl_span_number(count_text, INT_MAX, &count) || count < 2 ||
        !gl_span_number(number_text, count - 1, &number))
        return false;
    *rank = (struct gl_rank){launcher, (int)number, (int)count};
    return true;
}

static bool has_rank(char *const *environment, const struct gl_rank *rank)
{
    struct gl_rank own;

    return read_rank(environment, rank->launcher, &own) && own.number == rank->number &&
           own.count == rank->count;
}

bool gl_rank_of(char *const *environment, char *const *inherited, struct gl_rank *rank)
{
    for (enum gl_launcher launcher = 0; launcher < GL_LAUNCHER_COUNT; launcher++) {
        if (read_rank(environment, launcher, rank) && !has_rank(inherited, rank))
            return true;
    }
    return false;
}

pid_t gl_launcher_of(pid_t worker, const struct gl_rank *rank)
{
    struct gl_process process = {.parent = worker};

    for (bool ranked = true; ranked && gl_process_read(process.parent, &process);) {
        char **environment = gl_process_strings(process.parent, "environ");

        ranked = has_rank(environment, rank);
        free(environment);
    }
    return process.parent;
}

void gl_visible_in(const struct gl_machine *machine, char *const *environment,
                   struct gl_visible *visible)
{
    struct gl_gpu_variables gpu_variables = gl_gpu_variables_of(environment);

    gl_visible_find(machine, "/", &gpu_variables, visible);
}
