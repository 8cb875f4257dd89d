/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * This machine. hwloc runs in a child process, for two reasons. Only the environment can keep it
 * from loading its plugins, and through them the vendors' libraries, and a daemon with threads
 * cannot change its own. And on firmware that makes hwloc abort or hang, the caller goes on.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "binding/assembly.h"
#include "binding/topology.h"

enum {
    LIMIT_SECONDS = 10
};

/* In memory that the child shares. Its exit status is of no use: the caller may reap it first. */
struct result {
    bool done;
    struct gl_message error;
    struct gl_machine machine;
};

static bool load(hwloc_topology_t *topology)
{
    /* A step's cpuset must not hide the other CPUs: Slurm numbers cores over the whole node. */
    unsigned long flags = HWLOC_TOPOLOGY_FLAG_WHOLE_SYSTEM;

#if HWLOC_API_VERSION >= 0x20800
    flags |= HWLOC_TOPOLOGY_FLAG_NO_MEMATTRS | HWLOC_TOPOLOGY_FLAG_NO_CPUKINDS;
#endif
    return hwloc_topology_init(topology) == 0 && hwloc_topology_set_flags(*topology, flags) == 0 &&
           hwloc_topology_set_cache_types_filter(*topology, HWLOC_TYPE_FILTER_KEEP_NONE) == 0 &&
           hwloc_topology_set_type_filter(*topology, HWLOC_OBJ_L3CACHE,
                                          HWLOC_TYPE_FILTER_KEEP_ALL) == 0 &&
           hwloc_topology_set_io_types_filter(*topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT) == 0 &&
           hwloc_topology_load(*topology) == 0;
}

static _Noreturn void run_child(const char *root, struct gl_sysfs *sysfs, struct result *result)
{
    char fsroot[PATH_MAX + sizeof "HWLOC_FSROOT="];
    /* hwloc 2.0 reads PCI in linuxio, which later ones take for linux. */
    char *environment[] = {fsroot, "HWLOC_PLUGINS_PATH=", "HWLOC_COMPONENTS=linux,linuxio,stop",
                           "HWLOC_HIDE_ERRORS=2", NULL};
    hwloc_topology_t topology;
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGALRM);
    signal(SIGALRM, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &signals, NULL);
    alarm(LIMIT_SECONDS);
    snprintf(fsroot, sizeof fsroot, "HWLOC_FSROOT=%s", root);
    environ = environment;

    /* Without sysfs hwloc may still count CPUs, and every GPU would seem to be beside them all. */
    if (!load(&topology) || hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PACKAGE) <= 0)
        gl_message_set(&result->error, "hwloc finds no sockets in /sys/devices/system/cpu");
    else
        result->done = gl_topology_read(topology, sysfs, &result->machine, &result->error);
    _exit(0);
}

static bool read_topology(const char *root, struct gl_sysfs *sysfs, struct gl_machine *machine,
                          struct gl_message *error)
{
    struct result *result =
        mmap(NULL, sizeof *result, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    if (result == MAP_FAILED)
        return gl_message_set(error, "out of memory");
    result->machine = *machine;
    gl_message_set(&result->error, "hwloc crashed, or took over %d seconds; try \"lstopo\" there",
                   LIMIT_SECONDS);

    pid_t child = fork();

    if (child == 0)
        run_child(root, sysfs, result);
    if (child < 0)
        gl_message_set(&result->error, "cannot start a process for hwloc: %s", strerror(errno));
    while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;

    bool done = result->done;

    if (done)
        *machine = result->machine;
    else
        *error = result->error;
    munmap(result, sizeof *result);
    return done;
}

struct gl_machine *gl_machine_discover(const char *root, struct gl_message *error)
{
    struct gl_sysfs sysfs;

    sysfs.root = open(root, O_PATH | O_CLOEXEC | O_DIRECTORY);
    if (sysfs.root < 0) {
        gl_message_set(error, "cannot open %s: %s", root, strerror(errno));
        return NULL;
    }

    struct gl_machine *machine = gl_machine_create(error);

    if (machine)
        gl_drivers_read(&sysfs, machine);
    if (machine && !read_topology(root, &sysfs, machine, error)) {
        gl_machine_destroy(machine);
        machine = NULL;
    }
    close(sysfs.root);
    return machine;
}

bool gl_machine_has_gpus(const char *root)
{
    struct gl_sysfs sysfs = {.root = open(root, O_PATH | O_CLOEXEC | O_DIRECTORY)};
    struct gl_machine *machine = gl_machine_create(&(struct gl_message){""});
    bool found = false;

    if (machine && sysfs.root >= 0) {
        gl_drivers_read(&sysfs, machine);
        found = machine->gpu_count > 0;
    }
    if (sysfs.root >= 0)
        close(sysfs.root);
    gl_machine_destroy(machine);
    return found;
}
