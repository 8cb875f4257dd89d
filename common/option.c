/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/option.h"

#include <stdio.h>
#include <string.h>

#include "common/span.h"

enum {
    MINUTE = 60,
    HOUR = 60 * MINUTE,
    DAY = 24 * HOUR,
    MAX_WAIT_DAYS = 365,
    MAX_TEXT = 200
};

static const char *const level_names[] = {"unset", "none", "node", "socket", "numa"};
static const char *const map_names[] = {"unset", "cyclic", "block"};

const char *gl_level_name(enum gl_level level)
{
    return level_names[level];
}

bool gl_time_parse(struct gl_span text, uint32_t *seconds)
{
    static const uint32_t units[] = {HOUR, MINUTE, 1};
    const uint64_t most = (uint64_t)MAX_WAIT_DAYS * DAY;
    bool has_days = memchr(text.start, '-', text.length) != NULL;
    uint64_t days = 0;
    uint64_t parts[3];
    size_t count = 0;

    if (has_days && !gl_span_number(gl_span_cut(&text, '-'), MAX_WAIT_DAYS, &days))
        return false;
    while (text.start) {
        if (count == 3 || !gl_span_number(gl_span_cut(&text, ':'), most, &parts[count++]))
            return false;
    }
    size_t first_unit = has_days || count == 3 ? 0 : 1;
    uint64_t total = days * DAY;
    for (size_t i = 0; i < count; i++)
        total += parts[i] * units[first_unit + i];
    *seconds = (uint32_t)total;
    return total <= most;
}

static bool parse_level(struct gl_span word, struct gl_option *option, struct gl_message *error)
{
    struct gl_span name = gl_span_trim(gl_span_cut(&word, '@'));

    for (enum gl_level level = GL_LEVEL_NONE; level <= GL_LEVEL_NUMA; level++) {
        if (gl_span_is_nocase(name, level_names[level]))
            option->level = level;
    }
    if (option->level == GL_LEVEL_UNSET)
        return gl_message_set(error, "unknown level \"%.*s\"; use none, node, socket or numa",
                              GL_SPAN_ARGS(name));
    if (!word.start)
        return true;
    if (option->level < GL_LEVEL_SOCKET)
        return gl_message_set(error, "@TIME limits the wait for a socket; use it with socket or "
                                     "numa");
    option->has_wait_limit = true;
    if (!gl_time_parse(gl_span_trim(word), &option->wait_seconds))
        return gl_message_set(error,
                              "bad time \"%.*s\"; use MINUTES, MIN:SEC, HOURS:MIN:SEC or "
                              "DAYS-HOURS, up to %d days",
                              GL_SPAN_ARGS(word), MAX_WAIT_DAYS);
    return true;
}

static bool parse_flag(struct gl_span word, struct gl_option *option)
{
    struct gl_span name = gl_span_trim(gl_span_cut(&word, '='));

    if (word.start) {
        for (enum gl_map map = GL_MAP_CYCLIC; map <= GL_MAP_BLOCK; map++) {
            if (gl_span_is_nocase(name, "map") &&
                gl_span_is_nocase(gl_span_trim(word), map_names[map])) {
                option->map = map;
                return true;
            }
        }
        return false;
    }
    if (gl_span_is_nocase(name, "strict"))
        option->strict = true;
    else if (gl_span_is_nocase(name, "verbose"))
        option->verbose = true;
    else if (gl_span_is_nocase(name, "narrow"))
        option->narrow = true;
    else if (gl_span_is_nocase(name, "mem"))
        option->mem = true;
    else if (gl_span_is_nocase(name, "nic"))
        option->nic = true;
    else
        return false;
    return true;
}

static bool parse(const char *text, bool needs_level, struct gl_option *option,
                  struct gl_message *error)
{
    struct gl_option parsed = {0};

    if (strnlen(text, MAX_TEXT + 1) > MAX_TEXT)
        return gl_message_set(
            error, "the value is over %d characters; use none, node, socket or numa", MAX_TEXT);

    struct gl_span rest = gl_span_of(text);
    struct gl_span first = gl_span_cut(&rest, ',');

    if (!needs_level && memchr(first.start, '=', first.length))
        rest = gl_span_of(text);
    else if ((needs_level || !parse_flag(first, &parsed)) && !parse_level(first, &parsed, error))
        return false;
    while (rest.start) {
        struct gl_span flag = gl_span_trim(gl_span_cut(&rest, ','));

        if (!parse_flag(flag, &parsed))
            return gl_message_set(error,
                                  "unknown flag \"%.*s\"; the level comes first, and then any of "
                                  "strict, verbose, narrow, mem, nic, map=block and map=cyclic",
                                  GL_SPAN_ARGS(flag));
    }
    if (parsed.strict && parsed.has_wait_limit)
        return gl_message_set(
            error,
            "@TIME stops waiting for a socket, and strict never does; leave one of them out");
    *option = parsed;
    return true;
}

bool gl_option_parse(const char *text, struct gl_option *option, struct gl_message *error)
{
    return parse(text, false, option, error);
}

bool gl_option_parse_with_level(const char *text, struct gl_option *option,
                                struct gl_message *error)
{
    return parse(text, true, option, error);
}

bool gl_option_is_given(const struct gl_option *option)
{
    return option->level != GL_LEVEL_UNSET || option->strict || option->verbose || option->narrow ||
           option->mem || option->nic || option->map != GL_MAP_UNSET;
}

void gl_option_add_flags(struct gl_option *option, const struct gl_option *flags)
{
    option->strict |= flags->strict;
    option->verbose |= flags->verbose;
    option->narrow |= flags->narrow;
    option->mem |= flags->mem;
    option->nic |= flags->nic;
    if (flags->map != GL_MAP_UNSET)
        option->map = flags->map;
    if (option->strict) {
        option->has_wait_limit = false;
        option->wait_seconds = 0;
    }
}

const char *gl_option_format(const struct gl_option *option, char text[GL_OPTION_TEXT_MAX])
{
    char wait[sizeof "@4294967295:59"] = "";
    uint32_t seconds = option->wait_seconds;
    bool flags_alone = option->level == GL_LEVEL_UNSET && gl_option_is_given(option);

    if (option->has_wait_limit && seconds % MINUTE)
        (void)snprintf(wait, sizeof wait, "@%u:%02u", seconds / MINUTE, seconds % MINUTE);
    else if (option->has_wait_limit)
        (void)snprintf(wait, sizeof wait, "@%u", seconds / MINUTE);

    char *end = stpcpy(stpcpy(text, flags_alone ? "" : level_names[option->level]), wait);
    end = stpcpy(end, option->strict ? ",strict" : "");
    end = stpcpy(end, option->verbose ? ",verbose" : "");
    end = stpcpy(end, option->narrow ? ",narrow" : "");
    end = stpcpy(end, option->mem ? ",mem" : "");
    end = stpcpy(end, option->nic ? ",nic" : "");
    if (option->map != GL_MAP_UNSET)
        stpcpy(stpcpy(end, ",map="), map_names[option->map]);
    return flags_alone ? memmove(text, text + 1, strlen(text)) : text;
}

bool gl_option_asks_for_help(const char *value)
{
    return gl_span_is_nocase(gl_span_trim(gl_span_of(value)), "help");
}

const char gl_option_help[] =
    "--gpu-locality=LEVEL[@TIME][,FLAG...], or SLURM_GPU_LOCALITY\n"
    "\n"
    "A node has one or more sockets: processors, each with its own CPUs, memory and\n"
    "GPUs. Data moves faster within a socket than between two.\n"
    "\n"
    "Levels:\n"
    "  none        leave the job's placement and binding to Slurm\n"
    "  node        one node, unless the job gives a node count or needs more\n"
    "  socket      also GPUs and CPUs on one socket, or on the fewest that hold them;\n"
    "              each task runs as near its GPU as the step's CPUs allow\n"
    "  numa        as socket, and tell of a task that is off its GPU's NUMA node\n"
    "  @TIME       with socket or numa: wait only so long for a socket, as in\n"
    "              socket@30 (minutes) or socket@0:15 (seconds)\n"
    "\n"
    "Flags, which without a level add to the one that would hold anyway:\n"
    "  strict      refuse the job, or end the step, if the level cannot be met\n"
    "  verbose     print each task's CPUs and GPU\n"
    "  narrow      each task sees only its own GPU\n"
    "  mem         each task's memory prefers its GPU's NUMA node\n"
    "  nic         set UCX_NET_DEVICES to the network card nearest the task's GPU\n"
    "  map=cyclic  with more tasks than GPUs, the program takes GPUs 0 1 0 1\n"
    "  map=block   or takes them as 0 0 1 1, as GROMACS and LAMMPS do\n";
