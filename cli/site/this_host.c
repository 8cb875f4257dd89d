/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/site/files.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

static const char *const keys[] = {"SlurmctldHost", "ControlMachine", "BackupController"};

const char *gl_host_name(void)
{
    static char name[HOST_NAME_MAX + 1];

    if (!name[0] && gethostname(name, sizeof name - 1) == 0)
        name[strcspn(name, ".")] = '\0';
    return name;
}

bool gl_is_this_host(struct gl_span name)
{
    struct gl_span first = gl_span_cut(&name, '.');

    return gl_span_is(first, gl_host_name()) || gl_span_is(first, "localhost") ||
           gl_span_is(first, "127");
}

/* "name" or "name(address)", or a comma list of names. */
static bool names_this_host(const char *value)
{
    for (struct gl_span rest = gl_span_of(value); rest.start;) {
        struct gl_span host = gl_span_cut(&rest, ',');

        if (gl_is_this_host(gl_span_cut(&host, '(')) ||
            (host.start && gl_is_this_host(gl_span_cut(&host, ')'))))
            return true;
    }
    return false;
}

bool gl_controller_is_here(const struct gl_conf *slurm_conf)
{
    for (size_t i = 0; i < slurm_conf->line_count; i++) {
        for (size_t k = 0; k < sizeof keys / sizeof keys[0]; k++) {
            if (names_this_host(gl_conf_line_value(&slurm_conf->lines[i], keys[k])))
                return true;
        }
    }
    return false;
}

int gl_controller_count(const struct gl_conf *slurm_conf)
{
    int count = 0;

    for (size_t k = 0; k < sizeof keys / sizeof keys[0]; k++) {
        for (size_t i = 0; i < slurm_conf->line_count; i++) {
            struct gl_span rest = gl_span_of(gl_conf_line_value(&slurm_conf->lines[i], keys[k]));

            while (rest.start)
                count += gl_span_cut(&rest, ',').length > 0;
        }
        /* Beside SlurmctldHost, Slurm ignores the two older keys. */
        if (k == 0 && count)
            break;
    }
    return count;
}
