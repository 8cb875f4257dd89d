/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The same picture as SVG, with the table below it. */
#include <stdlib.h>
#include <string.h>

#include "cli/output.h"
#include "cli/view/view.h"

/* In pixels. */
enum {
    WIDTH = 900,
    MARGIN = 12,
    LINE = 18,
    CHARACTER = 8,
    CELL_WIDTH = 30,
    CELL_HEIGHT = 20,
    CELLS_LEFT = 150,
    CACHE_GAP = 10,
    RIGHT = WIDTH - 2 * MARGIN,
};

struct canvas {
    const struct gl_view *view;
    FILE *out;
    int y; /* of the next thing drawn */
};

/* Only a title and a card's name are anybody else's text, and both are free of control characters.
 */
static void write_escaped(FILE *out, const char *text)
{
    struct json_object *utf8 = gl_json_text(text);

    for (const char *at = json_object_get_string(utf8); *at; at++) {
        if (strchr("<>&", *at))
            fprintf(out, "&#%d;", *at);
        else
            fputc(*at, out);
    }
    json_object_put(utf8);
}

static void draw_text(const struct canvas *canvas, const char *class, int x, const char *text)
{
    fprintf(canvas->out, "<text class=\"%s\" x=\"%d\" y=\"%d\" xml:space=\"preserve\">", class, x,
            canvas->y + 14);
    write_escaped(canvas->out, text);
    fputs("</text>\n", canvas->out);
}

static void draw_line(struct canvas *canvas, const char *class, const char *text)
{
    draw_text(canvas, class, MARGIN, text);
    canvas->y += LINE;
}

static void draw_box(const struct canvas *canvas, const char *class, int x, int width,
                     const char *label, const char *tip)
{
    fprintf(canvas->out,
            "<g><title>%s</title><rect class=\"%s\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\"/>",
            tip, class, x, canvas->y, width, CELL_HEIGHT);
    draw_text(canvas, "middle", x + width / 2, label);
    fputs("</g>\n", canvas->out);
}

static void draw_devices(struct canvas *canvas, const char *lead, struct gl_cpus devices)
{
    int x = CELLS_LEFT;

    canvas->y += 6;
    draw_text(canvas, "bold", 2 * MARGIN, lead);
    for (GL_EACH_CPU(device, &devices)) {
        struct gl_message words;

        gl_words_device(canvas->view, device, &words);

        int width = ((int)strlen(words.text) + 2) * CHARACTER;

        if (x + width > RIGHT) {
            x = CELLS_LEFT;
            canvas->y += CELL_HEIGHT + 4;
        }
        if (device < GL_FIRST_NIC)
            draw_box(canvas, "gpu", x, width, words.text,
                     canvas->view->machine->gpus[device].address);
        else
            draw_box(canvas, "nic", x, width, words.text, "network card");
        x += width + CACHE_GAP;
    }
    canvas->y += CELL_HEIGHT + 4;
}

static void draw_cell(const struct canvas *canvas, int cpu, int x)
{
    const struct gl_view *view = canvas->view;
    const char *class = gl_mark_name(view->worst[cpu]);
    char sign = gl_mark_sign(view->worst[cpu]);
    struct gl_message words;
    struct gl_message tip;

    if (view->owner[cpu] == GL_CPU_IDLE || view->owner[cpu] == GL_CPU_FOREIGN)
        class = "idle";
    gl_words_cell(view, cpu, &words);
    gl_message_append(&words, "%.*s", sign != ' ', &sign);
    gl_message_set(&tip, "CPU %d", cpu);
    draw_box(canvas, class, x, CELL_WIDTH, words.text, tip.text);
}

/* Draws one thread of the cores from first on that fit. Returns the core after them. */
static int draw_row(struct canvas *canvas, const struct gl_grid *grid, int first, int thread)
{
    const struct gl_machine *machine = canvas->view->machine;
    struct gl_message words;
    int core = first;

    for (int x = CELLS_LEFT; core < grid->cores && x + CACHE_GAP + CELL_WIDTH <= RIGHT; core++) {
        int cpu = gl_grid_cpu(machine, grid, core, thread);

        if (core > first && gl_grid_opens_cache(machine, grid, core)) {
            draw_text(canvas, "middle", x + CACHE_GAP / 2, "|");
            x += CACHE_GAP;
        }
        if (cpu != GL_NOWHERE)
            draw_cell(canvas, cpu, x);
        x += CELL_WIDTH;
    }
    gl_words_row(machine, grid, first, core, thread, &words);
    draw_text(canvas, "end", CELLS_LEFT - CHARACTER, words.text);
    canvas->y += CELL_HEIGHT;
    return core;
}

static void draw_grid(struct canvas *canvas, const struct gl_grid *grid)
{
    struct gl_message words;

    gl_message_set(&words, "NUMA %d", grid->numa);
    draw_devices(canvas, words.text,
                 gl_devices_at(canvas->view->machine, grid->socket, grid->numa));
    for (int first = 0, end = grid->cores; first < grid->cores; first = end) {
        for (int thread = 0; thread < grid->threads; thread++)
            end = draw_row(canvas, grid, first, thread);
        canvas->y += 4;
    }
}

static void draw_socket(struct canvas *canvas, int socket)
{
    const struct gl_machine *machine = canvas->view->machine;
    struct gl_cpus on_socket = gl_devices_at(machine, socket, GL_NOWHERE);
    struct gl_message words;
    int top = canvas->y + MARGIN / 2;

    if (socket == GL_NOWHERE && gl_cpus_empty(&on_socket))
        return;
    canvas->y = top + 4;
    gl_message_set(&words, socket == GL_NOWHERE ? "socket unknown" : "socket %d", socket);
    draw_text(canvas, "bold", MARGIN + 6, words.text);
    canvas->y += LINE;
    if (!gl_cpus_empty(&on_socket))
        draw_devices(canvas, "NUMA ?", on_socket);
    for (struct gl_grid grid = {0}; gl_grid_next(machine, &grid);)
        if (grid.socket == socket)
            draw_grid(canvas, &grid);
    canvas->y += 4;
    fprintf(canvas->out, "<rect class=\"frame\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\"/>\n",
            MARGIN, top, WIDTH - 2 * MARGIN, canvas->y - top);
}

static void draw_table(struct canvas *canvas)
{
    char *table = NULL;
    size_t length = 0;
    FILE *out = gl_need(open_memstream(&table, &length));

    gl_view_write_table(canvas->view, out);
    fclose(out);
    canvas->y += MARGIN;
    for (char *rest = gl_need(table); rest && *rest;)
        draw_line(canvas, "table", strsep(&rest, "\n"));
    free(table);
}

void gl_view_write_svg(const struct gl_view *view, FILE *out)
{
    static const char style[] =
        "text{font:13px monospace;fill:#111}.bold{font-weight:bold}.middle{text-anchor:middle}\n"
        ".end{text-anchor:end;fill:#555}rect{stroke:#777}.frame{fill:none;stroke:#111}\n"
        ".idle{fill:#fff}.local{fill:#c5e6c0}.spread{fill:#c4e4ee}.unknown{fill:#ddd}\n"
        ".socket{fill:#fbe49a}.far{fill:#f59a8e}.gpu{fill:#d9d2f3}.nic{fill:#eee4d0}\n"
        ".page{fill:#fff;stroke:none}";
    char *body = NULL;
    size_t length = 0;
    struct canvas canvas = {view, gl_need(open_memstream(&body, &length)), MARGIN};
    struct gl_message words;

    gl_words_machine(view->machine, &words);
    draw_line(&canvas, "bold", view->title.text);
    draw_line(&canvas, "table", words.text);
    for (int socket = 0; socket < view->machine->socket_count; socket++)
        draw_socket(&canvas, socket);
    draw_socket(&canvas, GL_NOWHERE);
    draw_table(&canvas);
    fclose(canvas.out);
    fprintf(out,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
            "viewBox=\"0 0 %d %d\">\n<style>\n%s\n</style>\n"
            "<rect class=\"page\" width=\"100%%\" height=\"100%%\"/>\n%s</svg>\n",
            WIDTH, canvas.y + MARGIN, WIDTH, canvas.y + MARGIN, style, (char *)gl_need(body));
    free(body);
}
