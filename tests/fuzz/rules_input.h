/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the targets for rules share. They go through the packed form, so no Include reads a disk. */
#ifndef GL_TESTS_FUZZ_RULES_INPUT_H
#define GL_TESTS_FUZZ_RULES_INPUT_H

#include "rules/conf/rules.h"
#include "rules/conf/sources.h"

/* The rules are refused with a cause, or give a job valid settings and survive being packed. */
void gl_fuzz_packed_rules(struct gl_span packed);
void gl_fuzz_rules_files(struct gl_source *files, size_t count);

/* The rules of one file; NULL if it is empty or has errors. */
struct gl_rules *gl_fuzz_rules(struct gl_span text);

#endif
