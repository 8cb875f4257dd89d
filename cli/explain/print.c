/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/explain/explain.h"

#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#include "cli/output.h"
#include "common/arithmetic.h"

enum kind {
    TEXT,
    TRES,
    COUNT,
    MEMORY,
    FLAG,
};

struct field {
    const char *name; /* in JSON */
    size_t offset;
    enum kind kind;
    const char *label;
};

#define MEMBER(name) #name, offsetof(struct gl_request, name)

static const struct field fields[] = {
    {MEMBER(partitions), TEXT, "partition"},
    {MEMBER(account), TEXT, "account"},
    {MEMBER(qos), TEXT, "QOS"},
    {MEMBER(reservation), TEXT, "reservation"},
    {MEMBER(constraint), TEXT, "constraint"},
    {MEMBER(nodelist), TEXT, "node list"},
    {MEMBER(exclude), TEXT, "excluded nodes"},
    {MEMBER(min_nodes), COUNT, "nodes, at least"},
    {MEMBER(max_nodes), COUNT, "nodes, at most"},
    {MEMBER(sockets_per_node), COUNT, "sockets per node"},
    {MEMBER(cores_per_socket), COUNT, "cores per socket"},
    {MEMBER(threads_per_core), COUNT, "threads per core"},
    {MEMBER(tasks), COUNT, "tasks"},
    {MEMBER(tasks_per_node), COUNT, "tasks per node"},
    {MEMBER(tasks_per_socket), COUNT, "tasks per socket"},
    {MEMBER(tasks_per_core), COUNT, "tasks per core"},
    {MEMBER(tasks_per_gpu), COUNT, "tasks per GPU"},
    {MEMBER(tres_per_job), TRES, "per job"},
    {MEMBER(tres_per_node), TRES, "per node"},
    {MEMBER(tres_per_socket), TRES, "per socket"},
    {MEMBER(tres_per_task), TRES, "per task"},
    {MEMBER(cpus_per_task), COUNT, "CPUs per task"},
    {MEMBER(cpus_per_tres), TRES, "CPUs per GPU"},
    {MEMBER(min_cpus_per_node), COUNT, "least CPUs on a node"},
    {MEMBER(mem_per_node), MEMORY, "MiB per node"},
    {MEMBER(mem_per_cpu), MEMORY, "MiB per CPU"},
    {MEMBER(mem_per_tres), TRES, "MiB per GPU"},
    {MEMBER(exclusive), FLAG, "exclusive"},
    {MEMBER(overcommit), FLAG, "overcommit"},
    {MEMBER(spread), FLAG, "spread"},
    {MEMBER(use_min_nodes), FLAG, "use fewest nodes"},
    {MEMBER(enforce_binding), FLAG, "enforce-binding"},
    {MEMBER(disable_binding), FLAG, "disable-binding"},
    {MEMBER(choice), TEXT, "gpu-locality"},
};

enum {
    FIELD_COUNT = sizeof fields / sizeof *fields
};

/* Both members are zero where the request leaves the field out. */
struct value {
    const char *text;
    uint64_t number;
};

static struct value value_of(const struct gl_request *request, const struct field *field)
{
    const void *place = (const char *)request + field->offset;

    switch (field->kind) {
    case COUNT:
        return (struct value){.number = *(const uint32_t *)place};
    case MEMORY:
        return (struct value){.number = *(const uint64_t *)place};
    case FLAG:
        return (struct value){.number = *(const bool *)place};
    default:
        return (struct value){.text = *(const char *const *)place};
    }
}

static struct gl_message cell_of(const struct gl_request *request, const struct field *field)
{
    struct value value = value_of(request, field);
    struct gl_message cell = {""};

    if (!value.text && !value.number) {
        gl_message_set(&cell, "-");
    } else if (field->kind == TEXT) {
        gl_message_set(&cell, "%s", value.text);
    } else if (field->kind == TRES) {
        for (struct gl_span rest = gl_span_of(value.text); rest.start;) {
            struct gl_span entry = gl_span_cut(&rest, ',');

            (void)(gl_span_skip(&entry, "gres:") || gl_span_skip(&entry, "gres/"));
            if (strstr(field->label, "per GPU"))
                gl_span_skip(&entry, "gpu:");
            gl_message_append(&cell, "%.*s%s", GL_SPAN_ARGS(entry), rest.start ? "," : "");
        }
    } else if (field->kind == FLAG || value.number == GL_ALL_MEMORY) {
        gl_message_set(&cell, field->kind == FLAG ? "yes" : "all");
    } else {
        gl_message_set(&cell, "%" PRIu64, value.number);
    }
    return cell;
}

/* A refused job has no after. */
static void print_table(const struct gl_request *before, const struct gl_request *after)
{
    enum {
        LABEL_WIDTH = 22
    };
    size_t width = strlen("before");

    for (const struct field *field = fields; field < fields + FIELD_COUNT; field++)
        width = gl_max(width, strlen(cell_of(before, field).text));
    printf("  %-*s%-*s%s\n", LABEL_WIDTH, "", after ? (int)width : 0, "before",
           after ? "   after" : "");
    for (const struct field *field = fields; field < fields + FIELD_COUNT; field++) {
        struct gl_message old = cell_of(before, field);
        struct gl_message new = cell_of(after ? after : before, field);
        bool changed = strcmp(old.text, new.text) != 0;
        bool bold = changed && gl_use_colour();

        if (!changed && strcmp(old.text, "-") == 0)
            continue;
        printf("%c %-*s%-*s", changed ? '*' : ' ', LABEL_WIDTH, field->label,
               after ? (int)width : 0, old.text);
        if (after)
            printf("   %s%s%s", bold ? "\033[1m" : "", new.text, bold ? "\033[0m" : "");
        putchar('\n');
    }
}

static struct gl_message describe(const struct gl_cause *cause)
{
    struct gl_message text;

    gl_message_set(&text, "%s", cause->name ? cause->name : "");
    if (cause->origin)
        gl_message_append(&text, ", %s", cause->origin->file);
    if (cause->origin && cause->origin->line)
        gl_message_append(&text, ":%u", cause->origin->line);
    return text;
}

static void print_changes(const struct gl_decision *decision)
{
    size_t width = 0;

    for (size_t i = 0; i < decision->change_count; i++)
        width = gl_max(width, strlen(decision->changes[i].option));
    puts(decision->change_count ? "Changes:" : "No changes.");
    for (size_t i = 0; i < decision->change_count; i++) {
        struct gl_message line;

        gl_message_set(&line, "%-*s  %s", (int)width, decision->changes[i].option,
                       describe(&decision->changes[i].cause).text);
        printf("  %s\n", line.text);
    }
}

void gl_explain_print(const struct gl_request *request, const struct gl_decision *decision)
{
    print_table(request, decision->refused ? NULL : &decision->after);
    putchar('\n');
    if (decision->refused)
        printf("Refused: %s\n  by %s\n", decision->refusal.text,
               describe(&decision->refusal_cause).text);
    else
        print_changes(decision);
    if (decision->help)
        printf("Help: %s\n", decision->help);
    if (!decision->refused && decision->tagged && decision->tag.option.level != GL_LEVEL_UNSET)
        printf("Level: %s\n", gl_describe_level(&decision->tag).text);
    if (gl_wait_notice(decision))
        printf("Note: %s\n", gl_wait_notice(decision));
    for (size_t i = 0; i < decision->note_count; i++)
        printf("Note: %s\n", decision->notes[i].text);
    if (decision->audit.text[0])
        printf("Only logged, under Mode=audit: %s\n", decision->audit.text);
    if (decision->audit_notes.text[0])
        printf("  and would tell: %s\n", decision->audit_notes.text);
    if (decision->log.text[0])
        printf("For the controller's log: %s\n", decision->log.text);
}

static struct json_object *json_of_request(const struct gl_request *request)
{
    struct json_object *object = json_object_new_object();

    for (const struct field *field = fields; field < fields + FIELD_COUNT; field++) {
        struct value value = value_of(request, field);
        struct json_object *member = gl_json_text(value.text);

        if (field->kind == FLAG)
            member = json_object_new_boolean(value.number != 0);
        else if (value.number)
            member =
                json_object_new_int64(value.number == GL_ALL_MEMORY ? 0 : (int64_t)value.number);
        json_object_object_add(object, field->name, member);
    }
    return object;
}

static struct json_object *json_with_cause(const char *key, const char *text,
                                           const struct gl_cause *cause)
{
    struct json_object *object = json_object_new_object();
    const struct gl_origin *origin = cause->origin;

    json_object_object_add(object, key, gl_json_text(text));
    json_object_object_add(object, "cause", gl_json_text(cause->name));
    json_object_object_add(object, "file", gl_json_text(origin ? origin->file : NULL));
    json_object_object_add(object, "line",
                           origin && origin->line ? json_object_new_int64(origin->line) : NULL);
    return object;
}

static struct json_object *json_unless_empty(const struct gl_message *message)
{
    return gl_json_text(message->text[0] ? message->text : NULL);
}

struct json_object *gl_explain_json(const struct gl_request *request,
                                    const struct gl_decision *decision)
{
    struct json_object *object = json_object_new_object();
    struct json_object *changes = json_object_new_array();
    struct json_object *notes = json_object_new_array();
    bool refused = decision->refused;

    for (size_t i = 0; !refused && i < decision->change_count; i++)
        json_object_array_add(changes, json_with_cause("option", decision->changes[i].option,
                                                       &decision->changes[i].cause));
    if (gl_wait_notice(decision))
        json_object_array_add(notes, gl_json_text(gl_wait_notice(decision)));
    for (size_t i = 0; i < decision->note_count; i++)
        json_object_array_add(notes, gl_json_text(decision->notes[i].text));

    json_object_object_add(object, "before", json_of_request(request));
    json_object_object_add(object, "after", refused ? NULL : json_of_request(&decision->after));
    json_object_object_add(object, "changes", changes);
    json_object_object_add(
        object, "refusal",
        refused ? json_with_cause("text", decision->refusal.text, &decision->refusal_cause) : NULL);
    json_object_object_add(object, "tag",
                           !refused && decision->tagged ? gl_tag_json(&decision->tag) : NULL);
    json_object_object_add(object, "help", gl_json_text(decision->help));
    json_object_object_add(object, "notes", notes);
    json_object_object_add(object, "audit", json_unless_empty(&decision->audit));
    json_object_object_add(object, "log", json_unless_empty(&decision->log));
    return object;
}
