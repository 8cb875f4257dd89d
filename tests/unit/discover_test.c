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
    setenv("HWLOC_COMPONENTS", "linux,stop", 1);
    assert_int_equal(hwloc_topology_init(&topology), 0);
    hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_ALL);
    assert_int_equal(hwloc_topology_load(topology), 0);
    assert_int_equal(hwloc_topology_export_xml(topology, path, 0), 0);
    hwloc_topology_destroy(topology);
    unsetenv("HWLOC_FSROOT");
    unsetenv("HWLOC_COMPONENTS");
}

static void it_agrees_with_hwloc_however_cpus_are_numbered(void **state)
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

static void a_list_may_end_with_a_nul(void **state)
{
    static const char list[] = "4-7,12-15\n";

    (void)state;
    for (int cpu = 4; cpu < 16; cpu += cpu == 7 ? 5 : 1) {
        gl_message_set(&error, GL_TREE_CPUS "/cpu%d/topology/core_siblings_list", cpu);
        gl_tree_write(error.text, (struct gl_span){list, sizeof list});
    }
    expect_gpu(1, 2, "4-5,12-13");
}

static void offline_cpus_are_left_out(void **state)
{
    (void)state;
    write_text(GL_TREE_CPUS "/online", "1-7\n");
    expect_gpu(1, 2, "4-5");
    assert_int_equal(machine->cpu_count, 7);
}

static void a_gpu_may_belong_to_a_socket_and_no_one_numa_node(void **state)
{
    (void)state;
    write_text(GL_TREE_PCI "/" GPU "/local_cpulist", "4-7,12-15\n");
    expect_gpu(1, GL_NOWHERE, "4-7,12-15");
}

static void a_gpu_on_a_node_without_cpus_gets_the_nearest(void **state)
{
    (void)state;
    write_text(GL_TREE_NODES "/node252/cpulist", "\n");
    write_text(GL_TREE_NODES "/node252/distance", "80 40 80 80 10\n");
    write_text(GL_TREE_PCI "/" GPU "/numa_node", "252\n");
    write_text(GL_TREE_PCI "/" GPU "/local_cpulist", "\n");
    expect_gpu(0, 1, "2-3,10-11");
}

static void a_gpu_whose_place_is_not_told_is_nowhere(void **state)
{
    (void)state;
    gl_tree_add_pci(GPU, 0x10de, -1);
    expect_gpu(GL_NOWHERE, GL_NOWHERE, "0-15");
    write_text(GL_TREE_PCI "/" GPU "/local_cpulist", "7-4\n");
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

static void a_file_that_never_answers_is_not_waited_for(void **state)
{
    (void)state;
    assert_int_equal(unlink(GL_TREE_PCI "/" GPU "/local_cpulist"), 0);
    assert_int_equal(mkfifo(GL_TREE_PCI "/" GPU "/local_cpulist", 0600), 0);
    expect_gpu(GL_NOWHERE, GL_NOWHERE, "0-15");
}

static void cpus_that_cannot_be_read_are_an_error_that_names_the_file(void **state)
{
    static const char *const rows[][2] = {
        {"0-16\n", "/cpu16/topology/core_siblings_list does not tell the CPU's socket"},
        {"0-4096\n", "/cpu/online is not a list of CPUs below 4096"},
        {"\n", "/cpu/online is not a list"},
        {NULL, "/cpu/online: No such file or directory"},
    };

    (void)state;
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        unlink(GL_TREE_CPUS "/online");
        if (rows[i][0])
            write_text(GL_TREE_CPUS "/online", rows[i][0]);
        assert_false(discover());
        assert_non_null(strstr(error.text, rows[i][1]));
    }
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
        cmocka_unit_test(it_agrees_with_hwloc_however_cpus_are_numbered),
        cmocka_unit_test(this_machine_has_the_cpus_that_the_kernel_counts),
        IN_TREE(a_list_may_end_with_a_nul),
        IN_TREE(offline_cpus_are_left_out),
        IN_TREE(a_gpu_may_belong_to_a_socket_and_no_one_numa_node),
        IN_TREE(a_gpu_on_a_node_without_cpus_gets_the_nearest),
        IN_TREE(a_gpu_whose_place_is_not_told_is_nowhere),
        IN_TREE(a_kernel_without_numa_has_one_node),
        IN_TREE(a_file_that_never_answers_is_not_waited_for),
        IN_TREE(cpus_that_cannot_be_read_are_an_error_that_names_the_file),
        IN_TREE(without_memory_there_is_an_error_and_no_machine),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
