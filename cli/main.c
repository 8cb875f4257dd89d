/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The gpu-locality command: finds the subcommand, and answers --help and --version. */
#include <errno.h>
#include <slurm/slurm.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/output.h"

/* In the order of the help. */
static const struct gl_command *const commands[] = {
    &gl_report_command, &gl_explain_command, &gl_check_command,
    &gl_doctor_command, &gl_plan_command,    &gl_show_command,
    &gl_exec_command,   &gl_replay_command,  &gl_release_command,
};

enum {
    COMMAND_COUNT = sizeof commands / sizeof commands[0]
};

static void print_help(FILE *out)
{
    (void)fputs("Usage: gpu-locality COMMAND [--json] [OPTION...]\n"
                "See what the gpu-locality plugins for Slurm do, before and after they do it.\n"
                "\n"
                "Commands:\n",
                out);
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        (void)fprintf(out, "  %-9s%s\n", commands[i]->name, commands[i]->summary);
    (void)fputs("\n"
                "Examples:\n"
                "  gpu-locality report\n"
                "  gpu-locality explain --gpus=2 --gpu-locality=socket\n"
                "  gpu-locality check new-rules.conf\n"
                "  gpu-locality plan -n4 -c8\n"
                "\n"
                "Exit status: 0 all is well, 1 an error, refusal or fault was found,\n"
                "2 wrong command line, 3 a file or the controller was not to be had.\n"
                "\n"
                "More: gpu-locality COMMAND --help, gpu-locality --version, man gpu-locality\n",
                out);
}

static bool asks_for_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static enum gl_exit run(const struct gl_command *command, int argc, char **argv)
{
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
        if (asks_for_help(argv[i])) {
            (void)fputs(command->help, stdout);
            return GL_EXIT_OK;
        }
    }

    char *title = gl_format("gpu-locality %s", command->name);

    argv[0] = title;

    enum gl_exit status = command->run(argc, argv);

    free(title);
    return status;
}

static enum gl_exit dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return GL_EXIT_USAGE;
    }
    if (asks_for_help(argv[1])) {
        print_help(stdout);
        return GL_EXIT_OK;
    }
    if (strcmp(argv[1], "--version") == 0 || strcmp(argv[1], "-V") == 0) {
        printf("gpu-locality %s (built for Slurm %d.%02d.%d)\n", GL_VERSION,
               SLURM_VERSION_MAJOR(SLURM_VERSION_NUMBER), SLURM_VERSION_MINOR(SLURM_VERSION_NUMBER),
               SLURM_VERSION_MICRO(SLURM_VERSION_NUMBER));
        return GL_EXIT_OK;
    }
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        if (strcmp(argv[1], commands[i]->name) == 0)
            return run(commands[i], argc - 1, argv + 1);
    }
    return gl_fail(GL_EXIT_USAGE, "unknown command \"%s\"; see gpu-locality --help", argv[1]);
}

int main(int argc, char **argv)
{
    /* A file that hwloc cannot read gets one line, ours. */
    setenv("HWLOC_HIDE_ERRORS", "2", false);

    enum gl_exit status = dispatch(argc, argv);

    if (fflush(stdout) != 0 || ferror(stdout))
        status = gl_fail(GL_EXIT_TROUBLE, "cannot write the result: %s", strerror(errno));
    return (int)status;
}
