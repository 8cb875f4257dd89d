/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each allocation of a decision, and of the parser of node shapes, fails in turn. */
#include <stdio.h>
#include <string.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "rules/rewrite/decision.h"
#include "tests/unit/failing_allocation.h"
#include "tests/unit/host_letters.h"
#include "tests/unit/rules_folder.h"

static const char shapes[] =
    "ShapesFormat=1 Slurm=2411\n"
    "PartitionName=gpu Default=1 CountsMemory=1 DefMemPerCpu=100\n"
    "PartitionName=new CountsMemory=1 DefMemPerCpu=100\n"
    "PartitionName=lua CountsMemory=1 DefMemPerCpu=100\n"
    "NodeName=a,b,c Sockets=2 CoresPerSocket=8 Cpus=16 Memory=64000 Features=ib "
    "Gres=gpu:a100:4(S:0-1),shard:16 Partitions=gpu,new,lua\n"
    "NodeName=d,e Sockets=2 CoresPerSocket=4 Cpus=8 Memory=9000 Gres=gpu:t4:2(S:0-1) "
    "Partitions=gpu\n"
    "End=1\n";

static const char rules_text[] =
    "SingleNode=yes CpusPerGpu=auto MemPerGpu=auto TasksPerNode=auto MaxCpusPerGpu=8\n"
    "GpuType=a100 Locality=socket@30 CpusPerGpu=2\n"
    "PartitionName=new Mode=audit\n"
    "NodeName=c GpusPerSocket=3,1\n"
#ifdef GL_HAVE_LUA
    "PartitionName=lua LuaRules=only-two.lua\n"
#endif
    ;

/* It refuses a job that has not had the line for its GPU type. */
static const char function[] = "function gpu_locality(job, shapes, settings)\n"
                               "  if settings.CpusPerGpu ~= 2 then return {Refuse = 'no'} end\n"
                               "end\n";

static const struct row {
    struct gl_request request;
    const char *changes; /* one of them, or NULL for a refusal */
} rows[] = {
    {{.tres_per_job = "gres/gpu:2"}, "-N1"},
    {{.tres_per_node = "gres/gpu:a100:2", .tasks = 2}, "--gpus-per-socket"},
    {{.tres_per_job = "gres/gpu:2", .nodelist = "a", .exclude = "d,e", .constraint = "ib"},
     "--gpus-per-socket"},
    {{.tres_per_job = "gres/gpu:1", .partitions = "gpu,lua", .choice = "nonsense"}, "-N1"},
    {{.tres_per_job = "gres/gpu:1", .partitions = "added,gpu"}, ""},
    {{.tres_per_job = "gres/gpu:2", .partitions = "lua"}, "--gpus-per-socket"},
    {{.tres_per_job = "gres/gpu:2", .partitions = "new", .choice = "node"}, "-N1"},
    {{.tres_per_job = "gres/gpu:1", .cpus_per_task = 9}, NULL},
    {{.tres_per_job = "gres/gpu:many", .cpus_per_task = 9}, NULL},
};

static struct gl_site site = {.hostlist = gl_each_letter};

static void try_parsing(void *context)
{
    struct gl_message error;
    struct gl_cluster *cluster =
        gl_cluster_parse(gl_span_of(shapes), site.rules, site.hostlist, &error);

    (void)context;
    if (gl_allocation_failed()) {
        assert_null(cluster);
        assert_non_null(strstr(error.text, "out of memory"));
        return;
    }
    assert_int_equal(cluster->node_count, 5);
    assert_int_equal(cluster->shape_count, 3);
    gl_cluster_destroy(cluster);
}

static void without_memory_there_are_no_shapes_rather_than_some(void **state)
{
    (void)state;
    gl_fail_each_allocation(try_parsing, NULL);
}

struct attempt {
    void (*decide)(const struct gl_site *, const struct gl_request *, struct gl_decision *);
    const struct gl_request *request;
    struct gl_decision whole;
};

static void expect_untouched(const struct gl_request *request, const struct gl_decision *decision)
{
    assert_memory_equal(&decision->after, request, sizeof *request);
    assert_true(decision->refused); /* the rules have caps */
    assert_non_null(strstr(decision->refusal.text, "try again"));
    assert_false(decision->tagged);
    assert_int_equal(decision->change_count + decision->note_count + decision->min_cpus, 0);
}

static void try_deciding(void *context)
{
    const struct attempt *attempt = context;
    struct gl_decision decision;

    attempt->decide(&site, attempt->request, &decision);
    if (strcmp(decision.log.text, "left unchanged: out of memory") == 0) {
        assert_true(gl_allocation_failed());
        expect_untouched(attempt->request, &decision);
        return;
    }
    /* An audit comes after the decision itself, and can fail alone. */
    assert_string_equal(decision.audit.text, gl_allocation_failed() ? "not made: out of memory"
                                                                    : attempt->whole.audit.text);
    assert_int_equal(decision.refused, attempt->whole.refused);
    assert_string_equal(decision.storage.changes.text, attempt->whole.storage.changes.text);
}

static void without_memory_no_job_passes_the_caps_unchecked(void **state)
{
    (void)state;
    for (const struct row *row = rows; row < rows + sizeof rows / sizeof *rows; row++) {
        struct attempt attempt = {.decide = gl_decide, .request = &row->request};

        gl_decide(&site, &row->request, &attempt.whole);
        assert_int_equal(attempt.whole.refused, !row->changes);
        if (row->changes && !strstr(attempt.whole.storage.changes.text, row->changes))
            fail_msg("no %s in \"%s\"", row->changes, attempt.whole.storage.changes.text);
        gl_fail_each_allocation(try_deciding, &attempt);

        attempt.decide = gl_decide_update;
        gl_decide_update(&site, &row->request, &attempt.whole);
        gl_fail_each_allocation(try_deciding, &attempt);
    }
}

static int load_site(void **state)
{
    struct gl_message error;

    if (gl_folder_enter(state) != 0)
        return -1;
    gl_folder_write("only-two.lua", gl_span_of(function));
    site.rules = gl_folder_load_valid(rules_text);
    site.cluster = gl_cluster_parse(gl_span_of(shapes), site.rules, site.hostlist, &error);
    return site.cluster ? 0 : -1;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_memory_there_are_no_shapes_rather_than_some),
        cmocka_unit_test(without_memory_no_job_passes_the_caps_unchecked),
    };

    return cmocka_run_group_tests(tests, load_site, gl_folder_leave);
}
