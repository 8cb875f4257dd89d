/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "job_submit/trial.h"

#include "job_submit/accounts.h"
#include "job_submit/description.h"
#include "job_submit/update.h"

enum {
    MOST_NODES_TRIED = 64
};

/* The sets of additions to try taking back, in order. */
static const unsigned choices[] = {0,
                                   GL_ADDED_HOLD,
                                   GL_ADDED_CPUS,
                                   GL_ADDED_MEMORY,
                                   GL_ADDED_SIZES,
                                   GL_ADDED_HOLD | GL_ADDED_CPUS,
                                   GL_ADDED_HOLD | GL_ADDED_MEMORY,
                                   GL_ADDED_HOLD | GL_ADDED_SIZES};

unsigned gl_trial_may_go(const struct gl_trial *trial)
{
    return gl_additions_left(trial->job, trial->tag) &
           (trial->tag->option.strict ? GL_ADDED_SIZES : ~0U);
}

bool gl_trial_take_back(const struct gl_trial *trial, const struct gl_take_back *what,
                        job_desc_msg_t *update)
{
    gl_take_back(trial->job, trial->tag, what, update);

    job_desc_msg_t after = gl_update_merge(trial->job, update, GL_STAGE_LAST);
    bool is_outdated = gl_task_limit_is_outdated(&after, trial->tag, what->additions);

    if (is_outdated)
        gl_take_back_cpus_of_task_limit(trial->job, &after, update);
    return is_outdated;
}

static enum gl_prospect prospect_without(const struct gl_trial *trial,
                                         const struct gl_take_back *what)
{
    job_desc_msg_t update = *trial->update;
    bool loses_task_limit = gl_trial_take_back(trial, what, &update);
    struct gl_account_names names = {0};
    struct gl_request request;

    update.partition = (char *)what->partition->name;

    job_desc_msg_t after = gl_update_merge(trial->job, &update, GL_STAGE_LAST);

    if (loses_task_limit)
        after.ntasks_per_node = NO_VAL16;
    gl_description_read_queued(trial->site, &after, &request, &names);

    enum gl_prospect prospect = gl_prospect_of(trial->site, &request);

    gl_accounts_free(&names);
    gl_take_back_free_added(&update, trial->update);
    return prospect;
}

/*
 * Slurm may fail a move for any one partition of a list, so each counts that could run the job. It
 * holds the job's CPUs against MaxCPUsPerNode and the total even where the job could not run.
 */
static bool fails_move(const struct gl_trial *trial, struct gl_take_back what)
{
    unsigned left = gl_additions_left(trial->job, trial->tag);
    bool keeps_cpus = left & ~what.additions & GL_ADDED_CPUS;
    bool may_lack_cpus = what.partition->max_cpus_per_node ||
                         trial->job->min_cpus > gl_partition_cpus(what.partition);

    what.additions = left;
    return (keeps_cpus && may_lack_cpus) || prospect_without(trial, &what);
}

enum gl_prospect gl_trial_without(const struct gl_trial *trial, struct gl_take_back *what)
{
    const char *moved_to = trial->update->partition;
    struct gl_span names = gl_span_of(moved_to ? moved_to : trial->job->partition);
    struct gl_take_back each = *what;
    enum gl_prospect best = GL_NEVER_RUNS;

    while ((moved_to || best != GL_CAN_RUN) &&
           (each.partition = gl_next_partition(trial->site->cluster, &names))) {
        enum gl_prospect here = prospect_without(trial, &each);

        if (!here && moved_to && fails_move(trial, each))
            return GL_NEVER_RUNS;
        if (here > best) {
            best = here;
            what->partition = each.partition;
        }
    }
    return best;
}

enum gl_prospect gl_trial_find_least(const struct gl_trial *trial, struct gl_take_back *what)
{
    const struct gl_take_back least = *what;
    unsigned may_go = gl_trial_may_go(trial);
    enum gl_prospect best = GL_NEVER_RUNS;

    for (size_t i = 0; i < sizeof choices / sizeof *choices && best != GL_CAN_RUN; i++) {
        struct gl_take_back choice = least;

        if (choices[i] & (~may_go | least.additions))
            continue;
        choice.additions |= choices[i];

        enum gl_prospect prospect = gl_trial_without(trial, &choice);

        if (prospect > best) {
            best = prospect;
            *what = choice;
        }
    }
    return best;
}

bool gl_trial_find_nodes(const struct gl_trial *trial, struct gl_take_back *what)
{
    const job_desc_msg_t *job = trial->job;

    /* Its tasks are those of one node's GPUs, and each further node would bring more GPUs. */
    if (GL_GIVEN(job->ntasks_per_tres) && gl_gpus_in(job->tres_per_node) &&
        !gl_gpus_in(job->tres_per_job))
        return false;

    /* The hold and the sizes were made for that count of nodes, and go with it. */
    struct gl_take_back all = {.additions = gl_trial_may_go(trial)};

    while ((all.additions & GL_ADDED_NODES) && ++all.nodes <= MOST_NODES_TRIED) {
        all.needs_count = all.nodes > 1;
        if (gl_trial_without(trial, &all)) {
            *what = all;
            return true;
        }
    }
    return false;
}
