/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rules/cluster/limits.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "common/arithmetic.h"

enum {
    KIBI = 1024
};

struct gl_limits gl_no_limits(void)
{
    struct gl_limits limits = {.max_wall = GL_NO_LIMIT, .usage_factor = 1};

    for (enum gl_limited tres = 0; tres < GL_LIMITED_COUNT; tres++)
        limits.most[tres] = limits.most_per_node[tres] = limits.most_minutes[tres] = GL_NO_LIMIT;
    return limits;
}

enum gl_limited gl_limited_by_name(struct gl_span name, struct gl_span gpu_type)
{
    static const char *const names[GL_LIMITED_COUNT] = {[GL_LIMITED_CPUS] = "cpu",
                                                        [GL_LIMITED_MEMORY] = "mem",
                                                        [GL_LIMITED_NODES] = "node",
                                                        [GL_LIMITED_GPUS] = "gres/gpu",
                                                        [GL_LIMITED_BILLING] = "billing"};
    struct gl_span head = gl_span_cut(&name, ':');
    enum gl_limited tres = 0;

    while (tres < GL_LIMITED_COUNT && !(names[tres] && gl_span_is_nocase(head, names[tres])))
        tres++;
    if (!name.length)
        return tres;
    return tres == GL_LIMITED_GPUS && name.length == gpu_type.length &&
                   strncasecmp(name.start, gpu_type.start, name.length) == 0
               ? GL_LIMITED_TYPED_GPUS
               : GL_LIMITED_COUNT;
}

/* "0.25G" is a quarter for each GiB, and memory is counted in MiB. */
static double weight_of(const char *text, enum gl_limited tres)
{
    static const char units[] = "kmgtp";
    char *unit = NULL;
    double weight = strtod(text, &unit);
    const char *found = memchr(units, tolower((unsigned char)*unit), sizeof units - 1);

    for (const char *step = units + (tres == GL_LIMITED_MEMORY ? 2 : 0); found && step <= found;
         step++)
        weight /= KIBI;
    return weight;
}

static uint64_t whole(double value)
{
    return value >= (double)UINT64_MAX ? UINT64_MAX : value > 0 ? (uint64_t)value : 0;
}

uint64_t gl_billing_of(const uint64_t tres[GL_LIMITED_COUNT], struct gl_span gpu_type,
                       const char *weights, enum gl_billing billing)
{
    double largest = 0;
    double sum = 0;

    if (!weights)
        return tres[GL_LIMITED_CPUS];
    for (struct gl_span rest = gl_span_of(weights); rest.start;) {
        struct gl_span value = gl_span_cut(&rest, ',');
        enum gl_limited kind = gl_limited_by_name(gl_span_cut(&value, '='), gpu_type);

        if (kind >= GL_LIMITED_BILLING || !value.length)
            continue;

        double part = (double)tres[kind] * weight_of(value.start, kind);
        if (billing == GL_BILLING_SUM ||
            (billing == GL_BILLING_MAX_TRES_GRES && kind >= GL_LIMITED_GPUS))
            sum += part;
        else if (part > largest)
            largest = part;
    }
    return whole(largest + sum);
}

/*
 * Slurm gives a job without a time limit the longest that its TRES minutes allow. GPUs are the
 * user's own, so that is its time; more CPUs must not make it shorter.
 */
static uint64_t minutes_of(const struct gl_limits *limits, const struct gl_charge *charge)
{
    uint64_t minutes =
        charge->open_ended ? gl_min(charge->minutes, limits->max_wall) : charge->minutes;

    if (minutes != GL_NO_LIMIT)
        minutes = whole((double)minutes * limits->usage_factor);
    for (enum gl_limited tres = GL_LIMITED_GPUS; tres <= GL_LIMITED_TYPED_GPUS; tres++) {
        if (charge->open_ended && charge->tres[tres] && limits->most_minutes[tres] != GL_NO_LIMIT)
            minutes = gl_min(minutes, limits->most_minutes[tres] / charge->tres[tres]);
    }
    return minutes;
}

bool gl_limits_allow(const struct gl_limits *limits, const struct gl_charge *charge)
{
    uint64_t nodes = gl_max(charge->tres[GL_LIMITED_NODES], 1);
    uint64_t minutes = minutes_of(limits, charge);

    for (enum gl_limited tres = 0; tres < GL_LIMITED_COUNT; tres++) {
        uint64_t count = charge->tres[tres];

        if (count > limits->most[tres] || count < limits->least[tres] ||
            count / nodes > limits->most_per_node[tres] ||
            gl_times(count, minutes) > limits->most_minutes[tres])
            return false;
    }
    return true;
}
