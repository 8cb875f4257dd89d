# SPDX-License-Identifier: GPL-2.0-or-later
# How replay reads and counts. tests/cluster/replay.bats compares it with a real controller.

bats_require_minimum_version 1.5.0

setup() {
    export SLURM_CONF=$BATS_TEST_TMPDIR/slurm.conf
    month=tests/cli/month.sacct
    rules=$BATS_TEST_TMPDIR/rules
    printf '%s\n' 'Mode=audit CpusPerGpu=auto Locality=socket@30' 'MaxCpusPerGpu=4 RequireGpu=yes' \
        'MaxMemPerGpu=auto' >"$rules"
}

replay() {
    "$GL_BUILD/gpu-locality" replay --shapes tests/cli/two-nodes.shapes --rules "$rules" "$@"
}

# job REQTRES NAME LINE: a file of one job.
job() {
    head -n1 "$month"
    printf '9|u|lab|gpu||60|%s,node=1||%s|%s\n' "$@"
}

# fails TEXT: on its stdin.
fails() {
    run -3 --separate-stderr replay
    # shellcheck disable=SC2154
    [[ -z $output && $stderr == *"$1"* ]]
}

@test "jobs and GPU hours are counted by effect, by line and by user, with audit as enforce" {
    replay --json "$month" | tee /dev/stderr | jq -e '
        [.jobs, .refused, .resized, .held, .unchanged] == [6, 3, 1, 1, 1] and
        [.gpu_hours | .jobs, .refused, .held] == [6.5, 2.5, 2] and
        [.rules[] | [.line, .effect, .cause, .jobs]] == [[1, "resized", "CpusPerGpu", 1],
            [1, "held", "Locality", 1], [2, "refused", "MaxCpusPerGpu", 1],
            [2, "refused", "RequireGpu", 1], [3, "refused", "MaxMemPerGpu", 1]] and
        [.users[] | [.user, .refused, .gpu_hours]] == [["bob", 2, 2.5], ["cy", 1, 0]] and
        [.unknown[] | select(.kind == "totals" or .kind == "lost_partition").jobs] == [3, 1]'
    run -0 replay <"$month"
    [[ $output == *' 3          2.5  refused'*'bob: partition gpu allows at most 4 CPUs'* ]]
    [ "$(replay --refused "$month" | cut -d' ' -f1 | xargs)" = '2 3_1 4' ]
}

@test "the same jobs, saved in another way, give the same answer" {
    replay --json "$month" >"$BATS_TEST_TMPDIR/answer"
    for edit in 's/$/\r/' '1s/^/\xef\xbb\xbf/' 's/|/\t/g' 's/|/ ; /g' 's/$/|/' '1s/.*/\L&/' G \
        '1iJobs of May' 's/=20G/=20480M/g' 's/=20G/=20971520K/g' \
        's/^\([^|]*\)|\([^|]*\)|/\2|\1|/' '1h;4G' 's/|wide|/|wi|de|/' 's/ bash$/ bash\na|b\n\nc/' \
        's/Raw//; s/|3600|/|01:00:00|/; s/|7200|/|0-02:00:00|/; s/|\(1800\)|/|30:00|/;
            s/|60|/|01:00|/; s/|900|/|15:00|/'; do
        echo "$edit"
        sed "$edit" "$month" | replay --json | diff "$BATS_TEST_TMPDIR/answer" -
    done
}

@test "a command line counts as far as its options are certain, and the totals for the rest" {
    while IFS=';' read -r refused totals line; do
        echo "$line"
        [ "$(job "$totals" name "$line" | replay --json | jq .refused)" = "$refused" ]
    done <<'END'
1;cpu=1,gres/gpu=1;/usr/bin/srun -G1 --cpus-per-g 5 python
0;cpu=1,gres/gpu=1;srun --gres gpu:1 python -c 16
0;cpu=1,gres/gpu=1;sbatch -G1 --wrap=python -c 16
0;cpu=1,gres/gpu=1;sbatch job.sh -c16
1;cpu=16,gres/gpu=1;sbatch -G1 --wrap=sleep 9 -c16
1;cpu=16,gres/gpu=1;sbatch -J my job -G1 -c16 job.sh
1;cpu=16,gres/gpu=1;srun -G1 --mpi pmix -c16 a.out
1;cpu=16,gres/gpu=1;sbatch -c2 job.sh
0;cpu=2,gres/gpu=1;srun -c2 gpus-from-a-variable
0;cpu=1,gres/gpu=1,mem=15.63G;sbatch job.sh
END
}

@test "what is not sacct's output, or lacks a column, is named" {
    fails 'no header with JobID' </dev/null
    sed 1d "$month" | fails 'without -n'
    tr '|' ' ' <"$month" | fails 'run sacct with -P'
    tr '|' , <"$month" | fails 'delimiter "," is also in'
    tr '\n' '\r' <"$month" | fails 'CR alone'
    iconv -t UTF-16 "$month" | fails 'NUL byte'
    fails 'NUL byte' </dev/zero
    cut -d'|' -f1,3-6 "$month" | fails 'lacks User,ReqTRES'
    echo 'QOS=long MaxCpusPerGpu=no' >>"$rules"
    fails 'lacks QOS, which the rules select by' <"$month"
    run -3 replay no-such-file
    run -2 replay one two
}

@test "a malformed line is named and left out, and the rest is counted" {
    for pair in 's/|7200|/||/:no elapsed time' \
        's/|7200|/|2h|/:no such ElapsedRaw: "2h"' '4s/cpu=8/cpu=x/:ReqTRES has "cpu=x"' \
        '4s/|7200.*//:it has 5 fields, and the header has 10' '4s/gpu=1/gpu=99999999999/:too large'; do
        run -1 --separate-stderr replay --json <(sed "${pair%%:*}" "$month")
        [[ $stderr == *":4: "*"${pair#*:}"* ]]
        jq -e '.jobs == 5 and .malformed_lines == 1' <<<"$output"
    done
}

@test "names and users stay text in the terminal and in JSON" {
    job cpu=1 $'a"\\\e[2J\xc2\x9b\xff%s' 'sbatch x' | sed $'s/|u|/|u\e]0;x\a|/' >"$BATS_TEST_TMPDIR/odd"
    for mode in '' --refused; do
        run -0 replay $mode "$BATS_TEST_TMPDIR/odd"
        [[ $output == *'u?]0;x?'* && $output != *$'\e'* && $output != *$'\xc2\x9b'* ]]
    done
    replay --json "$BATS_TEST_TMPDIR/odd" | jq -e '.users[0].user == "u\u001b]0;x\u0007"'
    replay --json --refused "$BATS_TEST_TMPDIR/odd" | jq -e '.name == "a\"\\\u001b[2J\u009b\ufffd%s"'
}

@test "Group matches a user whom the group lists, and one whose primary group it is" {
    unshare --map-root-user --mount true || skip 'no mount namespace for a group file of its own'
    printf '%s\n' 'staff:x:50:nobody,daemon' "own:x:$(id -g bin):" >"$BATS_TEST_TMPDIR/group"
    printf '%s\n' MaxCpusPerGpu=4 'Group=staff,own MaxCpusPerGpu=no' >"$rules"
    # shellcheck disable=SC2016
    { head -n1 "$month" && printf '1|%s|lab|gpu||60|cpu=8,gres/gpu=1|||\n' daemon bin sys; } |
        unshare --map-root-user --mount sh -c 'mount --bind "$0" /etc/group && exec "$@"' \
            "$BATS_TEST_TMPDIR/group" "$GL_BUILD/gpu-locality" replay --json --rules "$rules" \
            --shapes tests/cli/two-nodes.shapes | jq -e '.jobs == 3 and [.users[].user] == ["sys"]'
}

@test "a script that got whole nodes shows how it asked for memory" {
    echo MaxMemPerGpu=10G >"$rules"
    while IFS=';' read -r refused asked got; do
        echo "$asked $got"
        printf '%s\n' 'JobID|User|Partition|ElapsedRaw|ReqTRES|AllocTRES' \
            "9|u|gpu|60|cpu=2,gres/gpu=1,node=1,mem=$asked|cpu=16,gres/gpu=4,node=1,mem=$got" |
            replay --json | jq -e ".refused == $refused"
    done <<'END'
0;12G;12G
1;12G;48G
1;6G;48G
0;4G;32G
0;200M;1600M
END
}
