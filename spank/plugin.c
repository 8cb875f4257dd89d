/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The entry points. On a node none of them fails, since a failure there can drain the node. */
#include <slurm/spank.h>

#include "common/arguments.h"
#include "spank/plugin.h"

SPANK_PLUGIN(gpu_locality, 1)

static struct gl_arguments arguments;

static bool in_client(void)
{
    return spank_context() == S_CTX_LOCAL || spank_context() == S_CTX_ALLOCATOR;
}

static int take_option(int id, const char *value, int remote)
{
    (void)id;
    return remote || gl_client_take_option(value) ? 0 : -1;
}

static void read_arguments(int count, char **words)
{
    for (int i = 0; i < count; i++) {
        struct gl_message error;
        struct gl_message line;

        if (gl_arguments_add(&arguments, words[i], &error))
            continue;
        gl_message_set(&line, "plugstack.conf: ignoring \"%.80s\": %s", words[i], error.text);
        slurm_error("gpu-locality: %s", line.text);
    }
}

int slurm_spank_init(spank_t spank, int ac, char *argv[])
{
    static struct spank_option option = {
        .name = "gpu-locality",
        .arginfo = "LEVEL",
        .usage = "Keep GPUs and CPUs together: none, node, socket or numa, then any of @TIME "
                 "(the longest wait for a socket) ,strict ,verbose ,narrow ,mem ,nic "
                 ",map=block|cyclic. \"help\" explains them",
        .has_arg = 1,
        .cb = take_option,
    };

    read_arguments(ac, argv);
    if (spank_option_register(spank, &option) != ESPANK_SUCCESS)
        slurm_error("gpu-locality: cannot register --gpu-locality");
    if (in_client())
        gl_client_start();
    return 0;
}

int slurm_spank_init_post_opt(spank_t spank, int ac, char *argv[])
{
    (void)ac, (void)argv;
    if (in_client())
        return gl_client_submit(spank, &arguments) ? 0 : -1;
    if (spank_context() == S_CTX_REMOTE)
        gl_step_choose(spank, &arguments);
    return 0;
}

int slurm_spank_local_user_init(spank_t spank, int ac, char *argv[])
{
    (void)ac, (void)argv;
    gl_client_launch(spank);
    return 0;
}

int slurm_spank_user_init(spank_t spank, int ac, char *argv[])
{
    (void)ac, (void)argv;
    gl_step_prepare(spank);
    return 0;
}

int slurm_spank_task_init(spank_t spank, int ac, char *argv[])
{
    (void)ac, (void)argv;
    gl_sizes_correct(spank);
    gl_step_bind_task(spank);
    return 0;
}
