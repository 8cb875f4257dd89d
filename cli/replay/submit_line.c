/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/replay/past_job.h"

#include <ctype.h>
#include <getopt.h>
#include <stdlib.h>

struct reader {
    const struct gl_option_index *index;
    struct gl_span rest;
    struct gl_submit_line *line;
    bool wraps;
    bool in_doubt;
};

static int compare_options(const void *a, const void *b)
{
    return strcmp((*(const struct gl_sbatch_option *const *)a)->name,
                  (*(const struct gl_sbatch_option *const *)b)->name);
}

void gl_option_index_build(struct gl_option_index *index, uint32_t release)
{
    *index = (struct gl_option_index){0};
    index->count = gl_sbatch_options_of(release, index->by_name);
    qsort(index->by_name, index->count, sizeof(struct gl_sbatch_option *), compare_options);
    for (size_t i = 0; i < index->count; i++) {
        if (index->by_name[i]->letter)
            index->by_letter[index->by_name[i]->letter] = index->by_name[i];
    }
}

static bool begins_name(const struct gl_option_index *index, size_t place, struct gl_span name)
{
    return place < index->count &&
           strncmp(index->by_name[place]->name, name.start, name.length) == 0;
}

/* By its name, or by a beginning that no other has. */
static const struct gl_sbatch_option *find_option(const struct gl_option_index *index,
                                                  struct gl_span name)
{
    size_t low = 0;

    for (size_t high = index->count; low < high;) {
        size_t middle = (low + high) / 2;

        if (strncmp(index->by_name[middle]->name, name.start, name.length) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    if (!begins_name(index, low, name))
        return NULL;
    return !index->by_name[low]->name[name.length] || !begins_name(index, low + 1, name)
               ? index->by_name[low]
               : NULL;
}

static struct gl_span next_word(struct reader *reader)
{
    struct gl_span word = {0};

    while (reader->rest.start && !word.length)
        word = gl_span_cut(&reader->rest, ' ');
    return word;
}

static bool options_follow(const struct reader *reader)
{
    const struct gl_span *rest = &reader->rest;

    return rest->length && (rest->start[0] == '-' || memmem(rest->start, rest->length, " -", 2));
}

/* Accounting has these in columns of their own, or they do not bear on the rules. */
static bool is_kept(enum gl_sbatch_key key)
{
    return key != GL_KEY_OTHER && key != GL_KEY_ACCOUNT && key != GL_KEY_QOS &&
           key != GL_KEY_TIME && key != GL_KEY_UID && key != GL_KEY_CLUSTERS;
}

static void take(struct reader *reader, const struct gl_sbatch_option *option, struct gl_span value)
{
    struct gl_submit_line *line = reader->line;

    if (!value.start && option->has_arg == required_argument)
        value = next_word(reader);
    reader->wraps = option->name[0] == 'w' && strcmp(option->name, "wrap") == 0;
    if (!is_kept(option->key))
        return;
    if (option->key == GL_KEY_NODEFILE || line->count == GL_SUBMIT_LINE_WORDS ||
        line->length + value.length >= GL_SUBMIT_LINE_MAX) {
        reader->in_doubt = true;
        return;
    }
    line->options[line->count++] = option;
    if (value.length)
        memcpy(line->values + line->length, value.start, value.length);
    line->length += value.length;
    line->values[line->length++] = '\0';
}

/* Returns false after one that sbatch lacks and that may take the next word: srun's, or SPANK's. */
static bool take_long(struct reader *reader, struct gl_span value)
{
    const struct gl_sbatch_option *option = find_option(reader->index, gl_span_cut(&value, '='));

    if (option)
        take(reader, option, value);
    return option || value.start;
}

static bool take_letters(struct reader *reader, struct gl_span word)
{
    for (size_t i = 0; i < word.length; i++) {
        const struct gl_sbatch_option *option =
            reader->index->by_letter[(unsigned char)word.start[i]];
        struct gl_span rest = {word.start + i + 1, word.length - i - 1};

        if (!option) {
            reader->in_doubt |= rest.length && !isdigit((unsigned char)rest.start[0]);
            return false;
        }
        take(reader, option, option->has_arg && rest.length ? rest : (struct gl_span){0});
        if (option->has_arg)
            break;
    }
    return true;
}

static bool read_client(struct gl_span path, enum gl_client *client)
{
    struct gl_span name = path;

    while (path.start)
        name = gl_span_cut(&path, '/');
    *client = gl_span_is(name, "srun")     ? GL_CLIENT_SRUN
              : gl_span_is(name, "salloc") ? GL_CLIENT_SALLOC
                                           : GL_CLIENT_BATCH;
    return *client != GL_CLIENT_BATCH || gl_span_is(name, "sbatch");
}

void gl_submit_line_read(const struct gl_option_index *index, struct gl_span text,
                         struct gl_submit_line *line)
{
    struct reader reader = {.index = index, .rest = text, .line = line};
    struct gl_span word = {0};
    bool known = true;

    line->count = line->length = 0;
    line->is_whole = false;
    if (!read_client(next_word(&reader), &line->client))
        return;
    while (!reader.wraps && (word = next_word(&reader)).length > 1 && gl_span_skip(&word, "-") &&
           !gl_span_is(word, "-"))
        known = gl_span_skip(&word, "-") ? take_long(&reader, word) : take_letters(&reader, word);
    /* What follows may be the command's options, or more of Slurm's. */
    if (reader.wraps || !known || (word.length && isdigit((unsigned char)word.start[0])))
        reader.in_doubt |= options_follow(&reader);
    line->is_whole = !reader.in_doubt && (reader.wraps || line->client != GL_CLIENT_BATCH);
}
