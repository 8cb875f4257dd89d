/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A decision while it is being made. Only the stages of gl_decide use this. */
#ifndef GL_RULES_REWRITE_DRAFT_H
#define GL_RULES_REWRITE_DRAFT_H

#include "rules/rewrite/decision.h"
#include "rules/rewrite/demand.h"

/* One partition of the job's list, with the nodes that the job could get there. */
struct gl_venue {
    const struct gl_partition *partition;
    struct gl_node_set *sets;
    size_t set_count;
    uint32_t nodes;    /* in all the sets */
    uint32_t required; /* by --nodelist */
    bool uncertain;    /* a reservation or a constraint may keep the job from some of the sets */
    struct gl_settings settings;
};

struct gl_draft {
    const struct gl_site *site;
    struct gl_decision *decision;
    struct gl_request *request; /* the decision's, as rewritten so far */
    struct gl_demand demand;    /* of that request */

    struct gl_venue *venues;
    size_t venue_count;
    size_t open_count; /* the first venues; the job can run in none of the rest */

    bool whole_nodes; /* in some open venue */
    enum gl_mode mode;
    struct gl_option option;
    enum gl_chooser chooser;
    struct gl_cause option_cause;

    bool unplaced;              /* it cannot be kept to one node, and has been told */
    uint32_t sockets;           /* on each node, or 0 if the job is not to be held to any */
    bool hold_by_task;          /* some node would refuse --gpus-per-socket */
    uint32_t unlocated_sockets; /* the most on a node whose GPUs have no known socket */
    bool holds_sockets;
    bool task_per_node; /* as in the tag */
};

/* Brings the demand up to date, after a change to the request. */
void gl_draft_reread(struct gl_draft *draft);

/* The same at a fraction of the cost, where no text of the request has changed. */
void gl_draft_recount(struct gl_draft *draft);

/* Whether it asks for GPUs or shares of them, or gets whole nodes that have some. */
bool gl_draft_uses_gpus(const struct gl_draft *draft);

static inline bool gl_venue_gives_nodes(const struct gl_draft *draft, const struct gl_venue *venue)
{
    return draft->request->exclusive || venue->partition->whole_nodes;
}

/* Whether it gets whole nodes there, and some of them have GPUs. */
bool gl_venue_gives_gpus(const struct gl_draft *draft, const struct gl_venue *venue);

/* Whether each node of the job gets the same part of it, as far as GPUs and tasks go. */
bool gl_draft_is_even(const struct gl_draft *draft);

/* For a change that only repairs what an earlier one would break. There must be one. */
static inline struct gl_cause gl_draft_last_cause(const struct gl_draft *draft)
{
    return draft->decision->changes[draft->decision->change_count - 1].cause;
}

/*
 * These record a change that the caller has made to the request: a whole option; one with a count,
 * as in "--mem=" 500 "M"; or one with so many GPUs of the job's type.
 */
void gl_draft_changed(struct gl_draft *draft, struct gl_cause cause, const char *option);
void gl_draft_changed_count(struct gl_draft *draft, struct gl_cause cause, const char *option,
                            uint64_t count, const char *suffix);
void gl_draft_changed_gpus(struct gl_draft *draft, struct gl_cause cause, const char *option,
                           uint64_t count);

/* Returns an empty note to fill. Past the limit, the last one is overwritten. */
struct gl_message *gl_draft_note(struct gl_draft *draft);

/* Returns the refusal to fill. */
struct gl_message *gl_draft_refuse(struct gl_draft *draft, struct gl_cause cause);

/* The asked locality cannot be had: a refusal under strict, and otherwise a note. */
struct gl_message *gl_draft_shortfall(struct gl_draft *draft);

struct gl_cause gl_venue_cause(const struct gl_venue *venue, enum gl_setting setting);

/* The value that a setting has in every open venue, or else 0. */
uint64_t gl_draft_agreed(const struct gl_draft *draft, enum gl_setting setting);

/* Writes a GPU entry of the job's type after the entries of list, which may be NULL. */
bool gl_draft_gpu_entry(const struct gl_draft *draft, const char *list, uint64_t count,
                        char text[GL_TRES_TEXT_MAX]);

/* Writes so much for each GPU, as cpus_per_tres and mem_per_tres have it, and returns text. */
const char *gl_draft_per_gpu(const struct gl_draft *draft, uint64_t count,
                             char text[GL_TRES_TEXT_MAX]);

/* Whether one of the request's lists has an entry for GPUs. */
bool gl_draft_names_gpus(const char *list);

/* Whether Slurm will know its GPUs as a count for the whole job. */
static inline bool gl_draft_has_gpu_total(const struct gl_draft *draft)
{
    return gl_draft_names_gpus(draft->request->tres_per_job) || draft->demand.gpus_per_task;
}

/* Adds --gpus-per-node, unless the job has it. False if the list would grow too long. */
bool gl_draft_name_gpus_per_node(struct gl_draft *draft, struct gl_cause cause, uint32_t count);
void gl_draft_set_tasks_per_socket(struct gl_draft *draft, uint64_t count);

/* After 22.05, Slurm applies --ntasks-per-gpu to a job's other GRES too. */
static inline bool gl_draft_tasks_are_miscounted(const struct gl_draft *draft)
{
    return draft->request->tasks_per_gpu && draft->demand.other_count && draft->site->cluster &&
           draft->site->cluster->slurm_release >= 2302;
}

static inline const char *gl_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
