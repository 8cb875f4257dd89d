/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "spank/plugin.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "spank/environment.h"

#define CPUS_PER_TASK "SLURM_CPUS_PER_TASK"
#define CPUS_PER_GPU "SLURM_CPUS_PER_GPU"
#define MEM_PER_GPU "SLURM_MEM_PER_GPU"
#define TRES_PER_TASK "SLURM_TRES_PER_TASK"

static bool is_ours(const char *list, const char *name)
{
    return gl_span_in_list(gl_span_of(name), list);
}

void gl_sizes_forget(void)
{
    static const char *const names[] = {CPUS_PER_TASK, CPUS_PER_GPU, MEM_PER_GPU, TRES_PER_TASK};

    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (is_ours(getenv(GL_SIZES_VARIABLE), names[i]))
            unsetenv(names[i]);
    }
    unsetenv(GL_SIZES_VARIABLE);
}

void gl_sizes_export(const struct gl_tag *tag)
{
    uint64_t per_task = gl_tag_added(tag, "-c");
    uint64_t per_gpu = gl_tag_added(tag, "--cpus-per-gpu=");
    const char *name = per_task ? CPUS_PER_TASK : CPUS_PER_GPU;
    char count[sizeof "18446744073709551615"];

    if (!(gl_tag_additions(tag) & GL_ADDED_CPUS) || getenv(CPUS_PER_TASK) || getenv(CPUS_PER_GPU))
        return;
    (void)snprintf(count, sizeof count, "%" PRIu64, per_task ? per_task : per_gpu);
    if (setenv(name, count, 1) == 0)
        (void)setenv(GL_SIZES_VARIABLE, name, 1);
}

static uint64_t number_in(spank_t spank, const char *name)
{
    uint64_t number = 0;

    return gl_span_number(gl_span_of(gl_environment_get(spank, name)), UINT32_MAX, &number) ? number
                                                                                            : 0;
}

/* Slurm itself keeps SLURM_CPUS_PER_TASK up to date. srun fails where the others disagree. */
void gl_sizes_correct(spank_t spank)
{
    struct gl_message ours;
    const char *list = gl_environment_get(spank, GL_SIZES_VARIABLE);
    const char *step = gl_environment_get(spank, "SLURM_STEP_ID");

    /* 26.05 gives a batch script a negative one. */
    if (!list || (step && *step != '-'))
        return;
    gl_message_set(&ours, "%s", list);
    if (is_ours(ours.text, MEM_PER_GPU) &&
        (number_in(spank, "SLURM_MEM_PER_NODE") || number_in(spank, "SLURM_MEM_PER_CPU")))
        gl_environment_set(spank, MEM_PER_GPU, NULL);
    if (is_ours(ours.text, CPUS_PER_GPU) &&
        number_in(spank, CPUS_PER_GPU) * number_in(spank, "SLURM_GPUS_ON_NODE") >
            number_in(spank, "SLURM_CPUS_ON_NODE"))
        gl_environment_set(spank, CPUS_PER_GPU, NULL);

    struct gl_span rest = gl_span_of(gl_environment_get(spank, TRES_PER_TASK));
    if (is_ours(ours.text, TRES_PER_TASK) && number_in(spank, CPUS_PER_TASK) &&
        gl_span_skip(&rest, "cpu=")) {
        struct gl_message corrected;

        gl_span_cut(&rest, ',');
        gl_message_set(&corrected, "cpu=%" PRIu64 "%s%.*s", number_in(spank, CPUS_PER_TASK),
                       rest.start ? "," : "", GL_SPAN_ARGS(rest));
        gl_environment_set(spank, TRES_PER_TASK, corrected.text);
    }
}
