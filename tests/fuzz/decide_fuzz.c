/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A whole decision. The input has up to three parts, with form feeds between them: a request, as
 * lines such as "tasks=4"; rules; and node shapes, if not those below. For those, the first
 * part's length picks the release of Slurm.
 */
#include <string.h>

#include "rules/rewrite/decision.h"
#include "tests/fuzz/cluster_input.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/rules_input.h"

static const char shapes[] =
    "ShapesFormat=1 Slurm=2411\n"
    "PartitionName=gpu Default=1 WholeCores=1 CountsMemory=1 DefMemPerCpu=100\n"
    "PartitionName=big WholeNodes=1 DefCpuPerGpu=2\n"
    "PartitionName=mix CountsMemory=1 MaxNodes=3\n"
    "NodeName=a,b,c Sockets=2 CoresPerSocket=8 Cpus=32 Memory=64000 "
    "Gres=gpu:a100:4(S:0-1),shard:16 "
    "Features=ib Partitions=gpu,big,mix\n"
    "NodeName=d,e Sockets=4 CoresPerSocket=4 Cpus=16 Memory=9000 Gres=gpu:t4:3(S:0,2) "
    "Partitions=gpu,mix\n"
    "NodeName=f Sockets=1 CoresPerSocket=9 Cpus=9 Memory=900 Gres=gpu:1g.5gb:7(S:0) "
    "Partitions=mix\n"
    "NodeName=g Sockets=2 CoresPerSocket=4 Cpus=8 Memory=9000 Partitions=mix\n"
    "End=1\n";

static const uint32_t releases[] = {2205, 2302, 2311, 2405, 2411, 2505, 2511, 2605};

/* Each with the most that Slurm's own field holds. */
#define COUNTS(X)               \
    X(min_nodes, UINT32_MAX)    \
    X(max_nodes, UINT32_MAX)    \
    X(tasks, UINT32_MAX)        \
    X(tasks_per_node, 65533)    \
    X(tasks_per_socket, 65533)  \
    X(tasks_per_core, 65533)    \
    X(tasks_per_gpu, 65533)     \
    X(cpus_per_task, 65533)     \
    X(min_cpus_per_node, 65533) \
    X(sockets_per_node, 65533)  \
    X(cores_per_socket, 65533)  \
    X(threads_per_core, 65533)  \
    X(mem_per_node, UINT64_MAX) \
    X(mem_per_cpu, INT64_MAX)   \
    X(client, GL_CLIENT_SALLOC) \
    X(immediate, 1)             \
    X(exclusive, 1)             \
    X(overcommit, 1)            \
    X(spread, 1)                \
    X(plane, 65533)             \
    X(use_min_nodes, 1)         \
    X(enforce_binding, 1)       \
    X(disable_binding, 1)

#define TEXTS(X)          \
    X(account)            \
    X(partitions)         \
    X(constraint)         \
    X(nodelist)           \
    X(exclude)            \
    X(reservation)        \
    X(tres_per_job)       \
    X(tres_per_node)      \
    X(tres_per_socket)    \
    X(tres_per_task)      \
    X(cpus_per_tres)      \
    X(mem_per_tres)       \
    X(choice)             \
    X(default_choice)     \
    X(default_partitions) \
    X(admin_comment)

static void read_line(const char *line, struct gl_request *request)
{
    struct gl_span value = gl_span_of(line);
    struct gl_span key = gl_span_cut(&value, '=');
    uint64_t number = 0;

#define READ_COUNT(field, most)                                          \
    if (gl_span_is(key, #field) && gl_span_number(value, most, &number)) \
        request->field = number;
#define READ_TEXT(field)                         \
    if (gl_span_is(key, #field) && value.length) \
        request->field = value.start;
    COUNTS(READ_COUNT)
    TEXTS(READ_TEXT)
}

static void check_messages(const struct gl_decision *decision)
{
    struct gl_message text;
    struct gl_tag tag;

    if (decision->refused)
        gl_fuzz_check_message(decision->refusal.text);
    for (size_t i = 0; i < decision->note_count; i++)
        gl_fuzz_check_message(decision->notes[i].text);
    if (decision->change_count)
        gl_fuzz_check_message(decision->storage.changes.text);
    if (decision->tagged) {
        gl_tag_format(&decision->tag, &text);
        assert(gl_tag_find(text.text, &tag, NULL) && tag.socket == decision->tag.socket);
    }
}

static void check_rewrite(const struct gl_request *before, const struct gl_decision *decision)
{
    const struct gl_request *after = &decision->after;
    bool is_same = true;

#define COMPARE_COUNT(field, most)            \
    assert((uint64_t)after->field <= (most)); \
    is_same &= after->field == before->field;
#define COMPARE_TEXT(field) is_same &= after->field == before->field;
    COUNTS(COMPARE_COUNT)
    TEXTS(COMPARE_TEXT)
    assert(is_same || (decision->change_count && !decision->refused));

#define KEPT(field) (!before->field || after->field == before->field)
    assert(KEPT(tasks) && KEPT(tasks_per_node) && KEPT(tasks_per_gpu) && KEPT(cpus_per_task));
    assert(KEPT(mem_per_node) && KEPT(mem_per_tres) && KEPT(max_nodes));
    assert(KEPT(mem_per_cpu) && KEPT(cpus_per_tres) && KEPT(cores_per_socket));
    assert(KEPT(tres_per_job) || strstr(after->tres_per_job, before->tres_per_job));
}

void gl_fuzz(char *text, size_t length)
{
    static struct gl_cluster *usual;
    struct gl_span rest = {text, length};
    size_t request_length = gl_span_cut(&rest, '\f').length;
    struct gl_rules *rules = gl_fuzz_rules(gl_span_cut(&rest, '\f'));
    struct gl_cluster *own = rest.start ? gl_fuzz_cluster(rest, rules) : NULL;
    struct gl_request request = {0};
    struct gl_decision decision;
    struct gl_decision again;

    usual = usual ? usual : gl_fuzz_cluster(gl_span_of(shapes), NULL);
    assert(usual);
    usual->slurm_release = releases[request_length % (sizeof releases / sizeof *releases)];
    text[request_length] = '\0';
    while (text)
        read_line(strsep(&text, "\n"), &request);

    const struct gl_site site = {rules, rest.start ? own : usual, gl_fuzz_hostlist};
    gl_decide(&site, &request, &decision);
    check_messages(&decision);
    check_rewrite(&request, &decision);
    gl_decide_update(&site, &decision.after, &again);
    check_messages(&again);
    assert(!again.change_count);
    gl_decide(&site, &decision.after, &again);
    check_messages(&again);
    gl_cluster_destroy(own);
    gl_rules_destroy(rules);
}
