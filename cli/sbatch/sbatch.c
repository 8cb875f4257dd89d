/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/sbatch/sbatch.h"

#include <stdlib.h>
#include <string.h>

#include "cli/output.h"
#include "cli/sbatch/job.h"
#include "cli/sbatch/options.h"

struct gl_submission {
    size_t typed_count; /* of the parts on the command line, between its ":" words */
    struct gl_sbatch_options typed[GL_MAX_PARTS];
    const char *script_name;
    struct gl_script script;
    size_t job_count;
    struct gl_sbatch_job jobs[GL_MAX_PARTS];
};

static void warn_of_late_option(const struct gl_sbatch *sbatch, int argc, char **argv)
{
    struct gl_message warning;

    if (argc > 1 && argv[1][0] == '-') {
        gl_message_set(&warning, "%.100s comes after %.100s, so it is the script's, not sbatch's",
                       argv[1], argv[0]);
        sbatch->warn(warning.text);
    }
}

static bool read_command_line(const struct gl_sbatch *sbatch, int argc, char **argv,
                              struct gl_submission *submission, struct gl_message *error)
{
    do {
        struct gl_sbatch_words source = {.count = argc, .words = argv};

        if (submission->typed_count == GL_MAX_PARTS)
            return gl_message_set(error, "a job has at most %d parts", GL_MAX_PARTS);

        struct gl_sbatch_options *options = &submission->typed[submission->typed_count++];
        int end = gl_sbatch_options_read(sbatch, &source, options, error);

        if (end < 0)
            return false;
        argc -= end;
        argv += end;
    } while (argc > 0 && strcmp(argv[0], ":") == 0);

    submission->script_name = argc > 0 ? argv[0] : NULL;
    warn_of_late_option(sbatch, argc, argv);
    return true;
}

static bool read_script(const struct gl_sbatch *sbatch, struct gl_submission *submission,
                        struct gl_message *error)
{
    const char *name = submission->script_name;
    struct gl_span text = {0};

    return !name || (sbatch->read_script(name, &text, error) &&
                     gl_script_read(sbatch, name, text, &submission->script, error));
}

static bool read_directives(const struct gl_sbatch *sbatch, const struct gl_submission *submission,
                            size_t part, struct gl_sbatch_options *options,
                            struct gl_message *error)
{
    const struct gl_script *script = &submission->script;

    if (part >= script->part_count)
        return true;

    size_t before = script->first[part] - 1;
    struct gl_sbatch_words source = {
        .count = (int)(script->first[part + 1] - before),
        .words = script->words + before,
        .file = submission->script_name,
        .lines = script->lines + before,
    };

    return gl_sbatch_options_read(sbatch, &source, options, error) >= 0;
}

/* sbatch first skims the whole command line, so the first part inherits even from later ones. */
static struct gl_sbatch_options skim(const struct gl_submission *submission)
{
    struct gl_sbatch_options options = {0};

    for (size_t part = 0; part < submission->typed_count; part++)
        gl_sbatch_options_overlay(&options, &submission->typed[part]);
    for (size_t key = 0; key < GL_KEY_COUNT; key++)
        options.value[key].from_environment = options.value[key].text;
    return options;
}

static bool derive_parts(const struct gl_sbatch *sbatch, struct gl_submission *submission,
                         struct gl_message *error)
{
    struct gl_sbatch_options environment = {0};
    struct gl_sbatch_options options = skim(submission);

    if (!gl_sbatch_options_from_environment(sbatch, &environment, error))
        return false;
    for (size_t part = 0; part < submission->typed_count || part < submission->script.part_count;
         part++) {
        /* Where the script has more parts, sbatch reads the last of the command line again. */
        size_t typed = part < submission->typed_count ? part : submission->typed_count - 1;

        for (size_t key = GL_KEY_FIRST_NOT_INHERITED; key < GL_KEY_COUNT; key++)
            gl_unset(&options.value[key]);
        if (!read_directives(sbatch, submission, part, &options, error))
            return false;
        gl_sbatch_options_overlay(&options, &environment);
        gl_sbatch_options_overlay(&options, &submission->typed[typed]);
        if (!gl_sbatch_job_derive(sbatch, &options, &submission->jobs[submission->job_count++],
                                  error))
            return false;

        /* sbatch exports a hint as SLURM_HINT, and finds it there for the next part. */
        if (options.value[GL_KEY_HINT].text && !getenv("SBATCH_HINT")) {
            environment.value[GL_KEY_HINT] = options.value[GL_KEY_HINT];
            environment.value[GL_KEY_HINT].from_environment = true;
        }
    }
    if (options.value[GL_KEY_CLUSTERS].text)
        sbatch->warn("--clusters is not followed: the answer is for this cluster");
    return true;
}

/* The controller does this before any plugin sees the job. */
static void exclude_nodes_of_other_parts(struct gl_submission *submission)
{
    const struct gl_sbatch_job *end = submission->jobs + submission->job_count;

    for (struct gl_sbatch_job *job = submission->jobs; job < end; job++) {
        for (const struct gl_sbatch_job *other = submission->jobs; other < end; other++) {
            if (other == job || !other->nodelist || !*other->nodelist)
                continue;

            char *longer = job->exclude && *job->exclude
                               ? gl_format("%s,%s", job->exclude, other->nodelist)
                               : gl_format("%s", other->nodelist);

            free(job->exclude);
            job->request.exclude = job->exclude = longer;
        }
    }
}

struct gl_submission *gl_submission_read(const struct gl_sbatch *sbatch, int argc, char **argv,
                                         struct gl_message *error)
{
    struct gl_submission *submission = gl_need(calloc(1, sizeof *submission));

    if (read_command_line(sbatch, argc, argv, submission, error) &&
        read_script(sbatch, submission, error) && derive_parts(sbatch, submission, error)) {
        exclude_nodes_of_other_parts(submission);
        return submission;
    }
    gl_submission_destroy(submission);
    return NULL;
}

void gl_submission_destroy(struct gl_submission *submission)
{
    if (!submission)
        return;
    for (size_t i = 0; i < submission->job_count; i++)
        gl_sbatch_job_clear(&submission->jobs[i]);
    gl_script_clear(&submission->script);
    free(submission);
}

const struct gl_request *gl_submission_part(const struct gl_submission *submission, size_t index)
{
    return index < submission->job_count ? &submission->jobs[index].request : NULL;
}
