/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A first rules file for this cluster. It refuses no job, and leaves slurm.conf's defaults alone.
 */
#include <stdio.h>

#include "cli/output.h"
#include "cli/report/summary.h"
#include "rules/rewrite/estimate.h"

static void write_partition(const struct gl_partition *partition, const struct gl_row *row,
                            FILE *out)
{
    bool has_sockets = false;
    bool all_have_gpus = true;
    struct gl_message name;

    for (size_t i = 0; i < partition->set_count; i++) {
        const struct gl_shape *shape = partition->sets[i].shape;

        has_sockets |= shape->gpus && gl_has_choice_of_socket(&(struct gl_form){0}, shape);
        all_have_gpus &= shape->gpus > 0;
    }
    gl_message_set(&name, "%s", partition->name);
    if (partition->no_tres) {
        fprintf(out, "# Partition %s needs SelectType=select/cons_tres.\n", name.text);
        return;
    }
    fprintf(out, "PartitionName=%s SingleNode=yes", name.text);
    if (!partition->whole_nodes && !partition->def_cpus_per_gpu)
        fputs(" CpusPerGpu=auto", out);
    if (!partition->whole_nodes && partition->counts_memory && !partition->def_mem_per_gpu)
        fputs(" MemPerGpu=auto", out);
    fputs(has_sockets ? " Locality=socket@120\n" : "\n", out);
    if (row->strands_without_gpus && all_have_gpus)
        fprintf(out,
                "# Jobs without GPUs strand GPUs there. To refuse them:\n"
                "#PartitionName=%s RequireGpu=yes\n",
                name.text);
}

char *gl_starting_rules(const struct gl_summary *summary)
{
    const struct gl_cluster *cluster = summary->state->cluster;
    char *text = NULL;
    size_t length = 0;

    if (!cluster)
        return NULL;

    FILE *out = gl_need(open_memstream(&text, &length));

    fputs("# gpu_locality.conf, beside slurm.conf\n"
          "# Mode=audit only logs what the rules would do; Mode=enforce does it.\n"
          "PartitionName=DEFAULT Mode=audit\n",
          out);
    /* The first rows are the cluster's partitions, in their order. */
    for (size_t i = 0; i < cluster->partition_count; i++) {
        if (summary->partitions[i].has_gpus)
            write_partition(&cluster->partitions[i], &summary->partitions[i], out);
    }
    return gl_need(fclose(out) == 0 ? text : NULL);
}
