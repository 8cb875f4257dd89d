/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which settings hold for a job in each of its partitions, and who chooses its level. */
#include "common/arithmetic.h"
#include "rules/rewrite/load.h"
#include "rules/rewrite/stages.h"

static void list_gpu_types(const struct gl_venue *venue, struct gl_pool *pool,
                           struct gl_subject *subject)
{
    size_t entries = 0;

    for (size_t i = 0; i < venue->set_count; i++)
        entries += venue->sets[i].shape->gres_count;

    struct gl_span *types = gl_pool_alloc(pool, entries, sizeof *types);
    for (size_t i = 0; types && i < venue->set_count; i++) {
        const struct gl_shape *shape = venue->sets[i].shape;

        for (size_t j = 0; j < shape->gres_count; j++) {
            if (gl_span_is(gl_span_of(shape->gres[j].name), "gpu"))
                types[subject->gpu_type_count++] = gl_span_of(shape->gres[j].type);
        }
    }
    subject->gpu_types = types;
}

static uint64_t gpus_on_node(const struct gl_draft *draft, const struct gl_venue *venue)
{
    uint64_t gpus = 0;

    if (gl_venue_gives_gpus(draft, venue)) {
        for (size_t i = 0; i < venue->set_count; i++)
            gpus = gl_stricter(gpus, venue->sets[i].shape->gpus);
    } else if (draft->demand.gpus_per_node) {
        gpus = draft->demand.gpus_per_node;
    } else if (draft->demand.wants_gpus) {
        gpus = gl_part_even(draft, gl_nodes_fewest(draft, venue)).gpus;
    }
    return gpus;
}

static enum gl_mode mode_of(const struct gl_venue *venue)
{
    return (enum gl_mode)venue->settings.value[GL_SET_MODE];
}

static void apply_rules(struct gl_draft *draft, struct gl_venue *venue, struct gl_pool *pool,
                        bool rehearsal)
{
    const struct gl_demand *demand = &draft->demand;
    struct gl_subject subject = {
        .request = draft->request,
        .demand = demand,
        .partition = venue->partition->name,
        .gpus_on_node = (uint32_t)gl_min(gpus_on_node(draft, venue), UINT32_MAX),
        .sets = venue->sets,
        .set_count = venue->set_count,
    };
    struct gl_message message;

    if (demand->gpu_type.length) {
        subject.gpu_types = &demand->gpu_type;
        subject.gpu_type_count = 1;
    } else if (subject.gpus_on_node || demand->wants_gpu_share) {
        list_gpu_types(venue, pool, &subject);
    }

    enum gl_rules_outcome outcome =
        gl_rules_apply(draft->site->rules, &subject, &venue->settings, &message);
    if (outcome == GL_RULES_LUA_FAILED)
        draft->decision->log = message;
    if (rehearsal && mode_of(venue) == GL_MODE_AUDIT)
        venue->settings.value[GL_SET_MODE] = GL_MODE_ENFORCE;
    if (mode_of(venue) != GL_MODE_ENFORCE)
        venue->settings = (struct gl_settings){.value[GL_SET_MODE] = mode_of(venue)};
    else if (outcome == GL_RULES_REFUSED)
        *gl_draft_refuse(draft, (struct gl_cause){"LuaRules", NULL}) = message;
}

/* A list of partitions is off if all are, and is audited unless all are enforced. */
static enum gl_mode common_mode(const struct gl_draft *draft)
{
    enum gl_mode mode = draft->venue_count ? mode_of(draft->venues) : GL_MODE_ENFORCE;

    for (size_t i = 1; i < draft->venue_count; i++) {
        if (mode_of(&draft->venues[i]) != mode)
            return GL_MODE_AUDIT;
    }
    return mode;
}

static bool read_choice(struct gl_draft *draft, const char *text, struct gl_option *option)
{
    struct gl_message error;

    if (!text || !*text)
        return false;
    if (gl_option_parse(text, option, &error))
        return true;
    gl_message_set(gl_draft_note(draft), "the level is ignored: %s", error.text);
    return false;
}

struct site_choice {
    struct gl_option option;
    enum gl_chooser chooser;
    struct gl_cause cause;
};

static struct site_choice choice_in(const struct gl_draft *draft, const struct gl_venue *venue,
                                    struct gl_option plugstack)
{
    const char *partitions = draft->request->default_partitions;

    if (venue->settings.locality.level != GL_LEVEL_UNSET)
        return (struct site_choice){venue->settings.locality, GL_BY_RULES,
                                    gl_venue_cause(venue, GL_SET_LOCALITY)};
    if (plugstack.level != GL_LEVEL_UNSET && mode_of(venue) == GL_MODE_ENFORCE &&
        (!partitions || gl_span_in_list(gl_span_of(venue->partition->name), partitions)))
        return (struct site_choice){plugstack, GL_BY_PLUGSTACK, {"plugstack.conf default", NULL}};
    return (struct site_choice){0};
}

/* What suits both partitions: the lower level, the shorter wait, and strict only if both are. */
static struct site_choice milder(struct site_choice a, struct site_choice b)
{
    struct site_choice mild = b.option.level < a.option.level ? b : a;
    const struct gl_option *other = b.option.level < a.option.level ? &a.option : &b.option;

    mild.option.strict &= other->strict;
    mild.option.narrow &= other->narrow;
    mild.option.mem &= other->mem;
    if (other->has_wait_limit && mild.option.level >= GL_LEVEL_SOCKET &&
        (!mild.option.has_wait_limit || other->wait_seconds < mild.option.wait_seconds)) {
        mild.option.has_wait_limit = true;
        mild.option.wait_seconds = other->wait_seconds;
    }
    return mild;
}

static void choose_level(struct gl_draft *draft)
{
    struct gl_option plugstack = {0};

    if (read_choice(draft, draft->request->choice, &draft->option)) {
        draft->chooser = GL_BY_USER;
        draft->option_cause = (struct gl_cause){"--gpu-locality", NULL};
        return;
    }
    read_choice(draft, draft->request->default_choice, &plugstack);

    struct site_choice choice = choice_in(draft, draft->venues, plugstack);
    for (size_t i = 1; i < (draft->open_count ? draft->open_count : draft->venue_count); i++)
        choice = milder(choice, choice_in(draft, &draft->venues[i], plugstack));
    draft->option = choice.option;
    draft->chooser = choice.chooser;
    draft->option_cause = choice.cause;
}

void gl_find_policy(struct gl_draft *draft, struct gl_pool *pool, bool rehearsal)
{
    if (draft->site->rules && !gl_rules_empty(draft->site->rules)) {
        for (size_t i = 0; i < draft->venue_count && !draft->decision->refused; i++)
            apply_rules(draft, &draft->venues[i], pool, rehearsal);
    }
    draft->mode = common_mode(draft);
    if (draft->mode != GL_MODE_OFF && draft->venue_count && gl_draft_uses_gpus(draft))
        choose_level(draft);
}
