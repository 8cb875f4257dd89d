/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "spank/report.h"

static const char *const cause_words[] = {
    [GL_CAUSE_NONE] = "none",
    [GL_CAUSE_NO_GPU] = "no-device",
    [GL_CAUSE_UNKNOWN_GPU] = "unknown-device",
    [GL_CAUSE_UNKNOWN_ORDER] = "unknown-order",
    [GL_CAUSE_NO_LOCALITY] = "no-locality",
    [GL_CAUSE_NO_CPUS] = "no-cpus",
    [GL_CAUSE_TOO_WIDE] = "too-wide",
    [GL_CAUSE_TOO_FEW_CPUS] = "too-few-cpus",
    [GL_CAUSE_SHARED_CPUS] = "shared-cpus",
    [GL_CAUSE_SEVERAL_GPUS] = "several-gpus",
    [GL_CAUSE_NO_MAP] = "no-map",
    [GL_CAUSE_KEPT] = "kept",
};

bool gl_sees_gpus(const struct gl_task *tasks, int count)
{
    for (int i = 0; i < count; i++) {
        if (tasks[i].visible.count > 0)
            return true;
    }
    return false;
}

/* A launcher, such as torchrun or a batch script, holds the CPUs of all that it will start. */
static enum gl_task_state state_of(const struct gl_choice *choice, const struct gl_task *task,
                                   const struct gl_binding *binding, bool step_sees_gpus)
{
    if (binding->locality == GL_LOCALITY_LOCAL)
        return binding->moved ? GL_STATE_MOVED : GL_STATE_LOCAL;
    if (binding->locality == GL_LOCALITY_UNKNOWN)
        return step_sees_gpus && !task->visible.count ? GL_STATE_IDLE : GL_STATE_UNKNOWN;
    if (binding->locality == GL_LOCALITY_SPREAD || (choice->is_script && binding->reaches_a_gpu))
        return GL_STATE_SPREAD;
    return binding->locality == GL_LOCALITY_SOCKET ? GL_STATE_SOCKET : GL_STATE_FAR;
}

/* How many CPUs the hardware has where the task should be; 0 if it has several GPUs. */
static int cpus_in_hardware(const struct gl_machine *machine, const struct gl_binding *binding)
{
    if (binding->gpu == GL_NOWHERE)
        return 0;

    const struct gl_gpu *gpu = &machine->gpus[binding->gpu];

    return gl_cpus_count(binding->locality == GL_LOCALITY_FAR ? &gpu->socket_cpus
                                                              : &gpu->numa_cpus);
}

static void advise_on_allocation(const struct gl_choice *choice, const struct gl_machine *machine,
                                 const struct gl_binding *binding, struct gl_message *text)
{
    if (binding->cpus_beside > 0)
        gl_message_append(text, " (%d there, %d wanted)", binding->cpus_beside,
                          binding->cpus_wanted);
    if (binding->cpus_beside > 0 && binding->cpus_beside == cpus_in_hardware(machine, binding))
        gl_message_append(text, "; the node has no more there, so ask for fewer with "
                                "--cpus-per-task");
    else if (binding->locality == GL_LOCALITY_SOCKET)
        gl_message_append(text, "; only --exclusive makes sure of the CPUs of a NUMA node");
    else if (choice->socket == GL_SOCKET_RELAXED)
        gl_message_append(text, "; the job gave up waiting for a socket, and started where there "
                                "was room; --gpu-locality=socket waits without a limit");
    else if (choice->job_asked && binding->cpus_beside == 0 && choice->socket == GL_SOCKET_HELD)
        gl_message_append(text, "; give the step all the job's GPUs and CPUs; if it has them, have "
                                "gres.conf checked with \"gpu-locality doctor\"");
    else if (choice->job_asked)
        gl_message_append(text, "; give the step all the job's CPUs; if it has them, Slurm put no "
                                "more there, and only --exclusive makes sure of them");
    else
        gl_message_append(text, "; submit the job with --gpu-locality=socket, which waits for CPUs "
                                "beside its GPUs, or with --exclusive");
}

static void explain(const struct gl_choice *choice, const struct gl_machine *machine,
                    const struct gl_binding *binding, struct gl_message *text)
{
    enum gl_cause cause = binding->cause;

    if (choice->is_script && binding->locality == GL_LOCALITY_FAR)
        cause = GL_CAUSE_NO_CPUS;
    if (cause == GL_CAUSE_KEPT && choice->action == GL_STEP_TELL) {
        gl_message_append(
            text, "this site only reports that, and moves no task; choose CPUs with --cpu-bind");
        return;
    }
    if (cause == GL_CAUSE_KEPT) {
        gl_message_append(text, "--cpu-bind put it there; leave that option out");
        return;
    }
    gl_message_append(text, "%s", gl_cause_text(cause));
    if (cause == GL_CAUSE_UNKNOWN_ORDER) {
        gl_message_append(text, "; set CUDA_DEVICE_ORDER=PCI_BUS_ID");
    } else if (binding->locality == GL_LOCALITY_UNKNOWN) {
        gl_message_append(text, "; have the node checked with \"gpu-locality doctor\", or use "
                                "--gpu-locality=node");
    } else if (cause == GL_CAUSE_TOO_WIDE && binding->gpu != GL_NOWHERE) {
        gl_message_append(text, "; ask for --cpus-per-task=%d or fewer",
                          cpus_in_hardware(machine, binding));
    } else if (cause == GL_CAUSE_SHARED_CPUS) {
        gl_message_append(text, "; run no more tasks than there are CPUs");
    } else if (cause == GL_CAUSE_SEVERAL_GPUS) {
        gl_message_append(text, "; run one task for each GPU, or give each its own with "
                                "--gpus-per-task");
    } else if (cause == GL_CAUSE_NO_MAP) {
        gl_message_append(text, "; say which with --gpu-locality=map=block or map=cyclic");
    } else {
        advise_on_allocation(choice, machine, binding, text);
    }
}

static const char *complaint_of(enum gl_task_state state)
{
    if (state == GL_STATE_SOCKET)
        return "on their GPU's socket but not its NUMA node";
    return state == GL_STATE_FAR ? "far from their GPU" : "beside no known GPU";
}

/* A script is never moved, so where the hardware says nothing, the controller's word stands. */
static bool ends_step(const struct gl_choice *choice, enum gl_task_state worst)
{
    if (worst == GL_STATE_UNKNOWN && choice->is_script && choice->socket == GL_SOCKET_HELD)
        return false;
    return choice->option.strict && worst > GL_STATE_SOCKET;
}

void gl_summary_of_plan(const struct gl_choice *choice, const struct gl_machine *machine,
                        const struct gl_step *step, const struct gl_binding *bindings,
                        struct gl_summary *summary)
{
    enum gl_task_state worst = GL_STATE_LOCAL;
    bool sees_gpus = gl_sees_gpus(step->tasks, step->task_count);
    int example = 0;

    *summary = (struct gl_summary){.task_count = step->task_count, .cause = "none"};
    for (int i = 0; i < step->task_count; i++) {
        enum gl_task_state state = state_of(choice, &step->tasks[i], &bindings[i], sees_gpus);

        summary->count[state]++;
        summary->guessed |= bindings[i].mapped && bindings[i].moved && !choice->option.map;
        if (state > worst) {
            worst = state;
            example = i;
        }
    }
    if (bindings[example].cause == GL_CAUSE_NO_MAP)
        summary->cause = cause_words[GL_CAUSE_NO_MAP];
    if (worst < GL_STATE_SOCKET || choice->option.level < GL_LEVEL_SOCKET)
        return;
    summary->cause = cause_words[bindings[example].cause];
    summary->fails = ends_step(choice, worst);
    gl_message_set(&summary->trouble, "%d of %d tasks %s; local task %d: ", summary->count[worst],
                   step->task_count, complaint_of(worst), example);
    explain(choice, machine, &bindings[example], &summary->trouble);
}

void gl_summary_of_fault(const struct gl_choice *choice, int task_count, const char *fault,
                         struct gl_summary *summary)
{
    *summary = (struct gl_summary){
        .task_count = task_count,
        .count[GL_STATE_UNKNOWN] = task_count,
        .cause = "fault",
        .fails = ends_step(choice, GL_STATE_UNKNOWN),
    };
    gl_message_set(&summary->trouble, "cannot bind tasks beside their GPUs: %s", fault);
}
