"""A host's recorder agrees with its row of lineinfo/languages.hpp."""

import re


def test_the_profile_notes_the_name_that_its_prices_are_found_by(sh, host):
    host.run("-m count")
    assert re.search(b"language\0" + host.name.encode(), (sh.folder / "out").read_bytes())


def test_the_default_mode_is_the_one_that_help_gives(sh, host):
    host.run("")
    help_text = " ".join(sh.run("opscope", "run", "--help").stdout.lower().split())
    assert f"by default {sh.report('out')['mode']}," in help_text
