/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tests/unit/sysfs_tree.h"

#include <err.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char root[PATH_MAX];
static char before[PATH_MAX];
static char folder[PATH_MAX]; /* where put() writes */
static struct gl_layout shape;

static void clear_way(const char *path)
{
    char parent[PATH_MAX];

    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        snprintf(parent, sizeof parent, "%.*s", (int)(slash - path), path);
        mkdir(parent, 0755);
    }
    unlink(path);
}

void gl_tree_write(const char *path, struct gl_span bytes)
{
    clear_way(path);

    FILE *file = fopen(path, "w");

    if (!file || fwrite(bytes.start, 1, bytes.length, file) != bytes.length || fclose(file) != 0)
        err(1, "%s", path);
}

void gl_tree_link(const char *path, const char *target)
{
    clear_way(path);
    if (symlink(target, path) != 0)
        err(1, "%s", path);
}

__attribute__((format(printf, 1, 2))) static void go(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(folder, sizeof folder, format, arguments);
    va_end(arguments);
}

__attribute__((format(printf, 2, 3))) static void put(const char *name, const char *format, ...)
{
    char path[2 * PATH_MAX];
    char text[GL_CPUS_TEXT_MAX];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    snprintf(path, sizeof path, "%s%s", folder, name);
    gl_tree_write(path, gl_span_of(text));
}

static void put_cpus(const char *mask_name, struct gl_cpus cpus)
{
    char text[GL_CPUS_TEXT_MAX] = "";
    char *end = text;

    for (int word = (gl_layout_count(&shape, GL_PART_CORE) * shape.threads - 1) / 32; word >= 0;
         word--) {
        unsigned bits = 0;

        for (int bit = 0; bit < 32; bit++)
            bits |= (unsigned)gl_cpus_has(&cpus, word * 32 + bit) << bit;
        end += sprintf(end, "%08x%c", bits, word ? ',' : '\n');
    }
    put(mask_name, "%s", text);
}

static void add_cpu(int cpu, int core)
{
    static const char *const types[] = {"Data", "Instruction", "Unified", "Unified"};
    struct gl_cpus threads = gl_layout_part(&shape, GL_PART_CORE, core);
    int socket = core / (shape.numas * shape.caches * shape.cores);

    go(GL_TREE_CPUS "/cpu%d/topology/", cpu);
    put("physical_package_id", "%d\n", socket);
    put("core_id", "%d\n", core);
    put_cpus("core_siblings", gl_layout_part(&shape, GL_PART_SOCKET, socket));
    put_cpus("thread_siblings", threads);
    for (int index = 0; index < 4; index++) {
        go(GL_TREE_CPUS "/cpu%d/cache/index%d/", cpu, index);
        put("level", "%d\n", index ? index : 1);
        put("type", "%s\n", types[index]);
        put_cpus("shared_cpu_map",
                 index == 3 ? gl_layout_part(&shape, GL_PART_CACHE, core / shape.cores) : threads);
    }
}

const char *gl_tree_enter(const struct gl_layout *layout)
{
    int cores = gl_layout_count(layout, GL_PART_CORE);

    shape = *layout;
    snprintf(root, sizeof root, "%s/gl-tree.XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    if (!getcwd(before, sizeof before) || !mkdtemp(root) || chdir(root) != 0)
        err(1, "%s", root);
    go(GL_TREE_CPUS "/");
    put("online", "0-%d\n", cores * layout->threads - 1);
    for (int core = 0; core < cores; core++) {
        struct gl_cpus threads = gl_layout_part(layout, GL_PART_CORE, core);

        for (GL_EACH_CPU(cpu, &threads))
            add_cpu(cpu, core);
    }
    for (int node = 0; node < gl_layout_count(layout, GL_PART_NUMA); node++) {
        go(GL_TREE_NODES "/node%d/", node);
        put_cpus("cpumap", gl_layout_part(layout, GL_PART_NUMA, node));
    }
    return root;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    (void)place;
    return remove(path);
}

void gl_tree_leave(void)
{
    if (chdir(before) != 0 || nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS) != 0)
        err(1, "%s", root);
}

void gl_tree_add_pci(const char *address, unsigned vendor_id, int numa)
{
    char path[PATH_MAX];
    char target[PATH_MAX];

    snprintf(path, sizeof path, GL_TREE_PCI "/%s", address);
    snprintf(target, sizeof target, "../../../devices/pci0000:00/0000:00:01.1/%s", address);
    gl_tree_link(path, target);
    go("sys/devices/pci0000:00/0000:00:01.1/%s/", address);
    put("class", "0x030200\n");
    put("vendor", "0x%04x\n", vendor_id);
    put("numa_node", "%d\n", numa);
    put_cpus("local_cpus",
             numa < 0 ? gl_layout_cpus(&shape) : gl_layout_part(&shape, GL_PART_NUMA, numa));
}

void gl_tree_add_nic(const char *address, int numa, const char *class, const char *name, bool up)
{
    char path[PATH_MAX];
    char target[PATH_MAX];

    gl_tree_add_pci(address, 0x15b3, numa);
    put("class", "0x020000\n");
    snprintf(path, sizeof path, "sys/class/%s/%s", class, name);
    snprintf(target, sizeof target, "../../devices/pci0000:00/0000:00:01.1/%s/%s/%s", address,
             class, name);
    gl_tree_link(path, target);
    go("sys/%s/", target + strlen("../../"));
    put("operstate", up ? "up\n" : "down\n");
    put("ports/1/state", up ? "4: ACTIVE\n" : "1: DOWN\n");
}

static void add_drm_node(const char *address, int minor, const char *name, int number)
{
    char path[PATH_MAX];
    char target[PATH_MAX];

    snprintf(path, sizeof path, "sys/class/drm/%s%d", name, number);
    if (address)
        snprintf(target, sizeof target, "../../devices/pci0000:00/0000:00:01.1/%s/drm/%s%d",
                 address, name, number);
    else
        snprintf(target, sizeof target, "../../devices/platform/amdgpu_xcp_%d/drm/%s%d", minor,
                 name, number);
    gl_tree_link(path, target);
    go("dev/dri/%s%d", name, number);
    put("", "%s", "");
}

/* The management controller has card0, and no render node. */
void gl_tree_add_drm(const char *address, int minor)
{
    add_drm_node(address, minor, "card", minor - 127);
    add_drm_node(address, minor, "renderD", minor);
}

void gl_tree_add_nvidia(const char *address, int numa, int minor)
{
    gl_tree_add_pci(address, 0x10de, numa);
    go(GL_TREE_NVIDIA "/gpus/%s/", address);
    put("information",
        "Model: \t\t NVIDIA A100\nIRQ:   \t\t 77\n"
        "GPU UUID: \t GPU-%08x-1111-2222-3333-444444444444\nBus Type: \t PCIe\n"
        "Bus Location: \t %s\nDevice Minor: \t %d\nGPU Excluded:\t No\n",
        minor, address, minor);
    go("dev/nvidia%d", minor);
    put("", "%s", "");
}

static void add_capability(int number)
{
    put("access", "DeviceFileMinor: %d\nDeviceFileMode: 292\nDeviceFileModify: 1\n", number);
    go("dev/nvidia-caps/nvidia-cap%d", number);
    put("", "%s", "");
}

/* The driver numbers 15 GPU instances for each card, and 8 compute instances for each of those. */
int gl_tree_add_mig(int minor, int gpu_instance, int compute_instance)
{
    int number = 3 + (minor * 15 + gpu_instance) * 9;

    go(GL_TREE_NVIDIA "/capabilities/gpu%d/mig/gi%d/", minor, gpu_instance);
    add_capability(number);
    go(GL_TREE_NVIDIA "/capabilities/gpu%d/mig/gi%d/ci%d/", minor, gpu_instance, compute_instance);
    add_capability(number + 1 + compute_instance);
    return number + 1 + compute_instance;
}

void gl_tree_add_kfd(int node, int domain, int location, int minor)
{
    go(GL_TREE_KFD "/%d/", node);
    put("properties",
        "cpu_cores_count %d\nsimd_count %d\nvendor_id %d\nlocation_id %d\ndomain %d\n"
        "drm_render_minor %d\nhive_id 0\nunique_id %d\n",
        minor ? 0 : 8, minor ? 440 : 0, minor ? 0x1002 : 0, location, domain, minor, minor);
}
