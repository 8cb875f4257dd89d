/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What slurmctld exports to its plugins, but Slurm's installed headers do not declare. */
#ifndef GL_JOB_SUBMIT_SLURMCTLD_H
#define GL_JOB_SUBMIT_SLURMCTLD_H

#include <slurm/slurm.h>
#include <slurm/slurmdb.h>
#include <stdbool.h>
#include <stddef.h>
#include <time.h>

#include "controller/compat.h"

struct job_record; /* its layout changes with every release: only record.c looks inside */

extern slurm_conf_t slurm_conf;
extern int backup_inx;      /* this controller's place among the SlurmctldHost lines */
extern time_t control_time; /* when it took charge, or 0 */
extern char *default_part_name;
extern time_t last_node_update;
extern time_t last_part_update;
extern time_t last_resv_update;

void slurm_error(const char *format, ...) __attribute__((format(printf, 1, 2)));
void slurm_info(const char *format, ...) __attribute__((format(printf, 1, 2)));
void slurm_verbose(const char *format, ...) __attribute__((format(printf, 1, 2)));
void slurm_debug(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Slurm's allocator, which owns every string of a job description. It aborts rather than fail. */
void *slurm_xcalloc(size_t count, size_t size, bool clear, bool may_fail, const char *file,
                    int line, const char *function);

/* The path of a file beside slurm.conf. */
char *slurm_get_extra_conf_path(const char *name);

/* False for a pending job, and for one whose nodes are still booting. */
bool test_job_nodes_ready(struct job_record *job);

job_desc_msg_t *copy_job_record_to_job_desc(struct job_record *job);
void slurm_free_job_desc_msg(job_desc_msg_t *description);

/* These read the controller's cache of the accounting database. */
extern void *acct_db_conn;
extern uint16_t accounting_enforce;
extern char **assoc_mgr_tres_name_array;
extern uint32_t g_tres_count;
enum assoc_mgr_lock_level {
    ASSOC_MGR_NO_LOCK,
    ASSOC_MGR_READ_LOCK,
};
struct assoc_mgr_locks {
    enum assoc_mgr_lock_level assoc, file, qos, res, tres, user, wckey;
};
void assoc_mgr_lock(struct assoc_mgr_locks *locks);
void assoc_mgr_unlock(struct assoc_mgr_locks *locks);
int assoc_mgr_fill_in_user(void *database, slurmdb_user_rec_t *user, int enforce,
                           slurmdb_user_rec_t **found, bool locked);
int assoc_mgr_fill_in_assoc(void *database, slurmdb_assoc_rec_t *association, int enforce,
                            slurmdb_assoc_rec_t **found, bool locked);
int assoc_mgr_fill_in_qos(void *database, slurmdb_qos_rec_t *qos, int enforce,
                          slurmdb_qos_rec_t **found, bool locked);
void assoc_mgr_get_default_qos_info(slurmdb_assoc_rec_t *association, slurmdb_qos_rec_t *qos);

#endif
