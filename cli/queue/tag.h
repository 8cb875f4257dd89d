/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tag that a job has, or would get: for people, and as JSON. */
#ifndef GL_CLI_QUEUE_TAG_H
#define GL_CLI_QUEUE_TAG_H

#include <json.h>

#include "common/tag.h"

/* "socket@30, from the rules file". The tag's level must be set. */
struct gl_message gl_describe_level(const struct gl_tag *tag);

/* ", as the wait limit passed", or "" if the tag does not tell. */
const char *gl_describe_why(const struct gl_tag *tag);

/* "held it to a socket", for one gl_addition or gl_would. */
const char *gl_would_words(unsigned would);

/* A list of the keys of these gl_additions and gl_woulds. */
struct json_object *gl_additions_json(unsigned additions);

struct json_object *gl_tag_json(const struct gl_tag *tag);

#endif
