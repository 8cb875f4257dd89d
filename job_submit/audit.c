/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "job_submit/audit.h"

#include <inttypes.h>
#include <pthread.h>

#include "job_submit/slurmctld.h"

enum {
    PLACES = 1 << 14,
    WAIT_SECONDS = 300 /* the default MinJobAge: by then a short job is gone */
};

struct waiting {
    char *text;
    time_t since;
};

/* The lines from first up to next, each at its number modulo PLACES; the logged ones are NULL. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct waiting lines[PLACES];
static uint32_t first;
static uint32_t next;

static char *line_of(const char *verb, const struct gl_request *request,
                     const struct gl_decision *decision)
{
    char *text = NULL;

    slurm_xstrfmtcat(&text, "uid %u: %s %s; %s%s%s", request->uid, verb,
                     gl_audit_request(request).text, decision->audit.text,
                     decision->audit_notes.text[0] ? "; would tell: " : "",
                     decision->audit_notes.text);
    return text;
}

static void log_line(uint32_t job_id, char **text)
{
    if (*text && job_id)
        slurm_info("gpu-locality: audit: JobId=%u %s", job_id, *text);
    else if (*text)
        slurm_info("gpu-locality: audit: JobId=unknown %s", *text);
    slurm_xfree((void **)text);
}

static char *take(uint32_t number)
{
    char *text = lines[number % PLACES].text;

    lines[number % PLACES].text = NULL;
    return text;
}

void gl_audit_submission(const struct gl_request *request, struct gl_decision *decision)
{
    if (!decision->audit.text[0])
        return;

    char *text = line_of("asked for", request, decision);
    char *oldest = NULL;
    time_t now = time(NULL);
    struct gl_tag earlier;

    /* The tag from another cluster of a federation stays as it is. */
    if (!decision->tagged && gl_tag_find(request->admin_comment, &earlier, NULL)) {
        log_line(0, &text);
        return;
    }
    pthread_mutex_lock(&lock);
    /* Numbers start from the clock, so that a job from before a restart has none of them. */
    if (!next)
        first = next = (uint32_t)now << 10 | 1;
    if (next - first == PLACES)
        oldest = take(first++);
    lines[next % PLACES] = (struct waiting){text, now};
    decision->tag.audit = next++;
    pthread_mutex_unlock(&lock);
    decision->tag.mode = GL_MODE_AUDIT;
    decision->tagged = true;
    log_line(0, &oldest);
}

void gl_audit_update(uint32_t job_id, const struct gl_request *request,
                     const struct gl_decision *decision)
{
    char *text = decision->audit.text[0] ? line_of("updated to", request, decision) : NULL;

    log_line(job_id, &text);
}

void gl_audit_found_job(uint32_t job_id, const char *admin_comment)
{
    struct gl_tag tag;

    if (!gl_tag_find(admin_comment, &tag, NULL) || !tag.audit)
        return;
    pthread_mutex_lock(&lock);
    char *text = tag.audit - first < next - first ? take(tag.audit) : NULL;
    pthread_mutex_unlock(&lock);
    log_line(job_id, &text);
}

void gl_audit_expire(void)
{
    time_t oldest = time(NULL) - WAIT_SECONDS;

    for (bool is_over = true; is_over;) {
        pthread_mutex_lock(&lock);
        const struct waiting *line = &lines[first % PLACES];
        is_over = first != next && (!line->text || line->since < oldest);
        char *text = is_over ? take(first++) : NULL;
        pthread_mutex_unlock(&lock);
        log_line(0, &text);
    }
}
