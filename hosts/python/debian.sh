# shellcheck shell=bash
# What this host adds to the Debian package. scripts/deb sources it.
offer /usr/lib/python3/dist-packages "$1"/*.py "$1"/_opscope.*.so
suggest python3
