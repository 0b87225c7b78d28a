# shellcheck shell=bash
# What the scripts share: installing packages, configuring a build, and keeping score.

root=$(CDPATH='' cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck disable=SC2034 # The scripts that source this one use it.
build=$(realpath --canonicalize-missing --no-symlinks "${OPSCOPE_BUILD:-$root/build}")

# Debian's Python modules are invisible to any other python3 that comes first on PATH.
python=/usr/bin/python3
[[ -x $python ]] || python=python3

# The checks are written for the system's interpreters and tools, with their default settings.
# tests/isolation.py does the same, and more, for the programs that the tests start.
ignore_personal_settings() {
    unset "${!PYTHON@}" "${!PYTEST_@}" "${!PERL@}" "${!LUA_@}" "${!MYPY@}" NODE_OPTIONS NODE_ENV \
        SHELLCHECK_OPTS
    export PATH=/usr/bin:$PATH LC_ALL=C.UTF-8
    # Elsewhere the user's own Python packages may be the only ones.
    if command -v apt-get >/dev/null; then
        export PYTHONNOUSERSITE=1
    fi
}

# python_tool MODULE [ARG...]: prefers Debian's copy of each package to one that pip installed.
python_tool() {
    PYTHONPATH=/usr/lib/python3/dist-packages "$python" -m "$@"
}

# The hosts whose VM comes from Debian, and which CI therefore requires.
debian_hosts() {
    local list
    for list in "$root"/hosts/*/packages.txt; do
        basename "$(dirname "$list")"
    done
}

# With $only_host set, of the hosts' lists only that one's counts.
packages_in() {
    local list
    for list in "$root/scripts/packages.txt" "$root"/hosts/${only_host:-*}/packages.txt; do
        [[ ! -f $list ]] ||
            awk -v groups=" $* " '!/^#/ && NF && index(groups, " " $1 " ") { print $2 }' "$list"
    done | sort -u
}

installed_packages() {
    dpkg-query --show --showformat='${db:Status-Status} ${Package},${Provides}\n' |
        sed -n 's/^installed //p' | tr , '\n' | awk 'NF { print $1 }' | sort -u
}

# need_packages GROUP...
need_packages() {
    local missing as_root=()
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian, so nothing is installed. You need the equivalents of:" >&2
        packages_in "$@" | xargs | fold -s >&2
        return
    fi
    mapfile -t missing < <(comm -23 <(packages_in "$@") <(installed_packages))
    ((${#missing[@]})) || return 0
    echo "Installing Debian packages: ${missing[*]}" >&2
    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            echo "There is no sudo. As root, run: apt-get install ${missing[*]}" >&2
            return 1
        fi
        as_root=(sudo)
    fi
    # One unreachable source fails the update, though the others may have all that we need.
    "${as_root[@]}" apt-get update -qq </dev/null >&2 || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --no-install-recommends "${missing[@]}" </dev/null >&2
}

need_node_modules() {
    local tests=$root/tests
    [[ -f $tests/package.json ]] || return 0
    [[ $tests/node_modules/.package-lock.json -nt $tests/package-lock.json ]] ||
        npm ci --prefix "$tests" --include=dev --no-audit --no-fund >&2
}

# from_conda FOLDER PROGRAM PACKAGE...: installs the packages from conda-forge into the folder of that
# name in the checkout, unless the program is there. Fails if it cannot.
from_conda() {
    local folder=$root/$1 output
    if [[ ! -x $folder/bin/$2 ]] && command -v micromamba >/dev/null; then
        echo "Installing ${*:3} into $folder" >&2
        output=$(micromamba create --yes --prefix "$folder" --channel conda-forge "${@:3}" \
            </dev/null 2>&1) || tail -n 10 <<<"$output" >&2
    fi
    if [[ ! -x $folder/bin/$2 ]]; then
        echo "No $3: micromamba is missing or could not install it." >&2
        return 1
    fi
}

# shellcheck disable=SC2034 # The scripts that source this one use it.
newest_python=$root/build-python3.15/bin/python3

# Packages reach a new Python late, and the tests of one that is missing are skipped.
need_newest_python() {
    from_conda build-python3.15 python3 python=3.15 cython greenlet 2>/dev/null ||
        from_conda build-python3.15 python3 python=3.15 cython
}

# Gives it the names that Debian would, in a folder apart from what else comes with it.
need_newest_lua() {
    local folder=$root/build-lua5.5
    from_conda build-lua5.5 lua lua=5.5 || return
    mkdir -p "$folder/links" "$folder/share/lua/5.5"
    ln -sf ../bin/lua "$folder/links/lua5.5"
    ln -sf ../bin/luac "$folder/links/luac5.5"
    ln -sf ../lib/pkgconfig/lua.pc "$folder/links/lua5.5.pc"
    ln -sf /usr/share/lua/5.4/dkjson.lua "$folder/share/lua/5.5"
    [[ $PATH == *"$folder/links"* ]] ||
        export PATH=$PATH:$folder/links PKG_CONFIG_PATH=$folder/links${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
}

# configure FOLDER [MESON_OPTION...]
configure() {
    local folder=$1 host
    shift
    if [[ ${CI:-} ]]; then
        for host in $(debian_hosts); do
            set -- "-D$host=enabled" "$@"
        done
        set -- -Dwerror=true "$@"
    fi
    # Meson reads that variable only the first time.
    set -- "-Dpkg_config_path=$(tr : , <<<"${PKG_CONFIG_PATH:-}")" "$@"
    if [[ -f $folder/build.ninja ]]; then
        # Unlike `meson configure`, this finds the interpreters anew, and takes over a folder that
        # another version of Meson made.
        set -- --reconfigure "$@"
    fi
    meson setup "$folder" "$root" "$@"
}

# compile FOLDER [TARGET...]
# Ninja's default is two jobs more than there are cores, which only costs memory.
compile() {
    ninja -j "$(nproc)" -C "$@"
}

# targets_of FOLDER PATTERN: the modules, and the files beside them, of the hosts that match.
targets_of() {
    ninja -C "$1" -t targets all | grep -oP "^hosts/($2)/[^:]+\.(so|py)(?=:)" || true
}

# Checks go on after a failure, and write their outcomes to a ledger. A script that another one
# calls adds to its caller's ledger, and leaves the closing line to it.
open_ledger() {
    [[ ${CHECK_LEDGER:-} ]] && return
    CHECK_LEDGER=$(mktemp -d)
    export CHECK_LEDGER
    owns_ledger=true
    trap 'rm -rf "$CHECK_LEDGER"' EXIT
}

close_ledger() {
    if [[ ${owns_ledger:-} ]]; then
        "$python" "$root/scripts/tally.py" "$CHECK_LEDGER"
    fi
}

# check NAME COMMAND...: counts as one test, or as the cases that the command writes to $junit.
check() {
    local name=$1 status=0 started=$SECONDS junit
    shift
    echo "== $name"
    junit=$(mktemp -u "$CHECK_LEDGER/XXXXXXXX.xml")
    "$@" || status=$?
    printf '%s\t%s\t%s\t%s\n' "$name" "$status" "$((SECONDS - started))" "$junit" \
        >>"$CHECK_LEDGER/checks"
    return "$status"
}

# logged COMMAND...: for `check`. If the command fails, the summary repeats its first lines.
logged() {
    "$@" 2>&1 | tee "${junit%.xml}.log"
    return "${PIPESTATUS[0]}"
}

# unit_tests FOLDER [MESON_TEST_OPTION...]
unit_tests() {
    local folder=$1 status=0
    shift
    rm -f "$folder/meson-logs/testlog.junit.xml"
    meson test -C "$folder" --print-errorlogs --timeout-multiplier 10 "$@" || status=$?
    cp "$folder/meson-logs/testlog.junit.xml" "$junit" && return "$status"
}

# command_tests FOLDER [PYTEST_OPTION...]
# Each file's tests go to one worker, so what they share (a package, a browser) is made once.
command_tests() {
    local folder=$1
    shift
    (cd "$root" && OPSCOPE_BUILD=$folder PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 \
        python_tool pytest -q -p xdist.plugin --numprocesses "$(nproc)" --maxprocesses 8 \
        --dist loadfile --junitxml="$junit" "$@")
}
