"""Joins the page's files into one, and writes that as the C++ strings of page.hpp.

Usage: embed.py INDEX.html ESBUILD OUTPUT.cpp DEPFILE

The style sheets are concatenated, and esbuild bundles main.js with the modules that it imports.
"""

import base64
import hashlib
import subprocess
import sys
from pathlib import Path

STYLE_SHEETS = ["theme.css", "layout.css", "table.css", "graphs.css", "source.css"]


def bundled_script(folder: Path, esbuild: str) -> str:
    command = [esbuild, "main.js", "--bundle", "--format=esm", "--charset=utf8"]
    script = subprocess.check_output(command, cwd=folder, encoding="utf-8")
    if "<!--" in script:  # esbuild escapes `</script` by itself, but not this.
        sys.exit(f"{folder}: a script contains '<!--', which is unsafe in a <script> element")
    return script


def digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def joined_page(index: Path, esbuild: str) -> str:
    style = "".join(index.with_name(name).read_text(encoding="utf-8") for name in STYLE_SHEETS)
    script = bundled_script(index.parent, esbuild)
    # With this policy the browser runs only our own code, and fetches nothing.
    policy = f"default-src 'none'; style-src {digest(style)}; script-src {digest(script)}"
    html = index.read_text(encoding="utf-8")
    return html.replace("@POLICY@", policy).replace("@STYLE@", style).replace("@SCRIPT@", script)


def main(index: str, esbuild: str, output: str, depfile: str) -> None:
    page = joined_page(Path(index), esbuild)
    source = '#include "reports/html/page.hpp"\n'
    for name, text in zip(["before_data", "after_data"], page.split("@DATA@")):
        source += f'const std::string_view opscope::reports::page::{name} = R"page({text})page";\n'
    Path(output).write_text(source, encoding="utf-8")
    inputs = " ".join(str(path).replace(" ", "\\ ") for path in Path(index).parent.iterdir())
    Path(depfile).write_text(f"{output}: {inputs}\n", encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
