/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether our two plugins are enabled, last, installed, and built for the Slurm on disk. */
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/doctor/doctor.h"
#include "cli/output.h"
#include "cli/site/files.h"
#include "cli/site/plugstack.h"

#define SUBMIT_NAME "gpu_locality"
#define SUBMIT_FILE_NAME "job_submit_" SUBMIT_NAME ".so"

/* Every Slurm has this plugin, and starts only if it has the daemon's own version. */
#define WITNESS_FILE_NAME "select_cons_tres.so"

struct installation {
    char *directories;                /* PluginDir: a colon list */
    struct gl_plugin_version version; /* 0 if it is not known */
};

struct plugin {
    const char *name; /* a path, or a file in PluginDir */
    uint32_t version_mask;
    const char *package;
    const char *consequence;
};

/* The caller frees the path; NULL if there is none. */
static char *search(const char *directories, const char *name)
{
    if (name[0] == '/')
        return gl_file_is_absent(name) ? NULL : gl_format("%s", name);
    for (struct gl_span rest = gl_span_of(directories); rest.start;) {
        struct gl_span directory = gl_span_cut(&rest, ':');
        char *path = gl_format("%.*s/%s", GL_SPAN_ARGS(directory), name);

        if (!gl_file_is_absent(path))
            return path;
        free(path);
    }
    return NULL;
}

/* libslurm has the default compiled in, and does not tell; it is always beside the library. */
static char *default_directory(void)
{
    Dl_info library = {0};

    if (!dladdr(dlsym(RTLD_NEXT, "slurm_api_version"), &library))
        return gl_format("%s", "");

    char *debian = gl_path_beside(library.dli_fname, "slurm-wlm");

    if (!gl_file_is_absent(debian))
        return debian;
    free(debian);
    return gl_path_beside(library.dli_fname, "slurm");
}

static bool read_version(const char *path, struct gl_plugin_version *version,
                         struct gl_message *error)
{
    struct stat status;

    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return gl_message_set(error, "not a regular file");

    FILE *file = fopen(path, "rbe");

    if (!file)
        return gl_message_set(error, "%s", strerror(errno));

    bool read = gl_plugin_version(file, version, error);

    fclose(file);
    return read;
}

static struct installation find_installation(struct gl_doctor *doctor)
{
    const char *named = gl_conf_value(&doctor->slurm_conf, "PluginDir");
    struct installation slurm = {.directories =
                                     named ? gl_format("%s", named) : default_directory()};
    char *witness = search(slurm.directories, WITNESS_FILE_NAME);
    struct gl_message cause = {"not there"};

    if (!witness || !read_version(witness, &slurm.version, &cause))
        gl_doctor_skip(doctor, "the plugins' versions: Slurm's " WITNESS_FILE_NAME " in %s: %s",
                       slurm.directories, cause.text);
    free(witness);
    return slurm;
}

static struct gl_message version_text(uint32_t version)
{
    struct gl_message text;

    gl_message_set(&text, "%u.%02u.%u", SLURM_VERSION_MAJOR(version), SLURM_VERSION_MINOR(version),
                   SLURM_VERSION_MICRO(version));
    return text;
}

static bool suits(const struct installation *slurm, const struct plugin *plugin,
                  struct gl_plugin_version version)
{
    uint32_t mask = version.is_writable ? SLURM_VERSION_NUM(255, 255, 0) : plugin->version_mask;

    return !slurm->version.number || !((version.number ^ slurm->version.number) & mask);
}

/* Slurm passes over a copy that it cannot load, and tries the next directory. */
static bool any_copy_suits(const struct installation *slurm, const struct plugin *plugin)
{
    bool found = false;

    for (struct gl_span rest = gl_span_of(slurm->directories); rest.start && !found;) {
        struct gl_span name = gl_span_cut(&rest, ':');
        char *directory = gl_format("%.*s", GL_SPAN_ARGS(name));
        char *path = search(directory, plugin->name);
        struct gl_message cause;
        struct gl_plugin_version version = {0};

        found = path && read_version(path, &version, &cause) && suits(slurm, plugin, version);
        free(path);
        free(directory);
    }
    return found;
}

static void check_file(struct gl_doctor *doctor, const struct installation *slurm,
                       const struct plugin *plugin)
{
    if (any_copy_suits(slurm, plugin))
        return;

    char *path = search(slurm->directories, plugin->name);
    struct gl_origin place = {path, 0};
    struct gl_message cause;
    struct gl_plugin_version version = {0};

    if (!path) {
        gl_doctor_find(doctor, "not-installed", place, "%s is not installed%s%s; once enabled, %s",
                       plugin->name, plugin->name[0] == '/' ? "" : " in ",
                       plugin->name[0] == '/' ? "" : slurm->directories, plugin->consequence);
        gl_doctor_action(doctor, "install the package %s, or run \"make install\"",
                         plugin->package);
    } else if (!read_version(path, &version, &cause)) {
        gl_doctor_find(doctor, "unloadable", place, "%s; once enabled, %s", cause.text,
                       plugin->consequence);
        gl_doctor_action(doctor, "install the package %s again, or run \"make install\"",
                         plugin->package);
    } else {
        gl_doctor_find(doctor, "version", place,
                       "built for Slurm %s, but the next restart will run version %s: %s",
                       version_text(version.number).text, version_text(slurm->version.number).text,
                       plugin->consequence);
        gl_doctor_action(doctor, "with the headers of Slurm %s, run \"make install\" or rebuild %s",
                         version_text(slurm->version.number).text, plugin->package);
    }
    free(path);
}

/* Returns whether a JobSubmitPlugins list has ours, and gives the list as it should be. */
static bool put_ours_last(const char *list, bool *is_last, struct gl_message *right)
{
    bool has_ours = false;

    *right = (struct gl_message){""};
    *is_last = false;
    for (struct gl_span rest = gl_span_of(list); rest.length;) {
        struct gl_span name = gl_span_cut(&rest, ',');

        gl_span_skip(&name, "job_submit/");
        *is_last = gl_span_is(name, SUBMIT_NAME);
        has_ours = has_ours || *is_last;
        if (!*is_last && name.length)
            gl_message_append(right, "%.*s,", GL_SPAN_ARGS(name));
    }
    gl_message_append(right, SUBMIT_NAME);
    return has_ours;
}

static void check_submit_line(struct gl_doctor *doctor)
{
    struct gl_origin place = gl_doctor_place(doctor, "JobSubmitPlugins");
    struct gl_message right;
    bool is_last = false;

    if (!put_ours_last(gl_conf_value(&doctor->slurm_conf, "JobSubmitPlugins"), &is_last, &right)) {
        gl_doctor_find(doctor, "not-enabled", place,
                       "the job_submit plugin is not enabled, so no job is placed or sized");
    } else if (!is_last) {
        gl_doctor_find(doctor, "order", place,
                       "the job_submit plugin is not last, so it misses what later ones change");
    } else {
        if (doctor->controller &&
            !put_ours_last(doctor->controller->job_submit_plugins, &is_last, &right)) {
            gl_doctor_find(doctor, "not-loaded", place,
                           "the job_submit plugin is enabled here, but the controller runs "
                           "without it");
            gl_doctor_action(doctor, "give the controller this file; scontrol reconfigure");
        }
        return;
    }
    gl_doctor_line(doctor, "JobSubmitPlugins=%s", right.text);
    gl_doctor_action(doctor, "scontrol reconfigure");
}

static void check_submit(struct gl_doctor *doctor, const struct installation *slurm)
{
    static const struct plugin plugin = {SUBMIT_FILE_NAME, SLURM_VERSION_NUM(255, 255, 255),
                                         "gpu-locality-slurmctld", "slurmctld will not start"};
    char *path = search(slurm->directories, plugin.name);

    check_submit_line(doctor);
    if (path || gl_controller_is_here(&doctor->slurm_conf))
        check_file(doctor, slurm, &plugin);
    else
        gl_doctor_skip(doctor, SUBMIT_FILE_NAME ": run doctor on the controller too");
    free(path);
}

static void offer_spank_line(struct gl_doctor *doctor, const struct gl_plugstack *plugstack)
{
    const struct gl_arguments *arguments = &plugstack->arguments;
    char option[GL_OPTION_TEXT_MAX];
    struct gl_message line;

    gl_message_set(&line, "required %s", plugstack->ours.plugin);
    if (arguments->preset.level != GL_LEVEL_UNSET)
        gl_message_append(&line, " default=%s", gl_option_format(&arguments->preset, option));
    if (arguments->action != GL_ACTION_FIX)
        gl_message_append(&line, " action=%s", gl_action_name(arguments->action));
    if (arguments->partitions[0])
        gl_message_append(&line, " partitions=%s", arguments->partitions);
    gl_doctor_line(doctor, "%s", line.text);
}

static void check_spank_line(struct gl_doctor *doctor, const struct gl_plugstack *plugstack)
{
    struct gl_origin place = {plugstack->ours.file, plugstack->ours.number};

    if (!plugstack->required) {
        gl_doctor_find(doctor, "optional", place,
                       "the SPANK plugin is optional, so \"strict\" cannot fail a step");
        offer_spank_line(doctor, plugstack);
    }
    if (plugstack->wrong_argument.text[0]) {
        gl_doctor_find(doctor, "argument", place, "the SPANK plugin ignores %s",
                       plugstack->wrong_argument.text);
        offer_spank_line(doctor, plugstack);
    }
    if (plugstack->ends_in_cr) {
        gl_doctor_find(doctor, "crlf", place,
                       "the line ends in CRLF, and Slurm takes the CR as part of its last word");
        gl_doctor_action(doctor, "dos2unix %s", place.file);
    }
    if (plugstack->last.number) {
        gl_doctor_find(doctor, "order", place,
                       "the SPANK plugin is not last, so %s may undo its binding",
                       plugstack->last.plugin);
        gl_doctor_action(doctor, "move this line below %s:%u", plugstack->last.file,
                         plugstack->last.number);
    }
}

static void check_spank(struct gl_doctor *doctor, const struct installation *slurm)
{
    struct plugin plugin = {GL_SPANK_FILE_NAME, SLURM_VERSION_NUM(255, 255, 0),
                            "gpu-locality-spank", "srun, sbatch and every step will fail here"};
    struct gl_plugstack plugstack;
    struct gl_message error;

    if (!gl_plugstack_read(&doctor->slurm_conf, &plugstack, &error)) {
        gl_doctor_find(doctor, "unreadable", (struct gl_origin){0}, "%s", error.text);
        gl_doctor_action(doctor, "mend the file: every user's srun and sbatch must read it");
    } else if (plugstack.ours.number) {
        check_spank_line(doctor, &plugstack);
        plugin.name = plugstack.ours.plugin;
    } else {
        gl_doctor_find(doctor, "not-enabled", (struct gl_origin){plugstack.path, 0},
                       "the SPANK plugin is not enabled, so --gpu-locality is unknown and no task "
                       "is bound");
        gl_doctor_line(doctor, "required " GL_SPANK_FILE_NAME);
    }
    check_file(doctor, slurm, &plugin);
}

void gl_doctor_check_plugins(struct gl_doctor *doctor)
{
    struct installation slurm = find_installation(doctor);

    check_submit(doctor, &slurm);
    check_spank(doctor, &slurm);
    free(slurm.directories);
}
