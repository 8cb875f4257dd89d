# SPDX-License-Identifier: GPL-2.0-or-later
# gpu-locality plan. The real machines are LLNL/mpibind's topo-xml/, looked for in GL_TOPOLOGIES.

bats_require_minimum_version 1.5.0

# Two sockets of four cores. CPU n + 8 is the other thread of CPU n, and GPUs 0 and 1 are on socket 1.
setup_file() {
    local gpu='<object type="PCIDev" gp_index="9&" pci_busid="0000:&:00.0" pci_type="0302 [10de:20b0] [10de:0000] a1"/>'
    gpus() { printf '%s\n' "$@" | sed "s|.*|$gpu|" | tr -d '\n'; }
    lstopo-no-graphics --input 'pack:2 [numa] core:4 pu:2(indexes=2*8:1*2)' --of xml |
        sed -e "/\"Package\" os_index=\"0\"/a $(gpus 81 82)" \
            -e "/\"Package\" os_index=\"1\"/a $(gpus 11 12)" >"$BATS_FILE_TMPDIR/node.xml"
}

setup() {
    PATH=${GL_BUILD:-$PWD/build}:$PATH
    top=$PWD
    real=$(realpath -m "${GL_TOPOLOGIES:-../shared/topologies}")
    cd "$BATS_TEST_TMPDIR" || return
    cp "$BATS_FILE_TMPDIR/node.xml" .
}

need_real_machines() {
    [[ -d $real ]] || skip "no XML of real machines in GL_TOPOLOGIES"
}

plan() {
    gpu-locality plan --topology node.xml "$@"
}

# tasks FILTER OPTION...: what jq makes of each task, in one line.
tasks() {
    plan --json "${@:2}" | jq -r "[.tasks[] | $1] | join(\" \")"
}

# refused STATUS TEXT OPTION...: with one line on stderr, and nothing on stdout.
refused() {
    run "-$1" --separate-stderr gpu-locality plan "${@:3}"
    echo "${stderr:?}"
    [[ -z $output && $stderr == gpu-locality*"$2"* && $stderr != *$'\n'* ]]
}

# as_in_manual OPTION: the example of launch.md that has it prints what the page says.
as_in_manual() {
    sed -n "/^\$ gpu-locality plan .*$1/,/^\x60/p" "$top/docs/launch.md" >example
    [ -s example ]
    diff <(sed '1d; $d' example) <(bash -c "$(sed -n '1s/^. //p' example)")
}

@test "every real machine gets right plans" {
    need_real_machines
    for file in "$real"/*.xml; do
        run -0 --separate-stderr "$top/tests/cli/judge_plan.py" "$file"
        [[ $output == '24 plans for '[0-9]*' GPUs' ]]
    done
}

@test "on eas-tioga, each of 8 tasks gets its own GPU's cache group, at either level" {
    need_real_machines
    cp -f "$real/eas-tioga.xml" node.xml
    for level in socket numa; do
        run -0 tasks .cpus -n8 -c8 --gpu-locality=$level
        [ "$output" = '48-51,112-115 56-59,120-123 16-19,80-83 24-27,88-91 0-3,64-67 8-11,72-75 32-35,96-99 40-43,104-107' ]
    done
}

@test "each GPU of a real machine has the nearest card of its fabric, which the pictures show" {
    need_real_machines
    while read -r file cards; do
        cp -f "$real/$file.xml" node.xml
        [ "$(tasks .nic)" = "$cards" ]
        plan --svg=plan.svg | grep -F "[NIC ${cards%% *}]"
        grep -q ">NIC ${cards%% *}<" plan.svg
    done <<END
eas-tioga hsi0 hsi0 hsi1 hsi1 hsi2 hsi2 hsi3 hsi3
coral-lassen mlx5_0 mlx5_1 mlx5_2 mlx5_3
cts1-pascal mlx5_0 mlx5_0
END
}

@test "on coral-lassen, the GPUs' own memory is no task's NUMA node" {
    need_real_machines
    run -0 gpu-locality plan --json --topology "$real/coral-lassen.xml" --gpu-locality=numa
    [ "$(jq -c '[.gpus[].numa]' <<<"$output")" = '[0,0,8,8]' ]
}

@test "the pictures of real machines are ASCII within 80 columns, and the SVG is well formed" {
    need_real_machines
    for file in "$real"/*.xml; do
        for step in -n1 '-n18 -c2' -n300; do
            # shellcheck disable=SC2086
            gpu-locality plan --topology "$file" $step --gpu-locality=numa --svg=plan.svg >text
            run -1 env LC_ALL=C grep -E '.{81}|[^ -~]' text
            run -1 grep -vxE '[^|+].*|[|+].{78}[|+]|. next cache|' text
        done
        python3 -c 'import xml.dom.minidom as m; m.parse("plan.svg")'
    done
}

@test "the picture has sockets, NUMA nodes, CPUs, GPUs and tasks, and marks who is far" {
    as_in_manual --step-cpus
}

@test "the JSON is as the manual shows it" {
    as_in_manual --json
}

@test "JSON has the kernel's CPU numbers, and GPUs in PCI order" {
    run -0 tasks '"\(.task):\(.cpus):\(.gpus):\(.local)"' -n4 -c2
    [ "$output" = '0:6,14:[0]:true 1:4,12:[1]:true 2:1,9:[2]:true 3:0,8:[3]:true' ]
}

@test "map= says which GPU a task takes where there are more tasks" {
    [ "$(tasks '.gpus[0]' -n8 -c2)" = '0 1 2 3 0 1 2 3' ]
    [ "$(tasks 'select(.local).gpus[0]' -n8 -c2 --gpu-locality=map=block)" = '0 0 1 1 2 2 3 3' ]
}

@test "level none shows what Slurm alone would do" {
    [ "$(tasks .locality -n4 -c2 --gpu-locality=none)" = 'far local local far' ]
}

@test "without options there is a task for each GPU, as wide as fits beside it" {
    [ "$(tasks .cpus)" = '4-5,12-13 6-7,14-15 0-1,8-9 2-3,10-11' ]
    [ "$(tasks .cpus --gpus=2)" = '6-7,14-15 4-5,12-13' ]
    [[ $(plan --gpus=2) == 'node.xml: -n2 -c4 '* ]]
}

@test "tasks that share the whole node get even shares of it, even if one is then far" {
    [ "$(tasks '"\(.cpus):\(.locality)"' --gpus=2 --exclusive)" = '0-3,8-11:far 4-7,12-15:local' ]
}

@test "options choose the step's GPUs and threads" {
    [ "$(tasks '.gpus | tostring' --gpus=2)" = '[0] [1]' ]
    [ "$(tasks '.gpus | tostring' -G1 --step-gpus=2-3)" = '[2]' ]
    [ "$(tasks '"\(.gpus):\(.cpus)"' --gpus-per-task=2 -c4 --threads-per-core=1)" = '[0,1]:4-7 [2,3]:0-3' ]
}

@test "with fewer tasks than GPUs, a task keeps its CPUs and is not said to be beside its GPU" {
    [ "$(tasks '"\(.cpus):\(.locality)"' -n2 -c2)" = '0,8:spread 4,12:spread' ]
    run -0 plan -n2 -c2 --gpu-locality=socket,strict
    [[ $output == *'0 of 2 tasks on the socket of their GPU, 2 spread'* ]]
}

@test "a machine that tells no locality moves nothing, and says so" {
    lstopo-no-graphics --input 'pack:2 [numa] core:2 pu:1' --of xml |
        sed "/\"Package\" os_index=\"0\"/i $(grep -o '<object type="PCIDev"[^>]*>' node.xml | head -n1)" >blind.xml
    run -0 gpu-locality plan --topology blind.xml -n2
    [[ $output == *'socket unknown'*'the machine does not say where its GPU is' ]]
}

@test "strict fails where a task stays far" {
    run -1 --separate-stderr plan -n4 -c2 --step-cpus=0-3,8-11 --gpu-locality=socket,strict
    [ "$stderr" = 'gpu-locality: strict would end the step: 2 of 4 tasks beside no GPU' ]
}

@test "the SVG has every CPU and the far tasks, and a file's name stays text" {
    cp node.xml $'<a&b>\e\xff.xml'
    gpu-locality plan --topology ./\<* -n4 -c2 --gpu-locality=none --svg=- >plan.svg
    python3 -c 'import xml.dom.minidom as m; m.parse("plan.svg")'
    [ "$(grep -c '<title>CPU ' plan.svg)" = 16 ]
    [ "$(grep -c '<rect class="far"' plan.svg)" = 4 ]
}

@test "colour is for a terminal, unless NO_COLOR is set" {
    on_terminal() {
        TERM=xterm python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' \
            gpu-locality plan --topology node.xml </dev/null
    }
    [[ $(NO_COLOR='' on_terminal) == *$'\e[32m'* ]]
    [ "$(NO_COLOR=1 on_terminal | tr -d '\r')" = "$(plan)" ]
    [[ $(plan) != *$'\e'* ]]
}

@test "without a file it plans for this machine" {
    run -0 gpu-locality plan --json -n1
    [ "$(jq -r '.tasks[0].cpus' <<<"$output")" = "$(</sys/devices/system/cpu/online)" ]
}

@test "XML from a pipe, or saved with CRLF and a byte order mark, gives the same plan" {
    expected=$(plan --json)
    [ "$(gpu-locality plan --json --topology <(cat node.xml))" = "$expected" ]
    sed -i -e '1s/^/\xef\xbb\xbf/' -e 's/$/\r/' node.xml
    [ "$(plan --json)" = "$expected" ]
    [ "$(HWLOC_LIBXML=0 plan --json)" = "$expected" ]
}

@test "a missing, empty or malformed file gets one line" {
    : >empty.xml
    head -c 1000 node.xml >cut.xml
    echo '<html/>' >other.xml
    truncate -s 65M large.xml
    sed '/<topology/s/version="[^"]*"/version="9.0"/' node.xml >later.xml
    refused 3 'absent.xml: No such file' --topology absent.xml
    refused 3 'empty.xml: the file is empty' --topology empty.xml
    refused 3 '.: Is a directory' --topology .
    refused 3 'large.xml: larger than 64 MiB' --topology large.xml
    for file in cut.xml other.xml later.xml; do
        refused 3 "$file: not a topology" --topology $file
    done
    refused 3 'cannot write no/plan.svg' --topology node.xml --svg=no/plan.svg
}

@test "a step that does not fit is refused with the numbers" {
    refused 1 '4 tasks of 5 CPUs need 20, and there are 16' --topology node.xml -n4 -c5
    refused 1 '3 tasks of 2 GPUs need 6, and there are 4' --topology node.xml -n3 --gpus-per-task=2
    refused 1 '--gpus: there are only 4' --topology node.xml --gpus=5
    refused 1 'the machine has only CPUs 0-15' --topology node.xml --step-cpus=16
    refused 1 'the machine has 4 GPUs' --topology node.xml --step-gpus=4
}

@test "a wrong command line is refused with the cause" {
    refused 2 'a number from 1 to 4096, not "0"' -n0
    refused 2 'not "99999999999999999999"' -c 99999999999999999999
    refused 2 'a list such as' --step-cpus=3-1
    refused 2 numa --gpu-locality=nuam
    refused 2 'name a file with --topology' node.xml
    refused 2 'both want stdout' --json --svg=-
}
