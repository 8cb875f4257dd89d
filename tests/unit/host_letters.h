/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Host lists without libslurm, for nodes whose names are one letter: "a,b". */
#ifndef GL_TESTS_UNIT_HOST_LETTERS_H
#define GL_TESTS_UNIT_HOST_LETTERS_H

#include "rules/cluster/cluster.h"

gl_hostlist_fn gl_each_letter;

#endif
