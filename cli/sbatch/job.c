/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/sbatch/job.h"

#include <stdlib.h>
#include <string.h>

/* The ways of giving two options in which they clash. */
enum ways {
    TYPED = 1,
    VARIABLES = 2,
    MIXED = 4,
    ANY = TYPED | VARIABLES | MIXED,
};

/* Pairs that sbatch refuses, from a release on. */
static const struct {
    enum gl_sbatch_key one, other;
    enum ways ways;
    uint32_t since;
    const char *names;
} conflicts[] = {
    {GL_KEY_MEM, GL_KEY_MEM_PER_CPU, TYPED, 0, "--mem and --mem-per-cpu"},
    {GL_KEY_MEM, GL_KEY_MEM_PER_GPU, TYPED, 0, "--mem and --mem-per-gpu"},
    {GL_KEY_MEM_PER_CPU, GL_KEY_MEM_PER_GPU, TYPED, 0, "--mem-per-cpu and --mem-per-gpu"},
    {GL_KEY_TASKS_PER_GPU, GL_KEY_GPUS_PER_SOCKET, ANY, 0,
     "--ntasks-per-gpu and --gpus-per-socket"},
    {GL_KEY_TASKS_PER_GPU, GL_KEY_GPUS_PER_TASK, ANY, 0, "--ntasks-per-gpu and --gpus-per-task"},
    {GL_KEY_TASKS_PER_GPU, GL_KEY_TASKS_PER_NODE, ANY, 0, "--ntasks-per-gpu and --ntasks-per-node"},
    {GL_KEY_CPUS_PER_TASK, GL_KEY_CPUS_PER_GPU, VARIABLES, 2311, "-c and --cpus-per-gpu"},
    {GL_KEY_EXCLUSIVE, GL_KEY_OVERSUBSCRIBE, TYPED, 2302, "--exclusive and --oversubscribe"},
};

static bool clash(const struct gl_sbatch_value *one, const struct gl_sbatch_value *other,
                  enum ways ways)
{
    enum ways way = gl_typed(one) != gl_typed(other) ? MIXED : gl_typed(one) ? TYPED : VARIABLES;

    return gl_can_clash(one) && gl_can_clash(other) && (ways & way);
}

static bool refuse_pair(const char *names, bool in_other_part, struct gl_message *error)
{
    return gl_message_set(error, "%s exclude each other%s", names,
                          in_other_part ? ", even in two parts of one command line" : "");
}

static bool check_conflicts(uint32_t release, const struct gl_sbatch_value *value,
                            struct gl_message *error)
{
    for (size_t i = 0; i < sizeof conflicts / sizeof *conflicts; i++) {
        const struct gl_sbatch_value *one = &value[conflicts[i].one];
        const struct gl_sbatch_value *other = &value[conflicts[i].other];

        if (release >= conflicts[i].since && clash(one, other, conflicts[i].ways))
            return refuse_pair(conflicts[i].names, !one->text || !other->text, error);
    }

    const struct gl_sbatch_value *tasks = &value[GL_KEY_TASKS_PER_GPU];
    const struct gl_sbatch_value *tres = &value[GL_KEY_TRES_PER_TASK];

    /* From 25.05 a variable clashes only if it names GPUs. */
    if (clash(tasks, tres, ANY) &&
        (release < 2505 || gl_typed(tres) || (tres->text && strstr(tres->text, "gres/gpu"))))
        return refuse_pair("--ntasks-per-gpu and --tres-per-task", !tasks->text || !tres->text,
                           error);
    return true;
}

static bool settle_memory(struct gl_sbatch_value *value, struct gl_message *error)
{
    struct gl_sbatch_value *ways[] = {&value[GL_KEY_MEM], &value[GL_KEY_MEM_PER_CPU],
                                      &value[GL_KEY_MEM_PER_GPU]};
    bool any_typed = gl_typed(ways[0]) || gl_typed(ways[1]) || gl_typed(ways[2]);
    size_t variables = 0;

    for (size_t i = 0; i < sizeof ways / sizeof ways[0]; i++) {
        if (any_typed && !gl_typed(ways[i]))
            gl_unset(ways[i]);
        variables += ways[i]->from_environment;
    }
    return any_typed || variables <= 1 ||
           gl_message_set(error, "SBATCH_MEM_PER_ variables, or the memory options of other parts "
                                 "of the job, ask for memory in several ways");
}

static bool apply_hint_word(struct gl_span word, struct gl_sbatch_value *value)
{
    if (gl_span_is_nocase(word, "multithread")) {
        value[GL_KEY_THREADS_PER_CORE].number = 0;
        value[GL_KEY_TASKS_PER_CORE].number = 0;
        return true;
    }
    value[GL_KEY_THREADS_PER_CORE].number = 1;
    if (gl_span_is_nocase(word, "compute_bound"))
        value[GL_KEY_SOCKETS_PER_NODE].number = value[GL_KEY_CORES_PER_SOCKET].number = 0;
    else if (gl_span_is_nocase(word, "memory_bound"))
        value[GL_KEY_CORES_PER_SOCKET].number = 1;
    else
        return gl_span_is_nocase(word, "nomultithread");
    return true;
}

static bool settle_hint(uint32_t release, struct gl_sbatch_value *value, struct gl_message *error)
{
    struct gl_sbatch_value *hint = &value[GL_KEY_HINT];
    bool outranked =
        gl_typed(&value[GL_KEY_TASKS_PER_CORE]) || gl_typed(&value[GL_KEY_THREADS_PER_CORE]) ||
        (hint->from_environment && (gl_can_clash(&value[GL_KEY_THREADS_PER_CORE]) ||
                                    gl_can_clash(&value[GL_KEY_TASKS_PER_CORE]))) ||
        (release >= 2511 &&
         (gl_typed(&value[GL_KEY_SOCKETS_PER_NODE]) || gl_typed(&value[GL_KEY_CORES_PER_SOCKET])));

    if (outranked)
        *hint = (struct gl_sbatch_value){0};
    /* sbatch means to clear -B, and so clears the options that share its fields. */
    if (gl_typed(hint))
        value[GL_KEY_SOCKETS_PER_NODE] = value[GL_KEY_CORES_PER_SOCKET] =
            value[GL_KEY_THREADS_PER_CORE] = (struct gl_sbatch_value){0};
    for (struct gl_span rest = gl_span_of(hint->text); rest.start;) {
        if (!apply_hint_word(gl_span_cut(&rest, ','), value))
            return gl_message_set(error, "--hint=%.100s: no such hint", hint->text);
    }
    return true;
}

static uint64_t memory_of(const struct gl_sbatch_value *value)
{
    return value->text && !value->number ? GL_ALL_MEMORY : value->number;
}

static struct gl_request as_given(const struct gl_sbatch *sbatch,
                                  const struct gl_sbatch_value *value)
{
    uint64_t flags = value[GL_KEY_GRES_FLAGS].number;
    bool all_by_cpu = memory_of(&value[GL_KEY_MEM_PER_CPU]) == GL_ALL_MEMORY;
    const char *chosen = sbatch->locality;

    return (struct gl_request){
        .client = GL_CLIENT_BATCH,
        .uid = sbatch->uid,
        .account = value[GL_KEY_ACCOUNT].text,
        .qos = value[GL_KEY_QOS].text,
        .partitions = value[GL_KEY_PARTITION].text,
        .constraint = value[GL_KEY_CONSTRAINT].text,
        .prefer = value[GL_KEY_PREFER].text,
        .time_limit = (uint32_t)value[GL_KEY_TIME].number,
        .reservation = value[GL_KEY_RESERVATION].text,
        .min_nodes = (uint32_t)value[GL_KEY_NODES].number,
        .max_nodes = value[GL_KEY_NODES].most,
        .tasks = (uint32_t)value[GL_KEY_TASKS].number,
        .tasks_per_node = (uint32_t)value[GL_KEY_TASKS_PER_NODE].number,
        .tasks_per_socket = (uint32_t)value[GL_KEY_TASKS_PER_SOCKET].number,
        .tasks_per_core = (uint32_t)value[GL_KEY_TASKS_PER_CORE].number,
        .tasks_per_gpu = (uint32_t)value[GL_KEY_TASKS_PER_GPU].number,
        .cpus_per_task = (uint32_t)value[GL_KEY_CPUS_PER_TASK].number,
        .min_cpus_per_node = (uint32_t)value[GL_KEY_MINCPUS].number,
        .sockets_per_node = (uint32_t)value[GL_KEY_SOCKETS_PER_NODE].number,
        .cores_per_socket = (uint32_t)value[GL_KEY_CORES_PER_SOCKET].number,
        .threads_per_core = (uint32_t)value[GL_KEY_THREADS_PER_CORE].number,
        .mem_per_node = all_by_cpu ? GL_ALL_MEMORY : memory_of(&value[GL_KEY_MEM]),
        .mem_per_cpu = value[GL_KEY_MEM_PER_CPU].number,
        .exclusive = value[GL_KEY_EXCLUSIVE].number,
        .core_spec = value[GL_KEY_CORE_SPEC].text,
        .overcommit = value[GL_KEY_OVERCOMMIT].number,
        .contiguous = value[GL_KEY_CONTIGUOUS].number,
        .spread = value[GL_KEY_SPREAD_JOB].number,
        .use_min_nodes = value[GL_KEY_USE_MIN_NODES].number,
        .enforce_binding = (flags & GL_GRES_ENFORCE_BINDING) ||
                           (sbatch->enforces_binding && !(flags & GL_GRES_DISABLE_BINDING)),
        .disable_binding = flags & GL_GRES_DISABLE_BINDING,
        .choice = value[GL_KEY_LOCALITY].text ? value[GL_KEY_LOCALITY].text
                  : chosen && *chosen         ? chosen
                                              : NULL,
    };
}

static bool check_choice(const struct gl_request *request, struct gl_message *error)
{
    struct gl_sbatch_value choice = {.text = request->choice};
    struct gl_message cause;

    /* The option was checked when it was read; the variable counts only without it. */
    return !choice.text || gl_value_locality(&choice, &cause) ||
           gl_message_set(error, "SLURM_GPU_LOCALITY: %s", cause.text);
}

bool gl_sbatch_job_derive(const struct gl_sbatch *sbatch, struct gl_sbatch_options *options,
                          struct gl_sbatch_job *job, struct gl_message *error)
{
    struct gl_sbatch_value *value = options->value;
    struct gl_request *request = &job->request;

    *job = (struct gl_sbatch_job){0};
    if (!check_conflicts(sbatch->release, value, error) || !settle_memory(value, error) ||
        !settle_hint(sbatch->release, value, error))
        return false;
    *request = as_given(sbatch, value);
    if (!check_choice(request, error) ||
        !gl_sbatch_spell_tres(sbatch->release, options, job, error) ||
        (value[GL_KEY_UID].text && !sbatch->user_id(value[GL_KEY_UID].text, &request->uid, error)))
        return false;
    if (request->min_cpus_per_node < request->cpus_per_task)
        request->min_cpus_per_node = request->cpus_per_task;
    if (!gl_sbatch_derive_nodes(sbatch, options, job, error))
        return false;
    /* A job for another cluster is left for that one to check. */
    if (!value[GL_KEY_CLUSTERS].text &&
        !gl_sbatch_derive_from_gres(sbatch->release, request, error))
        return false;
    if (!request->max_nodes && request->min_nodes == 1 && !request->nodelist)
        request->min_nodes = 0;
    return true;
}

void gl_sbatch_job_clear(struct gl_sbatch_job *job)
{
    free(job->nodelist);
    free(job->exclude);
    free(job->per_job);
    free(job->per_node);
    free(job->per_socket);
    free(job->per_task);
    free(job->cpus_per);
    free(job->mem_per);
    *job = (struct gl_sbatch_job){0};
}
