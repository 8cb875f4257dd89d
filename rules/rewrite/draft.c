/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rules/rewrite/draft.h"

#include <string.h>

#include "common/arithmetic.h"
#include "rules/cluster/tres.h"

void gl_draft_reread(struct gl_draft *draft)
{
    struct gl_message unused;

    /* It was understood before, and no stage writes a count above one that it had then. */
    (void)gl_demand_of(draft->request, &draft->demand, &unused);
}

void gl_draft_recount(struct gl_draft *draft)
{
    (void)gl_demand_derive(draft->request, &draft->demand);
}

bool gl_draft_uses_gpus(const struct gl_draft *draft)
{
    if (draft->demand.wants_gpus || draft->demand.wants_gpu_share)
        return true;
    for (size_t i = 0; i < draft->open_count; i++) {
        if (gl_venue_gives_gpus(draft, &draft->venues[i]))
            return true;
    }
    return false;
}

bool gl_venue_gives_gpus(const struct gl_draft *draft, const struct gl_venue *venue)
{
    if (!gl_venue_gives_nodes(draft, venue))
        return false;
    for (size_t i = 0; i < venue->set_count; i++) {
        if (venue->sets[i].shape->gpus)
            return true;
    }
    return false;
}

bool gl_draft_is_even(const struct gl_draft *draft)
{
    const struct gl_demand *demand = &draft->demand;

    if (demand->max_nodes == 1)
        return true;
    if (!demand->gpus_per_node)
        return false;
    if (!demand->tasks || demand->gpus_per_task || draft->request->tasks_per_gpu)
        return true;
    return demand->tasks == (uint64_t)demand->min_nodes * gl_max(draft->request->tasks_per_node, 1);
}

/* In place of snprintf, which would be the largest cost of a decision. */
struct writer {
    char *at;
    size_t room; /* 0 once a piece has not fitted */
};

static void put(struct writer *writer, struct gl_span piece)
{
    if (piece.length >= writer->room) {
        writer->room = 0;
    } else if (piece.length) {
        writer->at = mempcpy(writer->at, piece.start, piece.length);
        writer->room -= piece.length;
    }
    *writer->at = '\0';
}

/* As "a100:2", or as "2" without a type. */
static void put_count(struct writer *writer, struct gl_span type, uint64_t count)
{
    char digits[sizeof ":18446744073709551615"];
    char *first = digits + sizeof digits;

    do {
        *--first = (char)('0' + count % 10);
    } while (count /= 10);
    if (type.length) {
        *--first = ':';
        put(writer, type);
    }
    put(writer, (struct gl_span){first, (size_t)(digits + sizeof digits - first)});
}

static struct writer begin_change(struct gl_draft *draft, struct gl_cause cause, const char *option)
{
    struct gl_decision *decision = draft->decision;
    struct gl_change *change = &decision->changes[decision->change_count++];
    struct writer writer = {change->option, sizeof change->option};

    change->cause = cause;
    put(&writer, gl_span_of(option));
    return writer;
}

void gl_draft_changed(struct gl_draft *draft, struct gl_cause cause, const char *option)
{
    begin_change(draft, cause, option);
}

void gl_draft_changed_count(struct gl_draft *draft, struct gl_cause cause, const char *option,
                            uint64_t count, const char *suffix)
{
    struct writer writer = begin_change(draft, cause, option);

    put_count(&writer, (struct gl_span){0}, count);
    put(&writer, gl_span_of(suffix));
}

void gl_draft_changed_gpus(struct gl_draft *draft, struct gl_cause cause, const char *option,
                           uint64_t count)
{
    struct writer writer = begin_change(draft, cause, option);

    put_count(&writer, draft->demand.gpu_type, count);
}

struct gl_message *gl_draft_note(struct gl_draft *draft)
{
    struct gl_decision *decision = draft->decision;

    if (decision->note_count < GL_MAX_NOTES)
        decision->note_count++;
    decision->notes[decision->note_count - 1].text[0] = '\0';
    return &decision->notes[decision->note_count - 1];
}

struct gl_message *gl_draft_refuse(struct gl_draft *draft, struct gl_cause cause)
{
    draft->decision->refused = true;
    draft->decision->refusal_cause = cause;
    return &draft->decision->refusal;
}

struct gl_message *gl_draft_shortfall(struct gl_draft *draft)
{
    if (!draft->option.strict)
        return gl_draft_note(draft);

    struct gl_message *refusal = gl_draft_refuse(draft, draft->option_cause);
    gl_message_set(refusal, "%s,strict cannot be met: ", gl_level_name(draft->option.level));
    return refusal;
}

struct gl_cause gl_venue_cause(const struct gl_venue *venue, enum gl_setting setting)
{
    return (struct gl_cause){gl_setting_name(setting), venue->settings.origin[setting]};
}

uint64_t gl_draft_agreed(const struct gl_draft *draft, enum gl_setting setting)
{
    for (size_t i = 1; i < draft->open_count; i++) {
        if (draft->venues[i].settings.value[setting] != draft->venues[0].settings.value[setting])
            return 0;
    }
    return draft->open_count ? draft->venues[0].settings.value[setting] : 0;
}

static bool write_entry(const struct gl_draft *draft, const char *list, struct gl_span type,
                        uint64_t count, char text[GL_TRES_TEXT_MAX])
{
    struct writer writer = {text, GL_TRES_TEXT_MAX};

    if (list && *list) {
        put(&writer, gl_span_of(list));
        put(&writer, gl_span_of(","));
    }
    put(&writer, gl_span_of(gl_tres_prefix(draft->site->cluster->slurm_release)));
    put(&writer, gl_span_of("gpu:"));
    put_count(&writer, type, count);
    return writer.room > 0;
}

bool gl_draft_gpu_entry(const struct gl_draft *draft, const char *list, uint64_t count,
                        char text[GL_TRES_TEXT_MAX])
{
    return write_entry(draft, list, draft->demand.gpu_type, count, text);
}

bool gl_draft_names_gpus(const char *list)
{
    struct gl_span rest = gl_span_of(list ? list : "");
    struct gl_tres entry;

    while (gl_tres_next(&rest, &entry) == GL_TRES_ENTRY) {
        if (entry.is_gres && entry.count && gl_span_is(entry.name, "gpu"))
            return true;
    }
    return false;
}

bool gl_draft_name_gpus_per_node(struct gl_draft *draft, struct gl_cause cause, uint32_t count)
{
    char *text = draft->decision->storage.per_node;

    if (gl_draft_names_gpus(draft->request->tres_per_node))
        return true;
    if (!gl_draft_gpu_entry(draft, draft->request->tres_per_node, count, text))
        return false;
    draft->request->tres_per_node = text;
    gl_draft_changed_gpus(draft, cause, "--gpus-per-node=", count);
    gl_draft_reread(draft);
    return true;
}

const char *gl_draft_per_gpu(const struct gl_draft *draft, uint64_t count,
                             char text[GL_TRES_TEXT_MAX])
{
    write_entry(draft, NULL, (struct gl_span){0}, count, text);
    return text;
}

void gl_draft_set_tasks_per_socket(struct gl_draft *draft, uint64_t count)
{
    draft->request->tasks_per_socket = (uint32_t)count;
    gl_draft_changed_count(draft, draft->option_cause, "--ntasks-per-socket=", count, "");
}
