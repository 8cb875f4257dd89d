# SPDX-License-Identifier: GPL-2.0-or-later
# What `make` and `make install` produce.

bats_require_minimum_version 1.5.0

setup_file() {
    export JOB_SUBMIT=$GL_BUILD/job_submit_gpu_locality.so SPANK=$GL_BUILD/spank_gpu_locality.so
    export PLAIN=$BATS_FILE_TMPDIR/build SLURM=$BATS_FILE_TMPDIR/slurm
    copy_slurm
    plain_make -j2 all
}

# This machine's Slurm as if it were installed under a prefix, where its micro version is 99.
copy_slurm() {
    mkdir -p "$SLURM"/{include,lib/slurm}
    cp -R /usr/include/slurm "$SLURM/include"
    cp -P "$(dirname "$(cc -print-file-name=libslurm.so)")"/libslurm.so* "$SLURM/lib"
    sed -Ei 's/^(#define SLURM_VERSION_NUMBER 0x....)../\163/' "$SLURM/include/slurm/slurm_version.h"
}

# A second build: for that Slurm, without Lua, in a tree that cannot be written.
plain_make() {
    # shellcheck disable=SC2016
    env -u MAKEFLAGS -u SANITIZE unshare --map-root-user --mount sh -c \
        'mount --rbind -o ro "$PWD" "$PWD" && cd "$PWD" && test ! -w . && exec make --silent "$@"' \
        make BUILD="$PLAIN" SLURM_PREFIX="$SLURM" LUA=no CFLAGS=-O0 "$@"
}

exports() {
    nm --dynamic --defined-only --format=just-symbols "$1" | grep -v '^__odr_asan' | sort | xargs
}

libraries() {
    objdump --private-headers "$1" | awk '$1 == "NEEDED" && $2 !~ /san\.so|^ld-/ { print $2 }' |
        sed 's/\.so.*//' | grep -vx 'libc\|libdl\|libm\|libpthread' | sort | xargs
}

@test "the job_submit plugin exports Slurm's entry points and nothing else" {
    run exports "$JOB_SUBMIT"
    [ "$output" = 'fini init job_modify job_submit plugin_name plugin_type plugin_version' ]
}

@test "the SPANK plugin exports Slurm's entry points and nothing else" {
    run exports "$SPANK"
    [[ $output =~ ^plugin_name\ plugin_type\ plugin_version(\ slurm_spank_[a-z_]+)+(\ spank_plugin_version)?$ ]]
}

@test "the plugins and the command have full RELRO, a stack guard and no executable stack" {
    for file in "$JOB_SUBMIT" "$SPANK" "$GL_BUILD/gpu-locality"; do
        run readelf --wide --file-header --segments --dynamic --dyn-syms "$file"
        [[ $output =~ Type:\ +DYN && $output == *GNU_RELRO* && $output == *BIND_NOW* ]]
        [[ $output == *__stack_chk_fail* && $output != *TEXTREL* ]]
        grep -E 'GNU_STACK.* RW ' <<<"$output"
    done
}

@test "the job_submit plugin stays mapped after dlclose, for its thread's sake" {
    readelf --dynamic "$JOB_SUBMIT" | grep NODELETE
}

@test "the SPANK plugin brings only hwloc into a step, and job_submit only Lua into the controller" {
    [ "$(libraries "$SPANK")" = libhwloc ]
    [[ $(libraries "$JOB_SUBMIT") =~ ^(liblua[-0-9.]*)?$ ]]
    run ! grep -E ' (lua|gl_)' <(nm --dynamic --undefined-only "$SPANK")
}

@test "no Lua symbol can bind to the Lua 5.1 that Slurm's job_submit/lua loads" {
    [[ $(libraries "$JOB_SUBMIT") ]] || skip 'this build has no Lua'
    run grep -E ' luaL?_' <(nm --dynamic --undefined-only "$JOB_SUBMIT")
    ((${#lines[@]}))
    run ! grep -v '@LUA_5\.[34]$' <<<"$output"
}

@test "a build without Lua needs none, reads rules, and says why LuaRules= cannot work" {
    [ "$(libraries "$PLAIN/job_submit_gpu_locality.so")" = '' ]
    cd "$BATS_TEST_TMPDIR"
    echo 'SingleNode=yes' >rules.conf
    "$PLAIN/gpu-locality" check rules.conf
    echo 'LuaRules=site.lua' >>rules.conf
    touch site.lua
    run -1 "$PLAIN/gpu-locality" check rules.conf
    [[ $output == *rules.conf:2:*without\ Lua* ]]
}

@test "the command knows the version in the file VERSION" {
    run -0 "$PLAIN/gpu-locality" --version
    [[ $output == "gpu-locality $(<VERSION)"* ]]
}

@test "with SLURM_PREFIX, that Slurm's headers, library and plugin folder are used" {
    [[ $("$PLAIN/gpu-locality" --version) == *Slurm\ ??.??.99* ]]
    ldd "$PLAIN/gpu-locality" | grep -F "=> $SLURM/lib/libslurm.so"
    plain_make install DESTDIR="$BATS_TEST_TMPDIR"
    [ -s "$BATS_TEST_TMPDIR$SLURM/lib/slurm/spank_gpu_locality.so" ]
}

@test "make install stays within DESTDIR and PREFIX, and make uninstall takes it all away" {
    plain_make install DESTDIR="$BATS_TEST_TMPDIR" PREFIX=/opt/site
    for file in bin/gpu-locality lib/slurm/{job_submit,spank}_gpu_locality.so \
        share/man/{man1/gpu-locality.1,man5/gpu_locality.conf.5} \
        share/man/man8/{job_submit,spank}_gpu_locality.8 share/doc/gpu-locality/docs/admins.md \
        share/bash-completion/completions/gpu-locality; do
        [ -s "$BATS_TEST_TMPDIR/opt/site/$file" ]
    done
    [ "$(find "$BATS_TEST_TMPDIR" -type f ! -path '*/opt/site/*')" = '' ]
    plain_make uninstall DESTDIR="$BATS_TEST_TMPDIR" PREFIX=/opt/site
    [ "$(find "$BATS_TEST_TMPDIR" -type f)" = '' ]
}

@test "without a PREFIX, the plugins are installed beside Slurm's own and turn nothing on" {
    plain_make install DESTDIR="$BATS_TEST_TMPDIR" SLURM_PREFIX= --assume-old=all
    plugin=$(find "$BATS_TEST_TMPDIR" -name job_submit_gpu_locality.so -printf '/%P')
    [ -e "${plugin%/*}/select_cons_tres.so" ]
    [ ! -e "$BATS_TEST_TMPDIR/etc" ]
}
