/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Another site's plugin, which ends task 1 before ours is called for it. */
#include <slurm/spank.h>
#include <unistd.h>

SPANK_PLUGIN(lose_task, 1)

int slurm_spank_task_init(spank_t spank, int ac, char *argv[])
{
    int id = 0;

    (void)ac, (void)argv;
    if (spank_get_item(spank, S_TASK_ID, &id) == ESPANK_SUCCESS && id == 1)
        _exit(0);
    return 0;
}
