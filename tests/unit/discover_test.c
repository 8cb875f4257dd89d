/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The CPUs and GPUs that discovery finds in a sysfs tree. */
#include <hwloc.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

#include "tests/unit/failing_allocation.h"
#include "tests/unit/sysfs_tree.h"

#define GPU "0000:41:00.0"

/* NUMA node n has CPUs 2n, 2n + 1, 2n + 8 and 2n + 9. */
static const struct gl_layout layout = {2, 2, 1, 2, 2, GL_THREADS_LAST};
static struct gl_machine *machine;
static struct gl_message error;

static int enter(void **state)
{
    (void)state;
    gl_tree_enter(&layout);
    gl_tree_add_nvidia(GPU, 2, 0);
    return 0;
}

static int leave(void **state)
{
    (void)state;
    gl_machine_destroy(machine);
    machine = NULL;
    gl_tree_leave();
    return 0;
}

static bool discover(void)
{
    gl_machine_destroy(machine);
    machine = gl_machine_discover(".", &error);
    return machine;
}

static void write_text(const char *path, const char *text)
{
    gl_tree_write(path, gl_span_of(text));
}

static void expect_gpu(int socket, int numa, const char *cpus)
{
    char list[GL_CPUS_TEXT_MAX];

    assert_true(discover());
    assert_int_equal(machine->gpu_count, 1);
    assert_int_equal(machine->gpus[0].located, socket != GL_NOWHERE);
    assert_int_equal(machine->gpus[0].socket, socket);
    assert_int_equal(machine->gpus[0].numa, numa);
    assert_string_equal(gl_cpus_format(&machine->gpus[0].numa_cpus, list), cpus);
}

static void expect_same_hardware(struct gl_machine *other)
{
    assert_non_null(other);
    assert_true(gl_cpus_equal(&machine->cpus, &other->cpus));
    assert_memory_equal(machine->cpu, other->cpu, sizeof other->cpu);
    assert_int_equal(machine->gpu_count, other->gpu_count);
    for (int i = 0; i < machine->gpu_count; i++) {
        assert_true(gl_cpus_equal(&machine->gpus[i].numa_cpus, &other->gpus[i].numa_cpus));
        assert_true(gl_cpus_equal(&machine->gpus[i].socket_cpus, &other->gpus[i].socket_cpus));
    }
    gl_machine_destroy(other);
}

static void export_with_hwloc(const char *root, const char *path)
{
    hwloc_topology_t topology;

    setenv("HWLOC_FSROOT", root, 1);
    setenv("HWLOC_COMPONENTS", "linux,linuxio,stop", 1);
    assert_int_equal(hwloc_topology_init(&topology), 0);
    hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_ALL);
    assert_int_equal(hwloc_topology_load(topology), 0);
    assert_int_equal(hwloc_topology_export_xml(topology, path, 0), 0);
    hwloc_topology_destroy(topology);
    unsetenv("HWLOC_FSROOT");
    unsetenv("HWLOC_COMPONENTS");
}

static void a_machine_and_its_xml_are_read_alike_however_cpus_are_numbered(void **state)
{
    for (enum gl_numbering numbering = 0; numbering < GL_NUMBERING_COUNT; numbering++) {
        const struct gl_layout shape = {2, 2, 2, 2, 2, numbering};
        const char *root = gl_tree_enter(&shape);

        gl_tree_add_nvidia("0001:01:00.0", 0, 0);
        gl_tree_add_nvidia("0000:c1:00.0", 1, 1);
        gl_tree_add_nvidia("0000:21:00.0", 3, 2);
        assert_true(discover());
        expect_same_hardware(gl_layout_machine(&shape, "310"));
        export_with_hwloc(root, "machine.xml");
        expect_same_hardware(gl_machine_load_xml("machine.xml", &error));
        leave(state);
    }
}

static void this_machine_has_the_cpus_that_the_kernel_counts(void **state)
{
    struct gl_machine *here = gl_machine_discover("/", &error);

    (void)state;
    assert_non_null(here);
    assert_true(here->cpu_count >= sysconf(_SC_NPROCESSORS_ONLN));
    assert_true(here->socket_count >= 1 && here->socket_count <= here->cpu_count);
    gl_machine_destroy(here);
}

static void the_environment_changes_nothing(void **state)
{
    (void)state;
    setenv("HWLOC_SYNTHETIC", "pack:1 pu:1", 1);
    setenv("HWLOC_PCI_LOCALITY", "0000 0x1", 1);
    expect_gpu(1, 2, "4-5,12-13");
    unsetenv("HWLOC_SYNTHETIC");
    unsetenv("HWLOC_PCI_LOCALITY");
}

/* The firmware of this board names only a NUMA node for each GPU. */
static void on_crays_mi250x_nodes_a_gpu_has_its_cache_group(void **state)
{
    char list[GL_CPUS_TEXT_MAX];

    gl_tree_enter(&(struct gl_layout){1, 4, 2, 8, 2, GL_THREADS_LAST});
    gl_tree_add_pci("0000:c6:00.0", 0x1002, 3);
    gl_tree_add_drm("0000:c6:00.0", 128);
    expect_gpu(0, 3, "48-63,112-127");
    assert_string_equal(gl_cpus_format(&machine->gpus[0].near_cpus, list), "48-63,112-127");
    write_text("sys/devices/virtual/dmi/id/board_name", "HPE CRAY EX235A\n");
    expect_gpu(0, 3, "48-63,112-127");
    if (HWLOC_API_VERSION >= 0x20800)
        assert_string_equal(gl_cpus_format(&machine->gpus[0].near_cpus, list), "56-63,120-127");
    leave(state);
}

static void expect_card(const char *name, int port)
{
    assert_true(discover());
    assert_int_not_equal(machine->gpus[0].nic, GL_NOWHERE);
    assert_string_equal(machine->nics[machine->gpus[0].nic].name, name);
    assert_int_equal(machine->nics[machine->gpus[0].nic].port, port);
}

static void a_gpu_gets_the_nearest_card_that_is_up_and_a_fabric_comes_first(void **state)
{
    (void)state;
    assert_true(discover());
    assert_int_equal(machine->gpus[0].nic, GL_NOWHERE);
    gl_tree_add_nic("0000:02:00.0", 0, "net", "other_socket", true);
    gl_tree_add_nic("0000:03:00.0", 2, "net", "down", false);
    gl_tree_add_nic("0000:04:00.0", 2, "infiniband", "mlx5_down", false);
    expect_card("other_socket", 0);
    gl_tree_add_nic("0000:05:00.0", 3, "net", "same_socket", true);
    expect_card("same_socket", 0);
    gl_tree_add_nic("0000:06:00.0", 2, "net", "same_node", true);
    expect_card("same_node", 0);
    gl_tree_add_nic("0000:07:00.0", 0, "infiniband", "mlx5_0", true);
    expect_card("mlx5_0", 1);
}

static void offline_cpus_are_left_out(void **state)
{
    (void)state;
    write_text(GL_TREE_CPUS "/online", "0-12,14-15\n");
    write_text(GL_TREE_CPUS "/cpu13/online", "0\n");
    write_text(GL_TREE_NODES "/node2/cpumap", "1030\n");
    write_text(GL_TREE_PCI "/" GPU "/local_cpus", "1030\n");
    expect_gpu(1, 2, "4-5,12");
    assert_int_equal(machine->cpu_count, 15);
}

static void a_gpu_may_belong_to_a_socket_and_no_one_numa_node(void **state)
{
    (void)state;
    write_text(GL_TREE_PCI "/" GPU "/local_cpus", "f0f0\n");
    expect_gpu(1, GL_NOWHERE, "4-7,12-15");
}

static void a_gpu_on_a_node_without_cpus_gets_the_nearest(void **state)
{
    (void)state;
    write_text(GL_TREE_NODES "/node0/distance", "10 12 32 32 80\n");
    write_text(GL_TREE_NODES "/node1/distance", "12 10 32 32 40\n");
    write_text(GL_TREE_NODES "/node2/distance", "32 32 10 12 80\n");
    write_text(GL_TREE_NODES "/node3/distance", "32 32 12 10 80\n");
    write_text(GL_TREE_NODES "/node252/cpumap", "0\n");
    write_text(GL_TREE_NODES "/node252/distance", "80 40 80 80 10\n");
    write_text(GL_TREE_PCI "/" GPU "/numa_node", "252\n");
    write_text(GL_TREE_PCI "/" GPU "/local_cpus", "0\n");
    if (HWLOC_API_VERSION >= 0x20100)
        expect_gpu(0, 1, "2-3,10-11");
    else
        expect_gpu(GL_NOWHERE, GL_NOWHERE, "0-15");
}

static void a_gpu_whose_place_is_not_told_is_nowhere(void **state)
{
    (void)state;
    gl_tree_add_pci(GPU, 0x10de, -1);
    expect_gpu(GL_NOWHERE, GL_NOWHERE, "0-15");
    write_text(GL_TREE_PCI "/" GPU "/local_cpus", "junk\n");
    expect_gpu(GL_NOWHERE, GL_NOWHERE, "0-15");
    assert_int_equal(unlink(GL_TREE_PCI "/" GPU), 0);
    expect_gpu(GL_NOWHERE, GL_NOWHERE, "0-15");
}

static void a_kernel_without_numa_has_one_node(void **state)
{
    (void)state;
    assert_int_equal(rename(GL_TREE_NODES, "gone"), 0);
    expect_gpu(1, 0, "4-7,12-15");
}

static void a_file_that_never_answers_is_given_up(void **state)
{
    (void)state;
    assert_int_equal(unlink(GL_TREE_PCI "/" GPU "/local_cpus"), 0);
    assert_int_equal(mkfifo(GL_TREE_PCI "/" GPU "/local_cpus", 0600), 0);
    assert_false(discover());
    assert_non_null(strstr(error.text, "took over 10 seconds"));
}

static void cpus_that_cannot_be_read_are_an_error(void **state)
{
    (void)state;
    assert_int_equal(rename(GL_TREE_CPUS, "gone"), 0);
    assert_false(discover());
    assert_string_equal(error.text, "hwloc finds no sockets in /sys/devices/system/cpu");
}

static void load_machine(void *path)
{
    struct gl_machine *loaded =
        path ? gl_machine_load_xml(path, &error) : gl_machine_discover(".", &error);

    assert_int_equal(!loaded, gl_allocation_failed());
    if (loaded)
        assert_int_equal(loaded->gpu_count, 1);
    else
        assert_string_equal(error.text, "out of memory");
    gl_machine_destroy(loaded);
}

static void without_memory_there_is_an_error_and_no_machine(void **state)
{
    (void)state;
    export_with_hwloc(".", "machine.xml");
    gl_fail_each_allocation(load_machine, NULL);
    gl_fail_each_allocation(load_machine, "machine.xml");
}

#define IN_TREE(test) cmocka_unit_test_setup_teardown(test, enter, leave)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_machine_and_its_xml_are_read_alike_however_cpus_are_numbered),
        cmocka_unit_test(this_machine_has_the_cpus_that_the_kernel_counts),
        cmocka_unit_test(on_crays_mi250x_nodes_a_gpu_has_its_cache_group),
        IN_TREE(the_environment_changes_nothing),
        IN_TREE(a_gpu_gets_the_nearest_card_that_is_up_and_a_fabric_comes_first),
        IN_TREE(offline_cpus_are_left_out),
        IN_TREE(a_gpu_may_belong_to_a_socket_and_no_one_numa_node),
        IN_TREE(a_gpu_on_a_node_without_cpus_gets_the_nearest),
        IN_TREE(a_gpu_whose_place_is_not_told_is_nowhere),
        IN_TREE(a_kernel_without_numa_has_one_node),
        IN_TREE(a_file_that_never_answers_is_given_up),
        IN_TREE(cpus_that_cannot_be_read_are_an_error),
        IN_TREE(without_memory_there_is_an_error_and_no_machine),
    };

    /* It waits for 10 seconds; make test-launch runs it. */
    if (!getenv("GL_SLOW"))
        cmocka_set_skip_filter("a_file_that_never_answers_is_given_up");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
