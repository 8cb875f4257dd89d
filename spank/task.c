/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "spank/task.h"

#include <errno.h>
#include <linux/mempolicy.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "spank/environment.h"
#include "spank/variables.h"

#define CUDA "CUDA_VISIBLE_DEVICES"
#define ROCR "ROCR_VISIBLE_DEVICES"
#define ZE "ZE_AFFINITY_MASK"

void gl_task_observe(spank_t spank, const struct gl_machine *machine, struct gl_task *task)
{
    struct gl_gpu_variables variables = {
        .cuda = gl_environment_get(spank, CUDA),
        .rocr = gl_environment_get(spank, ROCR),
        .ze = gl_environment_get(spank, ZE),
    };

    /* It fails only past GL_MAX_CPUS, where there is no machine either. */
    (void)sched_getaffinity(0, sizeof task->cpus, (cpu_set_t *)&task->cpus);
    gl_visible_find(machine, "/", &variables, &task->visible);
}

static void keep_item(spank_t spank, const char *name, int index)
{
    struct gl_span rest = gl_span_of(gl_environment_get(spank, name));
    struct gl_span item = {0};
    struct gl_message value;

    for (int i = 0; i <= index; i++)
        item = gl_span_cut(&rest, ',');
    gl_message_set(&value, "%.*s", GL_SPAN_ARGS(item));
    if (item.length)
        gl_environment_set(spank, name, value.text);
}

static void set_number(spank_t spank, const char *name, int number)
{
    struct gl_message value;

    gl_message_set(&value, "%d", number);
    gl_environment_set(spank, name, number == GL_NOWHERE ? NULL : value.text);
}

/* Unless gres.conf names a vendor, Slurm sets every vendor's variable. */
static void narrow(spank_t spank, enum gl_vendor vendor, int uses)
{
    static const char *const own[] = {
        [GL_VENDOR_NVIDIA] = CUDA,
        [GL_VENDOR_AMD] = ROCR,
        [GL_VENDOR_INTEL] = ZE,
        [GL_VENDOR_OTHER] = ROCR,
    };
    static const struct {
        const char *name;
        bool follows_rocr; /* AMD's runtimes count in what ROCR_VISIBLE_DEVICES has left */
    } variables[] = {
        {ROCR, false},
        {ZE, false},
        {CUDA, true},
        {"HIP_VISIBLE_DEVICES", true},
        {"GPU_DEVICE_ORDINAL", true},
    };
    /* Where ROCR_VISIBLE_DEVICES is not set, HIP goes by CUDA's variable. */
    bool by_cuda = vendor != GL_VENDOR_INTEL && !gl_environment_get(spank, ROCR) &&
                   gl_environment_get(spank, CUDA);
    bool by_rocr = vendor == GL_VENDOR_AMD && !by_cuda;
    bool had_own = by_cuda || gl_environment_get(spank, own[vendor]);

    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        const char *name = variables[i].name;

        if (by_rocr && variables[i].follows_rocr && gl_environment_get(spank, name))
            set_number(spank, name, 0);
        else
            keep_item(spank, name, uses);
    }
    if (!had_own)
        set_number(spank, own[vendor], uses);
}

/* A policy that is there already is the user's, from --mem-bind. */
static bool prefer_memory(spank_t spank, int numa, struct gl_message *error)
{
    struct gl_cpus nodes = {0};

    if (numa == GL_NOWHERE || gl_environment_get(spank, "SLURM_MEM_BIND_TYPE"))
        return true;
    gl_cpus_add(&nodes, numa);
    return syscall(SYS_set_mempolicy, MPOL_PREFERRED, nodes.words, GL_MAX_CPUS) == 0 ||
           gl_message_set(error, "cannot prefer the memory of NUMA node %d: %s", numa,
                          strerror(errno));
}

static void describe(spank_t spank, enum gl_level level, const struct gl_machine *machine,
                     const struct gl_binding *binding, int uses)
{
    static const char *const answers[] = {
        [GL_LOCALITY_UNKNOWN] = "unknown",
        [GL_LOCALITY_FAR] = "no",
        [GL_LOCALITY_SOCKET] = "socket",
        [GL_LOCALITY_LOCAL] = "yes",
    };
    bool has_one = binding->gpu != GL_NOWHERE;

    gl_environment_set(spank, GL_TASK_LEVEL, gl_level_name(level));
    set_number(spank, GL_TASK_GPU, uses == GL_ALL_VISIBLE ? GL_NOWHERE : uses);
    gl_environment_set(spank, GL_TASK_PCI, has_one ? machine->gpus[binding->gpu].address : NULL);
    set_number(spank, GL_TASK_SOCKET, binding->socket);
    set_number(spank, GL_TASK_NUMA, binding->numa);
    gl_environment_set(spank, GL_TASK_LOCAL, answers[binding->locality]);
}

bool gl_task_apply(spank_t spank, const struct gl_choice *choice, const struct gl_machine *machine,
                   const struct gl_task *task, const struct gl_binding *binding,
                   struct gl_message *error)
{
    bool acts = choice->action <= GL_STEP_KEEP;
    int uses = binding->uses;

    if (binding->moved &&
        sched_setaffinity(0, sizeof binding->cpus, (const cpu_set_t *)&binding->cpus) != 0)
        return gl_message_set(error, "cannot move a task: %s", strerror(errno));
    if (acts && choice->option.narrow && uses != GL_ALL_VISIBLE && task->visible.count > 1 &&
        binding->gpu != GL_NOWHERE) {
        narrow(spank, machine->gpus[binding->gpu].vendor, uses);
        uses = 0;
    }
    describe(spank, choice->option.level, machine, binding, uses);
    return !acts || !choice->option.mem || prefer_memory(spank, binding->numa, error);
}

void gl_task_count_one_per_node(spank_t spank)
{
    struct gl_span count = gl_span_of(gl_environment_get(spank, "SLURM_JOB_NUM_NODES"));
    struct gl_message value;
    uint64_t nodes;

    if (!gl_span_number(count, UINT32_MAX, &nodes))
        return;
    gl_message_set(&value, "1(x%u)", (unsigned)nodes);
    gl_environment_set(spank, "SLURM_TASKS_PER_NODE", nodes > 1 ? value.text : "1");
}
