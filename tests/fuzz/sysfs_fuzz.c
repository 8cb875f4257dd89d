/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The drivers' files, the GPU variables and the planner. The input is pieces parted by '|': a
 * variable, the target of a link in /sys/class/drm, and then pieces that each replace the file that
 * their first letter picks.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "binding/plan.h"
#include "binding/topology.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/sysfs_tree.h"

#define NVIDIA "0000:01:00.0"
#define AMD "0000:02:00.0"

enum {
    TASKS = 4
};

static struct {
    const char *path;
    char sound[512];
} files[] = {
    {.path = GL_TREE_PCI "/" AMD "/vendor"},
    {.path = GL_TREE_NVIDIA "/gpus/" NVIDIA "/information"},
    {.path = GL_TREE_NVIDIA "/capabilities/gpu0/mig/gi1/ci0/access"},
    {.path = GL_TREE_KFD "/1/properties"},
    {.path = GL_TREE_KFD "/2/properties"},
};

enum {
    FILES = sizeof files / sizeof *files
};

static const struct gl_layout layout = {2, 2, 1, 1, 2, GL_THREADS_LAST};
static const char *root;

static const char *in_tree(const char *path)
{
    static char whole[2 * PATH_MAX];

    snprintf(whole, sizeof whole, "%s/%s", root, path);
    return whole;
}

/* It returns to the current folder, where libFuzzer has its inputs and leaves those that fail. */
static void plant_tree(void)
{
    char current[PATH_MAX];

    assert(getcwd(current, sizeof current));
    root = gl_tree_enter(&layout);
    gl_tree_add_nvidia(NVIDIA, 3, 0);
    gl_tree_add_nvidia("0000:03:00.0", 0, 1);
    gl_tree_add_mig(0, 1, 0);
    gl_tree_add_mig(1, 1, 0);
    gl_tree_add_pci(AMD, 0x1002, 1);
    gl_tree_add_drm(AMD, 128);
    gl_tree_add_drm(NULL, 129);
    gl_tree_add_kfd(1, 0, 0x200, 128);
    gl_tree_add_kfd(2, 0, 0x201, 129);
    for (int i = 0; i < FILES; i++) {
        FILE *file = fopen(files[i].path, "r");

        assert(file && fread(files[i].sound, 1, sizeof files[i].sound - 1, file) > 0);
        fclose(file);
    }
    assert(chdir(current) == 0 && atexit(gl_tree_leave) == 0);
}

static void check_plan(const struct gl_machine *machine, const struct gl_visible *visible)
{
    static struct gl_task tasks[TASKS];
    static struct gl_binding bindings[TASKS];
    struct gl_step step = {GL_LEVEL_NUMA, .map = GL_MAP_CYCLIC, .cpus = machine->cpus,
                           .task_count = TASKS, .tasks = tasks};

    for (int shared = 0; shared < 2; shared++) {
        for (int i = 0; i < TASKS; i++) {
            tasks[i].cpus = shared ? machine->cpus : (struct gl_cpus){0};
            tasks[i].visible = *visible;
            gl_cpus_add(&tasks[i].cpus, machine->order[i % machine->cpu_count]);
        }
        assert(gl_plan(machine, &step, bindings, &(struct gl_message){""}));
        for (int i = 0; i < TASKS; i++) {
            assert(gl_cpus_within(&bindings[i].cpus, &machine->cpus));
            assert(shared ? !gl_cpus_empty(&bindings[i].cpus)
                          : gl_cpus_count(&bindings[i].cpus) == 1);
        }
    }
}

static void check_machine(const struct gl_machine *machine, const char *variable)
{
    const struct gl_gpu_variables sets[] = {
        {.cuda = variable}, {.rocr = variable}, {.rocr = "1,0", .hip = variable}, {.ze = variable}};
    struct gl_visible visible;

    for (int i = 0; i < machine->gpu_count; i++) {
        const struct gl_gpu *gpu = &machine->gpus[i];

        assert(i == 0 || machine->gpus[i - 1].pci < gpu->pci);
        assert(!gl_cpus_empty(&gpu->numa_cpus));
        assert(gl_cpus_within(&gpu->numa_cpus, &gpu->socket_cpus));
        assert(gl_cpus_within(&gpu->socket_cpus, &machine->cpus));
    }
    for (size_t set = 0; set < sizeof sets / sizeof *sets; set++) {
        gl_visible_find(machine, root, &sets[set], &visible);
        for (int i = 0; i < visible.count; i++)
            assert(visible.gpus[i] >= GL_NOWHERE && visible.gpus[i] < machine->gpu_count);
        check_plan(machine, &visible);
    }
}

void gl_fuzz(char *text, size_t length)
{
    static bool damaged[FILES];
    struct gl_span rest = {text, length};
    char target[256];

    if (!root)
        plant_tree();
    text[gl_span_cut(&rest, '|').length] = '\0';

    struct gl_span link = gl_span_cut(&rest, '|');

    /* It is only ever read as text. */
    snprintf(target, sizeof target, "./%.*s", GL_SPAN_ARGS(link));
    gl_tree_link(in_tree("sys/class/drm/renderD129"), target);
    for (int i = 0; i < FILES; i++) {
        if (damaged[i])
            gl_tree_write(in_tree(files[i].path), gl_span_of(files[i].sound));
        damaged[i] = false;
    }
    for (int i = 0; i < FILES && rest.length > 0; i++) {
        struct gl_span piece = gl_span_cut(&rest, '|');

        if (piece.length == 0)
            continue;

        int file = (unsigned char)(piece.start[0] - 'a') % FILES;

        gl_tree_write(in_tree(files[file].path),
                      (struct gl_span){piece.start + 1, piece.length - 1});
        damaged[file] = true;
    }

    /* hwloc, which would take nearly all the time, is left out. */
    struct gl_machine *machine = gl_layout_machine(&layout, "");
    struct gl_sysfs sysfs = {.root = open(root, O_PATH | O_DIRECTORY)};

    gl_drivers_read(&sysfs, machine);
    close(sysfs.root);
    for (int gpu = 0; gpu < machine->gpu_count; gpu++) {
        struct gl_cpus near = gl_layout_part(&layout, GL_PART_NUMA, gpu % 4);

        gl_machine_place_gpu(machine, gpu, &near);
    }
    check_machine(machine, text);
    gl_machine_destroy(machine);
}
