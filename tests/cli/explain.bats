# SPDX-License-Identifier: GPL-2.0-or-later
# gpu-locality explain, on saved node shapes. tests/cluster/explain.bats holds it against Slurm.

bats_require_minimum_version 1.5.0

setup() {
    PATH=${GL_BUILD:-$PWD/build}:$PATH
    unset "${!SLURM_@}" "${!SBATCH_@}"
    export SLURM_CONF=$BATS_TEST_TMPDIR/slurm.conf
    cp tests/cli/two-nodes.shapes "$BATS_TEST_TMPDIR/shapes"
    cd "$BATS_TEST_TMPDIR" || return
    echo SlurmctldHost=localhost >slurm.conf
    printf '%s\n' '# lab' 'PartitionName=gpu SingleNode=yes' 'CpusPerGpu=auto MaxCpusPerGpu=6' \
        >gpu_locality.conf
    printf '%s\n' '#!/bin/sh' '#SBATCH --partition gpu' '' '#SBATCH --gpus=2 --time=5 # a pair' \
        '#SBATCH --gpu-locality=socket' >job.sh
}

explain() {
    gpu-locality explain --shapes shapes "$@"
}

# has JQ-TEST EXPLAIN-ARGUMENT...
has() {
    run --separate-stderr explain --json "${@:2}"
    jq -e ".parts[0] | $1" <<<"$output"
}

# fails_with STATUS TEXT COMMAND...: one line on stderr, and nothing on stdout.
fails_with() {
    run "-$1" --separate-stderr "${@:3}"
    [[ -z $output && ${stderr:?} == "gpu-locality: "*"$2"* && $stderr != *$'\n'* ]]
}

@test "it shows the request before and after, and the line behind each change" {
    run -0 explain --gpus=2
    grep -E '^\* nodes, at most +- +1$' <<<"$output"
    grep -E '^  -N1 +SingleNode, .*/gpu_locality.conf:2$' <<<"$output"
    has '.before.max_nodes == null and .after.max_nodes == 1 and
        any(.changes[]; .cause == "CpusPerGpu" and .line == 3)' --gpus=2
}

@test "a refusal has its line, and the status is 1" {
    run -1 explain --gpus=1 -c7
    [[ $output == *'Refused: '*'by MaxCpusPerGpu, '*'gpu_locality.conf:3' ]]
    has '.after == null and .refusal.line == 3' --gpus=1 -c7
}

@test "another rules file and another user can be tried" {
    echo 'User=nobody SingleNode=yes' >other
    has '.changes == []' --rules other --user root --gpus=2
    has '.changes[0].file == "other"' --rules other --user nobody --gpus=2
    has '.changes == []' --rules /dev/null --gpus=2
    fails_with 2 'no user "no one"' explain --user 'no one' --gpus=2
}

@test "the command line wins over the environment, and that over the script" {
    has '.before.tres_per_job == "gres/gpu:2"' job.sh
    SBATCH_GPUS=3 has '.before.tres_per_job == "gres/gpu:3"' job.sh
    SBATCH_GPUS=3 has '.before.tres_per_job == "gres/gpu:1"' -G1 job.sh
    SLURM_GPU_LOCALITY=none has '.tag.level == "socket"' job.sh
    SLURM_GPU_LOCALITY=none has '.tag.level == "none"' -G1
}

@test "options that do not concern us are passed over, a site's own with a word" {
    has '.before.tasks == null' --mail-type END -J -n3 --wrap 'srun -n4 true' -G1
    [ -z "$stderr" ]
    has '.before.tres_per_job == "gres/gpu:2"' --container-image ubuntu job.sh
    [[ $stderr == *'--container-image ubuntu is passed over'* ]]
}

@test "a script gives the same answer however it was saved" {
    local clean edit
    clean=$(explain --json job.sh)
    # shellcheck disable=SC2016
    for edit in 's/$/\r/' '1s/^/\xef\xbb\xbf/' 's/ /\t/g' 's/$/ \t/' '1!s/^#S/\n&/' \
        's/$/\r/; 1s/^/\xef\xbb\xbf/' '$s/socket/SOCKET/'; do
        sed "$edit" job.sh >saved.sh
        diff -i <(explain --json saved.sh) - <<<"$clean"
    done
    printf %s "$(<job.sh)" >saved.sh
    [ "$(explain --json saved.sh)" = "$clean" ]
    [ "$(sed n job.sh | explain --json -)" = "$clean" ]
}

@test "a rules file gives the same answer however it was saved" {
    local clean edit
    clean=$(explain --json job.sh)
    for edit in 's/$/\r/' 's/ /\t/g' 's/.*/\L&/' 's/[A-Za-z]*=/\U&/g' '1s/^/\xef\xbb\xbf/'; do
        sed -i "$edit" gpu_locality.conf
        [ "$(explain --json job.sh)" = "$clean" ]
    done
    truncate -s -2 gpu_locality.conf
    [ "$(explain --json job.sh)" = "$clean" ]
}

@test "what sbatch would refuse or ignore in a script is named, with its line" {
    local edit expected
    while IFS='|' read -r edit expected; do
        sed "$edit" job.sh >saved.sh
        run --separate-stderr explain saved.sh
        [[ $stderr == *"saved.sh:${expected# }"* ]]
    done <<'END'
s/$/\r/                | 1: sbatch will refuse this script for its CRLF
1s/^/\xef\xbb\xbf/     | 1: sbatch will refuse this script for its byte order mark
1d                     | 1: sbatch will refuse this script unless it starts with #!
4s/SBATCH/sbatch/      | 4: sbatch ignores this line: write #SBATCH in capitals
4s/^/ /                | 4: sbatch ignores an #SBATCH line that is indented
3s/^/cd/               | 4: sbatch ignores an #SBATCH line that comes after the first command
4s/--gpus/--GPUS/      | 4: --GPUS=2
4s/--gpus/–gpus/       | 4: –gpus=2 is not an option
4s/gpus=2/gpus = 2/    | 4: 2 is not an option
4s/=2/="2/             | 4: a quote is not closed
5s/socket/sockit/      | 5: --gpu-locality=sockit: wrong value
4s/time=5/mem=1.5G/    | 4: --mem=1.5G: wrong value
END
}

@test "a script that is missing, empty, too large or not text gets one line" {
    : >empty
    truncate -s 5M large
    iconv -t UTF-16 job.sh >wide
    tr '\n' '\r' <job.sh >mac
    mkfifo pipe
    fails_with 3 'absent: ' explain absent
    fails_with 3 'a directory' explain .
    fails_with 3 'a pipe' explain pipe
    fails_with 3 'limit is 4 MiB' explain large
    fails_with 3 'limit is 4 MiB' explain - </dev/zero
    fails_with 3 UTF-16 explain wide
    fails_with 2 'the script is empty' explain empty
    fails_with 2 'the lines end in CR' explain mac
}

@test "a request that sbatch would not send gets one line" {
    fails_with 2 'no partition "gup"' explain -p gup -G1
    fails_with 2 'exclude each other' explain --mem=1G --mem-per-gpu=1G -G1
    fails_with 2 'too large a count' explain --gpus=99999999999999999999999
    fails_with 2 'is ambiguous' explain --gpus-per=1
    fails_with 2 "give sbatch's options" explain
    fails_with 2 'give an id' gpu-locality explain --job twelve
}

@test "shapes that are cut short, and broken rules, give no answer" {
    echo CpuPerGpu=4 >broken
    fails_with 3 'broken:1: unknown key' explain --rules broken -G1
    sed -i '$d' shapes
    fails_with 3 'shapes: ' explain -G1
}

@test "where the site's rules cannot be read, it does not say that there are none" {
    mkdir conf-cache
    cp slurm.conf conf-cache
    SLURM_CONF=$PWD/conf-cache/slurm.conf fails_with 3 "cannot read the site's rules" explain -G1
    SLURM_CONF=$PWD/absent/slurm.conf fails_with 3 "cannot read the site's rules" explain -G1
    rm gpu_locality.conf
    has '.changes == []' -G2
    [ -z "$stderr" ]
    echo SlurmctldHost=elsewhere >slurm.conf
    has '.changes == []' -G2
    [[ $stderr == *'cannot tell whether the site has rules'* ]]
}

@test "a script's text cannot steer the terminal or break the JSON" {
    printf '#SBATCH -A "\033[2J\xff"\n' >>job.sh
    run -0 explain job.sh
    [[ $output == *account* && $output != *$'\033'* ]]
    has '.before.account == "\u001b[2J\ufffd"' job.sh
}

@test "a job that needs hundreds of nodes gets the rule's CPUs" {
    sed -i -E 's/^NodeName=[^ ]+/NodeName=g[1-300]/' shapes
    has 'any(.changes[]; .cause == "CpusPerGpu")' --gpus-per-task=1 -n1000
}
