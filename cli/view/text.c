/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The picture for a terminal: ASCII, 80 columns, and complete without colour. */
#include <string.h>

#include "cli/output.h"
#include "cli/view/view.h"

enum {
    INNER = 76, /* columns between "| " and " |" */
    LEAD = 9,   /* "NUMA 255 " */
};

struct pen {
    const struct gl_view *view;
    bool colour;
    int digits; /* of a cell, which also has a sign */
    int label;  /* columns for a row's CPU numbers */
};

static void end_line(int used)
{
    printf("%*s |\n", used < INNER ? INNER - used : 0, "");
}

static void print_rule(const char *title)
{
    for (int column = printf(*title ? "+- %s " : "+%s", title); column < INNER + 3; column++)
        putchar('-');
    puts("+");
}

static void print_devices(const struct pen *pen, const char *lead, struct gl_cpus devices)
{
    int used = printf("| %-*s", LEAD - 1, lead) - 2;

    for (GL_EACH_CPU(device, &devices)) {
        struct gl_message words;

        gl_words_device(pen->view, device, &words);
        if (used + (int)strlen(words.text) + 3 > INNER) {
            end_line(used);
            used = printf("| %*s", LEAD - 1, "") - 2;
        }
        used += printf(" [%s]", words.text);
    }
    end_line(used);
}

static int print_cell(const struct pen *pen, int cpu)
{
    static const char *const colours[GL_MARK_COUNT] = {"32", "36", "39", "33", "1;31"};
    const struct gl_view *view = pen->view;
    struct gl_message words;

    if (cpu == GL_NOWHERE)
        return printf("%*s ", pen->digits, "");

    bool coloured = pen->colour && (view->owner[cpu] >= 0 || view->owner[cpu] == GL_CPU_SHARED);

    gl_words_cell(view, cpu, &words);
    if (coloured)
        printf("\033[%sm", colours[view->worst[cpu]]);
    printf("%*s%c", pen->digits, words.text, gl_mark_sign(view->worst[cpu]));
    if (coloured)
        fputs("\033[0m", stdout);
    return pen->digits + 1;
}

/* Where a row that starts with this core ends: after a cache, or else in even parts of one. */
static int end_of_row(const struct pen *pen, const struct gl_grid *grid, int first)
{
    const struct gl_machine *machine = pen->view->machine;
    int room = INNER - LEAD - pen->label - 2;
    int after_cache = 0;
    int end = first;

    for (; end < grid->cores; end++) {
        if (end > first && gl_grid_opens_cache(machine, grid, end)) {
            after_cache = end;
            room -= 2;
        }
        room -= pen->digits + 1;
        if (room < 0 && end > first)
            break;
    }
    if (end == grid->cores || after_cache)
        return end == grid->cores ? end : after_cache;

    int fit = end - first;

    while (end < grid->cores && !gl_grid_opens_cache(machine, grid, end))
        end++;

    int rows = (end - first + fit - 1) / fit;

    return first + (end - first + rows - 1) / rows;
}

static void print_grid(const struct pen *pen, const struct gl_grid *grid)
{
    const struct gl_machine *machine = pen->view->machine;
    struct gl_message words;

    gl_message_set(&words, "NUMA %d", grid->numa);
    print_devices(pen, words.text, gl_devices_at(machine, grid->socket, grid->numa));
    for (int first = 0, end; first < grid->cores; first = end) {
        end = end_of_row(pen, grid, first);
        for (int thread = 0; thread < grid->threads; thread++) {
            gl_words_row(machine, grid, first, end, thread, &words);

            int used =
                printf("| %*s %-*s  ", LEAD - 1, thread ? "" : "CPUs", pen->label, words.text) - 2;

            for (int core = first; core < end; core++) {
                if (core > first && gl_grid_opens_cache(machine, grid, core))
                    used += printf("| ");
                used += print_cell(pen, gl_grid_cpu(machine, grid, core, thread));
            }
            end_line(used);
        }
    }
}

static struct pen pen_for(const struct gl_view *view)
{
    const struct gl_machine *machine = view->machine;
    struct pen pen = {view, gl_use_colour(), .digits = 1};
    int highest = 0;
    bool strided = false;

    for (GL_EACH_CPU(cpu, &machine->cpus)) {
        struct gl_message words;

        gl_words_cell(view, cpu, &words);
        pen.digits = (int)strlen(words.text) > pen.digits ? (int)strlen(words.text) : pen.digits;
        highest = cpu;
    }
    for (struct gl_grid grid = {0}; gl_grid_next(machine, &grid);) {
        for (int thread = 0; thread < grid.threads; thread++) {
            struct gl_message words;

            gl_words_row(machine, &grid, 0, grid.cores, thread, &words);
            strided |= strpbrk(words.text, ",.") != NULL;
        }
    }

    int digits = snprintf(NULL, 0, "%d", highest);

    pen.label = strided ? 3 * digits + 3 : 2 * digits + 1;
    return pen;
}

void gl_view_print(const struct gl_view *view)
{
    const struct gl_machine *machine = view->machine;
    const struct pen pen = pen_for(view);
    struct gl_cpus unplaced = gl_devices_at(machine, GL_NOWHERE, GL_NOWHERE);
    struct gl_message words;

    gl_words_machine(machine, &words);
    gl_write_wrapped(stdout, view->title.text, 0, 2);
    puts(words.text);
    for (struct gl_grid grid = {0}; gl_grid_next(machine, &grid);) {
        struct gl_cpus on_socket = gl_devices_at(machine, grid.socket, GL_NOWHERE);

        gl_message_set(&words, "socket %d", grid.socket);
        if (grid.opens_socket)
            print_rule(words.text);
        if (grid.opens_socket && !gl_cpus_empty(&on_socket))
            print_devices(&pen, "NUMA ?", on_socket);
        print_grid(&pen, &grid);
    }
    if (!gl_cpus_empty(&unplaced)) {
        print_rule("socket unknown");
        print_devices(&pen, "", unplaced);
    }
    print_rule("");
    gl_view_write_table(view, stdout);
}
