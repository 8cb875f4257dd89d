# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154,SC2034
# Part of `cluster`: turns a description into Slurm's configuration files in $dir/etc.

# Fills started_nodes, node_lines and gres_lines from "NAME KEY=VALUE...".
read_node() {
    local name=$1 sockets=2 cores=8 threads=1 memory=64000 affinity=yes started=yes
    local word port hosts='' gpus=() gres=() others=() verbatim=() names=("$name")
    for word in "${@:2}"; do
        case $word in
        sockets=* | cores=* | threads=* | memory=* | affinity=* | started=*) local "$word" ;;
        gpus=*) gpus+=("${word#*=}") ;;
        gres=*) others+=("${word#*=}") ;;
        [A-Z]*=*) verbatim+=("$word") ;;
        *) die "node $name: unknown \"$word\"" ;;
        esac
    done
    if [[ $name =~ ^(.*)\[([0-9]+)-([0-9]+)\]$ ]]; then
        mapfile -t names < <(seq -f "${BASH_REMATCH[1]}%0${#BASH_REMATCH[2]}g" "${BASH_REMATCH[@]:2}")
    fi
    read_gpus
    for word in "${others[@]}"; do
        gres+=("$word")
        gres_types[${word%%:*}]=1
        gres_lines+=("NodeName=$name Name=${word%%:*} Count=${word##*:}")
    done
    if ((${#gres[@]})); then verbatim+=("Gres=$(IFS=, && echo "${gres[*]}")"); fi
    # Unless Slurm was built with --enable-multiple-slurmd, no two nodes may have one host name.
    for ((port = next_port; port < next_port + ${#names[@]}; port++)); do
        hosts+=,127.1.$((port / 256)).$((port % 256))
    done
    node_lines+=("NodeName=$name NodeHostname=${hosts#,} \
Port=$next_port-$((next_port + ${#names[@]} - 1)) Sockets=$sockets CoresPerSocket=$cores \
ThreadsPerCore=$threads RealMemory=$memory ${verbatim[*]}")
    next_port=$((next_port + ${#names[@]}))
    if [[ $started == yes ]]; then started_nodes+=("${names[@]}"); fi
}

# The GPUs of read_node's node. Devices are numbered by type, then by socket.
read_gpus() {
    local group type counts socket place first line device=0
    for group in "${gpus[@]}"; do
        type=
        if [[ $group == *:* ]]; then type=${group%:*}; fi
        IFS=, read -ra counts <<<"${group##*:}"
        ((${#counts[@]} == sockets)) || die "node $name: gpus=$group needs $sockets counts"
        first=$device
        for socket in "${!counts[@]}"; do
            ((counts[socket])) || continue
            line="NodeName=$name Name=gpu ${type:+Type=$type }"
            line+="File=$dir/dev/nvidia[$device-$((device + counts[socket] - 1))]"
            place=$socket
            if [[ $affinity == swapped ]]; then place=$((sockets - 1 - socket)); fi
            if [[ $affinity != no ]]; then
                line+=" Cores=$((place * cores))-$(((place + 1) * cores - 1))"
            fi
            gres_lines+=("$line")
            device=$((device + counts[socket]))
        done
        gres+=("gpu:${type:+$type:}$((device - first))")
    done
    if ((device > devices)); then devices=$device; fi
}

read_description() {
    local keyword rest words
    plugins=on plugstack='' backup='' slurmdbd='' submit_plugins=gpu_locality
    started_nodes=() node_lines=() gres_lines=() partition_lines=() next_port=17001 devices=0
    sacctmgr_lines=() scontrol_lines=()
    declare -gA gres_types=([gpu]=1) settings=()
    while read -r keyword rest; do
        case $keyword in
        node)
            read -ra words <<<"$rest"
            read_node "${words[@]}"
            ;;
        plugins)
            [[ $rest =~ ^(on|off|submit|spank)$ ]] || die "unknown \"plugins $rest\""
            plugins=$rest
            ;;
        '' | '#'*) ;;
        plugstack) plugstack=$rest ;;
        sacctmgr) sacctmgr_lines+=("$rest") ;;
        scontrol) scontrol_lines+=("$rest") ;;
        with)
            [[ $rest =~ ^(backup|slurmdbd)$ ]] || die "unknown \"with $rest\""
            declare -g "$rest=yes"
            ;;
        JobSubmitPlugins=*) submit_plugins=${keyword#*=} ;;
        PartitionName=* | NodeName=* | NodeSet=*) partition_lines+=("$keyword $rest") ;;
        [A-Z]*=*) settings[${keyword%%=*}]=${keyword#*=}${rest:+ $rest} ;;
        *) die "unknown line \"$keyword $rest\"" ;;
        esac
    done <"$dir/description"
}

default_settings() {
    cat <<END
ClusterName=private
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$dir/run/munge.socket
PluginDir=$dir/lib:$(slurm_plugin_dir)
PlugStackConfig=$dir/etc/plugstack.conf
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool/%n
SlurmctldPidFile=$dir/run/slurmctld.pid
SlurmdPidFile=$dir/run/%n.pid
SlurmctldLogFile=$dir/log/slurmctld.log
SlurmdLogFile=$dir/log/%n.log
SlurmdParameters=config_overrides
GresTypes=$(IFS=, && echo "${!gres_types[*]}")
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=100
SchedulerParameters=sched_interval=1,sched_min_interval=0,batch_sched_delay=0,bf_interval=1
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
ReturnToService=2
KillWait=2
END
    if [[ $backup ]]; then
        printf '%s\n' CommunicationParameters=NoCtldInAddrAny SlurmctldTimeout=6
    fi
    if [[ $slurmdbd ]]; then
        printf 'AccountingStorage%s\n' Type=accounting_storage/slurmdbd Host=127.0.0.1 \
            TRES=gres/gpu "Pass=$dir/run/munge.socket"
    fi
}

slurm_conf() {
    local key value
    echo 'SlurmctldHost=primary(127.0.0.1)'
    if [[ $backup ]]; then echo 'SlurmctldHost=backup(127.0.0.2)'; fi
    while IFS='=' read -r key value; do
        [[ -v settings[$key] ]] || echo "$key=$value"
    done < <(default_settings)
    for key in "${!settings[@]}"; do
        if [[ ${settings[$key]} ]]; then echo "$key=${settings[$key]}"; fi
    done
    value=$submit_plugins
    submit_is_on || value=$(sed -E 's/,?gpu_locality//; s/^,//' <<<"$value")
    if [[ $value ]]; then echo "JobSubmitPlugins=$value"; fi
    printf '%s\n' "${node_lines[@]}" "${partition_lines[@]}"
    [[ ${partition_lines[*]} == *PartitionName=* ]] || echo 'PartitionName=gpu Nodes=ALL Default=YES'
}

submit_is_on() {
    [[ $plugins == on || $plugins == submit ]]
}

write_configuration() {
    local device cgroup=disabled
    slurm_conf >"$dir/etc/slurm.conf"
    printf '%s\n' "${gres_lines[@]}" >"$dir/etc/gres.conf"
    for ((device = 0; device < devices; device++)); do
        [[ -L $dir/dev/nvidia$device ]] || ln -s /dev/null "$dir/dev/nvidia$device"
    done
    # Nothing here uses cgroups, but before 24.05 slurmd insists on loading a plugin for them.
    if slurm_is_before 24.05; then cgroup=cgroup/v1; fi
    echo "CgroupPlugin=$cgroup" >"$dir/etc/cgroup.conf"
    if [[ $plugins == on || $plugins == spank ]]; then
        echo "required spank_gpu_locality.so $plugstack"
    fi >"$dir/etc/plugstack.conf"
}

# Adds lines to the description. Rules and copies are written once, since tests edit them.
describe() {
    local keyword rest file name
    while read -r keyword rest; do
        case $keyword in
        '' | '#'*) ;;
        rules) printf '%s\n' "$rest" >>"$dir/etc/gpu_locality.conf" ;;
        copy)
            read -r file name <<<"$rest"
            install -m 644 "$file" "$dir/etc/$name"
            ;;
        site) cat "$harness/sites/$rest" ;;
        *) printf '%s\n' "$keyword $rest" ;;
        esac
    done < <(printf '%s\n' "$@") >>"$dir/description"
    read_description
    write_configuration
}
