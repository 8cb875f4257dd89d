/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <inttypes.h>

#include "cli/output.h"
#include "cli/replay/sums.h"

enum {
    HOUR = 3600,
    MOST_USERS = 20, /* in the text */
    MAX_LIMITS = GL_DOUBT_COUNT + 5
};

static const char *const effect_keys[GL_EFFECT_COUNT] = {"refused", "resized", "held", "placed"};

/* What the answer cannot tell. One that concerns all jobs has no count. */
struct limit {
    const char *key;
    uint64_t jobs;
    const char *text;
};

static size_t list_limits(const struct gl_sums *sums, struct limit *limits)
{
    const struct limit counted[] = {
        {"totals", sums->doubts[GL_DOUBT_TOTALS],
         "are judged by their totals, since accounting keeps no #SBATCH line. Several CPUs count "
         "as -c, the default memory as none named, and -w, -x and lists of partitions are lost"},
        {"not_run", sums->doubts[GL_DOUBT_NOT_RUN],
         "have no AllocTRES, as they never started, so a script's --exclusive, --cpus-per-gpu or "
         "--ntasks-per-node may be missed"},
        {"rounded", sums->doubts[GL_DOUBT_ROUNDED],
         "have memory that sacct rounded; run it with --noconvert, and without --units"},
        {"no_type", sums->doubts[GL_DOUBT_NO_TYPE],
         "count as naming no GPU type; accounting has only the types in AccountingStorageTRES"},
        {"no_gpus", sums->doubts[GL_DOUBT_NO_GPUS],
         "in GPU partitions count as asking for no GPU; that is wrong for some unless "
         "AccountingStorageTRES has gres/gpu, and any gres/shard and gres/mps"},
        {"lost_partition", sums->lost_partition,
         "are not judged, since their partition is no longer there"},
        {"unchecked", sums->unchecked,
         "made the Lua function fail, or were not understood; \"gpu-locality explain\" tells why"},
    };
    size_t count = 0;

    for (size_t i = 0; i < sizeof counted / sizeof *counted; i++) {
        if (counted[i].jobs)
            limits[count++] = counted[i];
    }
    if (sums->leaves_out_limits)
        limits[count++] = (struct limit){
            "limits", 0,
            "The limits of QOS and associations are left out, so fewer jobs may be resized"};
    limits[count++] = (struct limit){
        "waits", 0,
        "Jobs are judged on today's nodes. How long a held job would wait is not known"};
    return count;
}

static double hours(struct gl_count count)
{
    return (double)count.gpu_seconds / HOUR;
}

static void print_heading(const char *text)
{
    printf("\n%10s %12s  %s\n", "jobs", "GPU hours", text);
}

static void print_row(struct gl_count count, const char *text)
{
    printf("%10" PRIu64 " %12.1f  %s\n", count.jobs, hours(count), text);
}

static void append_cause(struct gl_message *text, const struct gl_cause *cause)
{
    struct gl_message place;

    gl_message_append(text, "%s%s%s", cause->name, cause->origin ? ", " : "",
                      cause->origin ? gl_origin_format(cause->origin, &place) : "");
}

void gl_sums_print(const struct gl_sums *sums)
{
    static const char *const effect_words[GL_EFFECT_COUNT] = {
        "refused", "resized: given CPUs or memory", "held for a socket",
        "placed: given nodes, tasks on each, or a GPU type"};
    struct limit limits[MAX_LIMITS];
    size_t limit_count = list_limits(sums, limits);
    struct gl_message text;

    puts("With these rules enforced; a job can be resized, held and placed at once:");
    print_heading("would have been");
    for (enum gl_effect effect = 0; effect < GL_EFFECT_COUNT; effect++)
        print_row(sums->effects[effect], effect_words[effect]);
    print_row(sums->unchanged, "left as they were");
    print_row(sums->all, "in all");
    if (sums->rule_count)
        print_heading("by rule");
    for (size_t i = 0; i < sums->rule_count; i++) {
        gl_message_set(&text, "%-8s", effect_keys[sums->rules[i].action.effect]);
        append_cause(&text, &sums->rules[i].action.cause);
        print_row(sums->rules[i].count, text.text);
    }
    if (sums->user_count)
        print_heading("refused, by user, with the first refusal");
    for (size_t i = 0; i < sums->user_count && i < MOST_USERS; i++) {
        gl_message_set(&text, "%.100s: %s", sums->users[i]->name, sums->users[i]->example);
        print_row(sums->users[i]->count, text.text);
    }
    if (sums->user_count > MOST_USERS)
        printf("%25sand %zu more, whom --json lists\n", "", sums->user_count - MOST_USERS);
    puts("\nWhat accounting cannot tell:");
    for (const struct limit *limit = limits; limit < limits + limit_count; limit++) {
        if (limit->jobs)
            printf("- %" PRIu64 " of the jobs %s.\n", limit->jobs, limit->text);
        else
            printf("- %s.\n", limit->text);
    }
}

static void add_number(struct json_object *object, const char *key, uint64_t number)
{
    json_object_object_add(object, key, json_object_new_int64((int64_t)number));
}

static void add_hours(struct json_object *object, const char *key, struct gl_count count)
{
    struct gl_message digits;

    gl_message_set(&digits, "%.3f", hours(count));
    json_object_object_add(object, key, json_object_new_double_s(hours(count), digits.text));
}

static void add_cause(struct json_object *object, const struct gl_cause *cause)
{
    const struct gl_origin *origin = cause->origin;

    json_object_object_add(object, "cause", gl_json_text(cause->name));
    json_object_object_add(object, "file", gl_json_text(origin ? origin->file : NULL));
    json_object_object_add(object, "line",
                           origin && origin->line ? json_object_new_int64(origin->line) : NULL);
}

static struct json_object *add_array(struct json_object *object, const char *key)
{
    struct json_object *array = json_object_new_array();

    json_object_object_add(object, key, array);
    return array;
}

/* Appends an object that has one text so far. */
static struct json_object *add_entry(struct json_object *array, const char *key, const char *text)
{
    struct json_object *entry = json_object_new_object();

    json_object_object_add(entry, key, gl_json_text(text));
    json_object_array_add(array, entry);
    return entry;
}

void gl_sums_print_json(const struct gl_sums *sums)
{
    struct json_object *answer = json_object_new_object();
    struct json_object *gpu_hours = json_object_new_object();
    struct limit limits[MAX_LIMITS];
    size_t limit_count = list_limits(sums, limits);

    add_number(answer, "jobs", sums->all.jobs);
    add_hours(gpu_hours, "jobs", sums->all);
    for (enum gl_effect effect = 0; effect < GL_EFFECT_COUNT; effect++) {
        add_number(answer, effect_keys[effect], sums->effects[effect].jobs);
        add_hours(gpu_hours, effect_keys[effect], sums->effects[effect]);
    }
    add_number(answer, "unchanged", sums->unchanged.jobs);
    add_hours(gpu_hours, "unchanged", sums->unchanged);
    json_object_object_add(answer, "gpu_hours", gpu_hours);
    add_number(answer, "malformed_lines", sums->malformed);

    struct json_object *list = add_array(answer, "rules");
    for (size_t i = 0; i < sums->rule_count; i++) {
        const struct gl_rule_count *rule = &sums->rules[i];
        struct json_object *entry = add_entry(list, "effect", effect_keys[rule->action.effect]);

        add_cause(entry, &rule->action.cause);
        add_number(entry, "jobs", rule->count.jobs);
        add_hours(entry, "gpu_hours", rule->count);
    }
    list = add_array(answer, "users");
    for (size_t i = 0; i < sums->user_count; i++) {
        struct json_object *entry = add_entry(list, "user", sums->users[i]->name);

        add_number(entry, "refused", sums->users[i]->count.jobs);
        add_hours(entry, "gpu_hours", sums->users[i]->count);
        json_object_object_add(entry, "text", gl_json_text(sums->users[i]->example));
    }
    list = add_array(answer, "unknown");
    for (const struct limit *limit = limits; limit < limits + limit_count; limit++) {
        struct json_object *entry = add_entry(list, "kind", limit->key);

        add_number(entry, "jobs", limit->jobs ? limit->jobs : sums->all.jobs);
        json_object_object_add(entry, "text", gl_json_text(limit->text));
    }
    gl_print_json(answer);
}

void gl_refusal_print(const struct gl_row *row, const struct gl_outcome *outcome, bool json)
{
    const char *job = row->field[GL_COLUMN_JOB].start;
    const char *user = row->field[GL_COLUMN_USER].start;
    const char *name = row->field[GL_COLUMN_NAME].start;
    struct gl_message text;

    if (!json) {
        gl_message_set(&text, "%.100s %.100s \"%.100s\": ", job, user, name);
        append_cause(&text, &outcome->actions[0].cause);
        printf("%s: %s\n", text.text, outcome->text);
        return;
    }

    struct json_object *entry = json_object_new_object();

    json_object_object_add(entry, "job", gl_json_text(job));
    json_object_object_add(entry, "user", gl_json_text(user));
    json_object_object_add(entry, "name", gl_json_text(name));
    add_cause(entry, &outcome->actions[0].cause);
    json_object_object_add(entry, "text", gl_json_text(outcome->text));
    puts(json_object_to_json_string_ext(entry, JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(entry);
}
