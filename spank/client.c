/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "spank/plugin.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "spank/compat.h"
#include "spank/variables.h"
#include "workers/process.h"
#include "workers/user_binding.h"

/* Slurm's copies of the option, which it would hand to a nested client as if they were typed. */
#define OPTION_COPY "_SLURM_SPANK_OPTION_gpu_locality_gpu_locality"
#define INHERITED_OPTION_COPY ("SLURM_SPANK_" OPTION_COPY)

enum {
    MAX_PARTS = 128 /* Slurm's own limit */
};

static struct {
    uint64_t job_id;        /* of the job that this srun runs in; 0 if the client makes one */
    uint32_t fetched;       /* the job whose tag it has asked for */
    unsigned parts;         /* of a heterogeneous job, read so far */
    struct gl_option typed; /* for the part being read */
} client;

/* An empty value counts as none. */
static const char *variable(const char *name)
{
    const char *value = getenv(name);

    return value && *value ? value : NULL;
}

static void export(const char *name, const char *value)
{
    if ((value ? setenv(name, value, 1) : unsetenv(name)) != 0)
        slurm_error("gpu-locality: cannot set %s: %s", name, strerror(errno));
}

static void tell_controller(spank_t spank, const char *name, const char *value)
{
    if (!value)
        (void)spank_job_control_unsetenv(spank, name);
    else if (spank_job_control_setenv(spank, name, value, 1) != ESPANK_SUCCESS)
        slurm_error("gpu-locality: cannot pass %s=%s to the controller", name, value);
}

static const char *text_of(const struct gl_option *option, char text[GL_OPTION_TEXT_MAX])
{
    return gl_option_is_given(option) ? gl_option_format(option, text) : NULL;
}

static bool under_batch_script(void)
{
    return gl_span_is(gl_span_of(getenv("ENVIRONMENT")), "BATCH");
}

static void forget_parent_job(void)
{
    /* NOLINTNEXTLINE(bugprone-suspicious-missing-comma): the macro joins two literals. */
    static const char *const names[] = {GL_TAG_VARIABLE, GL_JOB_VARIABLE, GL_BY_PART_VARIABLE,
                                        GL_OUTRANKED_VARIABLE, GL_ALLOCATED_VARIABLE};
    bool nested = under_batch_script() && strcmp(program_invocation_short_name, "sbatch") != 0;

    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        export(names[i], NULL);
    export(GL_NESTED_VARIABLE, nested ? "1" : NULL);
    gl_sizes_forget();
}

/* A task has slurmd's masks in SLURM_CPU_BIND, where an srun that it starts takes them as given. */
static bool cpu_bind_is_in_environment(void)
{
    const char *bind = variable("SLURM_CPU_BIND");
    const char *masks = bind ? strchr(bind, ':') : NULL;
    bool inherited = masks && gl_span_is(gl_span_of(getenv("SLURM_CPU_BIND_LIST")), masks + 1);

    return inherited ? variable(GL_CPU_BIND_VARIABLE) : bind;
}

/* "--gres" and "-Qn" may be followed by their value; "--gres=gpu" and "-n1" are not. */
static bool may_await_value(const char *word)
{
    return word[0] == '-' && !strchr(word, '=') && !isdigit((unsigned char)word[strlen(word) - 1]);
}

/*
 * SPANK shows a plugin no option but its own. The words of the user's program do not count, as far
 * as they can be told from the client's without a table of its options.
 */
static bool command_line_has(bool (*is_wanted)(struct gl_span name, struct gl_span value))
{
    char **words = gl_process_strings(getpid(), "cmdline");
    bool in_program = false;
    bool found = false;

    for (int i = 1; words && words[0] && words[i] && !found; i++) {
        struct gl_span value = gl_span_of(words[i]);
        struct gl_span name = gl_span_cut(&value, '=');

        if (strcmp(words[i], ":") == 0)
            in_program = false;
        else if (words[i][0] != '-')
            in_program |= !may_await_value(words[i - 1]);
        else if (!in_program)
            found = is_wanted(name, value.start ? value : gl_span_of(words[i + 1]));
    }
    free(words);
    return found;
}

/* getopt takes any clear start of a name. */
static bool is_cpu_bind(struct gl_span name, struct gl_span value)
{
    (void)value;
    return gl_span_skip(&name, "--cpu-b") || gl_span_skip(&name, "--cpu_");
}

static bool cpu_bind_is_given(void)
{
    return (cpu_bind_is_in_environment() || command_line_has(is_cpu_bind)) &&
           !gl_is_bare_mpirun(getppid());
}

/* "2", "a100:2", "gpu" or "gpu=2", but not "gpu:0". */
static bool is_some(struct gl_span request)
{
    struct gl_span count = request;

    while (request.start)
        count = gl_span_cut(&request, memchr(request.start, '=', request.length) ? '=' : ':');
    return count.length > 0 && !gl_span_is(count, "0");
}

static bool lists_gpus(struct gl_span list)
{
    while (list.start) {
        struct gl_span item = gl_span_cut(&list, ',');

        (void)(gl_span_skip(&item, "gres/") || gl_span_skip(&item, "gres:"));
        if (is_some(item) && (gl_span_skip(&item, "gpu") || gl_span_skip(&item, "shard") ||
                              gl_span_skip(&item, "mps")))
            return true;
    }
    return false;
}

static bool names_gpus(struct gl_span name, struct gl_span value)
{
    if (gl_span_skip(&name, "-G"))
        return is_some(name.length ? name : value);
    if (gl_span_skip(&name, "--gpus"))
        return is_some(value);
    return gl_span_in_list(name, "--gres,--tres-per-task") && lists_gpus(value);
}

static bool declines_gpus(struct gl_span name, struct gl_span value)
{
    return gl_span_is(name, "--gres") && gl_span_is_nocase(value, "none");
}

/* The prefix is that of the client's variables. What this misses, the step's nodes make up for. */
static bool gpus_are_named(const char *prefix)
{
    static const char *const ends[] = {"GRES", "GPUS", "GPUS_PER_NODE", "GPUS_PER_TASK"};
    bool named = command_line_has(names_gpus);

    for (size_t i = 0; i < sizeof ends / sizeof *ends; i++) {
        struct gl_message name;

        gl_message_set(&name, "%s_%s", prefix, ends[i]);
        named |= (i == 0 ? lists_gpus : is_some)(gl_span_of(variable(name.text)));
    }
    return named && !command_line_has(declines_gpus);
}

/* The controller gave a batch script its tag, if there is one; an outer srun fetched its own. */
static bool tag_is_known(uint32_t job_id)
{
    return job_id == client.job_id && (job_id == client.fetched || variable(GL_TAG_VARIABLE) ||
                                       (under_batch_script() && !variable(GL_NESTED_VARIABLE)));
}

static void fetch_tag(uint32_t job_id)
{
    struct gl_message text;
    struct gl_tag tag;

    client.fetched = job_id;
    if (!gl_load_tag(job_id, &text)) {
        slurm_error("gpu-locality: %s; the site's rules do not apply to this step", text.text);
    } else if (gl_tag_find(text.text, &tag, NULL)) {
        struct gl_message brief;

        gl_sizes_export(&tag);
        tag.changes = (struct gl_span){0};
        gl_tag_format(&tag, &brief);
        export(GL_TAG_VARIABLE, brief.text);
    }
}

void gl_client_start(void)
{
    static const char *const of_a_step[] = {
        OPTION_COPY, INHERITED_OPTION_COPY, GL_STEP_VARIABLE,    GL_PARTS_VARIABLE, GL_TASK_GPU,
        GL_TASK_PCI, GL_TASK_SOCKET,        GL_TASK_NUMA,        GL_TASK_LOCAL,     GL_TASK_LEVEL,
        GL_TASK_NIC, GL_ASK_VARIABLE,       GL_OWN_UCX_VARIABLE,
    };

    /* The card that an outer task was given need not be near this step's GPUs. */
    if (variable(GL_OWN_UCX_VARIABLE) &&
        gl_span_is(gl_span_of(variable(GL_UCX_VARIABLE)), variable(GL_OWN_UCX_VARIABLE)))
        export(GL_UCX_VARIABLE, NULL);
    for (size_t i = 0; i < sizeof of_a_step / sizeof *of_a_step; i++)
        export(of_a_step[i], NULL);
    export(GL_CPU_BIND_VARIABLE,
           spank_context() == S_CTX_LOCAL && cpu_bind_is_given() ? "1" : NULL);
    if (spank_context() != S_CTX_LOCAL ||
        !gl_span_number(gl_span_of(getenv("SLURM_JOB_ID")), UINT32_MAX, &client.job_id))
        forget_parent_job();
    if (strcmp(program_invocation_short_name, "salloc") == 0 && gpus_are_named("SALLOC"))
        export(GL_ALLOCATED_VARIABLE, "1");
    /* Now, so that srun reads the sizes that a rule gave its allocation with its options. */
    if (client.job_id && variable(GL_ALLOCATED_VARIABLE) && !variable("SLURM_HET_SIZE") &&
        !tag_is_known((uint32_t)client.job_id) && !command_line_has(declines_gpus))
        fetch_tag((uint32_t)client.job_id);
}

bool gl_client_take_option(const char *value)
{
    struct gl_message error;

    if (gl_option_asks_for_help(value)) {
        (void)fputs(gl_option_help, stdout);
        exit(EXIT_SUCCESS);
    }
    if (gl_option_parse(value ? value : "", &client.typed, &error))
        return true;
    slurm_error("--gpu-locality: %s", error.text);
    return false;
}

static void list_part(const char *chosen)
{
    static char list[MAX_PARTS * GL_OPTION_TEXT_MAX];
    size_t length = strlen(list);

    (void)snprintf(list + length, sizeof list - length, "%s;", chosen ? chosen : "");
    if (chosen)
        export(GL_BY_PART_VARIABLE, list);
}

/* All parts get one environment. Where those of a new job differ, each goes by its own choice. */
static void tell_nodes(const char *typed)
{
    bool differs = !typed || !gl_span_is(gl_span_of(variable(GL_STEP_VARIABLE)), typed);

    if (client.parts > 1)
        export(GL_PARTS_VARIABLE, "1");
    if (client.parts > 1 && !client.job_id && differs)
        export(GL_STEP_VARIABLE, NULL);
    else if (typed)
        export(GL_STEP_VARIABLE, typed);
}

bool gl_client_submit(spank_t spank, const struct gl_arguments *arguments)
{
    const char *from_user = variable(GL_USER_VARIABLE);
    const struct gl_option typed = client.typed;
    struct gl_option choice = typed;
    struct gl_message error;
    char text[GL_OPTION_TEXT_MAX];

    client.typed = (struct gl_option){0};
    client.parts++;
    tell_controller(spank, OPTION_COPY, NULL); /* or sbatch would hand it to the next part */
    if (typed.level == GL_LEVEL_UNSET && from_user &&
        !gl_option_parse(from_user, &choice, &error)) {
        slurm_error("gpu-locality: " GL_USER_VARIABLE ": %s", error.text);
        return false;
    }
    gl_option_add_flags(&choice, &typed);

    const char *preset = text_of(&arguments->preset, text);
    tell_controller(spank, GL_CONTROL_DEFAULT, preset);
    tell_controller(spank, GL_CONTROL_PARTITIONS,
                    preset && arguments->partitions[0] ? arguments->partitions : NULL);

    const char *chosen = text_of(&choice, text);
    tell_controller(spank, GL_CONTROL_CHOICE, chosen);
    if (!client.job_id)
        list_part(chosen);
    if (!client.job_id && chosen)
        export(GL_JOB_VARIABLE, chosen);
    if (!client.job_id && gl_option_is_given(&typed))
        export(GL_OUTRANKED_VARIABLE, from_user);

    if (spank_context() == S_CTX_LOCAL)
        tell_nodes(text_of(&typed, text));
    return true;
}

void gl_client_launch(spank_t spank)
{
    uint32_t job_id = 0;

    /* srun calls this for only one part of a heterogeneous step; there, the nodes ask. */
    if (client.parts > 1 || variable("SLURM_HET_SIZE") ||
        spank_get_item(spank, S_JOB_ID, &job_id) != ESPANK_SUCCESS || tag_is_known(job_id))
        return;
    if (client.job_id && job_id != client.job_id)
        forget_parent_job();
    if (!gpus_are_named("SLURM"))
        export(GL_ASK_VARIABLE, "1");
    else
        fetch_tag(job_id);
}
