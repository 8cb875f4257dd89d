/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which options a request is given. That Slurm then does as meant is tested on a cluster. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "rules/rewrite/quirks.h"
#include "tests/unit/host_letters.h"
#include "tests/unit/rules_folder.h"

#define HOLD(gpus) "--gpus-per-socket=" #gpus " --sockets-per-node=1"
#define REFUSED NULL
#define ENFORCE " --gres-flags=enforce-binding"

static char *quirk_tests; /* the text of all their files */

static const char nodes[] =
    "PartitionName=gpu Default=1 WholeCores=1 CountsMemory=1 DefMemPerCpu=100\n"
    "PartitionName=quad WholeCores=1\n"
    "PartitionName=smt WholeCores=1 CountsMemory=1 DefMemPerCpu=100\n"
    "PartitionName=mixed WholeCores=1\n"
    "PartitionName=lumi WholeCores=1\n"
    "PartitionName=kinds WholeCores=1\n"
    "PartitionName=drained WholeCores=1\n"
    "PartitionName=odd WholeCores=1\n"
    "PartitionName=dear WholeCores=1 CountsMemory=1 DefMemPerCpu=100 MaxMemPerCpu=2000\n"
    "NodeName=a,b Sockets=2 CoresPerSocket=8 Cpus=16 Memory=64000 Gres=gpu:a100:4(S:0-1),nic:2 "
    "Partitions=gpu,mixed,kinds,drained,dear\n"
    "NodeName=c Sockets=4 CoresPerSocket=4 Cpus=16 Memory=64000 Gres=gpu:8(S:0-3) Partitions=quad\n"
    "NodeName=d Sockets=2 CoresPerSocket=8 Cpus=32 Memory=64000 Gres=gpu:4(S:0-1) Partitions=smt\n"
    "NodeName=e Sockets=1 CoresPerSocket=4 Cpus=4 Memory=8000 Gres=gpu:t4:2(S:0) Partitions=mixed\n"
    "NodeName=f Sockets=1 CoresPerSocket=64 Cpus=64 CoreSpecCount=8 Memory=64000 Gres=gpu:8(S:0) "
    "Partitions=lumi\n"
    "NodeName=g Sockets=2 CoresPerSocket=8 Cpus=16 Memory=64000 Gres=gpu:v100:8(S:0-1) "
    "Partitions=kinds\n"
    "NodeName=h Sockets=2 CoresPerSocket=8 Cpus=16 Memory=64000 Gres=gpu:v100:8(S:0-1) Down=1 "
    "Partitions=drained\n"
    "NodeName=i Sockets=2 CoresPerSocket=5 Cpus=20 Memory=64000 Gres=gpu:4(S:0-1) Partitions=odd\n"
    "End=1\n";

struct row {
    const char *rules;
    struct gl_request request;
    const char *changes; /* or REFUSED */
    const char *note;    /* a part of the first or of the refusal, or NULL for none */
};

static void expect(unsigned release, struct row row)
{
    struct gl_site site = {.rules = gl_folder_load_valid(row.rules), .hostlist = gl_each_letter};
    char shapes[sizeof nodes + 64];
    struct gl_message error;
    struct gl_decision once;
    struct gl_decision twice;

    snprintf(shapes, sizeof shapes, "ShapesFormat=1 Slurm=%u\n%s", release, nodes);
    struct gl_cluster *cluster =
        gl_cluster_parse(gl_span_of(shapes), site.rules, gl_each_letter, &error);
    assert_non_null(cluster);
    site.cluster = cluster;

    gl_decide(&site, &row.request, &once);
    assert_int_equal(once.refused, row.changes == REFUSED);

    const char *said = once.refused ? once.refusal.text : once.note_count ? once.notes[0].text : "";

    if (row.note ? !strstr(said, row.note) : *said)
        fail_msg("\"%s\" is said, in place of \"%s\"", said, row.note ? row.note : "");
    if (row.changes != REFUSED) {
        struct gl_message tag;

        assert_string_equal(once.storage.changes.text, row.changes);
        gl_tag_format(&once.tag, &tag);
        once.after.admin_comment = tag.text;
        gl_decide(&site, &once.after, &twice);
        assert_string_equal(twice.storage.changes.text, "");
    }
    gl_cluster_destroy(cluster);
    gl_rules_destroy(site.rules);
}

#define EXPECT(release, rules, changes, note, ...) \
    expect(release, (struct row){rules, {__VA_ARGS__}, changes, note})

static void a_job_is_held_by_the_options_that_suit_its_nodes(void **state)
{
    const char *rules = "Locality=socket";

    (void)state;
    EXPECT(2205, rules, "-N1 " HOLD(2) ENFORCE, NULL, .tres_per_node = "gres:gpu:2");
    EXPECT(2411, rules, "-N1 " HOLD(2) ENFORCE " --ntasks-per-node=1", NULL,
           .tres_per_node = "gres/gpu:2");
    EXPECT(2411, rules, "-N1 --gpus-per-node=2 " HOLD(2) " CpusPerTres=1", NULL,
           .tres_per_job = "gres/gpu:2", .tasks = 2);
    EXPECT(2605, rules, "-N1 " HOLD(2) ENFORCE, NULL, .tres_per_node = "gres/gpu:2", .tasks = 2,
           .partitions = "mixed");
    EXPECT(2605, rules, "-N1 " HOLD(2) " --cores-per-socket=2", NULL, .tres_per_node = "gres/gpu:2",
           .tasks = 2, .partitions = "mixed", .immediate = true);
    EXPECT(2411, rules, "-N1 --gpus-per-socket=2 --sockets-per-node=2 CpusPerTres=1",
           "It gets 2 sockets", .tres_per_node = "gres/gpu:4", .tasks = 4, .partitions = "quad");
    EXPECT(2411, rules,
           "-N2 --gpus-per-node=4 NtasksPerNode=4 --gpus-per-socket=2 --sockets-per-node=2 "
           "CpusPerTres=1",
           "does not fit on one node", .tres_per_task = "gres/gpu:1", .tasks = 8);
    EXPECT(2411, rules, "-N1", NULL, .tres_per_node = "gres/gpu:2", .partitions = "lumi");
}

static void a_hold_with_a_wait_limit_has_no_enforce_binding(void **state)
{
    const char *rules = "Locality=socket@30";

    (void)state;
    EXPECT(2205, rules, "-N1 " HOLD(2), NULL, .tres_per_node = "gres:gpu:2");
    EXPECT(2411, rules, "-N1 " HOLD(2) " CpusPerTres=2", NULL, .tres_per_node = "gres/gpu:2",
           .cpus_per_task = 4);
    EXPECT(2411, rules, "-N1 " HOLD(2) " CpusPerTres=2 --cores-per-socket=5", NULL,
           .tres_per_node = "gres/gpu:2", .cpus_per_task = 5);
    EXPECT(2205, rules, "-N1 --gpus-per-node=2 " HOLD(2) " --cores-per-socket=5", NULL,
           .tres_per_job = "gres:gpu:2", .cpus_per_task = 5);
    EXPECT(2605, rules, "-N1 " HOLD(2) " --cores-per-socket=4", NULL, .tres_per_node = "gres/gpu:2",
           .cpus_per_task = 8, .partitions = "smt");
}

static void what_cannot_be_held_is_told(void **state)
{
    const char *rules = "Locality=socket";

    (void)state;
    EXPECT(2411, rules, "-N1", "has 2 GPUs, and the job needs 3", .tres_per_node = "gres/gpu:3");
    EXPECT(2411, rules, "", "several tasks", .tres_per_job = "gres/gpu:7");
    EXPECT(2411, rules, "", "same count of GPUs", .tres_per_job = "gres/gpu:3", .min_nodes = 2,
           .max_nodes = 2);
    EXPECT(2411, rules, "", "do not divide evenly", .tres_per_node = "gres/gpu:2", .tasks = 3,
           .min_nodes = 2, .max_nodes = 2);
    EXPECT(2411, rules, "", "other than GPUs", .tres_per_node = "gres/gpu:2,gres/nic:1",
           .tasks_per_gpu = 1);
    EXPECT(2605, rules, "", "-n is not its nodes", .tres_per_node = "gres/gpu:2", .tasks = 2,
           .tasks_per_node = 1, .min_nodes = 1, .max_nodes = 1);
    EXPECT(2411, rules, "", "--overcommit", .tres_per_job = "gres/gpu:2", .overcommit = true);
    EXPECT(2411, rules, "", "spread", .tres_per_node = "gres/gpu:2", .spread = true);
    EXPECT(2411, rules, "-N1", "--cores-per-socket", .tres_per_node = "gres/gpu:2",
           .cores_per_socket = 4);
    EXPECT(2411, rules, "-N1", "disable-binding", .tres_per_node = "gres/gpu:2",
           .disable_binding = true);
}

static void each_quirk_names_a_test_that_exists(void **state)
{
    for (const struct gl_quirk *quirk = gl_quirks; quirk->remedies; quirk++) {
        struct gl_message line;

        gl_message_set(&line, "@test \"%s\" {", quirk->test);
        if (!strstr(quirk_tests, line.text))
            fail_msg("tests/cluster lacks %s", line.text);
    }
    (void)state;
}

static void a_share_is_the_least_among_the_nodes_that_the_job_could_get(void **state)
{
    const char *rules = "CpusPerGpu=auto";

    (void)state;
    EXPECT(2411, rules, "-c4", NULL, .tres_per_node = "gres/gpu:1");
    EXPECT(2411, rules, "-c2", NULL, .tres_per_node = "gres/gpu:1", .partitions = "mixed");
    EXPECT(2411, rules, "-c4", NULL, .tres_per_node = "gres/gpu:a100:1", .partitions = "mixed");
    EXPECT(2411, rules, "-c4", NULL, .tres_per_node = "gres/gpu:1", .partitions = "mixed",
           .exclude = "e");
    EXPECT(2411, rules, "-c7", NULL, .tres_per_node = "gres/gpu:1", .partitions = "lumi");
    EXPECT(2411, "MemPerGpu=auto", "--mem-per-gpu=15200M", NULL, .tres_per_node = "gres/gpu:2");
}

static void a_share_is_given_only_in_ways_that_slurm_takes(void **state)
{
    (void)state;
    EXPECT(2411, "CpusPerGpu=auto", "--cpus-per-gpu=4", NULL, .tres_per_node = "gres/gpu:2",
           .tasks = 3, .min_nodes = 1, .max_nodes = 1);
    EXPECT(2411, "CpusPerGpu=auto", "-c2", NULL, .tres_per_node = "gres/gpu:2,gres/nic:1",
           .tasks = 3, .min_nodes = 1, .max_nodes = 1);
    EXPECT(2411, "MemPerGpu=20000", "--mem-per-gpu=16000M", NULL, .tres_per_job = "gres/gpu:2");
    EXPECT(2411, "CpusPerGpu=auto", "", "other than GPUs", .tres_per_node = "gres/gpu:1,gres/nic:1",
           .tasks_per_gpu = 2);
    EXPECT(2411, "CpusPerGpu=16", "-c8 --gpus-per-node=1", NULL, .tres_per_socket = "gres/gpu:1",
           .sockets_per_node = 1);
}

static void a_share_is_whole_cores_and_within_the_memory_of_its_cpus(void **state)
{
    (void)state;
    EXPECT(2411, "CpusPerGpu=auto", "-c4", NULL, .tres_per_node = "gres/gpu:1",
           .partitions = "odd");
    EXPECT(2411, "MemPerGpu=auto", "--mem-per-gpu=4000M", NULL, .tres_per_node = "gres/gpu:1",
           .cpus_per_task = 2, .partitions = "dear");
}

static void a_job_is_kept_off_capped_nodes_only_if_it_can_do_without_them(void **state)
{
    const char *rules = "GpuType=a100 MaxCpusPerGpu=2";

    (void)state;
#define JOB .tres_per_node = "gres/gpu:1", .cpus_per_task = 4, .partitions = "kinds"
    EXPECT(2411, rules, "--exclude=a,b", "kept off some nodes", JOB, .min_nodes = 1,
           .max_nodes = 1);
    EXPECT(2411, rules, REFUSED, "at most 2 CPUs", JOB, .min_nodes = 2, .max_nodes = 2);
    EXPECT(2411, rules, REFUSED, "at most 2 CPUs", JOB, .min_nodes = 1, .max_nodes = 2,
           .nodelist = "a");
#undef JOB
}

static void a_hold_counts_on_no_kind_of_node_that_the_job_cannot_wait_for(void **state)
{
    const char *rules = "Locality=socket@30";

    (void)state;
#define JOB .tres_per_node = "gres/gpu:4", .tasks = 4
    EXPECT(2411, rules, "-N1 " HOLD(4) " CpusPerTres=1", NULL, JOB, .partitions = "kinds");
    EXPECT(2411, rules, "-N1 --gpus-per-socket=2 --sockets-per-node=2 CpusPerTres=1",
           "It gets 2 sockets", JOB, .partitions = "drained");
    EXPECT(2411, rules, "-N1 CpusPerTres=1", "nodes of other kinds", JOB, .partitions = "kinds",
           .immediate = true);
    EXPECT(2411, "", REFUSED, "does not fit on one socket", JOB, .choice = "socket,strict");
#undef JOB
}

static void what_the_user_gave_stays(void **state)
{
    const char *rules = "SingleNode=yes CpusPerGpu=auto MemPerGpu=auto";

    (void)state;
    EXPECT(2411, rules, "", NULL, .tres_per_node = "gres/gpu:1", .min_nodes = 2, .max_nodes = 2,
           .cpus_per_task = 1, .mem_per_cpu = 50);
    EXPECT(2411, rules, "-N1", NULL, .tres_per_node = "gres/gpu:1", .tasks = 6, .mem_per_node = 50);
    EXPECT(2411, rules, "", NULL, .tres_per_node = "gres/gpu:0");
    EXPECT(2411, rules, "", NULL, .tasks = 4);
}

static void a_job_that_cannot_be_sized_for_want_of_shapes_is_told(void **state)
{
    struct gl_site site = {.rules = gl_folder_load_valid("CpusPerGpu=4")};
    struct gl_decision decision;

    (void)state;
    gl_decide(&site, &(struct gl_request){.tres_per_job = "gres/gpu:1"}, &decision);
    assert_int_equal(decision.change_count, 0);
    assert_int_equal(decision.note_count, 1);
    assert_non_null(strstr(decision.notes[0].text, "does not know the nodes yet"));
    gl_decide(&site, &(struct gl_request){.tres_per_job = "gres/gpu:1", .cpus_per_task = 2},
              &decision);
    assert_int_equal(decision.note_count, 0);
    gl_rules_destroy(site.rules);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_is_held_by_the_options_that_suit_its_nodes),
        cmocka_unit_test(what_cannot_be_held_is_told),
        cmocka_unit_test(a_hold_with_a_wait_limit_has_no_enforce_binding),
        cmocka_unit_test(each_quirk_names_a_test_that_exists),
        cmocka_unit_test(a_share_is_the_least_among_the_nodes_that_the_job_could_get),
        cmocka_unit_test(a_share_is_given_only_in_ways_that_slurm_takes),
        cmocka_unit_test(a_share_is_whole_cores_and_within_the_memory_of_its_cpus),
        cmocka_unit_test(a_job_is_kept_off_capped_nodes_only_if_it_can_do_without_them),
        cmocka_unit_test(a_hold_counts_on_no_kind_of_node_that_the_job_cannot_wait_for),
        cmocka_unit_test(what_the_user_gave_stays),
        cmocka_unit_test(a_job_that_cannot_be_sized_for_want_of_shapes_is_told),
    };

    /* NOLINTNEXTLINE(cert-env33-c): a fixed command */
    FILE *files = popen("cat tests/cluster/*.bats", "re");

    return !files || getdelim(&quirk_tests, &(size_t){0}, '\0', files) <= 0 || pclose(files) ||
           cmocka_run_group_tests(tests, gl_folder_enter, gl_folder_leave);
}
