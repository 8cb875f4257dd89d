/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rules/draft.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "rules/arithmetic.h"
#include "rules/tres.h"

void gl_draft_reread(struct gl_draft *draft)
{
    struct gl_message unused;

    /* It was understood before, and no stage writes a count above one that it had then. */
    (void)gl_demand_of(draft->request, &draft->demand, &unused);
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
    for (size_t i = 0; i < venue->stock_count; i++) {
        if (venue->stock[i].shape->gpus)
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

void gl_draft_changed(struct gl_draft *draft, struct gl_cause cause, const char *format, ...)
{
    struct gl_decision *decision = draft->decision;
    struct gl_change *change = &decision->changes[decision->change_count++];
    va_list args;

    change->cause = cause;
    va_start(args, format);
    (void)vsnprintf(change->option, sizeof change->option, format, args);
    va_end(args);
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

bool gl_draft_gpu_entry(const struct gl_draft *draft, const char *list, uint64_t count,
                        char text[GL_TRES_TEXT_MAX])
{
    struct gl_span type = draft->demand.gpu_type;
    int length =
        snprintf(text, GL_TRES_TEXT_MAX, "%s%s%sgpu:%.*s%s%" PRIu64, list ? list : "",
                 list && *list ? "," : "", gl_tres_prefix(draft->site->cluster->slurm_release),
                 GL_SPAN_ARGS(type), type.length ? ":" : "", count);

    return length < GL_TRES_TEXT_MAX;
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

bool gl_draft_set_gpus_per_node(struct gl_draft *draft, uint32_t count)
{
    struct gl_span type = draft->demand.gpu_type;
    char *text = draft->decision->storage.per_node;

    if (!gl_draft_gpu_entry(draft, draft->request->tres_per_node, count, text))
        return false;
    draft->request->tres_per_node = text;
    gl_draft_changed(draft, draft->option_cause, "--gpus-per-node=%.*s%s%" PRIu32,
                     GL_SPAN_ARGS(type), type.length ? ":" : "", count);
    gl_draft_reread(draft);
    return true;
}

const char *gl_draft_per_gpu(const struct gl_draft *draft, uint64_t count,
                             char text[GL_TRES_TEXT_MAX])
{
    (void)snprintf(text, GL_TRES_TEXT_MAX, "%sgpu:%" PRIu64,
                   gl_tres_prefix(draft->site->cluster->slurm_release), count);
    return text;
}

void gl_draft_set_tasks_per_socket(struct gl_draft *draft, uint64_t count)
{
    draft->request->tasks_per_socket = (uint32_t)count;
    gl_draft_changed(draft, draft->option_cause, "--ntasks-per-socket=%" PRIu64, count);
}
