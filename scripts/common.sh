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

packages_in() {
    awk -v groups=" $* " '!/^#/ && NF && index(groups, " " $1 " ") { print $2 }' \
        "$root/scripts/packages.txt" "$root"/hosts/*/packages.txt | sort -u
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

newest_python=$root/build-python/bin/python3

# Installs the newest supported CPython from conda-forge, unless it is there. Fails if it cannot.
need_newest_python() {
    if [[ ! -x $newest_python ]] && command -v micromamba >/dev/null; then
        echo "Installing the newest supported CPython into $root/build-python" >&2
        micromamba create --yes --quiet --prefix "$root/build-python" --channel conda-forge \
            'python>=3.12,<3.15' greenlet cython </dev/null >&2 || true
    fi
    if ! "$newest_python" -I -c 'import sys; sys.exit(sys.version_info < (3, 12))' 2>/dev/null; then
        echo "No CPython 3.12 or later: micromamba is missing or could not install it." >&2
        return 1
    fi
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
