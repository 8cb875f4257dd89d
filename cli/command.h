/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a subcommand gives the dispatcher in main.c, and how it ends. */
#ifndef GL_CLI_COMMAND_H
#define GL_CLI_COMMAND_H

enum gl_exit {
    GL_EXIT_OK = 0,
    GL_EXIT_FOUND = 1,   /* the answer is no: a wrong rules file, a refusal, a finding */
    GL_EXIT_USAGE = 2,   /* a wrong command line */
    GL_EXIT_TROUBLE = 3, /* no answer: a file, the controller or the job is not to be had */
};

struct gl_command {
    const char *name;
    const char *summary; /* one line for "gpu-locality --help" */
    const char *help;    /* usage, options and examples; printed for a -h or --help in argv */
    /* argv[0] is "gpu-locality NAME", so that getopt_long's own messages name both. */
    enum gl_exit (*run)(int argc, char **argv);
};

extern const struct gl_command gl_check_command;
extern const struct gl_command gl_doctor_command;
extern const struct gl_command gl_exec_command;
extern const struct gl_command gl_explain_command;
extern const struct gl_command gl_plan_command;
extern const struct gl_command gl_release_command;
extern const struct gl_command gl_replay_command;
extern const struct gl_command gl_report_command;
extern const struct gl_command gl_show_command;

#endif
