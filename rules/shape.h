/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Questions about one kind of node. */
#ifndef GL_RULES_SHAPE_H
#define GL_RULES_SHAPE_H

#include "rules/cluster.h"

/* A whole GPU has this many compute slices under MIG. */
enum { GL_MIG_SLICES = 7 };

/* Whether a request for name:type can get this GRES. An empty type takes any. */
bool gl_gres_matches(const struct gl_gres *gres, struct gl_span name, struct gl_span type);

uint64_t gl_shape_count(const struct gl_shape *shape, struct gl_span name, struct gl_span type);
uint64_t gl_shape_gpus(const struct gl_shape *shape, struct gl_span type);

/* A MIG slice's part of a GPU, in slices, from a type such as "a100_3g.20gb". */
uint32_t gl_gres_slices(const struct gl_gres *gres);

/* Cards, however MIG has cut them. */
uint64_t gl_shape_cards(const struct gl_shape *shape);

#endif
