/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rules/shape.h"

#include <ctype.h>
#include <string.h>

#include "rules/arithmetic.h"

bool gl_gres_matches(const struct gl_gres *gres, struct gl_span name, struct gl_span type)
{
    return gl_span_is(name, gres->name) && (!type.length || gl_span_is(type, gres->type));
}

uint64_t gl_shape_count(const struct gl_shape *shape, struct gl_span name, struct gl_span type)
{
    uint64_t count = 0;

    for (size_t i = 0; i < shape->gres_count; i++) {
        if (gl_gres_matches(&shape->gres[i], name, type))
            count += shape->gres[i].count;
    }
    return count;
}

uint64_t gl_shape_gpus(const struct gl_shape *shape, struct gl_span type)
{
    return type.length ? gl_shape_count(shape, gl_span_of("gpu"), type) : shape->gpus;
}

uint32_t gl_gres_slices(const struct gl_gres *gres)
{
    const char *g = strstr(gres->type, "g.");

    if (g && g > gres->type && g[-1] > '0' && g[-1] < '0' + GL_MIG_SLICES &&
        isdigit((unsigned char)g[2]))
        return (uint32_t)(g[-1] - '0');
    return GL_MIG_SLICES;
}

uint64_t gl_shape_cards(const struct gl_shape *shape)
{
    uint64_t slices = 0;

    for (size_t i = 0; i < shape->gres_count; i++) {
        if (strcmp(shape->gres[i].name, "gpu") == 0)
            slices += shape->gres[i].count * gl_gres_slices(&shape->gres[i]);
    }
    return gl_divide_up(slices, GL_MIG_SLICES);
}
