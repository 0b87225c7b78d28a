# shellcheck shell=bash
# What this host adds to the Debian package. scripts/deb sources it.
for version in 5.1 5.2 5.3 5.4 5.5; do
    offer "$2/lua/$version" "$1/$version/opscope.so"
done
suggest "lua5.4 | lua5.3 | lua5.2 | lua5.1"
