/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The one place that writes job fields. It writes only those that the user left unset. */
#include "common/arithmetic.h"
#include "rules/cluster/tres.h"
#include "rules/rewrite/quirks.h"
#include "rules/rewrite/verify.h"

struct emitter {
    const struct gl_job *job;
    const struct gl_plan *plan;
    struct gl_decision *decision;
    uint64_t remedies;     /* for the plan's traits */
    struct gl_cause cause; /* of the changes that follow */
    bool fits;             /* whether every text has had room */
};

/* In place of snprintf, which would be the largest cost of a decision. */
struct writer {
    char *at;
    size_t room; /* 0 once a piece has not fitted */
};

static void put(struct writer *writer, struct gl_span piece)
{
    if (piece.length >= writer->room) {
        writer->room = 0;
    } else if (piece.length) {
        writer->at = mempcpy(writer->at, piece.start, piece.length);
        writer->room -= piece.length;
    }
    *writer->at = '\0';
}

/* As "a100:2", or as "2" without a type. */
static void put_count(struct writer *writer, struct gl_span type, uint64_t count)
{
    char digits[sizeof ":18446744073709551615"];
    char *first = digits + sizeof digits;

    do {
        *--first = (char)('0' + count % 10);
    } while (count /= 10);
    if (type.length) {
        *--first = ':';
        put(writer, type);
    }
    put(writer, (struct gl_span){first, (size_t)(digits + sizeof digits - first)});
}

static struct writer record(struct emitter *out, const char *option)
{
    struct gl_change *change = &out->decision->changes[out->decision->change_count++];
    struct writer writer = {change->option, sizeof change->option};

    change->cause = out->cause;
    put(&writer, gl_span_of(option));
    return writer;
}

static void set_count(struct emitter *out, uint32_t *field, const char *option, uint64_t count)
{
    if (*field)
        return;

    struct writer writer = record(out, option);
    put_count(&writer, (struct gl_span){0}, count);
    *field = (uint32_t)count;
}

static void set_flag(struct emitter *out, bool *field, const char *option)
{
    if (!*field)
        record(out, option);
    *field = true;
}

/* Appends an entry for GPUs to one of the job's lists, in the given storage. */
static struct writer add_entry(struct emitter *out, const char **field, char *storage,
                               const char *option, struct gl_span type, uint64_t count)
{
    struct writer list = {storage, GL_TRES_TEXT_MAX};
    struct writer change = record(out, option);

    put(&list, gl_span_of(*field));
    put(&list, gl_span_of(*field ? "," : ""));
    put(&list, gl_span_of(gl_tres_prefix(out->job->release)));
    put(&list, gl_span_of("gpu:"));
    put_count(&list, type, count);
    put_count(&change, type, count);
    out->fits &= list.room && change.room;
    *field = storage;
    return change;
}

static struct writer set_nodes(struct emitter *out, uint32_t least, uint32_t most)
{
    struct writer change = record(out, "-N");

    put_count(&change, (struct gl_span){0}, least);
    out->decision->after.min_nodes = least;
    out->decision->after.max_nodes = most;
    return change;
}

static void emit_nodes(struct emitter *out)
{
    const struct gl_form *target = &out->plan->target;
    struct gl_request *after = &out->decision->after;

    if (out->plan->nodes.name) {
        out->cause = out->plan->nodes;

        struct writer change = set_nodes(out, target->min_nodes, target->max_nodes);
        if (target->min_nodes < target->max_nodes) {
            put(&change, gl_span_of("-"));
            put_count(&change, (struct gl_span){0}, target->max_nodes);
            set_flag(out, &after->use_min_nodes, "--use-min-nodes");
        }
        /* Given a node count, Slurm works the tasks out from it, and no longer from the GPUs. */
        if (!target->tasks_per_node && target->tasks > target->min_nodes)
            set_count(out, &after->tasks, "-n", target->tasks);
    }
    if (out->plan->tasks.name) {
        out->cause = out->plan->tasks;
        set_count(out, &after->tasks_per_node, "--ntasks-per-node=", target->tasks_per_node);
    }
}

static void emit_sizes(struct emitter *out)
{
    const struct gl_plan *plan = out->plan;
    const struct gl_form *target = &plan->target;
    struct gl_request *after = &out->decision->after;
    const struct gl_span untyped = {0};

    if (plan->additions & GL_ADDED_CPUS) {
        out->cause = plan->cpus;
        if (target->cpus_per_task)
            set_count(out, &after->cpus_per_task, "-c", target->cpus_per_task);
        else
            add_entry(out, &after->cpus_per_tres, out->decision->storage.cpus_per,
                      "--cpus-per-gpu=", untyped, target->cpus_per_gpu);
    }
    if (plan->additions & GL_ADDED_MEMORY) {
        bool by_node = gl_next_kind(out->job, NULL)->on.candidate->partition->no_tres ||
                       ((out->remedies & GL_GIVE_MEMORY_BY_NODE) &&
                        !(out->remedies & GL_AVOID_MEMORY_BY_NODE));
        struct writer change;

        out->cause = plan->memory;
        if (by_node && target->gpus_per_node) {
            after->mem_per_node = target->mem_per_gpu * target->gpus_per_node;
            change = record(out, "--mem=");
            put_count(&change, untyped, after->mem_per_node);
        } else {
            change = add_entry(out, &after->mem_per_tres, out->decision->storage.mem_per,
                               "--mem-per-gpu=", untyped, target->mem_per_gpu);
        }
        put(&change, gl_span_of("M"));
    }
}

/* What a node's part of the job is like, on all the kinds that it is held on. */
struct near {
    uint64_t per_gpu; /* the CPUs that Slurm would want beside each GPU; 0 for none */
    bool is_counted;  /* it does so already */
    bool is_exact;    /* those are all the CPUs */
    uint64_t cores;   /* the fewest that it needs on each of its sockets */
    uint64_t sockets; /* the fewest that it needs on any kind, and has cores for */
    bool may_enforce;
};

/* For --cores-per-socket, Slurm tries only the first socket that has the GPUs. */
static uint64_t fewest_cores(const struct gl_shape *shape)
{
    uint64_t cpus = 0;

    for (uint32_t socket = 0; socket < shape->sockets; socket++)
        cpus = gl_stricter(cpus, shape->socket_cpus[socket]);
    return gl_divide_up(cpus, shape->cpus_per_core);
}

static struct near examine(const struct gl_job *job, const struct gl_plan *plan, uint64_t remedies)
{
    const struct gl_form *form = &plan->target;
    struct gl_part part = gl_part_even(form, form->min_nodes);
    uint64_t per_task = gl_max(form->cpus_per_task, 1);
    uint64_t gpus_per_task = form->typed[GL_PER_TASK];
    uint64_t most_sockets = 0;
    bool trusted = !(remedies & GL_DISTRUST_CPUS_PER_GPU);
    struct near near = {.per_gpu = part.tasks * per_task / part.gpus,
                        .is_counted =
                            form->request->tasks_per_gpu || plan->traits.has[GL_HAS_CPUS_BY_GPU],
                        .is_exact = !plan->traits.has[GL_HAS_IDLE_THREADS] && trusted,
                        .may_enforce = !job->option.has_wait_limit && gl_form_is_even(form) &&
                                       !(remedies & GL_AVOID_ENFORCE_BINDING)};

    near.may_enforce &= !plan->sockets || gl_verify_enforced(job, form, plan->sockets);
    /* Slurm miscounts it with idle threads, and refuses one that does not make -c of
     * --gpus-per-task. */
    if (!near.is_exact || (gpus_per_task && per_task % gpus_per_task) ||
        (part.tasks * per_task % part.gpus && (remedies & GL_AVOID_ROUNDED_CPUS_PER_GPU)))
        near.per_gpu = 0;
    for (const struct gl_kind *kind = NULL; (kind = gl_next_kind(job, kind));) {
        const struct gl_shape *shape = kind->on.shape;
        struct gl_estimate estimate = gl_estimate(form, &kind->on, part);
        uint64_t cores = gl_divide_up(estimate.cpus, shape->cpus_per_core);
        uint64_t per_gpu = plan->traits.has[GL_HAS_CPUS_BY_GPU]
                               ? gl_cpus_per_gpu(form, kind->on.candidate->partition)
                               : near.per_gpu;

        /* enforce-binding wants a core on each socket that may give a GPU, and gives no CPU far
         * from them. It stays, so the kinds that the job may be offered later count too. */
        if (gl_has_choice_of_socket(form, shape))
            near.may_enforce &= (plan->sockets && kind->held) ||
                                (cores >= gl_min(part.gpus, shape->sockets) &&
                                 (!plan->sockets || gl_fits_near(form, &kind->on, part)));
        else
            near.may_enforce &= shape->sockets == 1 && (!plan->sockets || gl_job_can_be_moved(job));
        most_sockets = gl_max(most_sockets, shape->sockets);
        if (!plan->sockets)
            near.sockets = gl_stricter(near.sockets,
                                       gl_has_choice_of_socket(form, shape)
                                           ? gl_min(gl_sockets_needed(form, &kind->on, part), cores)
                                           : 1);
        if (!kind->held)
            continue;
        near.is_exact &= per_gpu * part.gpus == estimate.usable_cpus;
        near.cores = gl_stricter(
            near.cores, gl_min(cores / gl_max(plan->sockets, 1), fewest_cores(kind->free.shape)));
    }
    /* A job that has GPUs on every socket gets cores on each by --sockets-per-node alone. */
    near.may_enforce &= gl_max(plan->sockets, near.sockets) < most_sockets;
    return near;
}

/*
 * --gpus-per-socket keeps the GPUs together. With a count of CPUs for each GPU, Slurm also passes
 * over a socket that lacks those, and both can be taken back. Where no count is exact,
 * enforce-binding does that work, or for a job with a wait limit, --cores-per-socket.
 */
static void emit_hold(struct emitter *out)
{
    const struct gl_plan *plan = out->plan;
    const struct gl_form *target = &plan->target;
    struct gl_decision *decision = out->decision;
    struct gl_request *after = &decision->after;
    struct near near = examine(out->job, plan, out->remedies);

    if (plan->sockets && !target->typed[GL_PER_SOCKET]) {
        add_entry(out, &after->tres_per_socket, decision->storage.per_socket,
                  "--gpus-per-socket=", target->gpu_type, target->gpus_per_node / plan->sockets);
        set_count(out, &after->sockets_per_node, "--sockets-per-node=", plan->sockets);
    }
    if (after->enforce_binding || (near.may_enforce && !(near.is_exact && plan->sockets))) {
        set_flag(out, &after->enforce_binding, GL_BINDING_OPTION);
        return;
    }
    if (near.per_gpu && !near.is_counted)
        add_entry(out, &after->cpus_per_tres, decision->storage.cpus_per, GL_NEAR_CPUS_OPTION,
                  target->gpu_type, near.per_gpu);
    /* Slurm then passes over a node that has free cores on too few sockets. */
    if (near.sockets > 1)
        set_count(out, &after->sockets_per_node, "--sockets-per-node=", near.sockets);
    if (!near.is_exact && plan->sockets && near.cores > 1)
        set_count(out, &after->cores_per_socket, "--cores-per-socket=", near.cores);
}

static void emit_gpus_per_node(struct emitter *out)
{
    const struct gl_form *target = &out->plan->target;

    struct gl_request *after = &out->decision->after;

    if (!target->gpus_per_node || out->job->form.typed[GL_PER_NODE] ||
        after->tres_per_node != out->job->request->tres_per_node)
        return;
    add_entry(out, &after->tres_per_node, out->decision->storage.per_node,
              "--gpus-per-node=", target->gpu_type, target->gpus_per_node);
    if (target->typed[GL_PER_TASK] && !after->tasks_per_node) {
        struct writer change = record(out, GL_DERIVED_TASKS_OPTION);

        put_count(&change, (struct gl_span){0}, target->gpus_per_node / target->typed[GL_PER_TASK]);
    }
}

/* These only repair what an earlier change would break, so they share its cause. */
static void emit_remedies(struct emitter *out)
{
    const struct gl_plan *plan = out->plan;
    struct gl_request *after = &out->decision->after;
    struct gl_traits traits = plan->traits;
    uint64_t remedies = out->remedies;

    if (after->enforce_binding) {
        traits.has[GL_HAS_ENFORCE_BINDING] = true;
        remedies = gl_remedies_for(out->job, traits);
    }
    if ((plan->additions & GL_ADDED_CPUS) && (remedies & GL_ADD_NODE_COUNT))
        set_nodes(out, plan->target.min_nodes, plan->target.min_nodes);
    if (!(plan->additions & GL_ADDED_HOLD) &&
        (plan->additions != GL_ADDED_MEMORY || !(plan->bars->additions & GL_ADDED_NODES)) &&
        (remedies & GL_ADD_GPUS_PER_NODE))
        emit_gpus_per_node(out);
    if ((remedies & GL_ADD_TASK_COUNT) && !traits.has[GL_IS_NODE_RANGE] &&
        plan->target.gpus_per_node)
        set_count(out, &after->tasks_per_node, "--ntasks-per-node=", 1);
    /* From --gpus-per-task and --gpus-per-socket, Slurm derives it. */
    if (!after->mem_per_node && !(plan->sockets && plan->target.typed[GL_PER_TASK]) &&
        (remedies & GL_ADD_TASKS_PER_SOCKET))
        set_count(out, &after->tasks_per_socket, "--ntasks-per-socket=",
                  gl_part_even(&plan->target, plan->target.min_nodes).tasks);
}

static void emit_exclusions(struct emitter *out)
{
    struct gl_request *after = &out->decision->after;
    struct writer list = {out->decision->storage.exclude, GL_EXCLUDE_TEXT_MAX};
    const char *ours = NULL;

    for (size_t i = 0; i < out->job->kind_count; i++) {
        const struct gl_kind *kind = &out->job->kinds[i];

        if (!kind->capped_by.name)
            continue;
        if (!ours)
            put(&list, gl_span_of(after->exclude));
        put(&list, gl_span_of(ours || after->exclude ? "," : ""));
        ours = ours ? ours : list.at;
        put(&list, gl_span_of(kind->on.shape->nodes));
        out->cause = kind->capped_by;
    }
    if (ours) {
        struct writer change = record(out, "--exclude=");

        put(&change, gl_span_of(strlen(ours) < change.room ? ours : "..."));
        after->exclude = out->decision->storage.exclude;
        out->fits &= list.room > 0;
    }
}

bool gl_emit(const struct gl_job *job, const struct gl_plan *plan, struct gl_decision *decision)
{
    struct emitter out = {.job = job, .plan = plan, .decision = decision, .fits = true};

    if (plan->additions)
        out.remedies = gl_remedies_for(job, plan->traits);
    emit_nodes(&out);
    emit_sizes(&out);
    if (plan->even.name) {
        out.cause = plan->even;
        emit_gpus_per_node(&out);
    }
    if (plan->additions & GL_ADDED_HOLD) {
        out.cause = job->option_cause;
        emit_gpus_per_node(&out);
        emit_hold(&out);
    }
    if (decision->change_count)
        emit_remedies(&out);
    emit_exclusions(&out);
    /* The request has the type already. Only the tag and "explain" are yet to hear of it. */
    if (job->type_cause.name) {
        out.cause = job->type_cause;

        struct writer change = record(&out, "GpuType=");
        put(&change, job->form.gpu_type);
    }
    return out.fits;
}
