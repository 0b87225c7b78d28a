"""A report shows the text that the interpreter compiled, or none."""

import re
import zipfile

import pytest


def shown(python, *flags):
    return python.sh.run("opscope", "annotate", *flags, "out").stdout


def has_line(text, hits, number, source):
    return re.search(rf"(?m) {hits} +{number} \W* {re.escape(source)}$", text)


@pytest.mark.parametrize("mode", ["mixed", "calls"])
@pytest.mark.parametrize("encoding, word", [("gbk", "目录"), ("cp1252", "€é"), ("shift_jis", "表")])
def test_a_declared_encoding_is_read_as_the_compiler_reads_it(each_python, encoding, word, mode):
    text = f"# coding: {encoding}\n\f\ndef word(): return '{word}'\n"
    (each_python.sh.folder / "words.py").write_bytes(text.encode(encoding))
    program = each_python.script(
        "import sys, words\nwords.word()\nprint('tokenize' in sys.modules)"
    )
    for _ in ("from the source", "from the cached bytecode"):
        profile = each_python.profile(program, mode=mode, env={"PYTHONDONTWRITEBYTECODE": ""})
        assert profile.process.stdout == "False\n"
        assert has_line(
            shown(each_python, "--function", "word"), 1, 3, f"def word(): return '{word}'"
        )
        assert not [each for each in profile["functions"] if "<opscope>" in each["file"]]


@pytest.mark.parametrize("ending", ["\r", "\r\n"])
@pytest.mark.parametrize("flags", [[], ["-f", "pprof"]])
def test_any_line_end_that_python_takes_ends_a_line(each_python, ending, flags):
    lines = ["def f():", "    return 7", "f(); f()", ""]
    (each_python.sh.folder / "a.py").write_bytes(ending.join(lines).encode())
    each_python.profile("a.py", mode="timed", flags=flags)
    assert has_line(shown(each_python, "--file", "a.py"), 2, 2, "return 7")


@pytest.mark.parametrize("name", ["<cell 1>", "/no/such/folder/123.py"])
def test_a_notebooks_cells_have_their_text_even_under_one_name(each_python, name):
    program = each_python.script(
        f"""
        import ast, linecache
        for number in (11, 22):
            text = f"def cell{{number}}():\\n    return {{number}}\\ncell{{number}}()\\n"
            linecache.cache[{name!r}] = (len(text), None, text.splitlines(True), {name!r})
            exec(compile(ast.parse(text), {name!r}, "exec"))
        """
    )
    each_python.profile(program)
    for number in (11, 22):
        assert has_line(shown(each_python, "--function", f"cell{number}"), 1, 2, f"return {number}")


@pytest.mark.parametrize("has_bytecode", [False, True])
def test_a_module_in_a_zip_file_has_its_text(each_python, has_bytecode):
    source = each_python.script("def packed():\n    return 5\n", "inside.py")
    with zipfile.ZipFile(each_python.sh.folder / "all.zip", "w") as archive:
        archive.write(source, "inside.py")
        if has_bytecode:
            mode = "m.PycInvalidationMode.UNCHECKED_HASH"
            build = f"import py_compile as m; m.compile('inside.py', 'x', invalidation_mode={mode})"
            each_python.run("-c", build)
            archive.write(each_python.sh.folder / "x", "inside.pyc")
    source.unlink()
    each_python.profile(
        "-c", "import sys; sys.path.append('all.zip'); import inside; inside.packed()"
    )
    assert has_line(shown(each_python, "--function", "packed"), 1, 2, "return 5")


RENDER = """
    import jinja2, opscope
    cache = jinja2.FileSystemBytecodeCache(".")
    loader = jinja2.FileSystemLoader(".")
    template = jinja2.Environment(loader=loader, bytecode_cache=cache).get_template("page.j2")
    with opscope.profile():
        template.render(work=lambda n: n)
"""


def test_no_cost_stands_beside_a_line_of_a_template(each_python):
    if each_python.minor > 11:
        pytest.skip("only the system's Python has Jinja")
    for package in ("jinja2", "markupsafe"):
        each_python.require(package)
    each_python.sh.write(
        "page.j2", "{% for n in range(9) %}{{ work(n) }}{% endfor %}\n" + "filler\n" * 40
    )
    program = each_python.script(RENDER)
    each_python.profile(program, flags=["--paused"])
    text = shown(each_python, "--function", "root")
    assert "page.j2 (generated)" in text and re.search(r" 9 +\d+ .*context.call\(.*work", text)
    # The second run takes the code from the cache, and so nothing knows its text.
    each_python.profile(program, flags=["--paused"])
    text = shown(each_python, "--function", "root")
    assert "filler" not in text and "page.j2 is not the code that ran" in text


@pytest.mark.parametrize("flags", [["-m", "count"], ["-f", "trace"]])
def test_two_lambdas_on_one_line_stay_apart(python, flags):
    program = python.script("a, b = lambda: 1, lambda: 2\nb(); a(); b(); b()")
    profile = python.profile(program, mode=None, flags=flags)
    assert sorted(each["calls"] for each in profile.functions("<lambda>")) == [1, 3]
    assert re.search(r"<lambda> #2 of program.py: 3 calls", shown(python))
