/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The labels and the table that the terminal's picture and the SVG have in common. */
#include <string.h>

#include "cli/view/view.h"

enum {
    COLUMNS = 80,
    MAX_CARD_NAME = 32,
    MAX_TASK_LIST = 16, /* characters, in a GPU's label */
};

static const char *plural(int count)
{
    return count == 1 ? "" : "s";
}

void gl_write_wrapped(FILE *out, const char *text, int column, int indent)
{
    while ((int)strlen(text) > COLUMNS - column) {
        int length = COLUMNS - column;

        while (length > 0 && text[length] != ' ' && text[length - 1] != ',')
            length--;
        length = length ? length : COLUMNS - column;
        fprintf(out, "%.*s\n%*s", length, text, indent, "");
        text += length + (text[length] == ' ');
        column = indent;
    }
    fprintf(out, "%s\n", text);
}

void gl_words_machine(const struct gl_machine *machine, struct gl_message *words)
{
    struct gl_cpus nodes = {0};
    int cores = 0;

    for (struct gl_grid grid = {0}; gl_grid_next(machine, &grid);) {
        gl_cpus_add(&nodes, grid.numa);
        cores += grid.cores;
    }

    int numas = gl_cpus_count(&nodes);

    gl_message_set(words, "%d socket%s, %d NUMA node%s, %d core%s, %d CPU%s, %d GPU%s",
                   machine->socket_count, plural(machine->socket_count), numas, plural(numas),
                   cores, plural(cores), machine->cpu_count, plural(machine->cpu_count),
                   machine->gpu_count, plural(machine->gpu_count));
}

/* "task 3", "tasks 0-2,5", or past so many characters "12 tasks". Takes SLURM_LOCALIDs. */
static void name_tasks(const struct gl_view *view, const struct gl_cpus *tasks, size_t most,
                       struct gl_message *words)
{
    char list[GL_CPUS_TEXT_MAX];
    struct gl_cpus ranks = {0};
    int count = gl_cpus_count(tasks);

    for (GL_EACH_CPU(task, tasks))
        if (view->ranks[task] < GL_MAX_CPUS)
            gl_cpus_add(&ranks, view->ranks[task]);
    if (count == 1)
        gl_message_append(words, "task %d", view->ranks[gl_cpus_next(tasks, -1)]);
    else if (gl_cpus_count(&ranks) == count && strlen(gl_cpus_format(&ranks, list)) <= most)
        gl_message_append(words, "tasks %s", list);
    else
        gl_message_append(words, "%d tasks", count);
}

void gl_words_device(const struct gl_view *view, int device, struct gl_message *words)
{
    struct gl_cpus users = {0};

    if (device >= GL_FIRST_NIC) {
        gl_message_set(words, "NIC %.*s", MAX_CARD_NAME,
                       view->machine->nics[device - GL_FIRST_NIC].name);
        return;
    }
    for (int task = 0; task < view->step.task_count; task++) {
        struct gl_cpus gpus = gl_view_gpus(view, task);

        if (view->ranks[task] != GL_ABSENT && gl_cpus_has(&gpus, device))
            gl_cpus_add(&users, task);
    }
    gl_message_set(words, "GPU %d", device);
    if (gl_cpus_empty(&users))
        return;
    gl_message_append(words, ": ");
    name_tasks(view, &users, MAX_TASK_LIST, words);
}

void gl_words_cell(const struct gl_view *view, int cpu, struct gl_message *words)
{
    int owner = view->owner[cpu];

    if (owner >= 0)
        gl_message_set(words, "%d", view->ranks[owner]);
    else
        gl_message_set(words, owner == GL_CPU_SHARED ? "*" : owner == GL_CPU_IDLE ? "." : "-");
}

/* "0-15"; or "8,12..84" where the kernel numbers a core's threads, or the sockets, in turn. */
void gl_words_row(const struct gl_machine *machine, const struct gl_grid *grid, int first_core,
                  int end_core, int thread, struct gl_message *words)
{
    int count = 0;
    int first = 0;
    int last = 0;
    int stride = 0;
    bool even = true;

    for (int core = first_core; core < end_core; core++) {
        int cpu = gl_grid_cpu(machine, grid, core, thread);

        if (cpu == GL_NOWHERE)
            continue;
        first = count == 0 ? cpu : first;
        stride = count == 1 ? cpu - first : stride;
        even &= count < 2 || cpu - last == stride;
        last = cpu;
        count++;
    }
    if (count == 0)
        gl_message_set(words, "-");
    else if (count == 1)
        gl_message_set(words, "%d", first);
    else if (!even)
        gl_message_set(words, "%d..%d", first, last);
    else if (stride == 1 || count == 2)
        gl_message_set(words, "%d%c%d", first, stride == 1 ? '-' : ',', last);
    else
        gl_message_set(words, "%d,%d..%d", first, first + stride, last);
}

static void write_key(const struct gl_view *view, FILE *out)
{
    struct gl_message key;
    bool idle = false;
    bool shared = false;
    bool foreign = false;
    bool caches = false;

    for (GL_EACH_CPU(cpu, &view->machine->cpus)) {
        idle |= view->owner[cpu] == GL_CPU_IDLE;
        shared |= view->owner[cpu] == GL_CPU_SHARED;
        foreign |= view->owner[cpu] == GL_CPU_FOREIGN;
    }
    for (struct gl_grid grid = {0}; gl_grid_next(view->machine, &grid);)
        for (int core = 0; core < grid.cores; core++)
            caches |= gl_grid_opens_cache(view->machine, &grid, core);
    fputs("A column is a core, and a number is the task on that CPU.\n", out);
    gl_message_set(&key, "%s%s%s%s%s%s", view->marked[GL_MARK_FAR] ? "  ! far" : "",
                   view->marked[GL_MARK_SOCKET] ? "  ~ socket only" : "",
                   shared ? "  * several" : "", idle ? "  . no task" : "",
                   foreign ? "  - not the step's" : "", caches ? "  | next cache" : "");
    if (key.text[0])
        fprintf(out, "%s\n", key.text + 2);
}

static void write_number(FILE *out, int width, int number)
{
    if (number == GL_NOWHERE)
        fprintf(out, "%*s  ", width, "-");
    else
        fprintf(out, "%*d  ", width, number);
}

static void write_tasks(const struct gl_view *view, FILE *out)
{
    static const char heading[] = "  task  GPU     socket  NUMA  locality        ";
    const int column = sizeof(heading) - 1;
    char list[GL_CPUS_TEXT_MAX];

    fprintf(out, "\n%sCPUs\n", heading);
    for (int task = 0; task < view->step.task_count; task++) {
        const struct gl_binding *binding = &view->bindings[task];
        enum gl_mark mark = gl_view_mark(view, task);
        struct gl_cpus gpus = gl_view_gpus(view, task);
        struct gl_message words;

        if (view->ranks[task] == GL_ABSENT)
            continue;
        if (strlen(gl_cpus_format(&gpus, list)) > 7)
            snprintf(list, sizeof(list), "%d GPUs", gl_cpus_count(&gpus));
        fprintf(out, "%c%5d  %-8s", gl_mark_sign(mark), view->ranks[task], list[0] ? list : "-");
        write_number(out, 6, binding->socket);
        write_number(out, 4, binding->numa);
        gl_message_set(&words, "%s%s", gl_mark_name(mark), binding->moved ? ", moved" : "");
        fprintf(out, "%-16s", words.text);
        gl_write_wrapped(out, gl_cpus_format(&binding->cpus, list), column, column);
    }
}

static void write_causes(const struct gl_view *view, FILE *out)
{
    for (enum gl_cause cause = GL_CAUSE_NONE + 1; cause < GL_CAUSE_KEPT; cause++) {
        struct gl_cpus tasks = {0};
        struct gl_message line = {""};

        for (int task = 0; task < view->step.task_count; task++)
            if (view->ranks[task] != GL_ABSENT && view->bindings[task].cause == cause)
                gl_cpus_add(&tasks, task);
        if (gl_cpus_empty(&tasks))
            continue;
        name_tasks(view, &tasks, COLUMNS / 2, &line);
        gl_message_append(&line, "%s: %s", gl_cpus_count(&tasks) > 1 ? ", each" : "",
                          gl_cause_text(cause));
        gl_write_wrapped(out, line.text, 0, 2);
    }
}

void gl_view_write_table(const struct gl_view *view, FILE *out)
{
    int tasks = 0;

    write_key(view, out);
    write_tasks(view, out);
    for (enum gl_mark mark = 0; mark < GL_MARK_COUNT; mark++)
        tasks += view->marked[mark];
    fprintf(out, "\n%d of %d task%s on the %s of %s GPU", view->marked[GL_MARK_LOCAL], tasks,
            plural(tasks), view->step.level == GL_LEVEL_NUMA ? "NUMA node" : "socket",
            tasks == 1 ? "its" : "their");
    if (view->marked[GL_MARK_SPREAD])
        fprintf(out, ", %d spread", view->marked[GL_MARK_SPREAD]);
    if (view->marked[GL_MARK_SOCKET])
        fprintf(out, ", %d on its socket only", view->marked[GL_MARK_SOCKET]);
    if (view->marked[GL_MARK_FAR])
        fprintf(out, ", %d far", view->marked[GL_MARK_FAR]);
    fputc('\n', out);
    if (view->marked[GL_MARK_SPREAD])
        fputs("spread: it may use several GPUs, and not all its CPUs are beside them all\n", out);
    write_causes(view, out);
}
