/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/tag.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "common/arithmetic.h"

#define OPENING "gpu-locality("
#define COUNT(array) (sizeof(array) / sizeof *(array))

static const char *const choosers[] = {"nobody", "user", "rules", "plugstack"};
static const char *const modes[] = {"enforce", "audit", "off"};
static const char *const task_counts[] = {"", "nodes", "gpus"};
static const char *const socket_states[] = {"free", "held", "relaxed"};
static const char *const whys[] = {"untold", "limit", "stranded", "released", "updated"};
/* By the bits of enum gl_addition and enum gl_would. */
static const char *const addition_keys[GL_WOULD_BITS] = {"hold",  "cpus", "memory", "nodes",
                                                         "other", "tell", "refuse"};
static const char *const addition_words[] = {"socket constraint", "CPUs", "memory", "node count"};

/* A word that is not known counts as the first, which is the default. */
static unsigned index_of(struct gl_span word, const char *const *names, size_t count)
{
    for (unsigned i = 0; i < count; i++) {
        if (gl_span_is(word, names[i]))
            return i;
    }
    return 0;
}

static bool read_level(struct gl_span value, struct gl_option *option)
{
    struct gl_message text;
    struct gl_message error;

    gl_message_set(&text, "%.*s", GL_SPAN_ARGS(value));
    return gl_option_parse(text.text, option, &error);
}

static unsigned read_additions(struct gl_span list)
{
    unsigned additions = 0;

    while (list.start) {
        struct gl_span word = gl_span_cut(&list, ',');

        for (unsigned i = 0; i < COUNT(addition_keys); i++)
            additions |= (unsigned)gl_span_is(word, addition_keys[i]) << i;
    }
    return additions;
}

static struct gl_offer read_offer(struct gl_span list)
{
    uint64_t numbers[5] = {0};

    for (size_t i = 0; i < COUNT(numbers); i++) {
        if (!gl_span_number(gl_span_cut(&list, ','), UINT32_MAX, &numbers[i]))
            return (struct gl_offer){0};
    }
    return (struct gl_offer){(uint16_t)numbers[0], (uint16_t)numbers[1], (uint32_t)numbers[2],
                             (uint32_t)numbers[3], numbers[4]};
}

static uint32_t read_number(struct gl_span text)
{
    uint64_t number = 0;

    return gl_span_number(text, UINT32_MAX, &number) ? (uint32_t)number : 0;
}

bool gl_tag_find(const char *text, struct gl_tag *tag, struct gl_span *place)
{
    const char *start = NULL;

    for (const char *next = text; next && (next = strstr(next, OPENING)); next++)
        start = next;
    const char *end = start ? strchr(start, ')') : NULL;
    if (!end)
        return false;

    struct gl_tag found = {0};
    struct gl_span rest = {start, (size_t)(end - start)};
    gl_span_skip(&rest, OPENING);
    while (rest.start) {
        struct gl_span value = gl_span_cut(&rest, ';');
        struct gl_span key = gl_span_cut(&value, '=');

        if (gl_span_is(key, "level") && !read_level(value, &found.option))
            return false;
        if (gl_span_is(key, "from"))
            found.chooser = index_of(value, choosers, COUNT(choosers));
        else if (gl_span_is(key, "mode"))
            found.mode = index_of(value, modes, COUNT(modes));
        else if (gl_span_is(key, "socket"))
            found.socket = index_of(value, socket_states, COUNT(socket_states));
        else if (gl_span_is(key, "tasks"))
            found.tasks = index_of(value, task_counts, COUNT(task_counts));
        else if (gl_span_is(key, "back"))
            found.taken_back =
                read_additions(value) & (GL_ADDED_CPUS | GL_ADDED_MEMORY | GL_ADDED_NODES);
        else if (gl_span_is(key, "would"))
            found.would = read_additions(value);
        else if (gl_span_is(key, "why"))
            found.why = index_of(value, whys, COUNT(whys));
        else if (gl_span_is(key, "offer"))
            found.offer = read_offer(value);
        else if (gl_span_is(key, "audit"))
            found.audit = read_number(value);
        else if (gl_span_is(key, "set"))
            found.changes = value;
    }
    *tag = found;
    if (place)
        *place = (struct gl_span){start, (size_t)(end + 1 - start)};
    return true;
}

static void add(char **at, const char *key, struct gl_span value)
{
    if ((*at)[-1] != '(')
        *(*at)++ = ';';
    *at = mempcpy(stpcpy(*at, key), value.start, value.length);
}

/* Returns how many bytes it wrote. */
static size_t add_additions(char **at, const char *key, unsigned additions)
{
    const char *start = *at;

    for (unsigned i = 0; additions >> i; i++) {
        if (!(additions & 1U << i))
            continue;
        if (*at == start)
            add(at, key, gl_span_of(addition_keys[i]));
        else
            *at = stpcpy(stpcpy(*at, ","), addition_keys[i]);
    }
    return (size_t)(*at - start);
}

/* A GPU's type is the user's text, and must end neither the tag nor a JSON string. */
static void add_changes(char **at, struct gl_span rest, size_t taken)
{
    enum {
        ROOM = GL_MESSAGE_MAX - GL_OPTION_TEXT_MAX - 180,
        LONGEST = 100 /* so that a list of nodes leaves room for what is taken back */
    };
    char text[ROOM];
    size_t length = 0;

    while (rest.start) {
        struct gl_span option = gl_span_cut(&rest, ' ');

        if (!option.length || option.length > LONGEST || taken + length + option.length >= ROOM)
            continue;
        for (size_t i = 0; i < option.length; i++) {
            char c = option.start[i];

            if (c <= ' ' || c > '~' || c == '"' || c == '\\' || c == ';' || c == '(' || c == ')')
                c = '?';
            text[length++] = c;
        }
        text[length++] = ' ';
    }
    if (length)
        add(at, "set=", (struct gl_span){text, length - 1});
}

static void add_offer(char **at, const struct gl_offer *offer)
{
    char text[sizeof "65535,65535,4294967295,4294967295,1"];

    (void)snprintf(text, sizeof text, "%hu,%hu,%u,%u,%d", offer->sockets, offer->held_cores,
                   offer->length, offer->hash, offer->divides_cpus);
    add(at, "offer=", gl_span_of(text));
}

void gl_tag_format(const struct gl_tag *tag, struct gl_message *text)
{
    char level[GL_OPTION_TEXT_MAX];
    char *at = stpcpy(text->text, OPENING);

    if (tag->option.level != GL_LEVEL_UNSET) {
        add(&at, "level=", gl_span_of(gl_option_format(&tag->option, level)));
        add(&at, "from=", gl_span_of(choosers[tag->chooser]));
    }
    if (tag->mode != GL_MODE_ENFORCE)
        add(&at, "mode=", gl_span_of(modes[tag->mode]));
    if (tag->socket != GL_SOCKET_FREE)
        add(&at, "socket=", gl_span_of(socket_states[tag->socket]));
    if (tag->tasks != GL_TASKS_UNTOLD)
        add(&at, "tasks=", gl_span_of(task_counts[tag->tasks]));
    add_additions(&at, "back=", tag->taken_back);
    if (tag->why != GL_BACK_UNTOLD)
        add(&at, "why=", gl_span_of(whys[tag->why]));
    if (gl_tag_has_offer(tag))
        add_offer(&at, &tag->offer);
    if (tag->audit) {
        char digits[sizeof "4294967295"];

        (void)snprintf(digits, sizeof digits, "%u", tag->audit);
        add(&at, "audit=", gl_span_of(digits));
    }

    size_t taken = add_additions(&at, "would=", tag->would);

    add_changes(&at, tag->changes, taken);
    stpcpy(at, ")");
}

/* "4", "a100:4" or "16G". */
static uint64_t read_value(struct gl_span value)
{
    const char *colon = value.length ? memrchr(value.start, ':', value.length) : NULL;
    const char *start = colon ? colon + 1 : value.start;
    const char *end = value.start + value.length;
    const char *unit = start;
    uint64_t number = 0;

    while (unit < end && isdigit((unsigned char)*unit))
        unit++;
    if (!gl_span_number((struct gl_span){start, (size_t)(unit - start)}, UINT64_MAX, &number))
        return 1;
    return gl_times(number, unit == end ? 1 : *unit == 'G' ? 1 << 10 : *unit == 'T' ? 1 << 20 : 1);
}

uint64_t gl_tag_added(const struct gl_tag *tag, const char *option)
{
    uint64_t value = 0;

    for (struct gl_span rest = tag->changes; rest.start;) {
        struct gl_span word = gl_span_cut(&rest, ' ');

        if (gl_span_skip(&word, option))
            value = read_value(word);
    }
    return value;
}

unsigned gl_tag_additions(const struct gl_tag *tag)
{
    unsigned additions = tag->socket == GL_SOCKET_HELD ? GL_ADDED_HOLD : 0;

    if (gl_tag_added(tag, "-c") || gl_tag_added(tag, "--cpus-per-gpu="))
        additions |= GL_ADDED_CPUS;
    if (gl_tag_added(tag, "--mem=") || gl_tag_added(tag, "--mem-per-gpu="))
        additions |= GL_ADDED_MEMORY;
    if (gl_tag_added(tag, "-N") || gl_tag_added(tag, "--gpus-per-node=") ||
        gl_tag_added(tag, "--ntasks-per-node="))
        additions |= GL_ADDED_NODES;
    return additions & ~tag->taken_back;
}

bool gl_tag_still_acts(const struct gl_tag *tag)
{
    return gl_tag_additions(tag) || gl_tag_added(tag, GL_BINDING_OPTION);
}

void gl_tag_take_back(struct gl_tag *tag, unsigned additions, enum gl_why_back why)
{
    if (additions & GL_ADDED_HOLD)
        tag->socket = GL_SOCKET_RELAXED;
    tag->taken_back |= additions & ~(unsigned)GL_ADDED_HOLD;
    tag->why = why;
}

void gl_tag_set_derived_tasks(struct gl_tag *tag, uint32_t count, struct gl_message *storage)
{
    storage->text[0] = '\0';
    for (struct gl_span rest = tag->changes; rest.start;) {
        struct gl_span word = gl_span_cut(&rest, ' ');

        if (!gl_span_skip(&word, GL_DERIVED_TASKS_OPTION) &&
            !gl_span_skip(&word, "--ntasks-per-node="))
            gl_message_append(storage, "%.*s ", GL_SPAN_ARGS(word));
    }
    gl_message_append(storage, GL_DERIVED_TASKS_OPTION "%u", count);
    tag->changes = gl_span_of(storage->text);
}

const char *gl_addition_key(unsigned addition)
{
    return addition_keys[__builtin_ctz(addition)];
}

struct gl_message gl_additions_describe(unsigned additions)
{
    struct gl_message text = {""};

    for (unsigned i = 0; i < COUNT(addition_words); i++) {
        const char *joint = additions >> (i + 1) ? ", " : " and ";

        if (additions & 1U << i)
            gl_message_append(&text, "%sthe %s", text.text[0] ? joint : "", addition_words[i]);
    }
    return text;
}

/* What must stand around the tag, before the last character of this text, if the text is JSON. */
static bool find_json_joints(struct gl_span text, const char **before, const char **after)
{
    if (text.length < 2)
        return false;

    struct gl_span inside = gl_span_trim((struct gl_span){text.start + 1, text.length - 2});
    const char ends[] = {text.start[0], text.start[text.length - 1], '\0'};
    struct gl_span rest = inside;

    *after = "\"";
    if (strcmp(ends, "{}") == 0) {
        *before = inside.length ? ",\"gpu-locality\":\"" : "\"gpu-locality\":\"";
        return !inside.length || inside.start[0] == '"';
    }
    if (strcmp(ends, "[]") == 0) {
        *before = inside.length ? ",\"" : "\"";
        return !inside.length || strchr("\"{[-0123456789", inside.start[0]) ||
               gl_span_skip(&rest, "true") || gl_span_skip(&rest, "false") ||
               gl_span_skip(&rest, "null");
    }
    *before = " ";
    *after = "";
    return strcmp(ends, "\"\"") == 0;
}

void gl_tag_place(const char *comment, const char *tag_text,
                  struct gl_span pieces[GL_COMMENT_PIECES])
{
    struct gl_span head = gl_span_of(comment ? comment : "");
    struct gl_span tail = {0};
    const char *before = "";
    const char *after = "";
    struct gl_tag earlier;
    struct gl_span place;
    bool had_tag = gl_tag_find(head.start, &earlier, &place);

    if (had_tag) {
        tail = gl_span_of(place.start + place.length);
        head.length = (size_t)(place.start - head.start);
    }
    /* A tag that trails JSON, as earlier releases left it, moves inside. */
    struct gl_span text = gl_span_trim(head);
    if (!tail.length && find_json_joints(text, &before, &after)) {
        tail = (struct gl_span){text.start + text.length - 1, 1};
        head.length = (size_t)(tail.start - head.start);
    } else {
        before = head.length && !had_tag ? " " : "";
        after = "";
    }
    pieces[0] = head;
    pieces[1] = gl_span_of(before);
    pieces[2] = gl_span_of(tag_text);
    pieces[3] = gl_span_of(after);
    pieces[4] = tail;
}
