/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The value of one sbatch option, and sbatch's several ways of reading a number. */
#ifndef GL_CLI_SBATCH_VALUE_H
#define GL_CLI_SBATCH_VALUE_H

#include "common/message.h"
#include "common/span.h"

struct gl_sbatch_value {
    const char *text; /* NULL if the option was not given; "" if it takes no value */
    bool from_environment;
    uint64_t number;
    uint32_t most; /* the end of a range */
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
gl_sbatch_value_fn gl_value_distribution; /* 1 for arbitrary */
gl_sbatch_value_fn gl_value_gres_flags;   /* enum gl_gres_flag */
gl_sbatch_value_fn gl_value_locality;

enum gl_gres_flag {
    GL_GRES_ENFORCE_BINDING = 1,
    GL_GRES_DISABLE_BINDING = 2,
};

/* One field of -B: the least of a range, or 0 for "*" and for nothing. */
bool gl_value_extent(struct gl_span field, uint64_t *least);

#endif
