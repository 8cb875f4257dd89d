/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which GPUs a task has, for each vendor, in sysfs trees where minors, PCI order and the runtime's
 * order all differ. A device file that is taken away stands for one that the cgroup hides.
 */
#include <glob.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include "binding/visible.h"
#include "tests/unit/sysfs_tree.h"

#define UUID_TAIL "-1111-2222-3333-444444444444"

/* As Slurm sets them, unless gres.conf names a vendor. */
#define EACH(list)                                   \
    {                                                \
        .cuda = (list), .rocr = (list), .ze = (list) \
    }

struct row {
    const char *name;
    void (*add_gpus)(void);
    const char *hidden; /* a pattern under dev/ */
    struct gl_gpu_variables variables;
    const char *nodes; /* the NUMA node of each GPU that the task sees, or '?' */
};

/* nvidia-drm gives the cards render nodes too, and the processor has a GPU of its own. */
static void nvidia(void)
{
    gl_tree_add_nvidia("0000:01:00.0", 0, 2);
    gl_tree_add_nvidia("0000:41:00.0", 1, 3);
    gl_tree_add_nvidia("0000:81:00.0", 2, 0);
    gl_tree_add_nvidia("10000:01:00.0", 3, 1);
    gl_tree_add_drm("0000:81:00.0", 129);
    gl_tree_add_pci("0000:00:02.0", 0x8086, 0);
    gl_tree_add_drm("0000:00:02.0", 128);
}

static void nvidia_one_excluded(void)
{
    nvidia();
    gl_tree_write(GL_TREE_NVIDIA "/gpus/0000:41:00.0/information",
                  gl_span_of("Device Minor: \t 3\nGPU Excluded:\t Yes\n"));
}

static void nvidia_unlike(void)
{
    nvidia();
    gl_tree_write(GL_TREE_NVIDIA "/gpus/0000:41:00.0/information",
                  gl_span_of("Model: \t NVIDIA H100\nGPU UUID: \t GPU-7\nDevice Minor: \t 3\n"));
}

static void nvidia_one_damaged(void)
{
    nvidia();
    unlink(GL_TREE_NVIDIA "/gpus/0000:41:00.0/information");
}

static void mig(void)
{
    nvidia();
    assert_int_equal(gl_tree_add_mig(2, 1, 0), 283);
    assert_int_equal(gl_tree_add_mig(2, 2, 0), 292);
    assert_int_equal(gl_tree_add_mig(3, 1, 0), 418);
    assert_int_equal(gl_tree_add_mig(0, 1, 0), 13);
}

static void amd(void)
{
    gl_tree_add_kfd(0, 0, 0, 0);
    gl_tree_add_kfd(2, 0, 0xc100, 130);
    gl_tree_add_kfd(9, 0, 0x4100, 128);
    gl_tree_add_kfd(10, 0, 0x8100, 129);
    gl_tree_add_pci("0000:41:00.0", 0x1002, 1);
    gl_tree_add_pci("0000:81:00.0", 0x1002, 2);
    gl_tree_add_pci("0000:c1:00.0", 0x1002, 3);
    gl_tree_add_drm("0000:41:00.0", 128);
    gl_tree_add_drm("0000:81:00.0", 129);
    gl_tree_add_drm("0000:c1:00.0", 130);
}

/* KFD refuses the properties of a device that the cgroup hides. */
static void amd_in_cgroup(void)
{
    amd();
    unlink(GL_TREE_KFD "/2/properties");
}

/* Each die has eight render nodes, whatever its mode; KFD has only those in use. */
static void amd_partitioned(void)
{
    static const char *const dies[] = {"0000:02:00.0", "0001:02:00.0"};

    for (int die = 0; die < 2; die++) {
        gl_tree_add_pci(dies[die], 0x1002, 3 - 2 * die);
        for (int part = 0; part < 8; part++)
            gl_tree_add_drm(part ? NULL : dies[die], 128 + 8 * die + part);
        for (int part = 0; part < 3; part++)
            gl_tree_add_kfd(4 + 3 * die + part, die, 0x200 | part, 128 + 8 * die + part);
    }
}

static void drm(unsigned vendor_id)
{
    gl_tree_add_pci("0000:9a:00.0", vendor_id, 2);
    gl_tree_add_pci("0000:3a:00.0", vendor_id, 1);
    gl_tree_add_drm("0000:9a:00.0", 128);
    gl_tree_add_drm("0000:3a:00.0", 129);
}

static void intel(void)
{
    drm(0x8086);
}

/* The first card as xe shows it, the second as i915 does, and the processor's GPU has a media GT.
 */
static void intel_tiled(void)
{
    static const char *const files[] = {
        "0000:3a:00.0/tile0/id",
        "0000:3a:00.0/tile1/id",
        "0000:9a:00.0/drm/card1/gt/gt0/id",
        "0000:9a:00.0/drm/card1/gt/gt1/id",
        "0000:00:02.0/drm/card3/gt/gt0/id",
        "0000:00:02.0/drm/card3/gt/gt1/id",
    };
    struct gl_message path;

    intel();
    gl_tree_add_pci("0000:00:02.0", 0x8086, 0);
    gl_tree_add_drm("0000:00:02.0", 130);
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        gl_message_set(&path, GL_TREE_PCI "/%s", files[i]);
        gl_tree_write(path.text, gl_span_of("0"));
    }
}

static void virtio(void)
{
    drm(0x1af4);
    gl_tree_link("sys/class/drm/renderD129",
                 "../../devices/pci0000:38/0000:38:00.0/0000:3a:00.0/virtio3/drm/renderD129");
}

static void nothing(void)
{
}

static struct row rows[] = {
    {"CUDA counts in PCI order, not by minor", nvidia, "", {.cuda = "0,1,2,3"}, "0123"},
    {"the variable gives the order", nvidia, "", {.cuda = "3, 0"}, "30"},
    {"in a cgroup CUDA counts what is left", nvidia, "nvidia[12]", {.cuda = "0,1"}, "12"},
    {"a shard, or MPS, has the GPU that it shares", nvidia, "nvidia[023]", EACH("0"), "3"},
    {"without a variable all in reach are seen", nvidia, "nvidia2", {0}, "123"},
    {"an empty variable hides all", nvidia, "", {.cuda = ""}, ""},
    {"a UUID may be whole or cut",
     nvidia,
     "",
     {.cuda = "GPU-00000001" UUID_TAIL ",GPU-00000003"},
     "31"},
    {"a UUID that fits several names none", nvidia, "", {.cuda = "GPU-0000"}, "?"},
    {"the list ends at an index past the last", nvidia, "", {.cuda = "2,4,1"}, "2"},
    {"or at junk", nvidia, "", {.cuda = "3,0,-1,1"}, "30"},
    {"CUDA reads the digits that an item starts with", nvidia, "", {.cuda = "+1,2nd,010"}, "12"},
    {"it has no GPU if one is named twice", nvidia, "", {.cuda = "0,1,0"}, ""},
    {"unlike cards are in an order that only CUDA knows", nvidia_unlike, "", {.cuda = "0,1"}, "??"},
    {"also without a variable", nvidia_unlike, "", {0}, "????"},
    {"unless it is told to count by PCI",
     nvidia_unlike,
     "",
     {.cuda = "0,1", .cuda_order = "PCI_BUS_ID"},
     "01"},
    {"or they are named by UUID", nvidia_unlike, "", {.cuda = "GPU-7"}, "1"},
    {"or the cgroup hides the odd one", nvidia_unlike, "nvidia3", {.cuda = "0,1"}, "02"},
    {"an excluded GPU is not counted", nvidia_one_excluded, "", {.cuda = "1"}, "2"},
    {"with a GPU unreadable no index is trusted", nvidia_one_damaged, "", EACH("2"), "?"},
    {"a MIG instance has its card", mig, "nvidia-caps/*cap{283,292,13}", {.cuda = "MIG-a"}, "1"},
    {"instances of several cards", mig, "nvidia-caps/*cap13", {.cuda = "MIG-a,MIG-b,MIG-c"}, "001"},
    {"unless Slurm's versions order them differently",
     mig,
     "nvidia-caps/*cap2??",
     {.cuda = "MIG-a,MIG-b"},
     "??"},
    {"without a cgroup an instance is not identified", mig, "", {.cuda = "MIG-a"}, "?"},
    {"unless all are on one card", mig, "nvidia-caps/*cap{418,13}", {.cuda = "MIG-a"}, "0"},
    {"an old driver names an instance's card",
     mig,
     "",
     {.cuda = "MIG-GPU-00000003" UUID_TAIL "/1/0"},
     "1"},
    {"ROCm counts the nodes of KFD", amd, "", {.rocr = "0,1,2"}, "312"},
    {"in a cgroup ROCm counts what is left", amd_in_cgroup, "dri/renderD130", EACH("1"), "2"},
    {"HIP obeys CUDA's variable too", amd, "", {.cuda = "1"}, "1"},
    {"HIP counts in what ROCr has left", amd, "", {.rocr = "2,0", .hip = "1"}, "3"},
    {"by CUDA's variable too", amd, "", {.rocr = "2,0", .cuda = "1,0"}, "32"},
    {"but its own comes first", amd, "", {.hip = "2,2", .cuda = "1"}, "2"},
    {"Slurm's one list in both variables counts once", amd, "", EACH("1,2"), "12"},
    {"ROCr takes a UUID", amd, "", {.rocr = "GPU-0000000000000081,0"}, "23"},
    {"in any letter case", amd, "", {.rocr = "gpu-0000000000000082"}, "3"},
    {"its list ends at a UUID that fits several", amd, "", {.rocr = "1,GPU-0,2"}, "1"},
    {"at a GPU that is named twice", amd, "", {.rocr = "2,0,GPU-0000000000000081,1"}, "23"},
    {"and at what is not wholly a number, as C writes it", amd, "", {.rocr = "0x1,00,2nd"}, "13"},
    {"HIP takes a UUID too", amd, "", {.rocr = "1,2", .hip = "GPU-0000000000000081"}, "2"},
    {"a partition has its die", amd_partitioned, "", {.rocr = "0,1,2,3,4,5,6"}, "333111"},
    {"also in a cgroup", amd_partitioned, "dri/renderD{12?,130,136}", {.rocr = "0"}, "1"},
    {"Level Zero counts in PCI order", intel, "", {.ze = "0,1"}, "12"},
    {"whatever the order in its mask", intel, "", {.ze = "1,7,0"}, "12"},
    {"it counts tiles, and the processor's GPU last", intel_tiled, "", {0}, "11220"},
    {"so an index is a tile", intel_tiled, "", {.ze = "1,2"}, "12"},
    {"and CARD.TILE is none", intel_tiled, "", {.ze = "1.0"}, ""},
    {"in a COMPOSITE hierarchy it counts cards",
     intel_tiled,
     "",
     {.ze = "1.0,1.1,2", .ze_hierarchy = "COMPOSITE"},
     "20"},
    {"it can be told to count by PCI alone",
     intel_tiled,
     "",
     {.ze = "0,1", .ze_pci_order = "1"},
     "01"},
    {"any other driver counts by minor", virtio, "", {.rocr = "0,1"}, "21"},
    {"without a driver no GPU is identified", nothing, "", {.cuda = "0"}, "?"},
};

static int enter(void **state)
{
    (void)state;
    gl_tree_enter(&(struct gl_layout){2, 2, 1, 1, 1, GL_THREADS_LAST});
    return 0;
}

static int leave(void **state)
{
    (void)state;
    gl_tree_leave();
    return 0;
}

static void hide(const char *pattern)
{
    struct gl_message path;
    glob_t files;

    gl_message_set(&path, "dev/%s", pattern);
    assert_int_equal(glob(path.text, GLOB_BRACE, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++)
        assert_int_equal(unlink(files.gl_pathv[i]), 0);
    globfree(&files);
}

static struct gl_machine *discover(void)
{
    struct gl_machine *machine = gl_machine_discover(".", &(struct gl_message){""});

    assert_non_null(machine);
    return machine;
}

static char node_of(const struct gl_machine *machine, int gpu)
{
    return (char)(gpu == GL_NOWHERE ? '?' : '0' + machine->gpus[gpu].numa);
}

static void try_row(void **state)
{
    const struct row *row = *state;
    char nodes[GL_MAX_DEVICES + 1] = "";
    struct gl_visible visible;

    row->add_gpus();
    if (*row->hidden)
        hide(row->hidden);

    struct gl_machine *machine = discover();

    gl_visible_find(machine, ".", &row->variables, &visible);
    for (int i = 0; i < visible.count; i++)
        nodes[i] = node_of(machine, visible.gpus[i]);
    gl_machine_destroy(machine);
    assert_string_equal(nodes, row->nodes);
}

static void a_variable_of_any_length_is_cut_at_the_limit(void **state)
{
    static char list[1 << 17];
    struct gl_visible visible;

    (void)state;
    mig();

    struct gl_machine *machine = discover();

    for (size_t i = 0; i < sizeof list - 1; i++)
        list[i] = "MIG-a,"[i % 6];
    gl_visible_find(machine, ".", &(struct gl_gpu_variables){.cuda = list}, &visible);
    assert_int_equal(visible.count, GL_MAX_DEVICES);
    gl_machine_destroy(machine);
}

static void a_file_of_gres_conf_has_its_gpu(void **state)
{
    static const char *const files[][2] = {
        {"/dev/nvidia0", "2"},
        {"/dev/nvidia-caps/nvidia-cap418", "1"},
        {"/dev/dri/renderD128", "0"},
        {"/dev/dri/card2", "2"},
        {"/dev/gpu", "3"},
        {"/dev/null", "?"},
    };

    (void)state;
    mig();
    gl_tree_link("dev/gpu", "nvidia1");

    struct gl_machine *machine = discover();

    for (size_t i = 0; i < sizeof files / sizeof *files; i++)
        assert_int_equal(node_of(machine, gl_gpu_of_file(machine, ".", files[i][0])), *files[i][1]);
    gl_machine_destroy(machine);
}

int main(void)
{
    struct CMUnitTest tests[2 + sizeof rows / sizeof *rows] = {
        cmocka_unit_test_setup_teardown(a_variable_of_any_length_is_cut_at_the_limit, enter, leave),
        cmocka_unit_test_setup_teardown(a_file_of_gres_conf_has_its_gpu, enter, leave),
    };

    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        tests[2 + i] = (struct CMUnitTest){rows[i].name, try_row, enter, leave, &rows[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
