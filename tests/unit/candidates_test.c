/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a job could run, and the limits that hold there. */
#include <stdio.h>
#include <string.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "rules/cluster/candidates.h"
#include "tests/unit/host_letters.h"

#define NODE "Sockets=2 CoresPerSocket=8 Memory=64000 "

static const char shapes[] =
    "ShapesFormat=2 Slurm=2411 EnforcesLimits=1\n"
    "PartitionName=gpu Default=1 BillingWeights=CPU=2,Mem=0.5G,GRES/gpu=10,GRES/gpu:t4=1\n"
    "PartitionName=old Closed=1 Alternate=older\n"
    "PartitionName=older Closed=1 Alternate=small\n"
    "PartitionName=shut Closed=1 Alternate=shut\n"
    "PartitionName=small DefaultTime=10\n"
    "NodeName=a,b " NODE "Cpus=32 Gres=gpu:a100:4(S:0-1) Features=big Partitions=gpu,old\n"
    "NodeName=c " NODE "Cpus=32 Gres=gpu:a100:4(S:0-1) Features=big Partitions=gpu\n"
    "NodeName=d,e " NODE "Cpus=16 Gres=gpu:t4:2(S:0-1) Features=t4 Partitions=gpu,small\n"
    "ReservationName=begun Nodes=c Active=1\n"
    "ReservationName=whole Nodes=c,d ReservedCpus=48\n"
    "ReservationName=own Partition=small Nodes=e\n"
    "ReservationName=cores Nodes=a Cores=0-2,8\n"
    "ReservationName=cores Nodes=d Cores=9\n"
    "ReservationName=fresh Nodes=a,b ReservedCpus=12\n"
    "ReservationName=flex Nodes=d AnyNodes=1\n"
    "ReservationName=swaps Nodes=d ReplacesNodes=1\n"
    "End=1\n";

static struct gl_cluster *cluster;
static struct gl_limits limits;
static unsigned lookups;

static void look_up(const struct gl_limits_query *query, struct gl_limits *result)
{
    (void)query;
    lookups++;
    *result = limits;
}

static int parse(void **state)
{
    struct gl_message error;

    (void)state;
    cluster = gl_cluster_parse(gl_span_of(shapes), NULL, gl_each_letter, &error);
    if (!cluster)
        return -1;
    cluster->limits = look_up;
    return 0;
}

static int destroy(void **state)
{
    (void)state;
    gl_cluster_destroy(cluster);
    return 0;
}

/* "gpu/qos? 3x16+16(1 down)": uncertain, three nodes with 16 CPUs on each socket. */
static const char *describe(const struct gl_request *request)
{
    static struct gl_message text;
    struct gl_pool pool = {0};
    struct gl_candidate *found = NULL;
    size_t count =
        gl_candidates_find(cluster, gl_each_letter, request, request->max_nodes, &pool, &found);

    text.text[0] = '\0';
    for (const struct gl_candidate *one = found; one < found + count; one++) {
        gl_message_append(&text, "%s%s%s%s%s", one == found ? "" : "; ", one->partition->name,
                          one->qos ? "/" : "", one->qos ? one->qos : "", one->uncertain ? "?" : "");
        for (const struct gl_node_set *set = one->sets; set < one->sets + one->set_count; set++) {
            gl_message_append(&text, " %ux%u+%u", set->nodes, set->shape->socket_cpus[0],
                              set->shape->socket_cpus[1]);
            if (set->down)
                gl_message_append(&text, "(%u down)", set->down);
        }
    }
    gl_pool_free(&pool);
    return text.text;
}

#define ALL " 3x16+16(1 down) 2x8+8"

static void a_job_lands_where_slurm_would_send_it(void **state)
{
    static const struct {
        struct gl_request request;
        const char *expected;
    } rows[] = {
        {{0}, "gpu" ALL},
        {{.default_partition = "small"}, "small 2x8+8"},
        {{.partitions = "small,,gpu,small"}, "small 2x8+8; gpu" ALL},
        {{.partitions = "new,small"}, "new?; small 2x8+8"},
        {{.partitions = "old"}, "small 2x8+8"},
        {{.partitions = "old", .is_queued = true}, "old 2x16+16"},
        {{.partitions = "shut,small"}, "small 2x8+8"},
        {{.partitions = "shut"}, "shut"},
        {{.partitions = "small", .qos = "a,b"}, "small/a 2x8+8; small/b 2x8+8"},
        {{.constraint = "big", .prefer = "t4"}, "gpu 3x16+16(1 down); gpu 2x8+8"},
        {{.exclude = "a,c,d"}, "gpu 1x16+16 1x8+8"},
        {{.nodelist = "d", .max_nodes = 1}, "gpu 1x8+8"},
        {{.reservation = "whole"}, "gpu 1x16+16 1x8+8"},
        {{.reservation = "whole", .exclude = "a,e"}, "gpu 1x16+16 1x8+8"},
        {{.reservation = "whole", .exclude = "d"}, "gpu 1x16+16"},
        {{.reservation = "whole", .partitions = "small"}, "small 1x8+8"},
        {{.reservation = "own"}, "small 1x8+8"},
        {{.reservation = "own,whole,own"}, "gpu 1x16+16 1x8+8; gpu 1x8+8; small 1x8+8"},
        {{.reservation = "cores"}, "gpu 1x6+2 1x0+1"},
        {{.reservation = "fresh"}, "gpu? 2x16+16"},
        {{.reservation = "flex"}, "gpu" ALL},
        {{.reservation = "swaps"}, "gpu?" ALL},
        {{.reservation = "new", .partitions = "small"}, "small? 2x8+8"},
        {{.reservation = "new"}, "gpu?" ALL "; old? 2x16+16; older?; shut?; small? 2x8+8"},
    };

    (void)state;
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        assert_string_equal(describe(&rows[i].request), rows[i].expected);
}

/* Only a node that has registered has a CpuSpecList, which for these three is 7,14-15. */
static void core_spec_count_takes_cores_in_turn_from_the_last_socket(void **state)
{
    static const char text[] =
        "ShapesFormat=2\nNodeName=a " NODE "Cpus=16 CoreSpecCount=3\nEnd=1\n";
    struct gl_message error;
    struct gl_cluster *own = gl_cluster_parse(gl_span_of(text), NULL, gl_each_letter, &error);

    (void)state;
    assert_int_equal(own->shapes[0]->socket_cpus[0], 7);
    assert_int_equal(own->shapes[0]->socket_cpus[1], 6);
    gl_cluster_destroy(own);
}

static void a_list_that_would_make_too_many_candidates_gives_none(void **state)
{
    static char list[2 * 20000];

    (void)state;
    for (size_t i = 0; i + 1 < sizeof list; i++)
        list[i] = i % 2 ? ',' : 'q';
    assert_string_equal(describe(&(struct gl_request){.qos = list}), "");
}

/* The most CPUs on each node that the first candidate allows, up to 100. */
static uint64_t most_cpus(struct gl_request request, uint64_t nodes)
{
    struct gl_pool pool = {0};
    struct gl_candidate *found = NULL;
    struct gl_usage usage = {.nodes = nodes, .cpus = 100, .memory = 4096, .gpus = 1};

    lookups = 0;
    assert_true(gl_candidates_find(cluster, gl_each_letter, &request, 0, &pool, &found));
    assert_int_equal(lookups, 0);
    while (usage.cpus && !gl_candidate_allows(found, &usage))
        usage.cpus--;
    assert_true(lookups <= 1);
    gl_pool_free(&pool);
    return usage.cpus;
}

static void limits_count_for_the_job_for_each_node_and_by_the_minute(void **state)
{
    const struct gl_request plain = {0};

    (void)state;
    limits = gl_no_limits();
    assert_int_equal(most_cpus(plain, 2), 100);
    limits.most[GL_LIMITED_CPUS] = 40;
    assert_int_equal(most_cpus(plain, 2), 20);
    limits.most_per_node[GL_LIMITED_CPUS] = 15;
    assert_int_equal(most_cpus(plain, 2), 15);
    limits.least[GL_LIMITED_NODES] = 2;
    assert_int_equal(most_cpus(plain, 1), 0);

    limits = gl_no_limits();
    limits.most_minutes[GL_LIMITED_CPUS] = 120;
    assert_int_equal(most_cpus((struct gl_request){.time_limit = 30}, 1), 4);
    assert_int_equal(most_cpus((struct gl_request){.partitions = "small"}, 1), 12);
    limits.max_wall = 60;
    assert_int_equal(most_cpus(plain, 1), 2);
    limits.most_minutes[GL_LIMITED_GPUS] = 20;
    assert_int_equal(most_cpus(plain, 1), 6);
}

static void billing_follows_the_partitions_weights(void **state)
{
    (void)state;
    limits = gl_no_limits();
    limits.most[GL_LIMITED_BILLING] = 20;
    assert_int_equal(most_cpus((struct gl_request){0}, 1), 4);
    assert_int_equal(most_cpus((struct gl_request){.tres_per_job = "gres/gpu:t4:1"}, 1), 3);
    assert_int_equal(most_cpus((struct gl_request){.partitions = "small"}, 1), 20);
    cluster->billing = GL_BILLING_MAX_TRES;
    assert_int_equal(most_cpus((struct gl_request){0}, 1), 10);
    cluster->billing = GL_BILLING_MAX_TRES_GRES;
    assert_int_equal(most_cpus((struct gl_request){0}, 1), 5);
    cluster->billing = GL_BILLING_SUM;
}

static void a_reservation_allows_no_more_than_it_has(void **state)
{
    (void)state;
    limits = gl_no_limits();
    assert_int_equal(most_cpus((struct gl_request){.reservation = "whole"}, 2), 24);
    assert_int_equal(most_cpus((struct gl_request){.reservation = "whole"}, 3), 0);
    assert_int_equal(most_cpus((struct gl_request){.reservation = "fresh"}, 1), 6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_lands_where_slurm_would_send_it),
        cmocka_unit_test(core_spec_count_takes_cores_in_turn_from_the_last_socket),
        cmocka_unit_test(a_list_that_would_make_too_many_candidates_gives_none),
        cmocka_unit_test(limits_count_for_the_job_for_each_node_and_by_the_minute),
        cmocka_unit_test(billing_follows_the_partitions_weights),
        cmocka_unit_test(a_reservation_allows_no_more_than_it_has),
    };

    return cmocka_run_group_tests(tests, parse, destroy);
}
