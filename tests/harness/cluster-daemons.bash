# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154,SC2034
# Part of `cluster`: starts and ends the daemons, and knows when they are ready.

# Anyone but root gets the right to make namespaces from a user namespace.
unshare_user=() nsenter_user=()
if ((EUID != 0)); then
    unshare_user=(--map-current-user --keep-caps)
    nsenter_user=(--user --preserve-credentials)
fi

# A sanitizer's runtime must come first in a process, so whatever loads a plugin preloads it.
# Slurm leaks by design at exit.
find_sanitizer() {
    local runtime options=log_path=$dir/log/sanitizer
    sanitizer=()
    runtime=$(ldd "$dir"/lib/*.so 2>/dev/null | awk '/lib[at]san/ && !n++ { print $3 }') || true
    if [[ $runtime ]]; then
        sanitizer=(env "LD_PRELOAD=$runtime" "UBSAN_OPTIONS=$options:print_stacktrace=1"
            "ASAN_OPTIONS=$options:detect_leaks=0:detect_odr_violation=0:${ASAN_OPTIONS:-}"
            "TSAN_OPTIONS=$options:${TSAN_OPTIONS:-}")
    fi
}

inside() {
    PATH=${PATH//"$dir/bin:"/} SLURM_CONF=$dir/etc/slurm.conf setsid --wait \
        nsenter --target "$(<"$dir/run/init.pid")" "${nsenter_user[@]}" --net --pid --mount \
        --root --wd "$@" </dev/null
}

client() {
    PATH=$dir/bin:$PATH "$@"
}

# await DAEMON COMMAND...: waits for the command to succeed, or dies with the end of the log.
await() {
    wait_until 60 alive_and "$@" || die "$1 is not ready:"$'\n'"$(tail "$dir/log/$1.log")"
}

alive_and() {
    "${@:2}" && return
    # At a reconfigure, a daemon of Slurm 23.11 or later hands its pid file to a new process.
    [[ ! -s $dir/run/$1.pid ]] || is_running "$1" || { sleep 1 && is_running "$1"; } ||
        die "$1 ended:"$'\n'"$(tail "$dir/log/$1.log")"
    return 1
}

# A pid file has the number that the daemon has inside the PID namespace.
is_running() {
    local pid
    read -r pid 2>/dev/null <"$dir/run/$1.pid" &&
        [[ -d /proc/$(<"$dir/run/init.pid")/root/proc/$pid ]]
}

is_gone() {
    ! is_running "$1"
}

outer_pid() {
    local pid
    for pid in $(pgrep --ns "$(<"$dir/run/init.pid")" --nslist pid); do
        if grep -qsP "^NSpid:.*\t$(<"$dir/run/$1.pid")$" "/proc/$pid/status"; then
            echo "$pid"
            return
        fi
    done
    die "$1 is not running"
}

signal_and_wait() {
    is_running "$2" || die "$2 is not running"
    inside kill "-$1" "$(<"$dir/run/$2.pid")"
    wait_until 60 is_gone "$2"
    rm -f "$dir/run/$2.pid"
}

# A controller finds its role by its host name. The backup has a log and a pid file of its own.
launch_controller() {
    local host=primary conf=$dir/etc/slurm.conf prefix
    read -ra prefix <<<"${GL_CTLD_PREFIX:-}"
    if [[ $1 == backup ]]; then
        host=backup conf=$dir/etc/backup.conf
        printf '%s\n' "Include $dir/etc/slurm.conf" "SlurmctldPidFile=$dir/run/backup.pid" \
            "SlurmctldLogFile=$dir/log/backup.log" >"$conf"
    fi
    # shellcheck disable=SC2016
    inside unshare "${unshare_user[@]}" --uts sh -c 'hostname "$0" && exec "$@"' "$host" \
        "${sanitizer[@]}" "${prefix[@]}" slurmctld -f "$conf" &>>"$dir/log/$1.log" ||
        die "$1 did not start:"$'\n'"$(tail "$dir/log/$1.log")"
}

launch_node() {
    mkdir -p "$dir/spool/$1"
    inside "${sanitizer[@]}" slurmd -N "$1" &>>"$dir/log/$1.log"
}

# Asked before it listens, a client sleeps for a second or more between tries.
listens() {
    grep -qE "^ *[0-9]+: (${2:-0100007F}|0+):$(printf %04X "$1") [0:]+ 0A" \
        "/proc/$(<"$dir/run/init.pid")/net/tcp"
}

# A controller that has just started, or been reconfigured, hears from its nodes anew.
has_registered() {
    [[ $(client scontrol --oneliner show node "$1" 2>/dev/null) =~ SlurmdStartTime=[0-9].*$ &&
        ! $(client sinfo --noheader --nodes="$1" --format=%T) =~ unknown|\* ]]
}

# Reads NodeName= lines, and names the nodes whose GPUs have sockets, one to a line.
located_nodes() {
    local lists
    lists=$(sed -n 's/^NodeName=\([^ ]*\) .*Gres=[^ ]*(S:.*/\1/p' | paste -sd,)
    [[ -z $lists ]] || client scontrol show hostnames "$lists" | sort -u
}

# Sockets are known only once a node has registered, and the plugin's first look may come earlier.
knows_shapes() {
    local snapshot=$dir/state/gpu_locality.shapes nodes
    grep -qsx End=1 "$snapshot" && nodes=$(client scontrol --all --oneliner show node) &&
        [[ -z $(comm -23 <(located_nodes <<<"$nodes") <(located_nodes <"$snapshot")) ]]
}

await_cluster() {
    local node
    await slurmctld listens 6817
    for node in "$dir"/spool/*; do
        if is_running "${node##*/}"; then await "${node##*/}" has_registered "${node##*/}"; fi
    done
    if submit_is_on; then await slurmctld knows_shapes; fi
}

reconfigure() {
    client scontrol reconfigure
    await_cluster
}

up() {
    is_gone "$1" || die "$1 is running"
    case $1 in
    slurmctld)
        launch_controller slurmctld
        await_cluster
        ;;
    backup)
        launch_controller backup
        await backup listens 6817 0200007F
        ;;
    slurmdbd)
        inside slurmdbd &>>"$dir/log/slurmdbd.log"
        await slurmdbd listens 6819
        ;;
    *)
        launch_node "$1"
        await "$1" has_registered "$1"
        if submit_is_on; then await slurmctld knows_shapes; fi
        ;;
    esac
}

# Of the system tables slurmdbd needs only the one for its stored procedures. Its own database must
# be there already: else it connects twice with one handle, whose limit on columns the client
# library of MariaDB 11.8 has by then reset to 0, and its first query fails.
database_setup() {
    printf '%s;\n' 'CREATE DATABASE slurm_acct_db' 'CREATE DATABASE mysql' 'USE mysql'
    grep -hs '^CREATE TABLE IF NOT EXISTS proc ' /usr/share/m*/m*_system_tables.sql
}

start_accounting() {
    # Slurm 22.05 writes to slurmdbd in pieces, and else waits 40 ms for each to be acknowledged.
    inside ip route replace local 127.0.0.1 dev lo table local quickack 1
    mkdir "$dir/mariadb"
    inside mount -t tmpfs tmpfs "$dir/mariadb"
    database_setup >"$dir/etc/mariadb.sql" || die "MariaDB's system_tables.sql was not found"
    # A server that starts deletes the temporary tables of any other with the same tmpdir.
    inside setsid --fork mariadbd --no-defaults "--datadir=$dir/mariadb" "--user=$(id -un)" \
        --innodb-log-file-size=8M --innodb-buffer-pool-size=32M --innodb-file-per-table=0 \
        --innodb-stats-persistent=0 --loose-innodb-snapshot-isolation=0 --skip-grant-tables \
        "--tmpdir=$dir/run" "--init-file=$dir/etc/mariadb.sql" --bind-address=127.0.0.1 \
        "--socket=$dir/run/mariadb.socket" "--pid-file=$dir/run/mariadb.pid" &>"$dir/log/mariadb.log"
    install -m 600 /dev/stdin "$dir/etc/slurmdbd.conf" <<END
AuthInfo=socket=$dir/run/munge.socket
DbdHost=localhost
SlurmUser=$(id -un)
PidFile=$dir/run/slurmdbd.pid
LogFile=$dir/log/slurmdbd.log
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StorageUser=slurm
END
    await mariadb grep -q 'ready for connections' "$dir/log/mariadb.log"
    up slurmdbd
    run_lines sacctmgr 'add cluster private' "${sacctmgr_lines[@]}"
}

# run_lines sacctmgr|scontrol LINE...
run_lines() {
    local line words said
    for line in "${@:2}"; do
        read -ra words <<<"$line"
        if [[ $1 == sacctmgr ]]; then words=(--immediate "${words[@]}"); fi
        said=$(client "$1" "${words[@]}" 2>&1) || die "$1 $line: $said"$'\n'"$(tail "$dir"/log/slurm{dbd,ctld}.log)"
    done
}

start_daemons() {
    local node launches=()
    head -c 128 /dev/urandom | install -m 600 /dev/stdin "$dir/etc/munge.key"
    # The nodes share this munged, and with --benchmark each of them may decode the same credential.
    inside munged --force --benchmark "--socket=$dir/run/munge.socket" "--key-file=$dir/etc/munge.key" \
        "--pid-file=$dir/run/munged.pid" "--seed-file=$dir/run/munged.seed" \
        "--log-file=$dir/log/munged.log" --origin=127.0.0.1 &>>"$dir/log/namespaces.log"
    if [[ $slurmdbd ]]; then start_accounting; fi
    launch_controller slurmctld
    await slurmctld listens 6817
    for node in "${started_nodes[@]}"; do
        launch_node "$node" &
        launches+=($!)
    done
    for node in "${!started_nodes[@]}"; do
        wait "${launches[node]}" || true
        await "${started_nodes[node]}" has_registered "${started_nodes[node]}"
    done
    await_cluster
    run_lines scontrol "${scontrol_lines[@]}"
    if [[ $backup ]]; then up backup; fi
}

# Started on a pipe, slurmrestd serves one connection as the pipe's owner, who may not be root.
rest() {
    local body=${3:-} user=() api=slurmctld
    # Left to itself it loads the database's API too, and stops for want of a slurmdbd.
    if slurm_is_before 23.02; then
        api=v0.0.38
    elif slurm_is_before 23.11; then
        api=v0.0.39
    fi
    if ((EUID == 0)); then user=(setpriv --reuid=nobody --regid=nogroup --clear-groups); fi
    printf '%s\r\n' "$1 $2 HTTP/1.1" 'Connection: Close' 'Content-Type: application/json' \
        "Content-Length: $(printf %s "$body" | wc -c)" '' | cat - <(printf %s "$body") |
        "$dir/run/enter" env SLURMRESTD_SECURITY=disable_unshare_sysv,disable_unshare_files \
            "${user[@]}" sh -c "cat | slurmrestd -a rest_auth/local -s $api" 2>>"$dir/log/slurmrestd.log" |
        sed '1,/^\r$/d'
}
