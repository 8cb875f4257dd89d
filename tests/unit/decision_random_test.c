/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What must hold for every decision, on seeded random sites and requests of every release. Above
 * all it must end, since the controller waits for it. GL_DECISION_SITES sets how many are tried.
 */
#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

#include <cmocka.h>

#include "rules/rewrite/decision.h"
#include "tests/unit/host_letters.h"
#include "tests/unit/masks.h"
#include "tests/unit/rules_folder.h"

enum {
    REQUESTS = 500, /* for each site */
    CPU_SECONDS = 10,
};

#define ONE_OF(type, ...) \
    (((const type[]){__VA_ARGS__})[below(sizeof((const type[]){__VA_ARGS__}) / sizeof(type))])
#define COUNT(...) ONE_OF(uint32_t, __VA_ARGS__)
#define TEXT(...) ONE_OF(text, __VA_ARGS__)

typedef const char *text;

struct trial {
    char *shapes;
    char *rules;
    bool has_caps;
    bool is_scrambled;
    char gpus[32];
    struct gl_request request;
};

struct counts {
    int changed;
    int taken_back;
    int left_past_cap; /* as typed, by a plan that the caps were held against but nothing wrote */
};

static bool one_in(int count)
{
    return below(count) == 0;
}

static void maybe(FILE *out, int one_of, const char *words)
{
    fprintf(out, " %s", one_in(one_of) ? words : "");
}

static void draw_partition(FILE *out, const char *name)
{
    fprintf(out, "\nPartitionName=%s WholeCores=%d CountsMemory=1 DefMemPerCpu=100", name,
            !one_in(4));
    maybe(out, 3, TEXT("DefCpuPerGpu=1", "DefCpuPerGpu=2", "DefCpuPerGpu=6"));
    maybe(out, 4, TEXT("MaxMemPerCpu=2000", "MaxMemPerNode=12000", "DefMemPerGpu=2000"));
    maybe(out, 4, TEXT("MaxCpusPerNode=6", "MaxCpusPerSocket=4", "MaxNodes=1", "MinNodes=2"));
    maybe(out, 3, TEXT("TaskPerCore=1", "LeastLoaded=1", "RanksNodes=1", "WholeSockets=1"));
    maybe(out, 4, TEXT("OnSwitches=1"));
    maybe(out, 3, TEXT("ChecksNewJobs=1", "ChecksNewJobs=1", "WholeNodes=1", "NoTres=1"));
}

static void draw_nodes(FILE *out, const char *names, const char *partitions)
{
    uint32_t sockets = COUNT(1, 2, 2, 2, 4);
    uint32_t cores = COUNT(4, 6, 8, 12);
    uint32_t gpus = sockets * COUNT(1, 2, 2, 4);

    fprintf(out, "\nNodeName=%s Sockets=%u CoresPerSocket=%u Cpus=%u", names, sockets, cores,
            sockets * cores * (one_in(3) + 1));
    fprintf(out, " Memory=%u Partitions=%s", COUNT(16000, 64000), partitions);
    fprintf(out, " Gres=nic:2,gpu:%s:%u", TEXT("a100", "a100", "v100", "a100_1g.5gb"), gpus);
    if (!one_in(8))
        fprintf(out, "(S:0-%u)", one_in(6) ? 0 : sockets - 1);
    maybe(out, 4, TEXT("CoreSpecCount=2", "Down=1", "RestrictedCoresPerGpu=1"));
}

static void draw_shapes(struct trial *trial)
{
    FILE *out = open_memstream(&trial->shapes, &(size_t){0});

    fprintf(out, "ShapesFormat=1 Slurm=%u", COUNT(2205, 2302, 2311, 2405, 2411, 2505, 2511, 2605));
    maybe(out, 4, "EnforcesAllPartitions=1");
    draw_partition(out, "gpu Default=1");
    draw_partition(out, "other");
    draw_nodes(out, "a,b,c", TEXT("gpu", "gpu,other"));
    draw_nodes(out, "d,e", TEXT("other", "gpu,other"));
    draw_nodes(out, "f", TEXT("gpu", "other", "gpu,other"));
    fprintf(out, "\nEnd=1\n");
    fclose(out);
}

static void draw_rules(struct trial *trial)
{
    FILE *out = open_memstream(&trial->rules, &(size_t){0});

    fprintf(out, "Mode=enforce");
    maybe(out, 2, "SingleNode=yes");
    maybe(out, 2, TEXT("CpusPerGpu=auto", "CpusPerGpu=3", "CpusPerGpu=16"));
    maybe(out, 2, TEXT("MemPerGpu=auto", "MemPerGpu=10G"));
    maybe(out, 2, TEXT("TasksPerNode=auto", "TasksPerNode=pack"));
    maybe(out, 2, TEXT("Locality=socket", "Locality=socket@30"));
    trial->has_caps = one_in(2);
    for (int line = 0; trial->has_caps && line < 2; line++) {
        fprintf(out, "\n%s", TEXT("PartitionName=DEFAULT", "PartitionName=other", "GpuType=v100"));
        fprintf(out, " %s",
                TEXT("MaxCpusPerGpu=4", "MaxCpusPerGpu=auto", "MaxMemPerGpu=8G",
                     "MaxMemPerGpu=auto", "RequireGpu=yes"));
    }
    fclose(out);
}

static void draw_gpus(struct trial *trial)
{
    struct gl_request *request = &trial->request;
    const char *type = TEXT("", "", "a100:", "v100:");
    int form = below(8);

    snprintf(trial->gpus, sizeof trial->gpus, "gres/gpu:%s%u", type,
             form < 6 ? COUNT(1, 2, 2, 3, 4, 6, 8) : COUNT(1, 2));
    *(form < 3   ? &request->tres_per_job
      : form < 6 ? &request->tres_per_node
      : form < 7 ? &request->tres_per_task
                 : &request->tres_per_socket) = trial->gpus;
    request->sockets_per_node = request->tres_per_socket || one_in(30) ? COUNT(1, 2) : 0;
    if (!request->tres_per_node && one_in(20))
        request->tres_per_node = "gres/nic:1";
}

static void draw_rare_options(struct gl_request *request)
{
    request->tasks_per_gpu = !request->tres_per_task && one_in(15) ? COUNT(1, 2) : 0;
    request->tasks_per_socket = one_in(30) ? 2 : 0;
    request->tasks_per_core = one_in(20);
    request->threads_per_core = one_in(20);
    request->min_cpus_per_node = one_in(20) ? COUNT(2, 12) : 0;
    request->exclusive = one_in(20);
    request->overcommit = one_in(20);
    request->immediate = one_in(10);
    request->enforce_binding = one_in(15);
    request->nodelist = one_in(5) ? TEXT("a", "d", "a,b") : NULL;
    request->exclude = one_in(20) ? "f" : NULL;
}

/* As no client would send it, but slurmrestd or a program of the user's own can. */
static void scramble(struct gl_request *request)
{
    uint32_t *counts[] = {
        &request->min_nodes,        &request->max_nodes,        &request->tasks,
        &request->tasks_per_node,   &request->tasks_per_socket, &request->tasks_per_core,
        &request->tasks_per_gpu,    &request->cpus_per_task,    &request->min_cpus_per_node,
        &request->sockets_per_node, &request->cores_per_socket, &request->threads_per_core};
    const char **lists[] = {&request->tres_per_job,    &request->tres_per_node,
                            &request->tres_per_socket, &request->tres_per_task,
                            &request->cpus_per_tres,   &request->mem_per_tres};

    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
        *counts[i] = one_in(6) ? COUNT(0, 0, 0, 1, 2, 3, 7, 32768, 65533) : *counts[i];
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        if (one_in(6))
            *lists[i] = TEXT(NULL, "gres/gpu:0", "gres/gpu:1", "gres/gpu:2", "gres/gpu:a100:3",
                             "gres/gpu:65536", "gres/shard:2", "gres/nic:1");
    }
}

static void draw_request(struct trial *trial)
{
    struct gl_request *request = &trial->request;
    int memory = below(6);

    *request = (struct gl_request){.client = one_in(4) ? GL_CLIENT_SALLOC : GL_CLIENT_BATCH};
    request->partitions = TEXT(NULL, "other", "gpu,other");
    request->choice = TEXT(NULL, "socket", "socket@30", "node", "socket,strict");
    request->min_nodes = COUNT(0, 0, 0, 1, 2, 3);
    request->max_nodes = request->min_nodes ? request->min_nodes + one_in(8) : 0;
    request->tasks = one_in(2) ? COUNT(1, 2, 3, 4, 6, 8, 12) : 0;
    if (one_in(3))
        request->tasks_per_node = one_in(2) ? request->tasks : COUNT(1, 2, 4);
    if (one_in(2))
        request->cpus_per_task = COUNT(1, 2, 3, 4, 5, 8, 16);
    else if (one_in(3))
        request->cpus_per_tres = TEXT("gres/gpu:1", "gres/gpu:3", "gres/gpu:8");
    request->mem_per_node = memory == 0 ? COUNT(1000, 12000, 30000) : 0;
    request->mem_per_cpu = memory == 1 ? COUNT(500, 3000) : 0;
    request->mem_per_tres = memory == 2 ? TEXT("gres/gpu:1000", "gres/gpu:10000") : NULL;
    draw_gpus(trial);
    /* Clients insist on it. */
    if (request->tres_per_task && !request->tasks && !request->min_nodes)
        request->tasks = 2;
    draw_rare_options(request);
    trial->is_scrambled = one_in(3);
    if (trial->is_scrambled)
        scramble(request);
}

/* The thread's judgement looks at one partition at a time, and not at named nodes or MinNodes. */
static bool would_be_taken_back(const struct gl_site *site, const struct trial *trial,
                                const struct gl_request *after)
{
    return !trial->is_scrambled && !after->nodelist && !strstr(trial->shapes, "MinNodes") &&
           !(after->partitions && strchr(after->partitions, ',')) &&
           gl_prospect_of(site, after) == GL_NEVER_RUNS &&
           gl_prospect_of(site, &trial->request) == GL_CAN_RUN;
}

/* Returns false for a refusal that neither a cap nor strict accounts for. */
static bool decide(const struct gl_site *site, const struct trial *trial, struct counts *counts)
{
    const char *choice = trial->request.choice;
    struct gl_decision decision;

    gl_decide_update(site, &trial->request, &decision);

    bool passes_cap = decision.refused;

    gl_prospect_of(site, &trial->request);
    gl_decide(site, &trial->request, &decision);
    if (decision.refused)
        return trial->has_caps || (choice && strstr(choice, "strict"));
    counts->left_past_cap += passes_cap && !decision.change_count;
    counts->changed += decision.change_count > 0;
    counts->taken_back += would_be_taken_back(site, trial, &decision.after);
    return true;
}

static void try_site(int seed, struct counts *counts)
{
    struct trial trial;
    struct gl_message error;

    srand48(seed);
    draw_shapes(&trial);
    draw_rules(&trial);

    struct gl_rules *rules = gl_folder_load_valid(trial.rules);
    struct gl_cluster *cluster =
        gl_cluster_parse(gl_span_of(trial.shapes), rules, gl_each_letter, &error);
    const struct gl_site site = {rules, cluster, gl_each_letter};

    if (!cluster)
        fail_msg("%s in %s", error.text, trial.shapes);
    /* Its signal ends the test. */
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_sec = CPU_SECONDS}, NULL);
    for (int number = 0; number < REQUESTS; number++) {
        draw_request(&trial);
        if (!decide(&site, &trial, counts))
            fail_msg("request %d of site %d is refused:\n%s%s", number, seed, trial.shapes,
                     trial.rules);
    }
    gl_cluster_destroy(cluster);
    gl_rules_destroy(rules);
    free(trial.shapes);
    free(trial.rules);
}

static void every_decision_ends_and_refuses_only_for_a_cap_or_strict(void **state)
{
    uint64_t sites;
    struct counts counts = {0};

    (void)state;
    if (!gl_span_number(gl_span_of(getenv("GL_DECISION_SITES")), INT_MAX / REQUESTS, &sites))
        sites = 400;
    for (int seed = 0; seed < (int)sites; seed++)
        try_site(seed, &counts);
    print_message("of %d requests, %d were changed, and %d of those so that they seem stranded\n",
                  (int)sites * REQUESTS, counts.changed, counts.taken_back);
    assert_true(counts.changed > (int)sites * REQUESTS / 10);
    assert_int_equal(counts.left_past_cap, 0);
    /* Under a cap, a few holds still count for more than the request that they keep. */
    assert_true(counts.taken_back <= counts.changed / 10000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_decision_ends_and_refuses_only_for_a_cap_or_strict),
    };

    return cmocka_run_group_tests(tests, gl_folder_enter, gl_folder_leave);
}
