"""Joins the page's files into one, and writes that as the C++ strings of page.hpp.

Usage: embed.py INDEX.html OUTPUT.cpp DEPFILE

Scripts are ES modules that keep to `import { a, b } from "./c.js";` and to `export` before a
`function` or `const`, with no cycles. Each becomes a function, and so keeps a scope of its own.
"""

import base64
import hashlib
import re
import sys
from pathlib import Path

IMPORT = re.compile(r'^import (\{[^}]*\}) from "\./(\w+)\.js";$', re.MULTILINE)
EXPORT = re.compile(r"^export ((?:function|const) (\w+))", re.MULTILINE)
STYLESHEET = re.compile(r' *<link rel="stylesheet" href="([\w.]+)" />\n')
SCRIPT = re.compile(r'<script type="module" src="(\w+)\.js"></script>')


class Page:
    def __init__(self, index: Path) -> None:
        self.index = index
        self.files: list[Path] = []
        self.modules: dict[str, str] = {}

    def read(self, name: str) -> str:
        self.files.append(self.index.with_name(name))
        return self.files[-1].read_text(encoding="utf-8")

    def add_module(self, name: str) -> None:
        """Adds a module after those that it imports."""
        if name in self.modules:
            return
        text = self.read(f"{name}.js")
        for _, imported in IMPORT.findall(text):
            self.add_module(imported)
        exports = ", ".join(exported for _, exported in EXPORT.findall(text))
        body = EXPORT.sub(r"\1", IMPORT.sub(r"const \1 = \2_js;", text))
        if odd := re.search(r"^(?:import|export)\b.*|</script|<!--", body, re.MULTILINE):
            sys.exit(f"{name}.js: cannot embed '{odd[0]}'")
        self.modules[name] = f"const {name}_js = (() => {{\n{body}return {{ {exports} }};\n}})();\n"

    def joined(self) -> str:
        html = self.read(self.index.name)
        style = "".join(self.read(name) for name in STYLESHEET.findall(html))
        for name in SCRIPT.findall(html):
            self.add_module(name)
        script = "".join(self.modules.values())
        # The browser then runs only this code, and fetches nothing.
        policy = f"default-src 'none'; style-src {digest(style)}; script-src {digest(script)}"
        html = STYLESHEET.sub("", html).replace("@POLICY@", policy)
        html = html.replace("</head>", f"<style>{style}</style></head>")
        return SCRIPT.sub(lambda _: f'<script type="module">{script}</script>', html)


def digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def main(index: str, output: str, depfile: str) -> None:
    page = Page(Path(index))
    source = '#include "reports/html/page.hpp"\n'
    for name, text in zip(["before_data", "after_data"], page.joined().split("@DATA@")):
        source += f'const std::string_view opscope::reports::page::{name} = R"page({text})page";\n'
    Path(output).write_text(source, encoding="utf-8")
    inputs = " ".join(str(path).replace(" ", "\\ ") for path in page.files)
    Path(depfile).write_text(f"{output}: {inputs}\n", encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
