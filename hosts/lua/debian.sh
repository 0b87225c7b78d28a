# shellcheck shell=bash
# What this host adds to the Debian package. scripts/deb sources it.
offer "$2/lua/5.3" "$1/5.3/opscope.so"
offer "$2/lua/5.4" "$1/5.4/opscope.so"
suggest "lua5.4 | lua5.3"
