/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A site's rules: gpu_locality.conf, with the files that it includes and its Lua function. */
#ifndef GL_RULES_CONF_RULES_H
#define GL_RULES_CONF_RULES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/message.h"
#include "rules/cluster/cluster.h"
#include "rules/conf/settings.h"
#include "rules/rewrite/form.h"

#define GL_RULES_FILE_NAME "gpu_locality.conf"

struct gl_rule;
struct gl_rules;

/* Gets each error as "file:line: cause". */
typedef void gl_report_fn(const char *error, void *context);

/*
 * Reads the file and all that it names, and looks its users up: never call it at submission.
 * A missing or empty file gives empty rules. After any error, all of which are reported, it
 * returns NULL.
 */
struct gl_rules *gl_rules_load(const char *path, gl_report_fn *report, void *context);
void gl_rules_destroy(struct gl_rules *rules);

/* gl_rules_load, which also names each file just before it tries to open it. */
typedef void gl_opening_fn(const char *path, void *context);
struct gl_rules *gl_rules_load_noting(const char *path, gl_opening_fn *opening,
                                      gl_report_fn *report, void *context);

/*
 * gl_rules_load, for a caller that wants the place and the cause of each error apart, and will
 * decide no job. A name service is slowest to say no, so after so many unknown users it asks no
 * more.
 */
enum {
    GL_RULES_MAX_UNKNOWN_USERS = 1000
};
typedef void gl_fault_fn(struct gl_origin origin, const char *cause, void *context);
struct gl_rules *gl_rules_examine(const char *path, gl_fault_fn *fault, void *context);

/*
 * All the files that the rules were read from, as one versioned text that gl_rules_unpack turns
 * into the same rules without them. Equal files give equal text. The rules own it.
 */
struct gl_span gl_rules_pack(const struct gl_rules *rules);
struct gl_rules *gl_rules_unpack(struct gl_span packed, gl_report_fn *report, void *context);

/* How many names after User= or Group= had no id when the rules were read, and so match no job. */
size_t gl_rules_unknown_users(const struct gl_rules *rules);

/* It differs where the members of the groups after Group= do. 0 without such a line. */
uint64_t gl_rules_members_digest(const struct gl_rules *rules);

/* The paths that the rules were read from, the main one first; NULL after the last. */
const char *gl_rules_file(const struct gl_rules *rules, size_t index);

/* Whether no line can set anything for a job. There may still be corrections. */
bool gl_rules_empty(const struct gl_rules *rules);

/* Whether a line or the Lua function can look at a job's account or QOS. */
bool gl_rules_need_account(const struct gl_rules *rules);

/* Whether they have a cap or a Lua function. */
bool gl_rules_may_refuse(const struct gl_rules *rules);

/* The same, for a cap on memory. */
bool gl_rules_may_cap_memory(const struct gl_rules *rules);

bool gl_rules_have_function(const struct gl_rules *rules);

/* The most that a job would get as typed, on the fewest nodes that hold it. Memory is in MiB. */
struct gl_totals {
    uint64_t cpus;
    uint64_t memory;
    uint64_t cpus_on_node;
    uint64_t memory_on_node;
};

/* A job in one partition, as the rules see it. */
struct gl_subject {
    const struct gl_request *request;
    const struct gl_form *form;
    const char *partition;
    const char *reservation; /* one name, or NULL */
    struct gl_totals totals; /* only for the Lua function */
    /* The type asked for, or else each type on the nodes that it could get: GpuType= needs all. */
    const struct gl_span *gpu_types;
    size_t gpu_type_count;
    uint32_t gpus_on_node; /* for Gpus= */
    /* The nodes that it could get. */
    const struct gl_node_set *sets;
    size_t set_count;
};

enum gl_rules_outcome {
    GL_RULES_SET,
    GL_RULES_REFUSED,    /* by the Lua function; the message is for the user */
    GL_RULES_LUA_FAILED, /* the message is for the log; the settings are those of the lines */
};

/*
 * Applies the matching lines in order, then the Lua function. Feature= matches a feature that the
 * job's constraint names. It does no I/O and allocates nothing. Calls on the same
 * rules must not overlap. The origins in *settings live as long as the rules.
 */
enum gl_rules_outcome gl_rules_apply(struct gl_rules *rules, const struct gl_subject *subject,
                                     struct gl_settings *settings, struct gl_message *message);

/* A NodeName=... GpusPerSocket=... line. */
struct gl_correction {
    struct gl_origin origin;
    const char *nodes; /* a host list */
    uint32_t sockets;
    uint16_t gpus_on_socket[GL_MAX_SOCKETS];
};

/* In the order of the file; NULL after the last. */
const struct gl_correction *gl_rules_correction(const struct gl_rules *rules, size_t index);

/* The other lines, as rules/conf/rule.h has them, in the same way. */
const struct gl_rule *gl_rules_line(const struct gl_rules *rules, size_t index);

#endif
