/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rules/rewrite/decision.h"

#include <string.h>

#include "common/arithmetic.h"
#include "rules/rewrite/caps.h"
#include "rules/rewrite/gpu_type.h"
#include "rules/rewrite/unclear.h"
#include "rules/rewrite/verify.h"

enum occasion {
    SUBMISSION,
    UPDATE,
};

static const char out_of_memory[] = "left unchanged: out of memory";

struct gl_message *gl_decision_note(struct gl_decision *decision)
{
    /* Past the limit, the last one is overwritten. */
    if (decision->note_count < GL_MAX_NOTES)
        decision->note_count++;
    decision->notes[decision->note_count - 1].text[0] = '\0';
    return &decision->notes[decision->note_count - 1];
}

struct gl_message *gl_decision_refuse(struct gl_decision *decision, struct gl_cause cause)
{
    decision->refused = true;
    decision->refusal_cause = cause;
    decision->refusal.text[0] = '\0';
    return &decision->refusal;
}

void gl_decision_undo(const struct gl_request *request, struct gl_decision *decision)
{
    decision->after = *request;
    decision->change_count = 0;
}

/* Field by field, since the texts make a decision too large to clear for every job. */
static void leave_alone(const struct gl_request *request, struct gl_decision *decision)
{
    gl_decision_undo(request, decision);
    decision->refused = false;
    decision->refusal.text[0] = '\0';
    decision->refusal_cause = (struct gl_cause){0};
    decision->help = NULL;
    decision->min_cpus = 0;
    decision->max_nodes = 0;
    decision->default_cpus_per_gpu = 0;
    decision->note_count = 0;
    decision->log.text[0] = '\0';
    decision->audit.text[0] = '\0';
    decision->audit_notes.text[0] = '\0';
    decision->tagged = false;
    decision->tag = (struct gl_tag){0};
    decision->storage.changes.text[0] = '\0';
    decision->storage.typeable.text[0] = '\0';
}

/* Of a request that we cannot read, what selects its rules. */
static struct gl_request without_sizes(const struct gl_request *request)
{
    return (struct gl_request){.uid = request->uid,
                               .gid = request->gid,
                               .user = request->user,
                               .name = request->name,
                               .account = request->account,
                               .qos = request->qos,
                               .partitions = request->partitions,
                               .default_partition = request->default_partition,
                               .reservation = request->reservation};
}

/* A job comes by again on each cluster of a federation, and must then stay as it is. */
static bool was_rewritten(const struct gl_request *request)
{
    struct gl_tag tag;

    return gl_tag_find(request->admin_comment, &tag, NULL) && tag.changes.length;
}

static void fail_for_memory(const struct gl_site *site, const struct gl_request *request,
                            struct gl_decision *decision)
{
    leave_alone(request, decision);
    gl_message_set(&decision->log, "%s", out_of_memory);
    if (site->rules && gl_rules_may_refuse(site->rules))
        gl_message_set(gl_decision_refuse(decision, GL_ANY_CAP),
                       "the controller is out of memory, and cannot check the job; try again");
}

/* Returns the mode of the job's partitions. */
static enum gl_mode run(enum occasion occasion, const struct gl_site *site,
                        const struct gl_request *request, bool audit_as_enforce,
                        struct gl_decision *decision)
{
    struct gl_job job = {.site = site, .request = request};
    struct gl_pool pool = {0};
    struct gl_request plain;
    struct gl_message unread;
    bool understood = gl_form_of(request, &job.form, &unread);

    leave_alone(request, decision);
    if (!understood) {
        gl_message_set(&decision->log, "left unchanged: %s", unread.text);
        plain = without_sizes(request);
        job.request = &plain;
        (void)gl_form_of(&plain, &job.form, &unread);
    }
    gl_job_look_up(&job, audit_as_enforce, &pool, decision);
    if (!pool.exhausted && !decision->refused)
        gl_refuse_unclear(&job, understood ? NULL : unread.text, decision);
    if (occasion == SUBMISSION && understood && !pool.exhausted && !decision->refused &&
        !was_rewritten(request))
        gl_give_default_type(&job, audit_as_enforce, &pool, decision);
    if (pool.exhausted) {
        fail_for_memory(site, request, decision);
    } else if (decision->refused) {
        job.mode = GL_MODE_ENFORCE;
    } else if (understood && (occasion == UPDATE || was_rewritten(request))) {
        gl_enforce_caps(&job, &job.form, false, decision);
        decision->max_nodes = gl_capped_range(&job);
    } else if (understood) {
        if (job.mode != GL_MODE_OFF && gl_job_uses_gpus(&job))
            gl_job_choose_level(&job, decision);
        gl_rewrite(&job, decision);
    }
    if (decision->refused) {
        gl_decision_undo(request, decision);
        decision->note_count = 0;
        decision->tagged = false;
        decision->help = gl_job_help(&job, decision->refusal_cause);
    }
    decision->default_cpus_per_gpu = job.default_cpus;
    gl_pool_free(&pool);
    return job.mode;
}

/* The notes that the user does not get as it is. */
static void list_audit_notes(const struct gl_decision *enforced, struct gl_decision *decision)
{
    struct gl_message *list = &decision->audit_notes;

    for (size_t i = 0; i < enforced->note_count; i++) {
        size_t same = 0;

        while (same < decision->note_count &&
               strcmp(decision->notes[same].text, enforced->notes[i].text) != 0)
            same++;
        if (same == decision->note_count)
            gl_message_append(list, "%s%s", list->text[0] ? ". " : "", enforced->notes[i].text);
    }
    if (list->text[0] && !decision->audit.text[0])
        gl_message_set(&decision->audit, "would change nothing");
}

/* What the tag keeps of an audit, for "report" to sum up. */
static unsigned audit_effects(const struct gl_decision *enforced,
                              const struct gl_decision *decision)
{
    unsigned effects = gl_tag_additions(&enforced->tag) & ~gl_tag_additions(&decision->tag);

    if (enforced->refused)
        return GL_WOULD_REFUSE;
    if (enforced->after.enforce_binding && !decision->after.enforce_binding)
        effects |= GL_ADDED_HOLD;
    if (!effects && strcmp(enforced->storage.changes.text, decision->storage.changes.text) != 0)
        effects = GL_WOULD_CHANGE;
    return effects | (decision->audit_notes.text[0] ? GL_WOULD_TELL : 0);
}

static void audit(enum occasion occasion, const struct gl_site *site,
                  const struct gl_request *request, struct gl_decision *decision)
{
    struct gl_decision enforced;

    run(occasion, site, request, true, &enforced);
    if (strcmp(enforced.log.text, out_of_memory) == 0)
        gl_message_set(&decision->audit, "not made: out of memory");
    else if (enforced.refused)
        gl_message_set(&decision->audit, "would refuse: %s", enforced.refusal.text);
    else if (strcmp(enforced.storage.changes.text, decision->storage.changes.text) != 0)
        gl_message_set(&decision->audit, "would set %s", enforced.storage.changes.text);
    list_audit_notes(&enforced, decision);
    decision->tag.would = audit_effects(&enforced, decision);
    /* So that each step can log what that level would do at launch. */
    if (enforced.tagged && decision->tag.chooser == GL_BY_NOBODY) {
        decision->tag.option = enforced.tag.option;
        decision->tag.chooser = enforced.tag.chooser;
    }
}

static void decide(enum occasion occasion, const struct gl_site *site,
                   const struct gl_request *request, struct gl_decision *decision)
{
    if ((!site->rules || gl_rules_empty(site->rules)) && !request->choice &&
        !request->default_choice)
        leave_alone(request, decision);
    else if (run(occasion, site, request, false, decision) == GL_MODE_AUDIT && !decision->refused)
        audit(occasion, site, request, decision);
}

void gl_decide(const struct gl_site *site, const struct gl_request *request,
               struct gl_decision *decision)
{
    decide(SUBMISSION, site, request, decision);
}

void gl_decide_as_enforced(const struct gl_site *site, const struct gl_request *request,
                           struct gl_decision *decision)
{
    run(SUBMISSION, site, request, true, decision);
}

void gl_decide_update(const struct gl_site *site, const struct gl_request *request,
                      struct gl_decision *decision)
{
    decide(UPDATE, site, request, decision);
}

/* A queued job that is only looked at. */
struct inquiry {
    struct gl_job job;
    struct gl_decision decision;
    struct gl_pool pool;
};

/* False, with nothing to free, for a request that we cannot read. */
static bool inquire(const struct gl_site *site, const struct gl_request *request,
                    struct inquiry *into)
{
    into->job = (struct gl_job){.site = site, .request = request};
    into->pool = (struct gl_pool){0};
    leave_alone(request, &into->decision);
    if (!gl_form_of(request, &into->job.form, &into->decision.log))
        return false;
    gl_job_look_up(&into->job, false, &into->pool, &into->decision);
    return true;
}

bool gl_is_enforced(const struct gl_site *site, const struct gl_request *request)
{
    struct inquiry found;

    if (!inquire(site, request, &found))
        return false;

    bool is_enforced = found.pool.exhausted || gl_job_is_enforced(&found.job);

    gl_pool_free(&found.pool);
    return is_enforced;
}

enum gl_prospect gl_prospect_of(const struct gl_site *site, const struct gl_request *request)
{
    struct inquiry found;
    struct gl_job *job = &found.job;
    enum gl_prospect best = GL_NEVER_RUNS;

    if (!inquire(site, request, &found))
        return GL_NEVER_RUNS;
    for (size_t i = 0; !found.pool.exhausted && best != GL_CAN_RUN && i < job->policy_count; i++)
        best = gl_max(best, gl_verify_node_count(job, &job->policies[i], &job->form));
    if (best)
        gl_enforce_caps(job, &job->form, false, &found.decision);
    gl_pool_free(&found.pool);
    return found.decision.refused ? GL_NEVER_RUNS : best;
}
