/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/sbatch/options.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/output.h"
#include "rules/conf/sources.h"

struct reader {
    const struct gl_sbatch *sbatch;
    const char *name;
    struct gl_script *script;
    struct gl_message *error;
    unsigned line;
    size_t word_count;
    char *free_space;
    unsigned first_command; /* its line: sbatch reads no further */
    bool warned_of_ignored_line;
};

static void warn(const struct reader *reader, const char *text)
{
    struct gl_message message;

    gl_message_set(&message, "%s:%u: %s", reader->name, reader->line, text);
    reader->sbatch->warn(message.text);
}

static bool fail(const struct reader *reader, const char *cause)
{
    return gl_message_set(reader->error, "%s:%u: %s", reader->name, reader->line, cause);
}

static bool starts_with_nocase(struct gl_span text, const char *prefix)
{
    return text.length >= strlen(prefix) && strncasecmp(text.start, prefix, strlen(prefix)) == 0;
}

static bool starts_with_word(struct gl_span text, const char *word)
{
    size_t length = strlen(word);

    return starts_with_nocase(text, word) &&
           (text.length == length || isspace((unsigned char)text.start[length]));
}

static bool is_separator(struct gl_span text)
{
    return starts_with_word(text, "hetjob") || starts_with_word(text, "packjob");
}

/* Takes one word off *rest, less its quotes and backslashes. False for a quote left open. */
static bool cut_word(struct gl_span *rest, uint32_t release, char *word)
{
    const char *at = rest->start;
    const char *end = at + rest->length;
    char quote = '\0';

    for (; at < end && (quote || (!isspace((unsigned char)*at) && *at != '#')); at++) {
        if (*at == '\\') {
            bool escapes = at + 1 < end && (quote || !isspace((unsigned char)at[1]) ||
                                            (at[1] == ' ' && release >= 2405));

            if (escapes)
                *word++ = *++at;
        } else if (*at == quote) {
            quote = '\0';
        } else if (!quote && (*at == '"' || *at == '\'')) {
            quote = *at;
        } else {
            *word++ = *at;
        }
    }
    *word = '\0';
    *rest = gl_span_trim((struct gl_span){at, (size_t)(end - at)});
    return !quote;
}

static bool read_directive(struct reader *reader, struct gl_span rest)
{
    struct gl_script *script = reader->script;

    if (is_separator(rest)) {
        if (script->part_count == GL_MAX_PARTS)
            return fail(reader, "more parts than the 128 that a heterogeneous job can have");
        script->first[script->part_count++] = reader->word_count;
    }
    /* sbatch leaves the line at a separator, at a comment, and even at an empty "". */
    while (rest.length && !is_separator(rest)) {
        char *word = reader->free_space;

        if (rest.start[0] == ':')
            return fail(reader, "a script separates parts with \"#SBATCH hetjob\", not \":\"");
        if (!cut_word(&rest, reader->sbatch->release, word))
            return fail(reader, "a quote is not closed");
        if (!*word)
            break;
        script->lines[reader->word_count] = reader->line;
        script->words[reader->word_count++] = word;
        reader->free_space += strlen(word) + 1;
    }
    return true;
}

static const char *why_ignored(const struct reader *reader, struct gl_span line)
{
    struct gl_span text = gl_span_trim(line);

    if (starts_with_word(line, "#PBS") || starts_with_word(line, "#BSUB"))
        return "sbatch translates #PBS and #BSUB lines, but they are left out here";
    if (!starts_with_word(text, "#SBATCH"))
        return NULL;
    if (reader->first_command)
        return "sbatch ignores an #SBATCH line that comes after the first command";
    if (text.start != line.start)
        return "sbatch ignores an #SBATCH line that is indented";
    return "sbatch ignores this line: write #SBATCH in capitals";
}

static bool read_line(struct reader *reader, struct gl_span line)
{
    if (!reader->first_command && (gl_span_skip(&line, "#SBATCH") || gl_span_skip(&line, "#SLURM")))
        return read_directive(reader, gl_span_trim(line));

    const char *reason = reader->warned_of_ignored_line ? NULL : why_ignored(reader, line);
    struct gl_span text = gl_span_trim(line);

    if (reason) {
        warn(reader, reason);
        reader->warned_of_ignored_line = true;
    }
    if (!reader->first_command && text.length && text.start[0] != '#')
        reader->first_command = reader->line;
    return true;
}

static bool check_form(const struct reader *reader, struct gl_span *text)
{
    if (!gl_span_trim(*text).length)
        return gl_message_set(reader->error, "%s: the script is empty", reader->name);
    if (memchr(text->start, '\r', text->length) && !memchr(text->start, '\n', text->length))
        return fail(reader, "the lines end in CR; sbatch needs LF");
    if (memmem(text->start, text->length, "\r\n", 2))
        warn(reader, "sbatch will refuse this script for its CRLF line ends; dos2unix mends it");
    if (gl_span_skip(text, GL_BYTE_ORDER_MARK))
        warn(reader, "sbatch will refuse this script for its byte order mark; dos2unix mends it");
    if (!starts_with_nocase(*text, "#!"))
        warn(reader, "sbatch will refuse this script unless it starts with #!, as in #!/bin/sh");
    return true;
}

bool gl_script_read(const struct gl_sbatch *sbatch, const char *name, struct gl_span text,
                    struct gl_script *script, struct gl_message *error)
{
    /* A word takes up at least one character, and one more that parts it from the last. */
    size_t most_words = text.length / 2 + 2;

    *script = (struct gl_script){
        .words = gl_need(calloc(most_words, sizeof *script->words)),
        .lines = gl_need(calloc(most_words, sizeof *script->lines)),
        .storage = gl_need(malloc(text.length + 1)),
        .part_count = 1,
        .first = {1},
    };

    struct reader reader = {
        .sbatch = sbatch,
        .name = name,
        .script = script,
        .error = error,
        .line = 1,
        .word_count = 1,
        .free_space = script->storage,
    };

    if (!check_form(&reader, &text))
        return false;
    for (; text.start; reader.line++) {
        if (!read_line(&reader, gl_span_cut(&text, '\n')))
            return false;
    }
    script->first[script->part_count] = reader.word_count;
    return true;
}

void gl_script_clear(struct gl_script *script)
{
    free((void *)script->words);
    free(script->lines);
    free(script->storage);
    *script = (struct gl_script){0};
}
