/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "workers/user_binding.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "binding/assembly.h"
#include "workers/process.h"

#define SHELLS "sh,bash,dash,ksh,zsh,csh,tcsh"

/*
 * Parts of the names of options, parameters and programs that bind. Open MPI 4 passes its options
 * on as variables, and MPICH says that it had one; Open MPI 5 has them on its command line alone.
 */
static const char *const binding_variables[] = {
    "_MCA_hwloc_base_bind",
    "_MCA_hwloc_base_cpu_",
    "_MCA_hwloc_base_slot_list",
    "_MCA_hwloc_default_",
    "_MCA_rmaps_base_mapping",
    "_MCA_rmaps_base_cpus_per",
    "_MCA_rmaps_default_",
    "_MCA_rmaps_ppr_n_persocket",
    "_MCA_rmaps_rank_file",
    "_MCA_orte_rankfile",
    "_MCA_bindto",
    "_MCA_mapby",
    "HYDRA_USER_PROVIDED_BINDING",
    "HYDRA_BINDING",
    NULL,
};
static const char *const binding_words[] = {
    "-bind-to",       "-bindto",   "-map-by",   "-mapby",      "-cpu-set",
    "-cpu-list",      "-rankfile", "-cpus-per", "-npersocket", "binding_policy",
    "mapping_policy", "taskset",   "numactl",   "hwloc-bind",  NULL,
};

/* In a variable, only the name counts. */
static bool mentions(char *const *strings, const char *const *parts)
{
    for (; strings && *strings; strings++) {
        for (const char *const *part = parts; *part; part++) {
            if (memmem(*strings, strcspn(*strings, "="), *part, strlen(*part)))
                return true;
        }
    }
    return false;
}

static bool is_one_of(const char *word, const char *list)
{
    return word && gl_span_in_list(gl_span_of(word), list);
}

bool gl_mpirun_was_told(pid_t launcher, char *const *environment, const struct gl_rank *rank)
{
    if (rank->launcher < GL_LAUNCHER_OPEN_MPI)
        return false;

    char **words =
        rank->launcher == GL_LAUNCHER_OPEN_MPI ? gl_process_strings(launcher, "cmdline") : NULL;
    bool told = mentions(environment, binding_variables) || mentions(words, binding_words);

    free(words);
    return told;
}

bool gl_is_bare_mpirun(pid_t pid)
{
    char **words = gl_process_strings(pid, "cmdline");
    bool is_bare = words && *words &&
                   is_one_of(basename(*words), "mpirun,mpiexec,orterun,prterun,mpirun.openmpi,"
                                               "mpiexec.openmpi") &&
                   !mentions(words, binding_words) && !mentions(environ, binding_variables);

    free(words);
    return is_bare;
}

/* Whether the CPUs are the turn-th such part of the allowed ones, counted round and round. */
static bool is_part(const struct gl_machine *machine, const struct gl_cpus *allowed,
                    enum gl_part kind, int turn, const struct gl_cpus *cpus)
{
    struct gl_cpus part = {0};
    int parts[GL_MAX_CPUS];
    int count = 0;

    for (int i = 0; i < machine->cpu_count; i++) {
        int id = gl_machine_part(machine, kind, machine->order[i]);

        if (gl_cpus_has(allowed, machine->order[i]) && (count == 0 || parts[count - 1] != id))
            parts[count++] = id;
    }
    for (GL_EACH_CPU(cpu, allowed)) {
        if (count > 0 && gl_machine_part(machine, kind, cpu) == parts[turn % count])
            gl_cpus_add(&part, cpu);
    }
    return gl_cpus_equal(&part, cpus);
}

/* Open MPI 4 binds to cores unless it is asked for over two ranks, and Open MPI 5 always may. */
static bool may_bind_to_cores(pid_t launcher, char *const *environment, const struct gl_rank *rank)
{
    if (rank->count <= 2 || gl_variable_in(environment, "PRTE_LAUNCHED"))
        return true;

    char **words = gl_process_strings(launcher, "cmdline");
    bool counted = false;

    for (char **word = words; word && *word; word++)
        counted |= is_one_of(*word, "-n,-np,--np");
    free(words);
    return !counted;
}

bool gl_is_mpirun_default(const struct gl_machine *machine, const struct gl_cpus *task_cpus,
                          pid_t launcher, char *const *environment, const struct gl_rank *rank,
                          const struct gl_cpus *cpus)
{
    /* It keeps to a cgroup's CPUs, but may take no notice of a mere affinity. */
    const struct gl_cpus *allowed[] = {task_cpus, &machine->cpus};
    struct gl_cpus launcher_cpus;

    if (rank->launcher != GL_LAUNCHER_OPEN_MPI || !gl_thread_cpus(launcher, &launcher_cpus) ||
        !gl_cpus_equal(&launcher_cpus, task_cpus))
        return false;
    for (size_t i = 0; i < sizeof allowed / sizeof(void *); i++) {
        if (is_part(machine, allowed[i], GL_PART_SOCKET, rank->number, cpus) ||
            is_part(machine, allowed[i], GL_PART_NUMA, rank->number, cpus) ||
            (is_part(machine, allowed[i], GL_PART_CORE, rank->number, cpus) &&
             may_bind_to_cores(launcher, environment, rank)))
            return true;
    }
    return false;
}

/* The path is as the shell sees it, which may be inside a container. */
static bool script_names_numactl(pid_t shell, const char *script)
{
    char path[PATH_MAX];
    char text[32768];
    struct stat status;

    (void)snprintf(path, sizeof path, "/proc/%d/%s/%s", (int)shell, *script == '/' ? "root" : "cwd",
                   script);
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;

    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (file < 0)
        return false;

    ssize_t length = read(file, text, sizeof text);

    (void)close(file);
    return length > 0 && memmem(text, (size_t)length, "numactl", strlen("numactl"));
}

bool gl_is_shell(pid_t pid)
{
    char **words = gl_process_strings(pid, "cmdline");
    bool is_shell = words && *words && is_one_of(basename(*words), SHELLS);

    free(words);
    return is_shell;
}

bool gl_may_run_numactl(pid_t pid)
{
    char **words = gl_process_strings(pid, "cmdline");
    const char *program = words && *words ? basename(*words) : NULL;
    /* In the midst of an exec there are no words, and the next look tells. */
    bool may = !program || strcmp(program, "numactl") == 0;

    if (is_one_of(program, SHELLS ",env")) {
        char **word = words + 1;

        while (*word && **word == '-')
            word++;
        may = *word && script_names_numactl(pid, *word);
        for (; *word; word++)
            may |= strstr(*word, "numactl") != NULL;
    }
    free(words);
    return may;
}
