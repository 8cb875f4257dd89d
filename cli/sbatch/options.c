/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/sbatch/options.h"

#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* getopt_long returns this plus the index for a long option. */
enum {
    FIRST_LONG = UCHAR_MAX + 1
};

struct parser {
    size_t count;
    const struct gl_sbatch_option *known[GL_SBATCH_OPTIONS_MAX];
    struct option longs[GL_SBATCH_OPTIONS_MAX + 1];
    char letters[sizeof "+:" + sizeof "x::" * GL_SBATCH_OPTIONS_MAX];
};

static void prepare(struct parser *parser, uint32_t release)
{
    *parser = (struct parser){0};
    parser->count = gl_sbatch_options_of(release, parser->known);

    char *letter = stpcpy(parser->letters, "+:");

    for (size_t i = 0; i < parser->count; i++) {
        const struct gl_sbatch_option *row = parser->known[i];

        parser->longs[i] = (struct option){row->name, row->has_arg, NULL, FIRST_LONG + (int)i};
        if (row->letter) {
            *letter++ = (char)row->letter;
            letter = mempcpy(letter, "::", (size_t)row->has_arg);
        }
    }
}

static const struct gl_sbatch_option *row_of(const struct parser *parser, int code)
{
    if (code >= FIRST_LONG)
        return parser->known[code - FIRST_LONG];
    for (size_t i = 0; code && i < parser->count; i++) {
        if (parser->known[i]->letter == code)
            return parser->known[i];
    }
    return NULL;
}

/* -B SOCKETS:CORES:THREADS stands for three options, and clears those that it leaves out. */
static bool set_extents(struct gl_sbatch_options *options, const char *text,
                        struct gl_message *error)
{
    static const enum gl_sbatch_key keys[] = {GL_KEY_SOCKETS_PER_NODE, GL_KEY_CORES_PER_SOCKET,
                                              GL_KEY_THREADS_PER_CORE};
    struct gl_span rest = gl_span_of(text);

    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        options->value[keys[i]] = (struct gl_sbatch_value){.text = text};
        if (!gl_value_extent(gl_span_cut(&rest, ':'), &options->value[keys[i]].number))
            return gl_message_set(error, "give SOCKETS[:CORES[:THREADS]]");
    }
    return true;
}

static void put(struct gl_sbatch_options *options, size_t key, const struct gl_sbatch_value *value)
{
    /* Each of these pairs shares one field in sbatch. */
    if (key == GL_KEY_NODELIST)
        options->value[GL_KEY_NODEFILE].text = NULL;
    if (key == GL_KEY_OVERSUBSCRIBE)
        options->value[GL_KEY_EXCLUSIVE].number = 0;
    options->value[key] = *value;
}

bool gl_sbatch_options_set(struct gl_sbatch_options *options, const struct gl_sbatch_option *row,
                           struct gl_sbatch_value value, struct gl_message *error)
{
    if (row->key == GL_KEY_OTHER)
        return true;
    if (!row->read(&value, error) ||
        (row->key == GL_KEY_EXTRA_NODE_INFO && !set_extents(options, value.text, error)))
        return false;
    put(options, row->key, &value);
    return true;
}

void gl_sbatch_options_overlay(struct gl_sbatch_options *options,
                               const struct gl_sbatch_options *later)
{
    /* Backwards, so that the later source's own --nodefile and --exclusive stay. */
    for (size_t key = GL_KEY_COUNT; key-- > 0;) {
        if (later->value[key].text)
            put(options, key, &later->value[key]);
    }
}

/* Starts a message with the place of a word, and the word. */
static void point_at(const struct gl_sbatch_words *source, int index, struct gl_message *message)
{
    *message = (struct gl_message){""};
    if (source->file)
        gl_message_set(message, "%s:%u: ", source->file, source->lines[index]);
    gl_message_append(message, "%.100s", source->words[index]);
}

static bool is_ambiguous(const struct parser *parser, const char *word, struct gl_message *message)
{
    size_t matches = 0;

    for (size_t i = 0; i < parser->count; i++) {
        if (strncmp(word, parser->known[i]->name, strcspn(word, "=")) == 0)
            gl_message_append(message, "%s--%s",
                              matches++ ? ", " : " is ambiguous: ", parser->known[i]->name);
    }
    return matches > 0;
}

static bool pass_over(const struct gl_sbatch *sbatch, const struct parser *parser,
                      const struct gl_sbatch_words *source, struct gl_message *message)
{
    const char *word = source->words[optind - 1];
    const char *next = optind < source->count ? source->words[optind] : NULL;

    if (is_ambiguous(parser, word + strlen("--"), message))
        return false;
    /* Only its plugin knows whether it takes a value: guess from the word that follows. */
    if (!strchr(word, '=') && next && next[0] != '-' && strcmp(next, ":") != 0 &&
        (source->file || access(next, F_OK) != 0)) {
        gl_message_append(message, " %.100s", next);
        optind++;
    }
    gl_message_append(message, " is passed over: sbatch refuses it unless a SPANK plugin adds it");
    sbatch->warn(message->text);
    return true;
}

int gl_sbatch_options_read(const struct gl_sbatch *sbatch, const struct gl_sbatch_words *source,
                           struct gl_sbatch_options *options, struct gl_message *error)
{
    struct parser parser;
    struct gl_message cause;

    prepare(&parser, sbatch->release);
    optind = 0;
    for (int at = 1;; at = optind) {
        int code = getopt_long(source->count, source->words, parser.letters, parser.longs, NULL);
        const struct gl_sbatch_option *row = row_of(&parser, code);

        if (code == -1)
            break;
        if (row &&
            gl_sbatch_options_set(options, row,
                                  (struct gl_sbatch_value){.text = optarg ? optarg : ""}, &cause))
            continue;
        point_at(source, at, error);
        if (row)
            gl_message_append(error, ": wrong value \"%.100s\": %s", optarg, cause.text);
        else if (code == ':')
            gl_message_append(error, " needs a value");
        else if (optopt >= FIRST_LONG)
            gl_message_append(error, ": the option takes no value");
        else if (optopt)
            gl_message_append(error, ": sbatch has no such option");
        else if (pass_over(sbatch, &parser, source, error))
            continue;
        return -1;
    }
    if (!source->file || optind >= source->count)
        return optind;
    point_at(source, optind, error);
    gl_message_append(error, " is not an option; look for a stray blank, or a dash that is not -");
    return -1;
}

bool gl_sbatch_options_from_environment(const struct gl_sbatch *sbatch,
                                        struct gl_sbatch_options *options, struct gl_message *error)
{
    const struct gl_sbatch_option *known[GL_SBATCH_OPTIONS_MAX];
    size_t count = gl_sbatch_options_of(sbatch->release, known);
    struct gl_message cause;

    options->value[GL_KEY_HINT] =
        (struct gl_sbatch_value){.text = getenv("SLURM_HINT"), .from_environment = true};
    for (size_t i = 0; i < count; i++) {
        const char *text = known[i]->variable ? getenv(known[i]->variable) : NULL;
        struct gl_sbatch_value value = {.text = text, .from_environment = true};

        if (text && !gl_sbatch_options_set(options, known[i], value, &cause))
            return gl_message_set(error, "%s=%.100s: %s", known[i]->variable, text, cause.text);
    }
    return true;
}
