/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sbatch's options: their values, their table, and the places that they are read from. */
#ifndef GL_CLI_SBATCH_OPTIONS_H
#define GL_CLI_SBATCH_OPTIONS_H

#include "cli/sbatch/sbatch.h"
#include "common/message.h"
#include "common/span.h"

/* value.c: the value of one sbatch option, and sbatch's several ways of reading a number. */

struct gl_sbatch_value {
    const char *text; /* NULL if the option was not given; "" if it takes no value */
    bool from_environment;
    uint64_t number;
    uint32_t most; /* the end of a range, or the size of a plane */
};

/* Whether it was given on the command line or in the script. */
static inline bool gl_typed(const struct gl_sbatch_value *value)
{
    return value->text && !value->from_environment;
}

/* sbatch forgets the value, but goes on refusing what clashes with the option as a variable. */
static inline void gl_unset(struct gl_sbatch_value *value)
{
    *value = (struct gl_sbatch_value){.from_environment = value->from_environment};
}

static inline bool gl_can_clash(const struct gl_sbatch_value *value)
{
    return value->text || value->from_environment;
}

/* Fills in the numbers from value->text, or returns false with what was expected. */
typedef bool gl_sbatch_value_fn(struct gl_sbatch_value *value, struct gl_message *error);

gl_sbatch_value_fn gl_value_text;
gl_sbatch_value_fn gl_value_flag; /* 1, or 0 where a variable turns it off */
gl_sbatch_value_fn gl_value_count;
gl_sbatch_value_fn gl_value_count_or_zero;
gl_sbatch_value_fn gl_value_memory;       /* MiB */
gl_sbatch_value_fn gl_value_minutes;      /* 0 for no limit */
gl_sbatch_value_fn gl_value_nodes;        /* the least and the most */
gl_sbatch_value_fn gl_value_exclusive;    /* 1 for whole nodes */
gl_sbatch_value_fn gl_value_distribution; /* a gl_distribution, or 0 for any other */
gl_sbatch_value_fn gl_value_gres_flags;   /* enum gl_gres_flag */
gl_sbatch_value_fn gl_value_locality;

enum gl_distribution {
    GL_DISTRIBUTION_ARBITRARY = 1,
    GL_DISTRIBUTION_PLANE,
};

enum gl_gres_flag {
    GL_GRES_ENFORCE_BINDING = 1,
    GL_GRES_DISABLE_BINDING = 2,
};

/* One field of -B: the least of a range, or 0 for "*" and for nothing. */
bool gl_value_extent(struct gl_span field, uint64_t *least);

/*
 * table.c: every option of sbatch, by release. Those that do not concern us are here too: they
 * decide what an abbreviation means, and whether the next word is a value.
 */

enum gl_sbatch_key {
    GL_KEY_OTHER,

    /* A later part of a heterogeneous job inherits these. */
    GL_KEY_ACCOUNT,
    GL_KEY_CLUSTERS,
    GL_KEY_EXCLUDE,
    GL_KEY_MEM,
    GL_KEY_QOS,
    GL_KEY_RESERVATION,
    GL_KEY_TIME,
    GL_KEY_UID,

    GL_KEY_FIRST_NOT_INHERITED,
    GL_KEY_CONSTRAINT = GL_KEY_FIRST_NOT_INHERITED,
    GL_KEY_CORE_SPEC,
    GL_KEY_CORES_PER_SOCKET,
    GL_KEY_CPUS_PER_GPU,
    GL_KEY_CPUS_PER_TASK,
    GL_KEY_DISTRIBUTION,
    GL_KEY_EXCLUSIVE,
    GL_KEY_EXTRA_NODE_INFO,
    GL_KEY_GPUS,
    GL_KEY_GPUS_PER_NODE,
    GL_KEY_GPUS_PER_SOCKET,
    GL_KEY_GPUS_PER_TASK,
    GL_KEY_GRES,
    GL_KEY_GRES_FLAGS,
    GL_KEY_HINT,
    GL_KEY_LOCALITY,
    GL_KEY_MEM_PER_CPU,
    GL_KEY_MEM_PER_GPU,
    GL_KEY_MINCPUS,
    GL_KEY_NODEFILE,
    GL_KEY_NODELIST,
    GL_KEY_NODES,
    GL_KEY_OVERCOMMIT,
    GL_KEY_OVERSUBSCRIBE,
    GL_KEY_PARTITION,
    GL_KEY_PREFER,
    GL_KEY_SOCKETS_PER_NODE,
    GL_KEY_CONTIGUOUS,
    GL_KEY_SPREAD_JOB,
    GL_KEY_TASKS,
    GL_KEY_TASKS_PER_CORE,
    GL_KEY_TASKS_PER_GPU,
    GL_KEY_TASKS_PER_NODE,
    GL_KEY_TASKS_PER_SOCKET,
    GL_KEY_THREADS_PER_CORE,
    GL_KEY_TRES_PER_TASK,
    GL_KEY_USE_MIN_NODES,
    GL_KEY_COUNT
};

struct gl_sbatch_option {
    const char *name;
    int letter;
    int has_arg; /* as in getopt_long */
    enum gl_sbatch_key key;
    gl_sbatch_value_fn *read;
    const char *variable;
    uint32_t since;  /* the first release that has it, or 0 */
    uint32_t before; /* the first release that lacks it, or 0 */
};

enum {
    GL_SBATCH_OPTIONS_MAX = 160
};

/* Lists the options that this release has, and returns their count. */
size_t gl_sbatch_options_of(uint32_t release,
                            const struct gl_sbatch_option *known[GL_SBATCH_OPTIONS_MAX]);

/*
 * options.c: the options that one source gives: a command line, a script's lines, or the
 * environment.
 */

/* All zero means none. The texts are borrowed from the source. */
struct gl_sbatch_options {
    struct gl_sbatch_value value[GL_KEY_COUNT];
};

struct gl_sbatch_words {
    int count;
    char **words;          /* the first is passed over */
    const char *file;      /* NULL for a command line */
    const unsigned *lines; /* of each word, in a file */
};

/*
 * Reads up to the first word that is no option, and returns its index; or returns -1 with the
 * cause. A long option that sbatch lacks may be a SPANK plugin's: it gets a warning.
 */
int gl_sbatch_options_read(const struct gl_sbatch *sbatch, const struct gl_sbatch_words *source,
                           struct gl_sbatch_options *options, struct gl_message *error);

bool gl_sbatch_options_from_environment(const struct gl_sbatch *sbatch,
                                        struct gl_sbatch_options *options,
                                        struct gl_message *error);

/* Reads one option's value.text. It wins over what was given before. */
bool gl_sbatch_options_set(struct gl_sbatch_options *options, const struct gl_sbatch_option *row,
                           struct gl_sbatch_value value, struct gl_message *error);

/* What the later source gives wins. */
void gl_sbatch_options_overlay(struct gl_sbatch_options *options,
                               const struct gl_sbatch_options *later);

/* script.c: splits a job script's #SBATCH lines into words, as sbatch does. It reads no file. */

struct gl_script {
    char **words;    /* words[0] is no word, since getopt_long passes over the first */
    unsigned *lines; /* of each word */
    size_t part_count;
    /* Part i of a heterogeneous job has the words from first[i] to just before first[i + 1]. */
    size_t first[GL_MAX_PARTS + 1];
    char *storage;
};

/*
 * What sbatch would refuse though its meaning is plain (CRLF, a byte order mark, no "#!") is read
 * as if it were clean, with a warning. Call gl_script_clear afterwards, also after a failure.
 */
bool gl_script_read(const struct gl_sbatch *sbatch, const char *name, struct gl_span text,
                    struct gl_script *script, struct gl_message *error);
void gl_script_clear(struct gl_script *script);

#endif
