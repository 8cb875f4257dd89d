/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs `where` from an MPI rank, which passes on the affinity that MPI_Init has left it. */
#include <mpi.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    char *words[] = {"where", NULL};
    int status = 1;
    int ranks = 0;
    pid_t child;

    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    /* Ranks that did not find each other each count one. */
    if (ranks > 1 && posix_spawnp(&child, words[0], NULL, NULL, words, environ) == 0)
        waitpid(child, &status, 0);
    MPI_Finalize();
    return status != 0;
}
