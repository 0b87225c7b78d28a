# shellcheck shell=bash
# What this host adds to the Debian package. scripts/deb sources it.
offer "$(perl -MConfig -e 'print $Config{vendorarch}')/Devel" "$1"/Devel/*
if [[ -d $1 ]]; then
    depend_on "perlapi-$(perl -MConfig -e 'print $Config{debian_abi} || $Config{version}')"
fi
