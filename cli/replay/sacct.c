/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/replay/sacct.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "cli/output.h"
#include "rules/conf/sources.h"

enum {
    MAX_LINE_MIB = 2, /* Slurm takes a command line of up to 1 MiB */
    MAX_COLUMNS = 256,
    MAX_PIECES = 4096,
    MAX_DELIMITER = 16,
    MAX_TRIES = 100000,
    MAX_LINES_BEFORE_HEADER = 20,
    MINUTE = 60,
    DAY = 24 * 60 * 60
};

enum syntax {
    WORD,
    JOB_ID,
    NUMBER,
    DURATION,
    TRES,
    COMMAND, /* these two may hold the delimiter */
    TEXT,
};

static const struct column {
    const char *name;
    enum gl_column is; /* GL_COLUMN_COUNT for one that is only passed over */
    enum syntax syntax;
} known[] = {
    {"JobID", GL_COLUMN_JOB, JOB_ID},
    {"JobIDRaw", GL_COLUMN_JOB, JOB_ID},
    {"User", GL_COLUMN_USER, WORD},
    {"Partition", GL_COLUMN_PARTITION, WORD},
    {"ReqTRES", GL_COLUMN_REQUESTED, TRES},
    {"ElapsedRaw", GL_COLUMN_ELAPSED, NUMBER},
    {"Elapsed", GL_COLUMN_ELAPSED, DURATION},
    {"AllocTRES", GL_COLUMN_ALLOCATED, TRES},
    {"Account", GL_COLUMN_ACCOUNT, WORD},
    {"QOS", GL_COLUMN_QOS, WORD},
    {"Reservation", GL_COLUMN_RESERVATION, WORD},
    {"Constraints", GL_COLUMN_CONSTRAINTS, TEXT},
    {"TimelimitRaw", GL_COLUMN_TIME_LIMIT, NUMBER},
    {"Timelimit", GL_COLUMN_TIME_LIMIT, DURATION},
    {"JobName", GL_COLUMN_NAME, TEXT},
    {"SubmitLine", GL_COLUMN_SUBMIT_LINE, COMMAND},
    {"AdminComment", GL_COLUMN_COUNT, TEXT},
    {"Comment", GL_COLUMN_COUNT, TEXT},
    {"Extra", GL_COLUMN_COUNT, TEXT},
    {"Licenses", GL_COLUMN_COUNT, TEXT},
    {"StdErr", GL_COLUMN_COUNT, TEXT},
    {"StdIn", GL_COLUMN_COUNT, TEXT},
    {"StdOut", GL_COLUMN_COUNT, TEXT},
    {"SystemComment", GL_COLUMN_COUNT, TEXT},
    {"WorkDir", GL_COLUMN_COUNT, TEXT},
    {"", GL_COLUMN_COUNT, WORD},
};

struct gl_sacct {
    FILE *file;
    uint64_t line_number;
    bool may_continue; /* the last row ended in a text, which may go on in the next line */

    char delimiter[MAX_DELIMITER];
    size_t delimiter_length;
    bool ends_in_delimiter; /* sacct -p */
    size_t column_count;
    const struct column *columns[MAX_COLUMNS];
    size_t place[GL_COLUMN_COUNT]; /* of each among them, or MAX_COLUMNS */

    size_t piece_count;
    struct gl_span pieces[MAX_PIECES];
    struct gl_span cells[MAX_COLUMNS];
    size_t tries;
    char line[MAX_LINE_MIB << 20];
};

const char *gl_column_name(enum gl_column column)
{
    const struct column *row = known;

    while (row->is != column)
        row++;
    return row->name;
}

bool gl_sacct_has(const struct gl_sacct *sacct, enum gl_column column)
{
    return sacct->place[column] != MAX_COLUMNS;
}

static enum gl_row_result read_line(struct gl_sacct *sacct, struct gl_span *line,
                                    struct gl_message *error)
{
    if (!fgets(sacct->line, sizeof sacct->line, sacct->file)) {
        gl_message_set(error, "%s", strerror(errno));
        return ferror(sacct->file) ? GL_ROW_FAILED : GL_ROW_END;
    }
    sacct->line_number++;
    *line = gl_span_of(sacct->line);
    if (!feof(sacct->file) && (!line->length || line->start[line->length - 1] != '\n')) {
        gl_message_set(error,
                       "a line has a NUL byte, as UTF-16 does, or is over %d MiB; give the text as "
                       "sacct printed it",
                       MAX_LINE_MIB);
        return GL_ROW_FAILED;
    }
    while (line->length && strchr("\r\n", line->start[line->length - 1]))
        line->length--;
    gl_span_skip(line, GL_BYTE_ORDER_MARK);
    return GL_ROW_JOB;
}

/* The last piece has all that is left. */
static void split(struct gl_sacct *sacct, struct gl_span line)
{
    size_t length = sacct->delimiter_length;
    const char *end = line.start + line.length;
    const char *next = NULL;

    if (sacct->ends_in_delimiter && line.length >= length &&
        memcmp(end - length, sacct->delimiter, length) == 0)
        end -= length;
    sacct->piece_count = 0;
    for (const char *at = line.start;; at = next + length) {
        next = sacct->piece_count == MAX_PIECES - 1
                   ? NULL
                   : memmem(at, (size_t)(end - at), sacct->delimiter, length);
        sacct->pieces[sacct->piece_count++] =
            (struct gl_span){at, (size_t)((next ? next : end) - at)};
        if (!next)
            return;
    }
}

static bool find_delimiter(struct gl_sacct *sacct, struct gl_span header, struct gl_message *error)
{
    const char *end = header.start + header.length;
    const char *at = gl_span_trim(header).start;
    size_t length = 0;

    while (at < end && isalnum((unsigned char)*at))
        at++;
    while (at + length < end && !isalpha((unsigned char)at[length]))
        length++;

    struct gl_span bare = gl_span_trim((struct gl_span){at, length});
    struct gl_span found = bare.length ? bare : (struct gl_span){"\t", 1};

    if (!bare.length && !memchr(at, '\t', length))
        return gl_message_set(error, "the columns have no delimiter; run sacct with -P");
    if (memchr(found.start, '"', found.length))
        return gl_message_set(error,
                              "the columns are in quotes; give the text as sacct printed it");
    if (found.length >= MAX_DELIMITER || (found.length == 1 && strchr(",=:/.-_", found.start[0])))
        return gl_message_set(error,
                              "the delimiter \"%.*s\" is also in sacct's values, or is over %d "
                              "bytes; leave --delimiter out",
                              GL_SPAN_ARGS(found), MAX_DELIMITER - 1);
    memcpy(sacct->delimiter, found.start, found.length);
    sacct->delimiter_length = found.length;
    return true;
}

static bool read_header(struct gl_sacct *sacct, struct gl_span header, struct gl_message *error)
{
    struct gl_message missing = {""};

    if (memchr(header.start, '\r', header.length))
        return gl_message_set(error, "the lines end in CR alone; convert them with tr '\\r' '\\n'");
    if (!find_delimiter(sacct, header, error))
        return false;
    split(sacct, header);
    sacct->ends_in_delimiter = !gl_span_trim(sacct->pieces[sacct->piece_count - 1]).length;
    sacct->column_count = sacct->piece_count - sacct->ends_in_delimiter;
    if (sacct->column_count > MAX_COLUMNS)
        return gl_message_set(error, "the limit is %d columns", MAX_COLUMNS);
    for (enum gl_column column = 0; column < GL_COLUMN_COUNT; column++)
        sacct->place[column] = MAX_COLUMNS;
    for (size_t i = 0; i < sacct->column_count; i++) {
        const struct column *row = known;

        while (*row->name && !gl_span_is_nocase(gl_span_trim(sacct->pieces[i]), row->name))
            row++;
        sacct->columns[i] = row;
        /* Of two spellings, the one that comes first in the table. */
        if (row->is != GL_COLUMN_COUNT &&
            (!gl_sacct_has(sacct, row->is) || row < sacct->columns[sacct->place[row->is]]))
            sacct->place[row->is] = i;
    }
    for (enum gl_column column = 0; column < GL_COLUMN_FIRST_OPTIONAL; column++) {
        if (!gl_sacct_has(sacct, column))
            gl_message_append(&missing, "%s%s", missing.text[0] ? "," : "", gl_column_name(column));
    }
    return !missing.text[0] ||
           gl_message_set(error, "the header lacks %s; add that to sacct's --format", missing.text);
}

struct gl_sacct *gl_sacct_open(FILE *file, struct gl_message *error)
{
    struct gl_sacct *sacct = gl_need(calloc(1, sizeof *sacct));
    enum gl_row_result result = GL_ROW_JOB;
    struct gl_span line;
    bool found = false;

    sacct->file = file;
    while (!found && sacct->line_number < MAX_LINES_BEFORE_HEADER &&
           (result = read_line(sacct, &line, error)) == GL_ROW_JOB)
        found = strcasestr(line.start, "JobID") || strcasestr(line.start, "ReqTRES");
    if (found && read_header(sacct, line, error))
        return sacct;
    if (!found && result != GL_ROW_FAILED)
        gl_message_set(error, "no header with JobID; give what sacct -P prints, without -n");
    free(sacct);
    return NULL;
}

void gl_sacct_close(struct gl_sacct *sacct)
{
    free(sacct);
}

/* "90", or with DURATION "[1-]02:03:04" and "03:04". sacct has words for no limit and no time. */
static bool read_time(struct gl_span text, enum syntax syntax, uint64_t *value)
{
    uint64_t days = 0;
    size_t parts = 0;

    *value = 0;
    if (!text.length || !isdigit((unsigned char)text.start[0]))
        return !text.length || gl_span_is_nocase(text, "UNLIMITED") ||
               gl_span_is_nocase(text, "Partition_Limit") || gl_span_is_nocase(text, "INVALID");
    if (syntax == NUMBER)
        return gl_span_number(text, UINT32_MAX, value);
    if (memchr(text.start, '-', text.length) &&
        !gl_span_number(gl_span_cut(&text, '-'), UINT16_MAX, &days))
        return false;
    for (uint64_t part = 0; text.start; parts++) {
        if (!gl_span_number(gl_span_cut(&text, ':'), UINT16_MAX, &part))
            return false;
        *value = *value * MINUTE + part;
    }
    *value += days * DAY;
    return parts == 2 || parts == 3;
}

/* As "12", "12_3", "12_[4-9%2]", "12+1" or, for a step, "12.batch". */
static bool is_job_id(struct gl_span text)
{
    size_t digits = 0;

    while (digits < text.length && isdigit((unsigned char)text.start[digits]))
        digits++;
    return digits && (digits == text.length || strchr("_+.", text.start[digits]));
}

static bool is_valid(struct gl_span text, enum syntax syntax)
{
    uint64_t unused = 0;

    switch (syntax) {
    case JOB_ID:
        return is_job_id(text);
    case NUMBER:
    case DURATION:
        return read_time(text, syntax, &unused);
    case TRES:
        return !text.length || memchr(text.start, '=', text.length);
    default:
        return true;
    }
}

static bool begins_as_command(struct gl_span text, const char *delimiter)
{
    struct gl_span first = gl_span_cut(&text, ' ');

    return !first.length || !memmem(first.start, first.length, delimiter, strlen(delimiter));
}

/*
 * Gives each column from here on its pieces, so that all are valid. A later text takes the spare
 * ones if it can, as they are most often a command line's.
 */
/* NOLINTNEXTLINE(misc-no-recursion): MAX_COLUMNS bounds it */
static bool assign(struct gl_sacct *sacct, size_t column, size_t first)
{
    if (column == sacct->column_count)
        return first == sacct->piece_count;

    enum syntax syntax = sacct->columns[column]->syntax;
    size_t end = syntax >= COMMAND ? sacct->piece_count - (sacct->column_count - column) : first;
    const char *start = sacct->pieces[first].start;

    for (size_t last = first; last <= end && sacct->tries++ < MAX_TRIES; last++) {
        const struct gl_span *piece = &sacct->pieces[last];
        struct gl_span cell =
            gl_span_trim((struct gl_span){start, (size_t)(piece->start - start) + piece->length});

        sacct->cells[column] = cell;
        if (syntax == COMMAND && last > first && !begins_as_command(cell, sacct->delimiter))
            return false;
        if (is_valid(cell, syntax) && assign(sacct, column + 1, last + 1))
            return true;
    }
    return false;
}

static void tell_fault(const struct gl_sacct *sacct, struct gl_message *error)
{
    gl_message_set(error, "it has %zu fields, and the header has %zu", sacct->piece_count,
                   sacct->column_count);
    if (sacct->piece_count < sacct->column_count && !sacct->may_continue &&
        gl_sacct_has(sacct, GL_COLUMN_SUBMIT_LINE))
        gl_message_append(error, "; make SubmitLine the last, as it may have line breaks");
    for (size_t i = 0; sacct->piece_count == sacct->column_count && i < sacct->piece_count; i++) {
        struct gl_span cell = gl_span_trim(sacct->pieces[i]);

        if (!is_valid(cell, sacct->columns[i]->syntax)) {
            gl_message_set(error, "sacct prints no such %s: \"%.*s\"", sacct->columns[i]->name,
                           GL_SPAN_ARGS(cell));
            return;
        }
    }
}

static uint64_t time_in(const struct gl_sacct *sacct, enum gl_column column, uint64_t raw_unit)
{
    uint64_t value = 0;

    if (!gl_sacct_has(sacct, column))
        return 0;

    enum syntax syntax = sacct->columns[sacct->place[column]]->syntax;

    read_time(sacct->cells[sacct->place[column]], syntax, &value);
    return syntax == NUMBER ? value : value / raw_unit;
}

static void take_row(struct gl_sacct *sacct, struct gl_row *row)
{
    row->elapsed = time_in(sacct, GL_COLUMN_ELAPSED, 1);
    row->time_limit = (uint32_t)time_in(sacct, GL_COLUMN_TIME_LIMIT, MINUTE);
    for (enum gl_column column = 0; column < GL_COLUMN_COUNT; column++) {
        struct gl_span *field = &row->field[column];

        *field = gl_sacct_has(sacct, column) ? sacct->cells[sacct->place[column]] : gl_span_of("");
        if (field->length)
            sacct->line[field->start - sacct->line + (ptrdiff_t)field->length] = '\0';
        else
            field->start = "";
    }
}

static bool is_blank(const struct gl_sacct *sacct)
{
    for (size_t i = 0; i < sacct->piece_count; i++) {
        if (gl_span_trim(sacct->pieces[i]).length)
            return false;
    }
    return true;
}

enum gl_row_result gl_sacct_next(struct gl_sacct *sacct, struct gl_row *row,
                                 struct gl_message *error)
{
    size_t place = sacct->place[GL_COLUMN_JOB];
    enum gl_row_result result = GL_ROW_JOB;
    struct gl_span line;

    while ((result = read_line(sacct, &line, error)) == GL_ROW_JOB) {
        row->line = sacct->line_number;
        split(sacct, line);
        sacct->tries = 0;
        if (sacct->piece_count >= sacct->column_count && assign(sacct, 0, 0)) {
            sacct->may_continue = sacct->columns[sacct->column_count - 1]->syntax >= COMMAND;
            if (memchr(sacct->cells[place].start, '.', sacct->cells[place].length))
                continue;
            take_row(sacct, row);
            if (row->field[GL_COLUMN_ELAPSED].length)
                return GL_ROW_JOB;
            gl_message_set(error, "the job has no elapsed time");
            return GL_ROW_MALFORMED;
        }

        struct gl_span id = gl_span_trim(place < sacct->piece_count ? sacct->pieces[place] : line);
        bool is_like_row = sacct->piece_count > 1 && is_job_id(id);

        if (is_blank(sacct) || gl_span_is_nocase(id, sacct->columns[place]->name) ||
            (sacct->may_continue && !is_like_row && sacct->piece_count != sacct->column_count))
            continue;
        tell_fault(sacct, error);
        return GL_ROW_MALFORMED;
    }
    row->line = sacct->line_number;
    return result;
}
