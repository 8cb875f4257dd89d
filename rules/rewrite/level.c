/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The job's level: the user's, else the rules', else that of plugstack.conf. */
#include "rules/rewrite/job.h"

struct site_choice {
    struct gl_option option;
    enum gl_chooser chooser;
    struct gl_cause cause;
    const char *partition;
};

static struct gl_option read_option(const char *text, struct gl_decision *decision)
{
    struct gl_option option = {0};
    struct gl_message error;

    if (text && *text && !gl_option_parse(text, &option, &error))
        gl_message_set(gl_decision_note(decision), "--gpu-locality is ignored: %s", error.text);
    return option;
}

static struct site_choice choice_in(const struct gl_job *job, const struct gl_policy *policy,
                                    struct gl_option plugstack)
{
    const struct gl_settings *settings = &policy->settings;
    const char *partitions = job->request->default_partitions;
    const char *name = policy->candidate->partition->name;

    if (settings->locality.level != GL_LEVEL_UNSET)
        return (struct site_choice){settings->locality, GL_BY_RULES,
                                    gl_setting_cause(settings, GL_SET_LOCALITY), name};
    if (plugstack.level != GL_LEVEL_UNSET && settings->value[GL_SET_MODE] == GL_MODE_ENFORCE &&
        (!partitions || gl_span_in_list(gl_span_of(name), partitions)))
        return (struct site_choice){
            plugstack, GL_BY_PLUGSTACK, {"plugstack.conf default", NULL}, name};
    return (struct site_choice){.partition = name};
}

/* What suits both partitions: the lower level, the shorter wait, and a flag only if both have it.
 */
static struct site_choice milder(struct site_choice a, struct site_choice b)
{
    struct site_choice mild = b.option.level < a.option.level ? b : a;
    const struct gl_option *other = b.option.level < a.option.level ? &a.option : &b.option;

    mild.option.strict &= other->strict;
    mild.option.narrow &= other->narrow;
    mild.option.mem &= other->mem;
    mild.option.nic &= other->nic;
    if (other->has_wait_limit && mild.option.level >= GL_LEVEL_SOCKET &&
        (!mild.option.has_wait_limit || other->wait_seconds < mild.option.wait_seconds)) {
        mild.option.has_wait_limit = true;
        mild.option.wait_seconds = other->wait_seconds;
    }
    return mild;
}

static struct site_choice choice_of_site(const struct gl_job *job, struct gl_decision *decision)
{
    struct gl_option plugstack = read_option(job->request->default_choice, decision);
    struct site_choice mild = {0};
    struct site_choice high = {0};

    for (size_t i = 0; i < job->policy_count; i++) {
        if (job->kind_count && !job->policies[i].kind_count)
            continue;

        struct site_choice here = choice_in(job, &job->policies[i], plugstack);
        mild = mild.partition ? milder(mild, here) : here;
        high = here.option.level > high.option.level ? here : high;
    }
    if (high.option.level >= GL_LEVEL_NODE && mild.option.level < GL_LEVEL_SOCKET &&
        mild.option.level < high.option.level)
        gl_message_set(gl_decision_note(decision),
                       "the job is not kept to one %s as in partition %s, since it may also run in "
                       "%s; add --gpu-locality=%s to have that in both",
                       high.option.level == GL_LEVEL_NODE ? "node" : "socket", high.partition,
                       mild.partition, gl_level_name(high.option.level));
    return mild;
}

void gl_job_choose_level(struct gl_job *job, struct gl_decision *decision)
{
    struct gl_option own = read_option(job->request->choice, decision);
    struct site_choice choice = {own, GL_BY_USER, {"--gpu-locality", NULL}, NULL};

    if (own.level == GL_LEVEL_UNSET) {
        choice = choice_of_site(job, decision);
        if (choice.option.level != GL_LEVEL_UNSET)
            gl_option_add_flags(&choice.option, &own);
    }
    job->option = choice.option;
    job->chooser = choice.chooser;
    job->option_cause = choice.cause;
}
