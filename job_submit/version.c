/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Slurm reads plugin_version after dlopen, and slurmctld does not start unless it is its own to the
 * micro version. Within a release a rebuild would change that number and nothing else: the public
 * headers keep their layout, and no header declares the rest of what we use. So we take the number
 * from the daemon. With -z now, dlopen still fails if one of Slurm's symbols has gone.
 */
#include "job_submit/version.h"

#include <dlfcn.h>
#include <link.h>

#include "job_submit/slurmctld.h"

/* We write by the static name, which no other library's plugin_version can stand in for. */
static uint32_t version = SLURM_VERSION_NUMBER;
extern uint32_t plugin_version __attribute__((alias("version"), visibility("default")));

static uint32_t built_for;

static int read_version(struct dl_phdr_info *object, size_t size, void *result)
{
    void *handle = dlopen(object->dlpi_name, RTLD_LAZY | RTLD_NOLOAD);
    const uint32_t *its_version = handle ? dlsym(handle, "plugin_version") : NULL;

    (void)size;
    if (its_version)
        *(uint32_t *)result = *its_version;
    if (handle)
        dlclose(handle);
    return its_version != NULL;
}

/*
 * slurmctld exports no version, but the first plugin that it loaded has passed its check. This runs
 * in any release, so it touches nothing else of Slurm's.
 */
__attribute__((constructor)) static void take_micro_version(void)
{
    uint32_t running = 0;

    built_for = version;
    dl_iterate_phdr(read_version, &running);
    if (running >> 8 == built_for >> 8)
        version = running;
}

void gl_version_log(void)
{
    if (version != built_for)
        slurm_info("gpu-locality: built for Slurm %u.%02u.%u, and running in %u.%02u.%u",
                   SLURM_VERSION_MAJOR(built_for), SLURM_VERSION_MINOR(built_for),
                   SLURM_VERSION_MICRO(built_for), SLURM_VERSION_MAJOR(version),
                   SLURM_VERSION_MINOR(version), SLURM_VERSION_MICRO(version));
}
