/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/site/plugstack.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/output.h"
#include "cli/site/files.h"

enum {
    MAX_DEPTH = 16,
    MAX_FILES = 1000
};

static const char blanks[] = " \t\r";

struct search {
    struct gl_plugstack *found;
    struct gl_message *error;
    unsigned depth;
    unsigned files;
};

static void note_line(struct gl_plugstack_line *line, const char *path, unsigned number,
                      const char *plugin)
{
    (void)snprintf(line->file, sizeof line->file, "%s", path);
    (void)snprintf(line->plugin, sizeof line->plugin, "%s", plugin);
    line->number = number;
}

static void take_arguments(struct gl_plugstack *found, char **words)
{
    struct gl_message cause;

    for (const char *word = NULL; (word = strtok_r(NULL, blanks, words));) {
        if (!gl_arguments_add(&found->arguments, word, &cause) && !found->wrong_argument.text[0])
            gl_message_set(&found->wrong_argument, "\"%.80s\": %s", word, cause.text);
    }
}

/* NOLINTBEGIN(misc-no-recursion): files include files, to MAX_DEPTH. */
static bool search_file(struct search *search, const char *path);

static bool search_included(struct search *search, const char *from, const char *name)
{
    char *pattern = gl_path_beside(from, name);
    glob_t files = {0};
    bool read = true;

    search->depth++;
    if (glob(pattern, 0, NULL, &files) == 0) {
        for (size_t i = 0; read && i < files.gl_pathc; i++)
            read = search_file(search, files.gl_pathv[i]);
    }
    search->depth--;
    globfree(&files);
    free(pattern);
    return read;
}

static bool search_line(struct search *search, const char *path, unsigned number, char *line)
{
    struct gl_plugstack *found = search->found;
    bool has_cr = strchr(line, '\r');
    char *words = NULL;
    const char *kind = strtok_r(line, blanks, &words);
    const char *name = kind ? strtok_r(NULL, blanks, &words) : NULL;

    if (!name)
        return true;
    if (strcmp(kind, "include") == 0)
        return search_included(search, path, name);
    if (strcmp(kind, "required") != 0 && strcmp(kind, "optional") != 0)
        return true;

    bool is_ours = strcmp(basename(name), GL_SPANK_FILE_NAME) == 0;

    if (!is_ours && found->ours.number)
        note_line(&found->last, path, number, name);
    if (is_ours && !found->ours.number) {
        note_line(&found->ours, path, number, name);
        found->required = strcmp(kind, "required") == 0;
        found->ends_in_cr = has_cr;
        take_arguments(found, &words);
    }
    return true;
}

static bool search_file(struct search *search, const char *path)
{
    if (search->depth > MAX_DEPTH || ++search->files > MAX_FILES)
        return gl_message_set(search->error, "%s: over %d nested include lines, or %d files", path,
                              MAX_DEPTH, MAX_FILES);

    struct gl_span text = {0};
    bool read = gl_file_is_absent(path) || gl_read_text(path, &text, search->error);

    for (unsigned number = 1; read && text.start; number++) {
        struct gl_span whole = gl_span_cut(&text, '\n');
        struct gl_span content = gl_span_cut(&whole, '#');
        char *line = gl_format("%.*s", GL_SPAN_ARGS(content));

        read = search_line(search, path, number, line);
        free(line);
    }
    return read;
}
/* NOLINTEND(misc-no-recursion) */

bool gl_plugstack_read(const struct gl_conf *slurm_conf, struct gl_plugstack *plugstack,
                       struct gl_message *error)
{
    const char *named = gl_conf_value(slurm_conf, "PlugStackConfig");
    char *path = gl_config_path(named ? named : "plugstack.conf");
    struct search search = {.found = plugstack, .error = error};

    *plugstack = (struct gl_plugstack){0};
    (void)snprintf(plugstack->path, sizeof plugstack->path, "%s", path);
    free(path);
    return search_file(&search, plugstack->path);
}
