/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rules/conf/reader.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/spelling.h"
#include "rules/conf/scanner.h"

enum {
    HELP_MAX = 400,
    QUOTED_MAX = 60
};

/* Every key has a number: the selectors, the settings, then these. */
enum key {
    FIRST_SETTING = GL_SELECTOR_COUNT,
    KEY_LUA_RULES = FIRST_SETTING + GL_SETTING_COUNT,
    KEY_NODE_NAME,
    KEY_GPUS_PER_SOCKET,
    KEY_INCLUDE,
    KEY_HELP,
    KEY_COUNT
};

struct reader {
    struct gl_rules *rules;
    gl_fault_fn *fault;
    void *context;
    unsigned errors;
    bool gave_up;

    /* The main file, then each Include that leads to the one being read. */
    const char *open_files[GL_RULES_MAX_DEPTH + 1];
    size_t depth;

    /* A file counts each time that it is included. */
    size_t files;
    size_t bytes;
    size_t lines;
};

/* What the pairs of one line have said so far. */
struct line {
    unsigned keys; /* a bit for each */
    struct gl_rule *rule;
    struct gl_correction correction;
    struct gl_source included;
};

static const char *key_name(enum key key)
{
    static const char *const others[] = {"LuaRules", "NodeName", "GpusPerSocket", "Include",
                                         "Help"};

    if (key < FIRST_SETTING)
        return gl_selector_name((enum gl_selector)key);
    if (key < KEY_LUA_RULES)
        return gl_setting_name(key - FIRST_SETTING);
    return others[key - KEY_LUA_RULES];
}

static bool find_key(const char *name, enum key *key, struct gl_message *error)
{
    struct gl_spelling spelling = {.typed = gl_span_of(name)};

    for (*key = 0; *key < KEY_COUNT; ++*key) {
        if (gl_span_is_nocase(spelling.typed, key_name(*key)))
            return true;
    }
    for (enum key known = 0; known < KEY_COUNT; known++)
        gl_spelling_offer(&spelling, gl_span_of(key_name(known)));
    gl_message_set(error, "unknown key \"%.*s\"", QUOTED_MAX, name);
    if (!gl_spelling_suggest(&spelling, error))
        gl_message_append(error, "; gpu_locality.conf(5) lists the keys");
    return false;
}

static void complain(struct reader *reader, struct gl_origin origin, const char *cause)
{
    reader->fault(origin, cause, reader->context);
    if (++reader->errors == GL_RULES_MAX_ERRORS) {
        reader->fault(origin, "too many errors to read on", reader->context);
        reader->gave_up = true;
    }
}

static bool check_limit(struct reader *reader, bool is_past, int limit, const char *unit,
                        struct gl_message *error)
{
    reader->gave_up |= is_past;
    return !is_past ||
           gl_message_set(error, "too large: the limit is %d %s, over all files", limit, unit);
}

/* As in slurm.conf, a relative name starts at the main file's folder, whichever file has it. */
static bool read_named_file(struct reader *reader, const char *name, struct gl_source *source,
                            struct gl_message *error)
{
    const char *main_file = reader->open_files[0];
    const char *slash = strrchr(main_file, '/');
    int folder_length = slash && name[0] != '/' ? (int)(slash + 1 - main_file) : 0;
    char path[PATH_MAX];
    struct gl_message cause;

    if (snprintf(path, sizeof path, "%.*s%s", folder_length, main_file, name) >= PATH_MAX)
        return gl_message_set(error, "the path is over %d characters", PATH_MAX - 1);
    if (!check_limit(reader, ++reader->files > GL_RULES_MAX_FILES, GL_RULES_MAX_FILES,
                     "included files", error))
        return false;
    if (!gl_sources_read(&reader->rules->sources, path, false, source, &cause))
        return gl_message_set(error, "%s: %s", path, cause.text);
    reader->bytes += source->text.length;
    return check_limit(reader, reader->bytes > GL_RULES_MAX_BYTES, GL_RULES_MAX_MIB, "MiB", error);
}

static bool parse_include(struct reader *reader, const char *name, struct gl_source *included,
                          struct gl_message *error)
{
    struct gl_source source = {0};

    if (!read_named_file(reader, name, &source, error))
        return false;
    for (size_t i = 0; i <= reader->depth; i++) {
        if (reader->open_files[i] == source.path)
            return gl_message_set(error, "Include loop: %s is already being read", source.path);
    }
    if (reader->depth == GL_RULES_MAX_DEPTH)
        return gl_message_set(error, "Include is nested too deep: the limit is %d levels",
                              GL_RULES_MAX_DEPTH);
    *included = source;
    return true;
}

static bool parse_lua_rules(struct reader *reader, const char *name, struct gl_message *error)
{
    struct gl_source source = {0};

    if (reader->rules->function)
        return gl_message_set(error, "a second LuaRules; a site has one function");
    if (read_named_file(reader, name, &source, error))
        reader->rules->function = gl_site_function_load(source, error);
    return reader->rules->function != NULL;
}

/* Only the brackets: expanding a host list is libslurm's work. */
static bool check_host_list(const char *list, struct gl_message *error)
{
    const char *rest = strpbrk(list, "[]=");

    while (rest && *rest == '[') {
        size_t ranges = strspn(rest + 1, "0123456789,-");

        if (!ranges || rest[1 + ranges] != ']')
            break;
        rest = strpbrk(rest + ranges + 2, "[]=");
    }
    return !rest || gl_message_set(error, "NodeName: \"%.*s\" is not a host list like gpu[01-04]",
                                   QUOTED_MAX, list);
}

static bool parse_gpus_per_socket(struct gl_correction *correction, const char *list,
                                  struct gl_message *error)
{
    for (struct gl_span rest = gl_span_of(list); rest.start;) {
        uint64_t gpus = 0;

        if (correction->sockets == GL_MAX_SOCKETS)
            return gl_message_set(error, "GpusPerSocket: the limit is %d sockets", GL_MAX_SOCKETS);
        if (!gl_span_number(gl_span_trim(gl_span_cut(&rest, ',')), UINT16_MAX, &gpus))
            return gl_message_set(error,
                                  "GpusPerSocket: \"%.*s\" is not a count for each socket, such "
                                  "as 3,1, up to %d",
                                  QUOTED_MAX, list, UINT16_MAX);
        correction->gpus_on_socket[correction->sockets++] = (uint16_t)gpus;
    }
    return true;
}

static bool parse_help(struct gl_pool *pool, const char *text, struct gl_settings *settings,
                       struct gl_message *error)
{
    struct gl_message printable;

    if (strlen(text) > HELP_MAX)
        return gl_message_set(error, "Help: the limit is %d bytes; give a link", HELP_MAX);
    gl_message_set(&printable, "%s", gl_span_is_nocase(gl_span_of(text), "no") ? "" : text);
    settings->help = gl_pool_string(pool, gl_span_of(printable.text));
    return true;
}

static bool parse_pair(struct reader *reader, struct line *line, const struct gl_pair *pair,
                       struct gl_message *error)
{
    struct gl_pool *pool = &reader->rules->pool;
    struct gl_rule *rule = line->rule;
    enum key key = 0;

    if (!find_key(pair->key, &key, error))
        return false;
    if (line->keys & 1U << key)
        return gl_message_set(error, "%s is given twice in one rule%s", key_name(key),
                              pair->line > rule->origin.line ? "; is there a \\ too many?" : "");
    line->keys |= 1U << key;

    switch (key) {
    case KEY_INCLUDE:
        return parse_include(reader, pair->value, &line->included, error);
    case KEY_LUA_RULES:
        rule->calls_lua = true;
        return parse_lua_rules(reader, pair->value, error);
    case KEY_HELP:
        return parse_help(pool, pair->value, &rule->settings, error);
    case KEY_NODE_NAME:
        line->correction.nodes = gl_pool_string(pool, gl_span_of(pair->value));
        return check_host_list(pair->value, error);
    case KEY_GPUS_PER_SOCKET:
        return parse_gpus_per_socket(&line->correction, pair->value, error);
    default:
        if (key < FIRST_SETTING)
            return gl_selection_parse(&rule->selections[key], (enum gl_selector)key, pair->value,
                                      pool, error);
        rule->settings.origin[key - FIRST_SETTING] = &rule->origin;
        return gl_setting_parse(&rule->settings, key - FIRST_SETTING, pair->value, error);
    }
}

/* Returns NULL, or why the line's keys do not go together. */
static const char *keep_line(struct reader *reader, const struct line *line)
{
    const unsigned correction_keys = 1U << KEY_NODE_NAME | 1U << KEY_GPUS_PER_SOCKET;
    struct gl_rules *rules = reader->rules;
    struct gl_pool *pool = &rules->pool;

    if (line->keys & 1U << KEY_INCLUDE)
        return line->keys == 1U << KEY_INCLUDE ? NULL : "Include needs a line of its own";
    if (line->keys == correction_keys) {
        rules->corrections = gl_pool_grow(pool, rules->corrections, rules->correction_count,
                                          sizeof *rules->corrections);
        if (rules->corrections)
            rules->corrections[rules->correction_count++] = line->correction;
    } else if (line->keys & correction_keys) {
        return "NodeName and GpusPerSocket go together, with no other key: "
               "NodeName=gpu[01-04] GpusPerSocket=3,1";
    } else {
        rules->lines =
            gl_pool_grow(pool, rules->lines, rules->line_count, sizeof(struct gl_rule *));
        if (rules->lines)
            rules->lines[rules->line_count++] = line->rule;
    }
    return NULL;
}

static bool can_go_on(const struct reader *reader)
{
    return !reader->gave_up && !reader->rules->pool.exhausted;
}

/* Selectors come before settings, so one that follows them is the start of another rule. */
static bool begins_rule(struct gl_span name, void *context)
{
    const struct line *line = context;

    for (enum key key = 0; key < KEY_COUNT; key++) {
        if (gl_span_is_nocase(name, key_name(key)))
            return key == KEY_INCLUDE || key == KEY_NODE_NAME ||
                   (key < FIRST_SETTING && line->keys >> FIRST_SETTING);
    }
    return false;
}

/* Returns the file that the line includes, if any. */
static struct gl_source read_line(struct reader *reader, struct gl_scanner *scanner)
{
    struct gl_origin origin = {reader->open_files[reader->depth], scanner->line};
    struct line line = {.rule = gl_pool_alloc(&reader->rules->pool, 1, sizeof *line.rule),
                        .correction.origin = origin};
    unsigned errors_before = reader->errors;
    struct gl_message error;
    struct gl_pair pair;
    enum gl_scanned scanned = GL_SCANNED_END;

    if (!line.rule)
        return line.included;
    line.rule->origin = origin;
    scanner->context = &line;
    while (can_go_on(reader) &&
           (scanned = gl_scan_pair(scanner, &pair, &error)) != GL_SCANNED_END) {
        if (scanned == GL_SCANNED_ERROR || !parse_pair(reader, &line, &pair, &error))
            complain(reader, (struct gl_origin){origin.file, pair.line}, error.text);
        /* A sentence that lacks its # is one error, not one a word. */
        if (scanned == GL_SCANNED_ERROR && !line.keys)
            gl_scan_rest(scanner);
    }
    const char *fault = reader->errors == errors_before ? keep_line(reader, &line) : NULL;
    if (fault)
        complain(reader, origin, fault);
    scanner->context = NULL;
    return line.included;
}

/* NOLINTNEXTLINE(misc-no-recursion): GL_RULES_MAX_DEPTH bounds it */
static void read_file(struct reader *reader, struct gl_source source)
{
    struct gl_scanner scanner = {.unread = source.text,
                                 .buffer = malloc(source.text.length + 2),
                                 .begins_line = begins_rule};
    struct gl_message error;

    reader->rules->pool.exhausted |= !scanner.buffer;
    reader->open_files[reader->depth] = source.path;
    while (can_go_on(reader) && gl_scan_line(&scanner)) {
        if (!check_limit(reader, ++reader->lines > GL_RULES_MAX_LINES, GL_RULES_MAX_LINES,
                         "lines of rules", &error)) {
            complain(reader, (struct gl_origin){source.path, scanner.line}, error.text);
            break;
        }
        struct gl_source included = read_line(reader, &scanner);
        if (included.path) {
            reader->depth++;
            read_file(reader, included);
            reader->depth--;
        }
    }
    free(scanner.buffer);
}

bool gl_rules_read(struct gl_rules *rules, const char *path, gl_fault_fn *fault, void *context)
{
    struct reader reader = {.rules = rules, .fault = fault, .context = context};
    struct gl_source source;
    struct gl_message error;

    if (!gl_sources_read(&rules->sources, path, true, &source, &error)) {
        complain(&reader, (struct gl_origin){path, 0}, error.text);
        return false;
    }
    reader.bytes = source.text.length;
    read_file(&reader, source);
    return reader.errors == 0 && !rules->pool.exhausted;
}
