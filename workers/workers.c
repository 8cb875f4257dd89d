/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "workers/workers.h"

#include <stdlib.h>

#include "workers/user_binding.h"

/* "gpu-locality exec" names the GPU of what it has bound. */
#define EXEC_MARK "GPU_LOCALITY_PCI"

enum {
    MOST_PROCESSES = 4096,
    MOST_DEPTH = 64,
    ALL_TAKEN = -2, /* for a share */
    /* In milliseconds. */
    LEAST_WAIT = 20,
    FORK_TIME = 30,       /* a child has its affinity this much before its start time */
    VISIT_TIME = 200,     /* hwloc and OpenMP visit every CPU, each for much less */
    WRAPPER_TIME = 10000, /* by then a wrapper that is no shell has started the program */
};

enum state {
    OPEN,      /* no worker, as far as can be seen */
    UNMATCHED, /* an exec with other variables may still change that */
    PLACED,
    SUSPECTED, /* it has CPUs of its own, but perhaps only for a moment */
    KEPT,
};

struct entry {
    pid_t pid;
    int64_t start;
    int64_t due;
    enum state state;
    struct gl_worker worker;
    struct gl_cpus former; /* the CPUs that a placed one had */
    int64_t since; /* when it was placed, or first seen on the CPUs that it is suspected for */
    bool is_shell;
    int sole_device; /* of a placed one that sees only its own; else GL_NOWHERE */
    int share;       /* which of the plan's even shares such a one has */
};

struct gl_workers {
    const struct gl_launch *launch;
    void (*tell)(const struct gl_worker *worker, void *context);
    void *context;
    bool has_peers; /* a rank above 0 was seen; many scripts export a rank 0 for no launcher */
    bool binds;     /* from the next round on, so that parents still come first */
    int count;
    struct entry entries[MOST_PROCESSES]; /* parents first; pages that are not used cost nothing */
};

struct gl_workers *gl_workers_create(const struct gl_launch *launch,
                                     void (*tell)(const struct gl_worker *worker, void *context),
                                     void *context)
{
    struct gl_workers *workers = calloc(1, sizeof *workers);

    if (workers) {
        workers->launch = launch;
        workers->tell = tell;
        workers->context = context;
    }
    return workers;
}

/* What a placed worker starts later inherits its CPUs, and needs no look. */
static bool may_wrap(const struct entry *entry, int64_t child_start)
{
    return entry->state != KEPT && (entry->state != PLACED || entry->is_shell ||
                                    child_start <= entry->since + WRAPPER_TIME);
}

/* Its parent may have become a worker since the last look, and is then to be placed first. */
void gl_workers_add(struct gl_workers *workers, pid_t pid)
{
    struct gl_process process;

    if (workers->count == MOST_PROCESSES || !gl_process_read(pid, &process))
        return;
    for (int i = 0; i < workers->count; i++) {
        if (workers->entries[i].pid == process.parent &&
            may_wrap(&workers->entries[i], process.start))
            workers->entries[i].due = 0;
    }
    workers->entries[workers->count++] = (struct entry){.pid = pid, .start = process.start};
}

/* Slurm gives each task its own id in a variable, which also marks those whose parent has gone. */
static bool bears_task_id(const struct gl_launch *launch, pid_t pid)
{
    char **environment = gl_process_strings(pid, "environ");
    uint64_t task = 0;

    (void)gl_span_number(gl_span_of(gl_variable_in(environment, "SLURM_TASK_PID")), INT_MAX, &task);
    free(environment);
    return (pid_t)task == launch->process.pid;
}

static const struct entry *find_worker(const struct gl_workers *workers,
                                       const struct gl_process *process)
{
    for (const struct entry *at = workers->entries; at < workers->entries + workers->count; at++) {
        if (at->pid == process->pid && at->start == process->start && at->state != OPEN)
            return at;
    }
    return NULL;
}

/* Returns whether it is the task's, with the nearest worker above it in *above, if any. */
static bool trace(const struct gl_workers *workers, struct gl_process process,
                  const struct entry **above)
{
    const struct gl_process *task = &workers->launch->process;
    pid_t top = process.pid;

    for (int depth = 0; depth < MOST_DEPTH; depth++, top = process.pid) {
        if (process.parent == task->pid)
            return true;
        if (!gl_process_read(process.parent, &process) || process.start < task->start)
            break;
        if ((*above = find_worker(workers, &process)))
            return true;
    }
    return bears_task_id(workers->launch, top);
}

static bool is_taken(const struct gl_workers *workers, const struct entry *entry, int share)
{
    struct gl_process process;

    for (const struct entry *at = workers->entries; at < workers->entries + workers->count; at++) {
        if (at->state == PLACED && at->sole_device == entry->sole_device && at->share == share &&
            at->worker.rank.number != entry->worker.rank.number &&
            gl_process_read(at->pid, &process))
            return true;
    }
    return false;
}

/* The first share that a cyclic map has for its one GPU, and that no other worker has. */
static int find_share(const struct gl_workers *workers, const struct entry *entry)
{
    const struct gl_visible *gpus = &workers->launch->task.visible;
    int failure = GL_NOWHERE;

    for (int share = 0; share < entry->worker.rank.count && share < GL_MAX_WORKERS; share++) {
        if (gpus->devices[share % gpus->count] != entry->sole_device)
            continue;
        if (!is_taken(workers, entry, share))
            return share;
        failure = ALL_TAKEN;
    }
    return failure;
}

/* A worker that sees a single GPU has that one. Any other has the one of its rank, as a task has.
 */
static bool plan(const struct gl_workers *workers, char *const *environment, struct entry *entry,
                 const struct entry *lead)
{
    const struct gl_launch *launch = workers->launch;
    struct gl_binding *binding = &entry->worker.binding;
    struct gl_worker_group group = {launch->level, launch->map, entry->worker.rank.count,
                                    .launcher.cpus = launch->task.cpus};
    struct gl_visible *visible = &group.launcher.visible;
    struct gl_message error;

    gl_visible_in(launch->machine, environment, visible);

    bool sees_one = visible->count == 1;

    entry->sole_device = sees_one ? visible->devices[0] : GL_NOWHERE;
    entry->share = entry->worker.rank.number;
    if (sees_one) {
        if (entry->sole_device == GL_NOWHERE || launch->task.visible.count == 0)
            return false;
        *visible = launch->task.visible;
        group.map = GL_MAP_CYCLIC;
        entry->share = find_share(workers, entry);
    }

    int uses = gl_gpu_of_rank(group.map, entry->share, group.count, visible->count);

    if (entry->share < 0 || uses == GL_ALL_VISIBLE) {
        binding->cause = !sees_one && visible->count > 0 && group.count > visible->count
                             ? GL_CAUSE_NO_MAP
                             : GL_CAUSE_NONE;
        return false;
    }
    if (lead && lead->worker.binding.gpu == visible->gpus[uses] &&
        (group.count == visible->count || lead->sole_device == entry->sole_device)) {
        *binding = lead->worker.binding;
        entry->share = group.count == visible->count ? entry->share : lead->share;
        return true;
    }
    if (!gl_plan_worker(launch->machine, &group, entry->share, binding, &error))
        return false;
    binding->mapped &= !sees_one;
    return true;
}

static struct gl_binding without_gpu(const struct gl_cpus *cpus)
{
    return (struct gl_binding){
        .cpus = *cpus, .gpu = GL_NOWHERE, .socket = GL_NOWHERE, .numa = GL_NOWHERE};
}

static void settle(struct gl_workers *workers, struct entry *entry, enum state state, bool is_news)
{
    entry->state = state;
    entry->worker.state = state == PLACED ? GL_WORKER_PLACED
                          : state == KEPT ? GL_WORKER_KEPT
                                          : GL_WORKER_UNMATCHED;
    if (is_news)
        workers->tell(&entry->worker, workers->context);
}

/* Gives it the CPUs of its binding. Children that it has already are looked at again. */
static void place(struct gl_workers *workers, struct entry *entry, const struct gl_cpus *cpus,
                  bool is_news)
{
    struct gl_binding *binding = &entry->worker.binding;

    binding->moved = !gl_cpus_equal(cpus, &binding->cpus);
    if (binding->moved && !gl_process_move(entry->pid, cpus, &binding->cpus))
        return;
    entry->former = *cpus;
    entry->since = gl_uptime();
    for (struct entry *later = entry + 1; later < workers->entries + workers->count; later++)
        later->due = binding->moved ? 0 : later->due;
    settle(workers, entry, PLACED, is_news);
}

/* Where all the task's CPUs are local and stay undivided, an even share from mpirun stays too. */
static void place_first(struct gl_workers *workers, struct entry *entry, const struct gl_cpus *cpus)
{
    struct gl_binding *binding = &entry->worker.binding;

    if (!binding->moved && binding->locality == GL_LOCALITY_LOCAL &&
        gl_cpus_within(cpus, &binding->cpus) &&
        gl_cpus_count(cpus) >= gl_cpus_count(&binding->cpus) / entry->worker.rank.count)
        binding->cpus = *cpus;
    place(workers, entry, cpus, true);
}

/* If others took the shares of its GPU, one may have the CPUs that mpirun or we gave this worker.
 */
static void leave(struct gl_workers *workers, struct entry *entry, const struct gl_cpus *cpus,
                  bool is_news)
{
    const struct gl_cpus *all = &workers->launch->task.cpus;

    if (entry->share == ALL_TAKEN && !gl_cpus_equal(cpus, all) &&
        gl_process_move(entry->pid, cpus, all))
        entry->worker.binding = without_gpu(all);
    settle(workers, entry, UNMATCHED, is_news && entry->state != UNMATCHED);
}

/*
 * A placed worker, or a child of one, goes where that worker went. But a wrapper may since have
 * given it another GPU. Returns whether it is worth another look.
 */
static bool follow(struct gl_workers *workers, struct entry *entry, const struct entry *lead,
                   char *const *environment, const struct gl_cpus *cpus)
{
    bool was_missed = entry->state != PLACED && entry->start <= lead->since + FORK_TIME &&
                      gl_cpus_equal(cpus, &lead->former);
    struct entry next = *entry;

    if (!was_missed && !gl_cpus_equal(cpus, &lead->worker.binding.cpus))
        return entry->state == PLACED;
    if (!gl_rank_of(environment, workers->launch->environment, &next.worker.rank) ||
        !plan(workers, environment, &next, lead)) {
        if (next.share == ALL_TAKEN) {
            *entry = next;
            leave(workers, entry, cpus, true);
            return true;
        }
        next.worker = lead->worker;
        next.sole_device = lead->sole_device;
        next.share = lead->share;
    }

    bool is_news = next.worker.binding.gpu != lead->worker.binding.gpu;

    if (is_news || entry->state != PLACED || next.sole_device != entry->sole_device) {
        *entry = next;
        place(workers, entry, cpus, is_news);
    }
    return true;
}

/* A process that has no placed worker above it. */
static void judge(struct gl_workers *workers, struct entry *entry, const struct entry *above,
                  char *const *environment, const struct gl_cpus *cpus)
{
    const struct gl_launch *launch = workers->launch;
    struct gl_worker *worker = &entry->worker;
    bool is_unchanged = entry->state == SUSPECTED && gl_cpus_equal(cpus, &worker->binding.cpus);

    if (!gl_rank_of(environment, launch->environment, &worker->rank))
        return;
    workers->has_peers |= worker->rank.number > 0;
    if (!workers->binds || gl_may_run_numactl(entry->pid))
        return;

    pid_t launcher = gl_launcher_of(entry->pid, &worker->rank);
    bool is_told =
        gl_mpirun_was_told(launcher, environment, &worker->rank) ||
        (gl_variable_in(environment, EXEC_MARK) && !gl_variable_in(launch->environment, EXEC_MARK));
    bool is_unchosen = gl_cpus_equal(cpus, &launch->task.cpus) ||
                       gl_is_mpirun_default(launch->machine, &launch->task.cpus, launcher,
                                            environment, &worker->rank, cpus);

    worker->binding = without_gpu(cpus);
    if (!is_unchanged)
        entry->since = gl_uptime();
    if (is_told || (!is_unchosen && gl_uptime() >= entry->since + VISIT_TIME))
        settle(workers, entry, KEPT, !above);
    else if (!is_unchosen)
        entry->state = SUSPECTED;
    else if (plan(workers, environment, entry, NULL))
        place_first(workers, entry, cpus);
    else
        leave(workers, entry, cpus, !above);
}

/* Returns whether it is worth another look. */
static bool look(struct gl_workers *workers, struct entry *entry)
{
    const struct entry *above = NULL;
    struct gl_process process;
    struct gl_cpus cpus;
    bool goes_on = true;

    if (!gl_process_read(entry->pid, &process) || entry->start != process.start)
        return false;
    if (entry->state == KEPT)
        return true;
    if (entry->state == PLACED)
        above = entry;
    else if (!trace(workers, process, &above))
        return false;
    if (above && !may_wrap(above, entry->start))
        return false;

    char **environment = gl_process_strings(entry->pid, "environ");

    if (!gl_thread_cpus(entry->pid, &cpus))
        goes_on = false;
    else if (above && above->state == PLACED)
        goes_on = follow(workers, entry, above, environment, &cpus);
    else
        judge(workers, entry, above, environment, &cpus);
    entry->is_shell = entry->state == PLACED && gl_is_shell(entry->pid);
    free(environment);
    return goes_on;
}

/* A process gets its rank with an exec, which nothing tells us of. Most do that at once. */
static int64_t wait_at(const struct entry *entry, int64_t age)
{
    int64_t wait = age < 1000 ? age : 1000 + age / 4;

    if (entry->state == KEPT || (entry->state == PLACED && !entry->is_shell))
        wait = 8 * age;
    return wait > LEAST_WAIT ? wait : LEAST_WAIT;
}

static void look_at_those_due(struct gl_workers *workers, bool all)
{
    for (int i = 0; i < workers->count; i++) {
        struct entry *entry = &workers->entries[i];
        int64_t now = gl_uptime();

        if (!all && entry->due > now)
            continue;
        if (!look(workers, entry))
            *entry = (struct entry){0};
        entry->due = now + wait_at(entry, now - entry->start);
    }
}

int64_t gl_workers_look(struct gl_workers *workers)
{
    int64_t next = INT64_MAX;
    int kept = 0;

    look_at_those_due(workers, false);
    if (workers->has_peers && !workers->binds) {
        workers->binds = true;
        look_at_those_due(workers, true);
    }
    for (int i = 0; i < workers->count; i++) {
        const struct entry *entry = &workers->entries[i];

        if (entry->pid && entry->due < next)
            next = entry->due;
        if (entry->pid && kept++ != i)
            workers->entries[kept - 1] = *entry;
    }
    workers->count = kept;
    return next;
}
