/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "spank/choice.h"

#include <slurm/slurm.h>
#include <string.h>

#include "spank/allocation.h"
#include "spank/compat.h"
#include "spank/environment.h"
#include "spank/hardware.h"
#include "spank/variables.h"

enum cpu_bind {
    CPU_BIND_NOT_GIVEN,
    CPU_BIND_BY_TYPE,
    CPU_BIND_SPELLED_OUT,
};

/* Shards set the list of their GPUs too, and MPS does not. */
static bool has_gpus(spank_t spank, bool is_script)
{
    return gl_environment_get(spank, is_script ? "SLURM_JOB_GPUS" : "SLURM_STEP_GPUS") ||
           gl_environment_get(spank, "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE");
}

/* Until the fork, SLURM_CPU_BIND is srun's; slurmd's masks come into it later. */
static enum cpu_bind cpu_bind_of(spank_t spank)
{
    struct gl_span rest = gl_span_of(gl_environment_get(spank, "SLURM_CPU_BIND"));
    enum cpu_bind found = CPU_BIND_NOT_GIVEN;

    if (!gl_environment_get(spank, GL_CPU_BIND_VARIABLE))
        return CPU_BIND_NOT_GIVEN;
    while (rest.start) {
        struct gl_span word = gl_span_cut(&rest, ',');

        if (gl_span_is(word, "none") || gl_span_skip(&word, "map_") || gl_span_skip(&word, "mask_"))
            return CPU_BIND_SPELLED_OUT;
        if (!gl_span_is(word, "quiet") && !gl_span_is(word, "verbose"))
            found = CPU_BIND_BY_TYPE;
    }
    return found;
}

/* A value that cannot be read counts as none. */
static struct gl_option option_of(const char *name, const char *value, struct gl_choice *choice)
{
    struct gl_option option = {0};
    struct gl_message error;

    if (value && *value && !gl_option_parse(value, &option, &error))
        gl_message_set(&choice->warning, "ignoring %s: %s", name, error.text);
    return option;
}

static struct gl_option option_in(spank_t spank, const char *name, struct gl_choice *choice)
{
    return option_of(name, gl_environment_get(spank, name), choice);
}

static struct gl_option option_of_own_part(spank_t spank, struct gl_choice *choice)
{
    struct gl_span rest = gl_span_of(gl_environment_get(spank, GL_BY_PART_VARIABLE));

    for (unsigned part = 0; rest.start; part++) {
        struct gl_span item = gl_span_cut(&rest, ';');
        struct gl_message text;
        uint64_t id;

        /* srun sets only this older name, and salloc and sbatch both. */
        gl_message_set(&text, "SLURM_JOB_ID_PACK_GROUP_%u", part);
        if (!gl_span_number(gl_span_of(gl_environment_get(spank, text.text)), UINT32_MAX, &id))
            break;
        gl_message_set(&text, "%.*s", GL_SPAN_ARGS(item));
        if (id == choice->job_id)
            return option_of(GL_BY_PART_VARIABLE, text.text, choice);
    }
    return (struct gl_option){0};
}

static bool is_outranked(spank_t spank)
{
    const char *outranked = gl_environment_get(spank, GL_OUTRANKED_VARIABLE);

    return outranked &&
           gl_span_is(gl_span_of(gl_environment_get(spank, GL_USER_VARIABLE)), outranked);
}

static bool preset_applies(spank_t spank, const struct gl_arguments *arguments)
{
    struct gl_span partition = gl_span_of(gl_environment_get(spank, "SLURM_JOB_PARTITION"));

    return !arguments->partitions[0] || gl_span_in_list(partition, arguments->partitions);
}

/* The first with a level counts, with the flags of those before it. */
static void take_level(spank_t spank, const struct gl_arguments *arguments,
                       const struct gl_tag *tag, bool in_parts, struct gl_choice *choice)
{
    const struct gl_option none = {0};
    /* In a job of several parts, the job's variable may be another part's. */
    const struct gl_option job =
        in_parts ? option_of_own_part(spank, choice) : option_in(spank, GL_JOB_VARIABLE, choice);
    const struct {
        struct gl_option option;
        enum gl_chooser chooser;
    } sources[] = {
        {option_in(spank, GL_STEP_VARIABLE, choice), GL_BY_USER},
        {is_outranked(spank) ? none : option_in(spank, GL_USER_VARIABLE, choice), GL_BY_USER},
        {job.level == GL_LEVEL_UNSET ? job : none, GL_BY_USER},
        {tag->option, tag->chooser},
        {job, GL_BY_USER},
        {preset_applies(spank, arguments) ? arguments->preset : none, GL_BY_PLUGSTACK},
    };
    const size_t first_of_job = 2;

    for (size_t i = 0; i < sizeof sources / sizeof *sources; i++) {
        struct gl_option option = sources[i].option;

        choice->job_asked |= i >= first_of_job && option.level >= GL_LEVEL_SOCKET &&
                             tag->option.level != GL_LEVEL_NONE &&
                             tag->option.level != GL_LEVEL_NODE;
        if (choice->option.level != GL_LEVEL_UNSET || !gl_option_is_given(&option))
            continue;
        gl_option_add_flags(&option, &choice->flags);
        choice->option = option;
        choice->chooser = sources[i].chooser;
        if (option.level == GL_LEVEL_UNSET)
            choice->flags = option;
    }
}

/* What is left where no level holds. */
static void take_flags_alone(struct gl_choice *choice)
{
    choice->option = choice->flags;
    choice->option.level = GL_LEVEL_NONE;
    choice->chooser = GL_BY_USER;
}

static enum gl_step_action action_of(const struct gl_choice *choice, enum cpu_bind cpu_bind,
                                     enum gl_mode mode, enum gl_action action)
{
    if (choice->chooser != GL_BY_USER && mode == GL_MODE_AUDIT)
        return GL_STEP_LOG;
    if (action == GL_ACTION_AUDIT)
        return GL_STEP_TELL;
    if (cpu_bind == CPU_BIND_SPELLED_OUT || choice->is_script ||
        choice->option.level < GL_LEVEL_SOCKET)
        return GL_STEP_KEEP;
    return GL_STEP_BIND;
}

void gl_choice_yield(struct gl_choice *choice)
{
    if (!choice->may_yield)
        return;
    choice->may_yield = false;
    if (!gl_option_is_given(&choice->flags)) {
        choice->action = GL_STEP_YIELD;
        choice->option.strict = false;
        return;
    }
    choice->flags.level = choice->option.level;
    choice->option = choice->flags;
    if (choice->action == GL_STEP_BIND)
        choice->action = GL_STEP_KEEP;
    choice->option.strict &=
        choice->action == GL_STEP_KEEP && choice->flags.level >= GL_LEVEL_SOCKET;
}

/* Slurm gives a step of a whole-node job no GPU, but without a cgroup the step can use them. */
static bool may_open_gpus(spank_t spank, const struct gl_choice *choice)
{
    return choice->got_gpus || (gl_allocation_may_be_whole(spank) && !gl_hardware_hides_gpus());
}

static void read_tag(spank_t spank, bool ask, struct gl_choice *choice, struct gl_tag *tag)
{
    struct gl_message answer;

    if (!ask)
        (void)gl_tag_find(gl_environment_get(spank, GL_TAG_VARIABLE), tag, NULL);
    else if (gl_load_tag(choice->job_id, &answer))
        (void)gl_tag_find(answer.text, tag, NULL);
    else
        choice->warning = answer;
    tag->changes = (struct gl_span){0};
}

bool gl_choose(spank_t spank, const struct gl_arguments *arguments, struct gl_choice *choice)
{
    struct gl_option *option = &choice->option;
    struct gl_tag tag = {0};
    uint32_t nodes = 1;

    *choice = (struct gl_choice){0};
    (void)spank_get_item(spank, S_JOB_ID, &choice->job_id);
    (void)spank_get_item(spank, S_JOB_STEPID, &choice->step_id);
    (void)spank_get_item(spank, S_JOB_NNODES, &nodes);
    choice->is_script =
        choice->step_id == SLURM_BATCH_SCRIPT || choice->step_id == SLURM_INTERACTIVE_STEP;
    choice->got_gpus = has_gpus(spank, choice->is_script);
    if (choice->step_id == SLURM_EXTERN_CONT || (choice->is_script && !choice->got_gpus))
        return false;

    bool in_parts =
        choice->step_id != SLURM_BATCH_SCRIPT && (gl_environment_get(spank, "SLURM_HET_SIZE") ||
                                                  gl_environment_get(spank, GL_PARTS_VARIABLE));
    choice->has_others = !choice->is_script && (nodes > 1 || in_parts);
    read_tag(spank,
             in_parts ? choice->got_gpus
                      : !choice->is_script && gl_environment_get(spank, GL_ASK_VARIABLE) &&
                            may_open_gpus(spank, choice),
             choice, &tag);
    if (tag.mode == GL_MODE_OFF)
        return false;
    choice->task_per_node = tag.tasks == GL_TASKS_BY_NODE && choice->step_id == SLURM_BATCH_SCRIPT;
    choice->socket = tag.socket;
    take_level(spank, arguments, &tag, in_parts && gl_environment_get(spank, "SLURM_HET_SIZE"),
               choice);
    /* default= is for GPU jobs, and only the tag or a batch script's variable shows one here. */
    if (!choice->got_gpus && choice->chooser != GL_BY_USER && tag.option.level == GL_LEVEL_UNSET &&
        !has_gpus(spank, true))
        return false;
    if (gl_option_is_given(&choice->flags) &&
        (option->level == GL_LEVEL_UNSET ||
         (choice->chooser != GL_BY_USER && tag.mode == GL_MODE_AUDIT)))
        take_flags_alone(choice);

    enum cpu_bind cpu_bind = choice->is_script ? CPU_BIND_NOT_GIVEN : cpu_bind_of(spank);

    choice->action = action_of(choice, cpu_bind, tag.mode, arguments->action);

    /* Under Mode=audit, action=strict is the site's policy too. */
    option->strict |= arguments->action == GL_ACTION_STRICT && tag.mode != GL_MODE_AUDIT;
    option->strict &= option->level >= GL_LEVEL_SOCKET && choice->action <= GL_STEP_KEEP;
    choice->may_yield = choice->chooser != GL_BY_USER && cpu_bind != CPU_BIND_NOT_GIVEN;
    if (cpu_bind == CPU_BIND_SPELLED_OUT)
        gl_choice_yield(choice);
    return option->level >= GL_LEVEL_SOCKET || option->verbose || option->narrow || option->mem ||
           option->nic;
}
