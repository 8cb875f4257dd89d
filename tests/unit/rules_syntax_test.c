/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a rules file may say, and what is said about one that is wrong. */
#include <string.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "tests/unit/rules_folder.h"

static void expect_settings(const char *text, const char *expected)
{
    struct gl_rules *rules = gl_folder_load_valid(text);

    assert_string_equal(gl_plain_job_settings(rules), expected);
    gl_rules_destroy(rules);
}

static void a_file_means_the_same_however_it_is_typed_or_saved(void **state)
{
    static const char *const rows[] = {
        "PartitionName=gpu SingleNode=yes CpusPerGpu=4\nPartitionName=cpu RequireGpu=yes\n",
        "PartitionName=gpu SingleNode=yes CpusPerGpu=4",
        "SingleNode=yes\r\nPartitionName=cpu \\\r\n RequireGpu=yes\r\nCpusPerGpu=4\r\n",
        "SingleNode=yes\rPartitionName=cpu \\\r RequireGpu=yes\rCpusPerGpu=4\r",
        "SingleNode=yes\r\r\nPartitionName=cpu \\\r\r\n RequireGpu=yes\r\r\nCpusPerGpu=4\r\r\n",
        "\xef\xbb\xbfSingleNode=yes\n\xef\xbb\xbf# joined\nCpusPerGpu=4\n",
        "\n \t\n\tPartitionName=gpu\tSingleNode=yes \t CpusPerGpu=4\t\n\n",
        "PARTITIONNAME=default singlenode=YES cpuspergpu=4",
        "PartitionName = gpu SingleNode =true CpusPerGpu= 4",
        "PartitionName=\"cpu, gpu\" SingleNode='yes' CpusPerGpu=\"4\"",
        "PartitionName=cpu, gpu SingleNode=yes CpusPerGpu=004",
        "# RequireGpu=yes \\\nSingleNode=yes#on\nCpusPerGpu=4 # caf\xe9 \xe2\x80\x9cso\xe2\x80\x9d",
        "PartitionName=cpu,\\\n    gpu \\ # both\n Single\\\nNode=yes \\  \n CpusPerGpu=4 \\",
        "PartitionName=cpu \\\n\n # Mode=off \\\n RequireGpu=yes\nSingleNode=yes CpusPerGpu=4",
        "PartitionName=a\\#b,gpu SingleNode=yes CpusPerGpu=4",
    };

    (void)state;
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        expect_settings(rows[i], "SingleNode=yes CpusPerGpu=4");
}

/* The job is in partition gpu, and has no account. */
static void a_backslash_that_was_left_over_does_not_join_two_rules(void **state)
{
    static const char *const rows[][2] = {
        {"CpusPerGpu=4 \\\n#   MemPerGpu=8G\nAccount=vision MemPerGpu=1", "CpusPerGpu=4"},
        {"CpusPerGpu=4 \\\n\nAccount=vision MemPerGpu=1", "CpusPerGpu=4"},
        {"CpusPerGpu=4 \\\r\n# the vision lab\r\nAccount=vision MemPerGpu=1", "CpusPerGpu=4"},
        {"  CpusPerGpu=4 \\\n  ## MemPerGpu=8G\n\n  Account=vision Mode=off", "CpusPerGpu=4"},
        {"Account=vision Mode=off \\\n#  MemPerGpu=8G\nCpusPerGpu=4", "CpusPerGpu=4"},
        {"Account=vision \\\n#  Mode=off \\\n#  MemPerGpu=8G\nCpusPerGpu=4", "CpusPerGpu=4"},
        {"CpusPerGpu=4 \\\n\nNodeName=g1 GpusPerSocket=3,1", "CpusPerGpu=4"},
        /* These are one rule. */
        {"Account=vision \\\n#  MemPerGpu=8G\n   CpusPerGpu=4", ""},
        {"Account=vision \\\n#MemPerGpu=8G \\\nCpusPerGpu=4", ""},
        {"Account=vision Mode=off \\\n\n# as agreed\nCpusPerGpu=4", ""},
        {"Account=vision \\\n\nPartitionName=gpu CpusPerGpu=4", ""},
        {"CpusPerGpu=4 \\\nAccount=vision", ""},
    };

    (void)state;
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        expect_settings(rows[i][0], rows[i][1]);
}

static void each_value_is_read_as_slurm_would_read_it(void **state)
{
    static const char *const rows[][2] = {
        {"Mode=Audit", "Mode=audit"},
        {"Mode=off", "Mode=off"},
        {"SingleNode=0 RequireGpu=1", "SingleNode=no RequireGpu=yes"},
        {"CpusPerGpu=AUTO", "CpusPerGpu=auto"},
        {"CpusPerGpu=65533", "CpusPerGpu=65533"},
        {"MemPerGpu=4000", "MemPerGpu=4000"},
        {"MemPerGpu=4000M", "MemPerGpu=4000"},
        {"MemPerGpu=64g", "MemPerGpu=65536"},
        {"MemPerGpu=64GB", "MemPerGpu=65536"},
        {"MemPerGpu=\"64 GiB\"", "MemPerGpu=65536"},
        {"MemPerGpu=1025K", "MemPerGpu=2"},
        {"MaxMemPerGpu=1024T", "MaxMemPerGpu=1073741824"},
        {"MaxCpusPerGpu=no MaxMemPerGpu=INFINITE",
         "MaxCpusPerGpu=unlimited MaxMemPerGpu=unlimited"},
        {"TasksPerNode=pack", "TasksPerNode=pack"},
        {"Locality=NUMA@1:00:00, verbose", "Locality=numa@60,verbose"},
    };

    (void)state;
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        expect_settings(rows[i][0], rows[i][1]);
}

static void an_error_names_the_line_the_cause_and_the_way_out(void **state)
{
    static const char *const rows[][2] = {
        {"\n\nCpuPerGpu=4", "conf:3: unknown key \"CpuPerGpu\"; did you mean \"CpusPerGpu\"?\n"},
        {"Partition=gpu", "did you mean \"PartitionName\"?"},
        {"Mdoe=off", "did you mean \"Mode\"?"},
        {"Nodes=4", "conf:1: unknown key \"Nodes\"; gpu_locality.conf(5) lists the keys\n"},
        {"Mode=enforced", "use enforce, audit or off; did you mean \"enforce\"?"},
        {"SingleNode=2", "SingleNode: \"2\" is not a valid value; use yes or no"},
        {"CpusPerGpu=0", "is too small"},
        {"CpusPerGpu=-4", "is not a valid value"},
        {"CpusPerGpu=4x", "is not a whole number"},
        {"CpusPerGpu=65534", "is too large"},
        {"MaxCpusPerGpu=18446744073709551620", "is too large"},
        {"MaxCpusPerGpu=all", "use auto, unlimited or a count"},
        {"DefaultGpuType=a100,t4", "is not one type"},
        {"MemPerGpu=4X", "has an unknown unit"},
        {"MemPerGpu=4Gig", "has an unknown unit"},
        {"MemPerGpu=1.5G", "is not a whole number"},
        {"MemPerGpu=4,000", "is not a whole number"},
        {"MemPerGpu=64 G", "expected Key=Value, found \"G\""},
        {"MemPerGpu=17592186044417T", "is too large"},
        {"TasksPerNode=4", "use auto, pack or no"},
        {"Locality=sokcet", "conf:1: Locality: unknown level \"sokcet\""},
        {"Gpus=4-2", "is not a count or a range"},
        {"Gpus=4294967297", "is not a count or a range"},
        {"PartitionName=a,,b", "a comma too many"},
        {"PartitionName=a, Mode=off", "a comma too many"},
        {"PartitionName=gpu*", "is not one name"},
        {"Feature=a&b", "is not one name"},
        {"PartitionName=a,Mode=off", "is not one name"},
        {"CpusPerGpu= Mode=off", "conf:1: CpusPerGpu has no value\n"},
        {"Account=\"\"", "Account has no value"},
        {"=4", "has no key"},
        {"Account=\"a Mode=off", "the quote is not closed"},
        {"Mode=off mode=audit", "conf:1: Mode is given twice in one rule\n"},
        {"Mode=off \\\n\nMode=audit", "conf:3: Mode is given twice in one rule; is there a \\"},
        {"Mode=off \\\r\n  Gpus=x", "conf:2: Gpus"},
        {"PartitionName=gpu\xc2\xa0Mode=off", "has a no-break space"},
        {"Account=\xe2\x80\x9cphysics\xe2\x80\x9d", "has a typographic quote"},
        {"\x1b[2J=1", "unknown key \"?[2J\""},
        {"NodeName=g1", "NodeName and GpusPerSocket go together"},
        {"NodeName=g1 GpusPerSocket=2,2 Mode=off", "NodeName and GpusPerSocket go together"},
        {"NodeName=g[1-4 GpusPerSocket=2,2", "is not a host list"},
        {"NodeName=g1] GpusPerSocket=2,2", "is not a host list"},
        {"NodeName=g1 GpusPerSocket=2,65536", "is not a count for each socket"},
        {"NodeName=g1 "
         "GpusPerSocket=1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1",
         "the limit is 32 sockets"},
        {"\xff\xfeM", "conf: the file is UTF-16"},
    };

    (void)state;
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        gl_folder_expect_error(gl_folder_load(rows[i][0]), rows[i][1]);
}

static void all_errors_come_in_one_run_and_prose_counts_once(void **state)
{
    (void)state;
    assert_null(gl_folder_load("Mode=x Gpus=y\nSingleNode=yes\nrules for the lab\nQOS="));
    assert_string_equal(gl_folder_errors(),
                        "conf:1: Mode: \"x\" is not a valid value; use enforce, audit or off\n"
                        "conf:1: Gpus: \"y\" is not a count or a range such as 1-4, up to 65535\n"
                        "conf:3: expected Key=Value, found \"rules\"\n"
                        "conf:4: QOS has no value\n");
}

static void corrections_come_in_the_order_of_the_file(void **state)
{
    struct gl_rules *rules = gl_folder_load_valid(
        "NodeName=g[01-04,7]x[1-2],fat GpusPerSocket=3,1\n\ngpuspersocket=0,0,4 nodename=h");
    const struct gl_correction *first = gl_rules_correction(rules, 0);
    const struct gl_correction *second = gl_rules_correction(rules, 1);

    (void)state;
    assert_string_equal(first->nodes, "g[01-04,7]x[1-2],fat");
    assert_int_equal(first->sockets, 2);
    assert_memory_equal(first->gpus_on_socket, ((uint16_t[]){3, 1, 0}), 3 * sizeof(uint16_t));
    assert_int_equal(second->origin.line, 3);
    assert_int_equal(second->sockets, 3);
    assert_null(gl_rules_correction(rules, 2));
    assert_true(gl_rules_empty(rules));
    gl_rules_destroy(rules);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_means_the_same_however_it_is_typed_or_saved),
        cmocka_unit_test(a_backslash_that_was_left_over_does_not_join_two_rules),
        cmocka_unit_test(each_value_is_read_as_slurm_would_read_it),
        cmocka_unit_test(an_error_names_the_line_the_cause_and_the_way_out),
        cmocka_unit_test(all_errors_come_in_one_run_and_prose_counts_once),
        cmocka_unit_test(corrections_come_in_the_order_of_the_file),
    };

    return cmocka_run_group_tests(tests, gl_folder_enter, gl_folder_leave);
}
