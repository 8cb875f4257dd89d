/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What release 0.1.0 read and saved, in tests/data/, opens whole. */
#include <string.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "rules/cluster/shape.h"
#include "rules/conf/sources.h"
#include "tests/unit/rules_folder.h"

#define STORED "tests/data/0.1.0/gpu_locality."

static struct gl_span text_of(const char *path, struct gl_pool *pool)
{
    struct gl_sources sources = {.pool = pool};
    struct gl_source source = {0};
    struct gl_message error;

    assert_true(gl_sources_read(&sources, path, false, &source, &error));
    return source.text;
}

/* That release wrote no ranges. */
static bool each_name(const char *list, bool (*each)(const char *name, void *context),
                      void *context)
{
    struct gl_message name;

    for (struct gl_span rest = gl_span_of(list); rest.start;) {
        struct gl_span item = gl_span_cut(&rest, ',');

        gl_message_set(&name, "%.*s", GL_SPAN_ARGS(item));
        if (!each(name.text, context))
            return false;
    }
    return true;
}

static void expect_policy(struct gl_rules *rules)
{
    assert_non_null(rules);
    assert_string_equal(gl_plain_job_settings(rules),
                        "SingleNode=yes CpusPerGpu=auto MemPerGpu=auto TasksPerNode=auto "
                        "Locality=socket@30 MaxCpusPerGpu=16 RequireGpu=yes");
    assert_non_null(gl_rules_line(rules, 3));
    assert_null(gl_rules_line(rules, 4));
    gl_rules_destroy(rules);
}

static void a_rules_file_and_saved_rules_mean_what_they_did(void **state)
{
    struct gl_pool pool = {0};

    (void)state;
    expect_policy(gl_rules_load(STORED "conf", gl_folder_report, NULL));
    expect_policy(gl_rules_unpack(text_of(STORED "rules", &pool), gl_folder_report, NULL));
    gl_pool_free(&pool);
}

static void saved_shapes_of_format_1_give_every_node(void **state)
{
    struct gl_pool pool = {0};
    struct gl_message error;
    struct gl_rules *rules = gl_rules_load(STORED "conf", gl_folder_report, NULL);
    struct gl_cluster *cluster =
        gl_cluster_parse(text_of(STORED "shapes", &pool), rules, each_name, &error);

    (void)state;
    assert_non_null(cluster);
    assert_int_equal(cluster->node_count, 8);
    assert_int_equal(gl_cluster_partition(cluster, gl_span_of("scavenger"))->set_count, 6);

    const struct gl_shape *l40s = gl_cluster_node(cluster, "l2")->group->shape;
    assert_int_equal(l40s->cpus, 64);
    assert_int_equal(gl_shape_gpus_on(l40s, gl_span_of("l40s"), 1), 4);
    assert_string_equal(l40s->nodes, "l1,l2");
    assert_int_equal(
        gl_shape_gpus_on(gl_cluster_node(cluster, "v1")->group->shape, gl_span_of("v100"), 1), 2);
    gl_cluster_destroy(cluster);
    gl_rules_destroy(rules);
    gl_pool_free(&pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rules_file_and_saved_rules_mean_what_they_did),
        cmocka_unit_test(saved_shapes_of_format_1_give_every_node),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
