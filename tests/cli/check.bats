# SPDX-License-Identifier: GPL-2.0-or-later
# gpu-locality check, with no controller.

bats_require_minimum_version 1.5.0

setup() {
    PATH=${GL_BUILD:-$PWD/build}:$PATH
    export SLURM_CONF=$BATS_TEST_TMPDIR/slurm.conf
    cd "$BATS_TEST_TMPDIR" || return
}

# warnings_of LINE...
warnings_of() {
    printf '%s\n' "$@" >conf
    gpu-locality check --json conf | jq -r '.warnings[] | "\(.line): \(.cause)"'
}

@test "a valid file passes, and check says what it could not compare" {
    printf '%s\n' SingleNode=yes 'NodeName=g1 GpusPerSocket=3,1' >conf
    run -0 --separate-stderr gpu-locality check conf
    [ "$output" = 'gpu-locality: conf is valid: 2 rules, 0 warnings' ]
    [[ ${stderr:?} == 'gpu-locality: not compared with the cluster: '* ]]
}

@test "every error comes as file:line: cause, and the status is 1" {
    printf '%s\n' '# lab' CpuPerGpu=4 'Include part' >conf
    echo MemPerGpu=4Q >part
    run -1 gpu-locality check conf
    [ "${#lines[@]}" = 2 ]
    [ "${lines[0]}" = 'conf:2: unknown key "CpuPerGpu"; did you mean "CpusPerGpu"?' ]
    [[ ${lines[1]} == 'part:1: MemPerGpu: "4Q" has an unknown unit'* ]]
}

@test "--json has the place and the cause apart, whatever bytes they hold" {
    printf '\n\xff\x1b"=1\n' >'a:1: b'
    run -1 gpu-locality check --json 'a:1: b'
    jq -e '.valid == false and (.errors | length) == 1 and .errors[0].file == "a:1: b" and
        .errors[0].line == 2 and (.errors[0].cause | startswith("unknown key"))' <<<"$output"
}

@test "without FILE it reads the one beside slurm.conf, where a missing one means no rules" {
    run -0 gpu-locality check
    [[ $output == *'gpu_locality.conf does not exist, so there are no rules' ]]
    : >gpu_locality.conf
    run -0 gpu-locality check
    [[ $output == *'gpu_locality.conf is empty, so there are no rules' ]]
    echo Mode=on >gpu_locality.conf
    run -1 gpu-locality check
}

@test "a file that is missing, a pipe or UTF-16 gets one line" {
    run -3 gpu-locality check absent
    [ "$output" = 'gpu-locality: cannot read absent: No such file or directory' ]
    mkfifo pipe
    run -1 timeout 60 gpu-locality check pipe
    [ "$output" = 'pipe: a pipe or a device, not a regular file' ]
    echo Mode=off | iconv -t UTF-16 >wide
    run -1 gpu-locality check wide
    [ "$output" = 'wide: the file is UTF-16 or UTF-32; save it as UTF-8' ]
}

@test "a wrong command line has status 2" {
    run -2 gpu-locality check --jsno
    run -2 gpu-locality check a b
}

@test "CRLF, a byte order mark, tabs, letter case and no final newline change no finding" {
    printf '%s\n' 'GpuType=t4 CpusPerGpu=4' '' "CpusPerGpu=8 \\" 'MaxCpusPerGpu=6' >conf
    run -0 gpu-locality check --json conf
    clean=$output
    [ "$(jq '.warnings | length' <<<"$clean")" = 2 ]
    printf '\xef\xbb\xbfgputype=t4\tCPUSPERGPU=4\r\n\r\ncpuspergpu=8 \\\r\nmaxcpuspergpu=6' >conf
    run -0 gpu-locality check --json conf
    [ "$output" = "$clean" ]
}

@test "a setting that a later line always replaces is told" {
    run warnings_of 'PartitionName=a Gpus=2,3 CpusPerGpu=4' 'PartitionName=a,b Gpus=1-4 CpusPerGpu=8'
    [[ $output == '1: CpusPerGpu has no effect: conf:2 sets it again'* ]]
    [ "$(warnings_of 'PartitionName=a,b CpusPerGpu=8' 'PartitionName=a CpusPerGpu=4')" = '' ]
    [ "$(warnings_of 'Gpus=1-4 CpusPerGpu=8' 'Gpus=1-3 CpusPerGpu=4')" = '' ]
}

@test "a default above the cap for the same jobs is told, unless the cap is lifted" {
    run warnings_of MaxMemPerGpu=1G 'QOS=big MemPerGpu=2G'
    [ "$output" = '2: MemPerGpu=2048M is above MaxMemPerGpu=1024M for the same jobs; see conf:1' ]
    [ "$(warnings_of MaxMemPerGpu=1G 'QOS=big MemPerGpu=2G MaxMemPerGpu=no')" = '' ]
    [ "$(warnings_of 'MaxMemPerGpu=1G MemPerGpu=auto')" = '' ]
}

@test "a line that lacks its backslash, and a user who does not exist, are warnings" {
    run warnings_of User=root,no-such-user RequireGpu=yes
    [[ ${lines[0]} == '1: the line sets nothing'* ]]
    [ "${lines[1]}" = '1: this host knows no user "no-such-user"' ]
    [ "${#lines[@]}" = 2 ]
    run -0 gpu-locality check conf
    [[ ${lines[0]} == 'conf:1: warning: the line sets nothing'* ]]
}

@test "10,000 lines are compared with each other, and past that check says that it did not" {
    seq -f 'Account=a%g CpusPerGpu=4' 9999 >many
    [[ $(warnings_of 'Account=a9999 CpusPerGpu=2' 'Include many') == '1: CpusPerGpu has no effect'* ]]
    [[ $(warnings_of 'Include many' 'Include many') == *'were not compared with each other'* ]]
}

@test "check stops asking for users after 1,000 that are unknown, and says so" {
    seq -f 'User=no-such-user-%g CpusPerGpu=4' 3000 >many
    run warnings_of 'Include many'
    [ "$(grep -c 'knows no user' <<<"$output")" = 1000 ]
    [[ ${lines[-1]} == '1001: after 1000 unknown users'*'not looked up' ]]
}
