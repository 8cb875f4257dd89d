/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/output.h"
#include "cli/view/view.h"

static struct json_object *number_or_null(int number)
{
    return number == GL_NOWHERE ? NULL : gl_need(json_object_new_int(number));
}

static struct json_object *cpu_list(const struct gl_cpus *cpus)
{
    char list[GL_CPUS_TEXT_MAX];

    return gl_need(json_object_new_string(gl_cpus_format(cpus, list)));
}

static struct json_object *card_name(const struct gl_machine *machine, int nic)
{
    return nic == GL_NOWHERE ? NULL : gl_json_text(machine->nics[nic].name);
}

struct json_object *gl_machine_json(const struct gl_machine *machine)
{
    struct json_object *answer = gl_need(json_object_new_object());
    struct json_object *gpus = gl_need(json_object_new_array());

    json_object_object_add(answer, "tasks", gl_need(json_object_new_array()));
    json_object_object_add(answer, "gpus", gpus);
    for (int i = 0; i < machine->gpu_count; i++) {
        const struct gl_gpu *gpu = &machine->gpus[i];
        struct json_object *entry = gl_need(json_object_new_object());

        json_object_object_add(entry, "gpu", number_or_null(i));
        json_object_object_add(entry, "pci", gl_json_text(gpu->address));
        json_object_object_add(entry, "socket", number_or_null(gpu->socket));
        json_object_object_add(entry, "numa", number_or_null(gpu->numa));
        json_object_object_add(entry, "cpus", gpu->located ? cpu_list(&gpu->numa_cpus) : NULL);
        json_object_object_add(entry, "nearest_cpus",
                               gpu->located ? cpu_list(&gpu->near_cpus) : NULL);
        json_object_object_add(entry, "nic", card_name(machine, gpu->nic));
        json_object_array_add(gpus, entry);
    }
    return answer;
}

struct json_object *gl_task_json(const struct gl_view *view, int task, const char *step)
{
    const struct gl_binding *binding = &view->bindings[task];
    enum gl_mark mark = gl_view_mark(view, task);
    bool has_cause = binding->cause != GL_CAUSE_NONE && binding->cause != GL_CAUSE_KEPT;
    struct gl_cpus used = gl_view_gpus(view, task);
    struct json_object *entry = gl_need(json_object_new_object());
    struct json_object *gpus = gl_need(json_object_new_array());

    for (GL_EACH_CPU(gpu, &used))
        json_object_array_add(gpus, number_or_null(gpu));
    json_object_object_add(entry, "task", number_or_null(view->ranks[task]));
    json_object_object_add(entry, "cpus", cpu_list(&binding->cpus));
    json_object_object_add(entry, "gpus", gpus);
    json_object_object_add(entry, "local",
                           json_object_new_boolean(binding->locality == GL_LOCALITY_LOCAL));
    json_object_object_add(entry, "locality", gl_json_text(gl_mark_name(mark)));
    json_object_object_add(entry, "cause",
                           gl_json_text(has_cause ? gl_cause_text(binding->cause) : NULL));
    json_object_object_add(entry, "nic", card_name(view->machine, binding->nic));
    if (step)
        json_object_object_add(entry, "step", gl_json_text(step));
    else
        json_object_object_add(entry, "moved", json_object_new_boolean(binding->moved));
    return entry;
}

void gl_view_add_json(const struct gl_view *view, const char *step, struct json_object *answer)
{
    for (int task = 0; task < view->step.task_count; task++) {
        if (view->ranks[task] != GL_ABSENT)
            json_object_array_add(json_object_object_get(answer, "tasks"),
                                  gl_task_json(view, task, step));
    }
}
