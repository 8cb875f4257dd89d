/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Plans a new job, emits it and holds it against the caps, until the plan stands or is refused. */
#include <string.h>

#include "common/arithmetic.h"
#include "rules/rewrite/caps.h"
#include "rules/rewrite/plan.h"

static void list_changes(const struct gl_decision *decision, bool all, struct gl_message *list)
{
    char *end = list->text;

    for (const struct gl_change *change = decision->changes;
         change < decision->changes + decision->change_count; change++) {
        if (end + strlen(change->option) + 2 > list->text + sizeof list->text)
            break;
        if (all || change->option[0] == '-')
            end = stpcpy(end > list->text ? stpcpy(end, " ") : end, change->option);
    }
}

static void write_tag(const struct gl_job *job, const struct gl_plan *plan,
                      struct gl_decision *decision)
{
    const struct gl_request *before = job->request;
    const struct gl_request *after = &decision->after;
    bool concerned = gl_job_uses_gpus(job) &&
                     (job->option.level != GL_LEVEL_UNSET || job->mode != GL_MODE_ENFORCE);
    bool sized_by_gpu = (plan->additions & GL_ADDED_CPUS) && plan->target.cpus_per_gpu;
    bool held = after->tres_per_socket != before->tres_per_socket ||
                after->sockets_per_node != before->sockets_per_node ||
                after->cores_per_socket != before->cores_per_socket ||
                (after->cpus_per_tres != before->cpus_per_tres && !sized_by_gpu);

    /* With other tasks, it can pass a cap that it is under, or that an update brings it to. */
    bool guards_tasks =
        before->tasks_per_gpu &&
        (plan->additions || (job->site->rules && gl_rules_may_refuse(job->site->rules)));

    list_changes(decision, true, &decision->storage.changes);
    list_changes(decision, false, &decision->storage.typeable);
    decision->tagged = concerned || decision->change_count || guards_tasks;
    decision->tag = (struct gl_tag){
        .option = concerned ? job->option : (struct gl_option){0},
        .chooser = concerned ? job->chooser : GL_BY_NOBODY,
        .mode = job->mode,
        .socket = held ? GL_SOCKET_HELD : GL_SOCKET_FREE,
        .tasks = guards_tasks                                             ? GL_TASKS_BY_GPU
                 : sized_by_gpu && plan->traits.has[GL_HAS_NO_TASK_COUNT] ? GL_TASKS_BY_NODE
                                                                          : GL_TASKS_UNTOLD,
        .changes = gl_span_of(decision->storage.changes.text),
    };
    if (held && job->option.has_wait_limit && before->client == GL_CLIENT_CRON)
        gl_message_set(gl_decision_note(decision),
                       "the wait limit cannot act: Slurm refuses to update a scrontab job. It "
                       "waits until one socket has room");
}

static void drop_refusal(struct gl_decision *decision)
{
    decision->refused = false;
    decision->refusal.text[0] = '\0';
}

/* Starts from the job as typed, and from so many notes. */
static void plan_and_emit(struct gl_job *job, struct gl_bars *bars, size_t note_count,
                          struct gl_plan *plan, struct gl_decision *decision)
{
    for (;;) {
        gl_decision_undo(job->request, decision);
        drop_refusal(decision);
        decision->note_count = note_count;
        gl_plan_job(job, bars, plan, decision);
        if (decision->refused || gl_emit(job, plan, decision))
            break;
        if (!plan->additions || bars->additions == GL_ALL_ADDITIONS) {
            gl_message_set(gl_decision_refuse(decision, GL_ANY_CAP),
                           "the job asks for more than the site allows on too many nodes to list; "
                           "name a GPU type, as with --gpus=TYPE:1");
            return;
        }
        gl_bar(bars, GL_ALL_ADDITIONS, "its --gres or its --exclude is too long; shorten it");
    }
    plan->target.tasks_per_node = decision->after.tasks_per_node;
}

/* With --spread-job, Slurm can add nodes to any count, and each would then bring its GPUs. */
static bool may_be_evened(const struct gl_job *job, const struct gl_plan *plan)
{
    return job->form.wants_gpus && !job->request->spread && !plan->bars->even.name &&
           !plan->target.typed[GL_PER_NODE] && !(plan->additions & GL_ADDED_HOLD);
}

/*
 * A job that could pass a cap by the way Slurm spreads it is planned again, with equal parts on its
 * nodes. That is better than a refusal even for a mix of options that we would else leave alone.
 */
static void plan_within_caps(struct gl_job *job, struct gl_bars *bars, size_t note_count,
                             struct gl_plan *plan, struct gl_decision *decision)
{
    plan_and_emit(job, bars, note_count, plan, decision);
    if (decision->refused || !may_be_evened(job, plan))
        return;

    struct gl_risk risk = gl_risk_of_caps(job, &plan->target);
    struct gl_bars before = *bars;

    if (!risk.by_spread.name)
        return;
    bars->additions &= ~(unsigned)GL_ADDED_NODES;
    bars->even = risk.by_spread;
    plan_and_emit(job, bars, note_count, plan, decision);
    /* Where no node was left, even a refusal is now nearer the mark. */
    if (!decision->refused &&
        (!risk.open_kinds || gl_risk_of_caps(job, &plan->target).open_kinds > risk.open_kinds))
        return;
    *bars = before;
    plan_and_emit(job, bars, note_count, plan, decision);
}

/* A size of ours may pass the cap of a partition in which the job does not fit. It then goes. */
static bool withdraw_size(const struct gl_plan *plan, struct gl_bars *bars,
                          const struct gl_decision *decision)
{
    const char *cap = decision->refused ? decision->refusal_cause.name : "";
    unsigned size = strcmp(cap, gl_setting_name(GL_SET_MAX_CPUS_PER_GPU)) == 0  ? GL_ADDED_CPUS
                    : strcmp(cap, gl_setting_name(GL_SET_MAX_MEM_PER_GPU)) == 0 ? GL_ADDED_MEMORY
                                                                                : 0;

    if (!(plan->additions & size))
        return false;
    gl_bar(bars, size, "that would pass a cap in one of its partitions");
    return true;
}

/* Our count of nodes may leave only those on which the job passes a cap. It then does without. */
static bool keep_off_capped_nodes(struct gl_job *job, const struct gl_plan *plan,
                                  struct gl_decision *decision)
{
    struct gl_message refusal = decision->refusal;
    struct gl_cause cause = decision->refusal_cause;

    if (!decision->refused || !(plan->additions & GL_ADDED_NODES))
        return false;
    drop_refusal(decision);
    if (gl_enforce_caps(job, &job->form, true, decision))
        return true;
    *gl_decision_refuse(decision, cause) = refusal;
    return false;
}

/*
 * Clients work the total out from the options, and the controller relies on it. Only later ones
 * count --cpus-per-gpu, and Slurm holds whatever is sent against the size of each partition.
 */
static uint32_t total_cpus(const struct gl_form *form)
{
    uint64_t per_task = form->request->cpus_per_tres ? 1 : gl_max(form->cpus_per_task, 1);

    return (uint32_t)gl_min(gl_times(gl_part_whole(form, form->min_nodes).tasks, per_task),
                            INT32_MAX);
}

void gl_rewrite(struct gl_job *job, struct gl_decision *decision)
{
    size_t note_count = decision->note_count;
    struct gl_bars bars;
    struct gl_plan plan;

    gl_classify(job, &bars);
    do {
        plan_within_caps(job, &bars, note_count, &plan, decision);
        if (decision->refused)
            return;
    } while (gl_enforce_caps(job, &plan.target, true, decision) ||
             withdraw_size(&plan, &bars, decision) || keep_off_capped_nodes(job, &plan, decision));
    if (decision->refused)
        return;
    if (job->exclusion.text[0])
        *gl_decision_note(decision) = job->exclusion;
    if (plan.additions && !job->request->overcommit)
        decision->min_cpus = total_cpus(&plan.target);
    write_tag(job, &plan, decision);
}
