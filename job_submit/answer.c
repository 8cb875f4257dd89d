/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "job_submit/answer.h"

#include <slurm/slurm_errno.h>

#include "job_submit/slurmctld.h"
#include "job_submit/text.h"

void gl_answer_tell(char **message, const char *lead, const char *text)
{
    if (!message)
        return;

    struct gl_span said = gl_span_of(*message);
    struct gl_span pieces[] = {said, gl_span_of(said.length ? "\n" : ""),
                               gl_span_of("gpu-locality: "), gl_span_of(lead), gl_span_of(text)};

    gl_text_replace(message, pieces, sizeof pieces / sizeof *pieces);
}

int gl_answer(const struct gl_request *request, const struct gl_decision *decision, char **message)
{
    if (decision->log.text[0])
        slurm_info("gpu-locality: uid %u: %s", request->uid, decision->log.text);
    if (decision->refused) {
        slurm_info("gpu-locality: uid %u: refused: %s", request->uid, decision->refusal.text);
        gl_answer_tell(message, "", decision->refusal.text);
        if (decision->help)
            gl_answer_tell(message, "", decision->help);
        /* Slurm's own answer to a job that can never run. The partition's ends in "now". */
        return ESLURM_REQUESTED_NODE_CONFIG_UNAVAILABLE;
    }
    if (decision->storage.typeable.text[0])
        gl_answer_tell(message, "set ", decision->storage.typeable.text);
    if (gl_wait_notice(decision))
        gl_answer_tell(message, "", gl_wait_notice(decision));
    for (size_t i = 0; i < decision->note_count; i++)
        gl_answer_tell(message, "", decision->notes[i].text);
    return SLURM_SUCCESS;
}
