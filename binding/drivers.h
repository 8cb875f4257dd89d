/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the GPU drivers tell in procfs and sysfs. docs/hardware.md lists the files. */
#ifndef GL_BINDING_DRIVERS_H
#define GL_BINDING_DRIVERS_H

#include "binding/machine.h"
#include "binding/sysfs.h"

#define GL_NVIDIA_PREFIX "/dev/nvidia"
#define GL_MIG_PREFIX "/dev/nvidia-caps/nvidia-cap"
#define GL_RENDER_PREFIX "/dev/dri/renderD"

/* Adds the GPUs, as yet without places, and their devices. */
void gl_drivers_read(struct gl_sysfs *sysfs, struct gl_machine *machine);

#endif
