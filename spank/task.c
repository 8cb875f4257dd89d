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
    char **environment = NULL;

    (void)spank_get_item(spank, S_JOB_ENV, &environment);

    struct gl_gpu_variables variables = gl_gpu_variables_of(environment);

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
static void narrow(spank_t spank, enum gl_vendor vendor, int item)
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
    bool has_rocr = gl_environment_get(spank, ROCR);
    bool by_rocr = vendor == GL_VENDOR_AMD || (vendor == GL_VENDOR_OTHER && has_rocr);
    bool had_own = gl_environment_get(spank, own[vendor]) ||
                   (vendor == GL_VENDOR_OTHER && gl_environment_get(spank, CUDA));

    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        const char *name = variables[i].name;

        if (by_rocr && variables[i].follows_rocr && gl_environment_get(spank, name))
            set_number(spank, name, 0);
        else
            keep_item(spank, name, item);
    }
    if (!had_own)
        set_number(spank, own[vendor], item);
}

/* The site's flag yields to a value that is there already; the user's own replaces it. */
static void choose_card(spank_t spank, const struct gl_choice *choice, const struct gl_nic *nic)
{
    struct gl_message device;

    if (gl_environment_get(spank, GL_UCX_VARIABLE) && choice->chooser != GL_BY_USER &&
        !choice->flags.nic)
        return;
    gl_message_set(&device, "%s", nic->name);
    if (nic->port)
        gl_message_append(&device, ":%d", nic->port);
    gl_environment_set(spank, GL_UCX_VARIABLE, device.text);
    gl_environment_set(spank, GL_OWN_UCX_VARIABLE, device.text);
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

/* mpirun takes a script's environment to the job's other nodes, which have other GPUs. */
static bool leaves_the_node(spank_t spank, const struct gl_choice *choice)
{
    return choice->is_script &&
           !gl_span_is(gl_span_of(gl_environment_get(spank, "SLURM_JOB_NUM_NODES")), "1");
}

/* NULL if it depends on which GPU, or which of the CPUs, a child takes. */
static const char *answer_of(const struct gl_choice *choice, const struct gl_binding *binding)
{
    switch (binding->locality) {
    case GL_LOCALITY_LOCAL:
        return "yes";
    case GL_LOCALITY_SPREAD:
        return NULL;
    case GL_LOCALITY_SOCKET:
        return choice->is_script ? NULL : "socket";
    case GL_LOCALITY_FAR:
        return choice->is_script && binding->reaches_a_gpu ? NULL : "no";
    default:
        return "unknown";
    }
}

/* Only what is true of every process that inherits it. */
static void describe(spank_t spank, const struct gl_choice *choice,
                     const struct gl_machine *machine, const struct gl_binding *binding, int uses)
{
    bool has_one = binding->gpu != GL_NOWHERE;
    const struct gl_nic *nic = binding->nic == GL_NOWHERE ? NULL : &machine->nics[binding->nic];

    gl_environment_set(spank, GL_TASK_LEVEL, gl_level_name(choice->option.level));
    if (leaves_the_node(spank, choice))
        return;
    set_number(spank, GL_TASK_GPU, uses == GL_ALL_VISIBLE ? GL_NOWHERE : uses);
    gl_environment_set(spank, GL_TASK_PCI, has_one ? machine->gpus[binding->gpu].address : NULL);
    set_number(spank, GL_TASK_SOCKET, binding->socket);
    set_number(spank, GL_TASK_NUMA, binding->numa);
    gl_environment_set(spank, GL_TASK_NIC, nic ? nic->name : NULL);
    gl_environment_set(spank, GL_TASK_LOCAL, answer_of(choice, binding));
    if (nic && choice->option.nic && choice->action <= GL_STEP_KEEP)
        choose_card(spank, choice, nic);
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
        narrow(spank, machine->gpus[binding->gpu].vendor, task->visible.items[uses]);
        uses = 0;
    }
    describe(spank, choice, machine, binding, uses);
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
