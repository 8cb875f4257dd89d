# SPDX-License-Identifier: GPL-2.0-or-later
# gpu-locality doctor on a cluster. tests/node/doctor.bats has what needs real PCI devices.

bats_require_minimum_version 1.5.0
load ../harness/cluster.bash

setup_file() {
    start_cluster 'node g1 gpus=2,2' 'node blind gpus=2,2 affinity=no started=no' \
        TaskPlugin=task/affinity 'rules SingleNode=yes'
    cp -a "$GL_CLUSTER/etc" "$BATS_FILE_TMPDIR/healthy"
}

teardown_file() {
    cluster stop
}

# Doctor judges the files, as the next restart will; so the daemons need not see each fault.
setup() {
    cd "$GL_CLUSTER/etc" || return
    mkdir ../first
}

teardown() {
    cp "$BATS_FILE_TMPDIR"/healthy/*.conf .
    rm -r ../first
}

# finds CHECK...: doctor has these findings and no other. Leaves its JSON in $output.
finds() {
    run "-$(($# > 0))" --separate-stderr gpu-locality doctor --json
    [ "$(jq -r '[.findings[].check] | join(" ")' <<<"$output")" = "$*" ]
}

# Writes each finding's lines where it says, as an admin would; then nothing may be left.
its_lines_fix_it() {
    local file line text
    while IFS=$'\t' read -r file line text; do
        if [[ $line == null ]]; then echo "$text" >>"$file"; else sed -i "${line}c$text" "$file"; fi
    done < <(jq -r '.findings[] | "\(.file)\t\(.line)\t\(.fix[0])"' <<<"$output")
    finds
}

# built_for PLUGIN TYPE OFFSET: installs a plugin whose version is that far from Slurm's.
built_for() {
    cp ../lib/*.so ../first
    printf '%s\n' '#include <slurm/slurm_version.h>' "const char plugin_name[] = \"$1\";" \
        "const char plugin_type[] = \"$2\";" \
        "const unsigned plugin_version = SLURM_VERSION_NUMBER + $3;" \
        'int slurm_spank_init(void) { return 0; }' |
        cc -shared -fPIC -x c -o "../first/$1.so" -
    sed -i "s|^PluginDir=[^:]*|PluginDir=$GL_CLUSTER/first|" slurm.conf
}

@test "on a healthy cluster it finds nothing, and changes nothing" {
    run -0 gpu-locality doctor
    [ "${lines[-1]}" = 'gpu-locality: no findings' ]
    diff -r . "$BATS_FILE_TMPDIR/healthy"
}

@test "a job_submit plugin that is not enabled is named, and the site's own are kept" {
    sed -i 's/^JobSubmitPlugins=.*/JobSubmitPlugins=lua/' slurm.conf
    run -1 gpu-locality doctor
    [[ ${lines[0]} == "$PWD/slurm.conf:"*': the job_submit plugin is not enabled'* ]]
    [ "${lines[1]}" = '  write: JobSubmitPlugins=lua,gpu_locality' ]
    finds not-enabled
    its_lines_fix_it
}

@test "a SPANK plugin that is not enabled is named, and sbatch agrees before and after the fix" {
    echo '#required spank_gpu_locality.so' >plugstack.conf
    run ! sbatch --test-only --gpus=1 --gpu-locality=socket --wrap=true
    finds not-enabled
    its_lines_fix_it
    sbatch --test-only --gpus=1 --gpu-locality=socket --wrap=true
}

@test "a plugin that comes before the site's own is named" {
    sed -i 's/^JobSubmitPlugins=.*/&,lua/' slurm.conf
    finds order
    its_lines_fix_it
    echo 'optional site.so' >>plugstack.conf
    finds order
}

@test "a SPANK line that is optional, misspelled or saved with CRLF is named" {
    echo 'optional spank_gpu_locality.so default=numa' >plugstack.conf
    finds optional
    its_lines_fix_it
    grep default=numa plugstack.conf
    echo 'required spank_gpu_locality.so defualt=numa' >plugstack.conf
    finds argument
    its_lines_fix_it
    printf 'required spank_gpu_locality.so\r\n' >plugstack.conf
    run ! sbatch --test-only --gpus=1 --gpu-locality=socket --wrap=true
    finds crlf
}

@test "a SPANK plugin for another release is named, as sbatch refuses it; a micro version is not" {
    built_for spank_gpu_locality spank 1
    finds
    sbatch --test-only --wrap=true
    built_for spank_gpu_locality spank -0x10000
    finds version
    run ! sbatch --test-only --wrap=true
}

@test "a stale copy is not named while Slurm finds a good one later in PluginDir" {
    built_for spank_gpu_locality spank -0x10000
    sed -i "s|^PluginDir=[^:]*|&:$GL_CLUSTER/lib|" slurm.conf
    finds
    sbatch --test-only --gpus=1 --gpu-locality=socket --wrap=true
}

@test "a plugin that is missing or cut short is named" {
    sed -i "s|^PluginDir=[^:]*:|PluginDir=$GL_CLUSTER/first:|" slurm.conf
    finds not-installed not-installed
    head -c 5000 ../lib/job_submit_gpu_locality.so >../first/job_submit_gpu_locality.so
    echo text >../first/spank_gpu_locality.so
    finds unloadable unloadable
}

@test "no task plugin is named, and task/cgroup that holds no cores and hides no GPUs" {
    sed -i 's|^TaskPlugin=.*|TaskPlugin=task/none|' slurm.conf
    finds task
    its_lines_fix_it
    sed -i 's|^TaskPlugin=.*|TaskPlugin=task/cgroup|' slurm.conf
    finds task devices
    its_lines_fix_it
}

@test "a select plugin that cannot place GPUs, and a broken rules file, are named" {
    sed -i 's|^SelectType=.*|SelectType=select/linear|' slurm.conf
    finds select
    its_lines_fix_it
    echo CpuPerGpu=4 >>gpu_locality.conf
    finds rules
    jq -e '.findings[0].line == 2' <<<"$output"
}

@test "Cray's select plugin is named unless cons_tres is beneath it" {
    sed -i 's|^SelectType=.*|SelectType=select/cray_aries|' slurm.conf
    run -1 --separate-stderr gpu-locality doctor --json
    jq -e 'any(.findings[]; .check == "select")' <<<"$output"
    sed -i 's|^SelectTypeParameters=|&OTHER_CONS_TRES,|' slurm.conf
    run --separate-stderr gpu-locality doctor --json
    jq -e 'all(.findings[]; .check != "select")' <<<"$output"
}

@test "slurm.conf is read through Include, in any letter case" {
    sed -i '/^JobSubmitPlugins=/cinclude ../first/plugins' slurm.conf
    printf 'jobsubmitplugins=gpu_locality,lua\t# ours' >../first/plugins
    finds order
    jq -e '.findings[0] | .line == 1 and (.file | endswith("/plugins"))' <<<"$output"
}

@test "a node that registers without Cores= is named from any host" {
    cluster up blind
    finds cores-missing
    jq -e '.findings[0].problem | contains("Cores= is missing for blind,")' <<<"$output"
}

@test "a job_submit plugin that is tied to another micro version is named, as slurmctld will not start" {
    built_for job_submit_gpu_locality job_submit/gpu_locality 1
    finds version cores-missing
    cluster down
    run ! cluster up
    grep 'Incompatible Slurm plugin.*job_submit_gpu_locality' ../log/slurmctld.log
}

@test "with the controller down it goes by the files, and does not call the cluster healthy" {
    run -3 --separate-stderr gpu-locality doctor
    [[ ${stderr:?} == *'cannot reach the controller'* && $stderr != *$'\n'* ]]
}
