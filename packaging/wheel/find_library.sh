#!/usr/bin/env bash
# Prints the name by which a program asks for a library, and then the library's file. It prints
# nothing for one that is not a shared library here.
# Usage: find_library.sh NAME COMPILER...
set -euo pipefail

program=$(mktemp)
trap 'rm -f "$program"' EXIT
if "${@:2}" -x c++ - -o "$program" -Wl,--no-as-needed "-l$1" <<<'int main() {}'; then
    ldd "$program" | awk -v name="lib$1.so" 'index($1, name) == 1 { print $1; print $3 }'
fi
