/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A job script is refused with a cause, or gives requests that sbatch could have sent. Saved with
 * CRLF line ends, it gives the same.
 */
#include <stdlib.h>
#include <string.h>

#include "cli/sbatch/sbatch.h"
#include "tests/fuzz/cluster_input.h"
#include "tests/fuzz/fuzz.h"

static const uint32_t releases[] = {2205, 2302, 2311, 2405, 2411, 2505, 2511, 2605};
static const char *script;

static bool read_script(const char *path, struct gl_span *text, struct gl_message *error)
{
    (void)path;
    (void)error;
    *text = gl_span_of(script);
    return true;
}

static char *read_hostfile(const char *path, struct gl_message *error)
{
    (void)path;
    (void)error;
    return strdup("a,b,b");
}

static bool user_id(const char *name, uint32_t *uid, struct gl_message *error)
{
    *uid = 0;
    return *name || gl_message_set(error, "no such user");
}

static struct gl_submission *submit(uint32_t release, const char *text)
{
    const struct gl_sbatch sbatch = {
        .release = release,
        .hostlist = gl_fuzz_hostlist,
        .read_script = read_script,
        .read_hostfile = read_hostfile,
        .user_id = user_id,
        .warn = gl_fuzz_check_message,
    };
    char *argv[] = {"explain", "job.sh", NULL};
    struct gl_message error = {""};

    script = text;

    struct gl_submission *submission = gl_submission_read(&sbatch, 2, argv, &error);

    if (!submission)
        gl_fuzz_check_message(error.text);
    return submission;
}

static char *with_crlf(const char *text, size_t length)
{
    char *saved = calloc(2 * length + 1, 1);

    assert(saved);
    for (char *to = saved; *text; *to++ = *text++) {
        if (*text == '\n')
            *to++ = '\r';
    }
    return saved;
}

static bool same_text(const char *one, const char *other)
{
    return one && other ? strcmp(one, other) == 0 : one == other;
}

static void check_part(const struct gl_request *part, const struct gl_request *again)
{
    assert(!part->max_nodes || part->min_nodes <= part->max_nodes);
    assert(!!part->mem_per_node + !!part->mem_per_cpu + !!part->mem_per_tres <= 1);
    assert(!(part->enforce_binding && part->disable_binding));

    assert(again && part->tasks == again->tasks && part->cpus_per_task == again->cpus_per_task);
    assert(part->min_nodes == again->min_nodes && part->mem_per_node == again->mem_per_node);
    assert(same_text(part->partitions, again->partitions));
    assert(same_text(part->tres_per_job, again->tres_per_job));
    assert(same_text(part->tres_per_node, again->tres_per_node));
    assert(same_text(part->choice, again->choice));
}

void gl_fuzz(char *text, size_t length)
{
    uint32_t release = releases[length % (sizeof releases / sizeof *releases)];
    char *saved = with_crlf(text, length);
    struct gl_submission *clean = submit(release, text);
    struct gl_submission *other = submit(release, saved);

    assert(!clean == !other);
    assert(!clean || gl_submission_part(clean, 0));
    for (size_t i = 0; clean && gl_submission_part(clean, i); i++)
        check_part(gl_submission_part(clean, i), gl_submission_part(other, i));
    gl_submission_destroy(clean);
    gl_submission_destroy(other);
    free(saved);
}
