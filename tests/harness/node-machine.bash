# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154
# Part of `node`: the kernel, its initramfs and QEMU's machine.

# Unpacks the distribution's kernel into the working directory. With lists of its own, apt needs
# no root and changes nothing on this machine.
unpack_kernel() {
    local package packages
    local apt=(-o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD" -o "APT::Sandbox::User=$(id -un)"
        -o Acquire::Languages=none -o Acquire::Check-Valid-Until=false)
    mkdir -p lists/partial
    apt-get "${apt[@]}" -qq update
    mapfile -t packages < <(apt-cache "${apt[@]}" depends --important --recurse linux-image-amd64 |
        grep -E '^linux-(image|binary|modules)-[0-9]' | grep -v unsigned)
    ((${#packages[@]})) || die "apt knows no linux-image-amd64"
    apt-get "${apt[@]}" -qq download "${packages[@]}"
    for package in *.deb; do dpkg-deb --extract "$package" tree; done
    [[ -e tree/lib ]] || ln -s usr/lib tree/lib
}

# The guest's root is this machine's, read-only, under a layer in memory.
write_initramfs() {
    local release module name
    release=$(ls tree/lib/modules)
    depmod --basedir tree "$release"
    mkdir -p initramfs/{host,layer,root}
    cp "$(command -v busybox)" initramfs
    ldd initramfs/busybox &>/dev/null && die "busybox is not static; install busybox-static"
    {
        echo '#!/busybox sh'
        modprobe --dirname tree --set-version "$release" --config /dev/null --show-depends --all \
            virtio_pci 9pnet_virtio 9p overlay virtio_gpu | awk '$1 == "insmod" && !seen[$2]++ { print $2 }' |
            while read -r module; do
                name=${module##*/}
                xz --decompress --force --stdout "$module" >"initramfs/${name%.xz}"
                echo "/busybox insmod /${name%.xz}"
            done
        cat <<'END'
options=trans=virtio,version=9p2000.L,msize=512000
/busybox mount -t 9p -o $options,ro,cache=loose host /host
/busybox mount -t tmpfs layer /layer
/busybox mkdir -p /layer/upper/share /layer/work
/busybox mount -t overlay -o lowerdir=/host,upperdir=/layer/upper,workdir=/layer/work root /root
/busybox mount -t 9p -o $options share /root/share
exec /busybox switch_root /root /share/harness/node-guest
END
    } >initramfs/init
    chmod +x initramfs/init
    (cd initramfs && find . | busybox cpio -o -H newc) >initrd 2>/dev/null
}

fetch_kernel() (
    mkdir -p "$cache"
    exec 9>"$cache/lock"
    flock 9
    [[ ! -e $cache/vmlinuz ]] || exit 0
    echo "node: fetching the kernel's package into $cache; it is unpacked, not installed" >&2
    rm -rf "$cache/work"
    mkdir "$cache/work"
    trap 'rm -rf "$cache/work"' EXIT
    cd "$cache/work" || exit
    unpack_kernel
    write_initramfs
    mv initrd "$cache"
    mv "$(find tree -type f -name 'vmlinuz*')" "$cache/vmlinuz"
)

# On its way there the process has no command line for a moment, and would seem to have ended.
has_become_qemu() {
    grep -qs ^qemu "/proc/$(<"$dir/qemu.pid")/comm" && is_running
}

# boot KEY=VALUE...: each NUMA node has a PCI host bridge of its own, with its GPUs behind it.
boot() {
    local sockets=2 cores=4 threads=1 gpus=2,2 order='' word counts numa gpu
    local machine=() bus=224 port=0 cpus each memory
    for word; do
        [[ $word =~ ^(sockets|cores|threads|gpus|order)=[0-9,]+$ ]] || die "unknown shape \"$word\""
        local "$word"
    done
    IFS=, read -ra counts <<<"$gpus"
    cpus=$((sockets * cores * threads)) each=$((cpus / ${#counts[@]})) memory=$((2048 / ${#counts[@]}))
    ((${#counts[@]} % sockets == 0 && sockets * cores % ${#counts[@]} == 0)) ||
        die "gpus=$gpus does not split $sockets sockets of $cores cores evenly"
    for numa in "${!counts[@]}"; do
        machine+=(-object "memory-backend-ram,id=memory$numa,size=${memory}M" -numa
            "node,nodeid=$numa,memdev=memory$numa,cpus=$((numa * each))-$(((numa + 1) * each - 1))")
    done
    : "${order:=${!counts[*]}}"
    # The guest finds the last bridge first, and its render nodes are to be in PCI order.
    for numa in $(tr ', ' '\n' <<<"$order" | tac); do
        machine+=(-device "pxb-pcie,id=bridge$numa,bus=pcie.0,bus_nr=$bus,numa_node=$numa")
        for ((gpu = 0; gpu < counts[numa]; gpu++, port++)); do
            machine+=(-device "pcie-root-port,id=port$port,bus=bridge$numa,chassis=$((port + 1))"
                -device "virtio-gpu-pci,bus=port$port,max_outputs=1")
        done
        bus=$((bus - 16))
    done
    echo "Sockets=$sockets CoresPerSocket=$cores ThreadsPerCore=$threads" >"$dir/share/shape"
    mkfifo "$dir"/bell.{in,out}
    # With one thread for all its CPUs, the guest does not spin on a lock whose holder waits for
    # a core of a busy host. An Intel model, since QEMU cannot emulate AMD's SMT. With norandmaps,
    # QEMU translates a library once and not for each process, which halves the time of a step.
    detached qemu-system-x86_64 -nodefaults -no-user-config -no-reboot -display none \
        -machine q35 -accel tcg,thread=single -cpu Westmere -m $((memory * ${#counts[@]})) \
        -smp "$cpus,sockets=$sockets,cores=$cores,threads=$threads" "${machine[@]}" \
        -kernel "$cache/vmlinuz" -initrd "$cache/initrd" \
        -append 'console=ttyS0 quiet panic=-1 mitigations=off nowatchdog no_timer_check tsc=reliable norandmaps
            cryptomgr.notests init_on_alloc=0 drm_kms_helper.fbdev_emulation=0 numa_balancing=disable' \
        -serial "file:$dir/console.log" -serial "pipe:$dir/bell" \
        -fsdev local,id=host,path=/,security_model=none,readonly=on,multidevs=remap \
        -fsdev "local,id=share,path=$dir/share,security_model=none" \
        -device virtio-9p-pci,bus=pcie.0,fsdev=host,mount_tag=host \
        -device virtio-9p-pci,bus=pcie.0,fsdev=share,mount_tag=share </dev/null &>"$dir/qemu.log" &
    echo $! >"$dir/qemu.pid"
    disown
    wait_until 30 has_become_qemu || die "QEMU did not start: $(<"$dir/qemu.log")"
}
