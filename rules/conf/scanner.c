/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "rules/conf/scanner.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "rules/conf/sources.h"

enum {
    QUOTED_MAX = 60
};

static void drop(struct gl_span *span, size_t length)
{
    span->start += length;
    span->length -= length;
}

/* Lines end in LF, CRLF or CR; a file converted twice has CRCRLF. */
static struct gl_span take_line(struct gl_span *text)
{
    struct gl_span line = {text->start, 0};

    while (line.length < text->length && line.start[line.length] != '\n' &&
           line.start[line.length] != '\r')
        line.length++;
    drop(text, line.length);
    (void)(gl_span_skip(text, "\n") || gl_span_skip(text, "\r\n") || gl_span_skip(text, "\r\r\n") ||
           gl_span_skip(text, "\r"));
    return line;
}

static struct gl_span without_comment(struct gl_span line)
{
    for (size_t i = 0; i < line.length; i++) {
        if (line.start[i] == '#' && (i == 0 || line.start[i - 1] != '\\'))
            line.length = i;
    }
    return line;
}

/* The "Key" of a text that begins with "Key=" or is an Include, after blanks; else empty. */
static struct gl_span leading_key(struct gl_span text)
{
    struct gl_span rest = gl_span_trim(text);
    struct gl_span key = {rest.start, 0};

    while (key.length < rest.length && isalpha((unsigned char)rest.start[key.length]))
        key.length++;
    if (!key.length)
        return key;
    drop(&rest, key.length);
    rest = gl_span_trim(rest);
    return gl_span_skip(&rest, "=") || gl_span_is_nocase(key, "Include") ? key
                                                                         : (struct gl_span){0};
}

static size_t indent_of(struct gl_span line)
{
    size_t indent = 0;

    while (indent < line.length && isspace((unsigned char)line.start[indent]))
        indent++;
    return indent;
}

static bool ends_in_backslash(struct gl_span text)
{
    text = gl_span_trim(text);
    return text.length && text.start[text.length - 1] == '\\';
}

static enum gl_gap widen(enum gl_gap gap, struct gl_span line)
{
    struct gl_span comment = gl_span_trim(line);

    while (gl_span_skip(&comment, "#"))
        continue;
    if (gap == GL_GAP_RULE_ENDING)
        return gap;
    if (ends_in_backslash(without_comment(comment)))
        return GL_GAP_CONTINUED;
    if (leading_key(comment).length && memchr(comment.start, '=', comment.length))
        return GL_GAP_RULE_ENDING;
    return gap == GL_GAP_NONE ? GL_GAP_PLAIN : gap;
}

static bool next_line(struct gl_scanner *scanner)
{
    scanner->rest.length = 0;
    scanner->continued = false;
    scanner->gap = GL_GAP_NONE;
    while (scanner->unread.length) {
        struct gl_span whole = take_line(&scanner->unread);

        scanner->line++;
        /* On any line, since files get joined with cat. */
        gl_span_skip(&whole, GL_BYTE_ORDER_MARK);
        struct gl_span line = without_comment(whole);
        struct gl_span content = gl_span_trim(line);
        if (!content.length) {
            scanner->gap = widen(scanner->gap, whole);
            continue;
        }
        scanner->continued = ends_in_backslash(content);
        if (scanner->continued)
            line.length = (size_t)(content.start + content.length - 1 - line.start);
        scanner->rest = line;
        return true;
    }
    return false;
}

bool gl_scan_line(struct gl_scanner *scanner)
{
    bool found = next_line(scanner);

    scanner->indent = indent_of(scanner->rest);
    return found;
}

/* Whether a backslash before this line was left over when the line after it was taken out. */
static bool stands_alone(const struct gl_scanner *scanner)
{
    if (scanner->gap == GL_GAP_NONE || !scanner->begins_line)
        return scanner->gap != GL_GAP_NONE;

    struct gl_span key = leading_key(scanner->rest);
    return key.length && scanner->gap != GL_GAP_CONTINUED &&
           indent_of(scanner->rest) <= scanner->indent &&
           (scanner->gap == GL_GAP_RULE_ENDING || scanner->begins_line(key, scanner->context));
}

/* The next character, across continuations, or 0 at the end of the line. */
static int peek(struct gl_scanner *scanner)
{
    while (!scanner->rest.length && scanner->continued) {
        struct gl_scanner next = *scanner;

        scanner->continued = false;
        if (next_line(&next) && !stands_alone(&next))
            *scanner = next;
    }
    return scanner->rest.length ? (unsigned char)scanner->rest.start[0] : 0;
}

static char take(struct gl_scanner *scanner)
{
    char next = scanner->rest.start[0];

    if (gl_span_skip(&scanner->rest, "\\#"))
        return '#';
    drop(&scanner->rest, 1);
    return next;
}

static bool skip_blanks(struct gl_scanner *scanner)
{
    bool skipped = false;

    for (; isspace(peek(scanner)); skipped = true)
        take(scanner);
    return skipped;
}

/* Returns the end of the copy. */
static char *take_word(struct gl_scanner *scanner, char *to, char stop)
{
    for (int next = peek(scanner); next && next != stop && !isspace(next); next = peek(scanner))
        *to++ = take(scanner);
    *to = '\0';
    return to;
}

static bool is_at_key(const struct gl_scanner *scanner)
{
    struct gl_span rest = scanner->rest;

    while (rest.length && isalpha((unsigned char)rest.start[0]))
        drop(&rest, 1);
    drop(&rest, indent_of(rest));
    return gl_span_skip(&rest, "=");
}

/* Returns false if a quote is not closed. */
static bool take_value(struct gl_scanner *scanner, char *value)
{
    char *end = value;
    int quote = peek(scanner);

    if (quote == '"' || quote == '\'') {
        take(scanner);
        while (peek(scanner) && peek(scanner) != quote)
            *end++ = take(scanner);
        *end = '\0';
        return peek(scanner) && take(scanner);
    }
    /* A list may have blanks after its commas. */
    do
        end = take_word(scanner, end, '\0');
    while (end > value && end[-1] == ',' && skip_blanks(scanner) && !is_at_key(scanner));
    return true;
}

/* What word processors and web pages put in, and a terminal shows as if it were ASCII. */
static bool check_typography(const char *word, struct gl_message *error)
{
    static const struct {
        const char *bytes;
        const char *name;
    } lookalikes[] = {
        {"\xc2\xa0", "a no-break space"},
        {GL_BYTE_ORDER_MARK, "a byte order mark"},
        {"\xe2\x80", "a typographic quote, dash or space"},
    };

    for (size_t i = 0; i < sizeof lookalikes / sizeof *lookalikes; i++) {
        if (strstr(word, lookalikes[i].bytes))
            return gl_message_set(error, "\"%.*s\" has %s in it; type it again in plain ASCII",
                                  QUOTED_MAX, word, lookalikes[i].name);
    }
    return true;
}

static bool take_pair(struct gl_scanner *scanner, struct gl_pair *pair, struct gl_message *error)
{
    char *key = scanner->buffer;
    char *value = take_word(scanner, key, '=') + 1;

    skip_blanks(scanner);
    bool has_equals = peek(scanner) == '=' && take(scanner);
    bool has_value = has_equals || strcasecmp(key, "Include") == 0;
    bool is_closed = true;

    *value = '\0';
    if (has_value && !(skip_blanks(scanner) && is_at_key(scanner)))
        is_closed = take_value(scanner, value);
    pair->key = key;
    pair->value = value;

    if (!check_typography(key, error) || !check_typography(value, error))
        return false;
    if (!has_value)
        return gl_message_set(error, "expected Key=Value, found \"%.*s\"", QUOTED_MAX, key);
    if (!*key)
        return gl_message_set(error, "\"=%.*s\" has no key", QUOTED_MAX, value);
    if (!is_closed)
        return gl_message_set(error, "%.*s: the quote is not closed", QUOTED_MAX, key);
    if (!*value)
        return gl_message_set(error, "%.*s has no value", QUOTED_MAX, key);
    return true;
}

enum gl_scanned gl_scan_pair(struct gl_scanner *scanner, struct gl_pair *pair,
                             struct gl_message *error)
{
    skip_blanks(scanner);
    if (!peek(scanner))
        return GL_SCANNED_END;
    pair->line = scanner->line;
    return take_pair(scanner, pair, error) ? GL_SCANNED_PAIR : GL_SCANNED_ERROR;
}

void gl_scan_rest(struct gl_scanner *scanner)
{
    while (peek(scanner))
        scanner->rest.length = 0;
}
