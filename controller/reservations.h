/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ReservationName lines of a shapes file. */
#ifndef GL_CONTROLLER_RESERVATIONS_H
#define GL_CONTROLLER_RESERVATIONS_H

#include <stdio.h>

#include "controller/compat.h"

void gl_write_reservations(const reserve_info_msg_t *reservations, FILE *out);

#endif
