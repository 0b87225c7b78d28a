"""The profiled program sees what it would see without us, however it is started."""

import re
import shlex
import shutil
import subprocess

import pytest

MODES = ["timed", "count", "calls", "sample"]

VIEW = """
    import os, sys, traceback
    def depth():
        try:
            return depth() + 1
        except RecursionError:
            return 0
    print(sys.argv, sys.orig_argv[1:], sys.path, sys.flags, __name__, sorted(globals()), depth(),
          [frame.name for frame in traceback.extract_stack()], sys.gettrace(), sys.getprofile(),
          getattr(sys.modules.get("sitecustomize"), "__file__", None),
          # Where Parrot's host is built, its library stays there for the children.
          [lib for lib in os.getenv("LD_PRELOAD", "").split(":") if lib and "parrot" not in lib])
"""

WAYS = {
    "script": ["view.py", "a", "-b"],
    "module": ["-m", "view", "a"],
    "command": ["-c", "import view", "a"],
    "isolated": ["-I", "view.py"],
    "no-site": ["-W", "error", "-BS", "view.py"],
}


@pytest.mark.parametrize("mode", MODES)
def test_the_program_is_main_and_has_no_frame_below_it(python, mode):
    profile = python.profile(python.case("same_program.py"), mode=mode, status=3)
    assert (profile.process.stdout, profile.process.stderr) == ("True True True True\n", "")
    assert mode == "sample" or profile.calls("Box.__init__") == 1


@pytest.mark.parametrize("way", WAYS)
def test_opscope_run_shows_the_same_world(python, way):
    python.script(VIEW, "view.py")
    profile = python.profile(*WAYS[way])
    assert profile.process.stdout == python.run(*WAYS[way]).stdout
    assert profile.calls("depth") > 900


@pytest.mark.parametrize("way", ["script", "module", "command"])
def test_python_m_opscope_shows_the_same_world(python, way):
    python.script(VIEW + "    print(os.environ['PYTHONPATH'])", "view.py")
    env = {**python.direct, "OPSCOPE_MODE": "calls", "OPSCOPE_OUTPUT": "out"}
    profiled = python.run("-um", "opscope", *WAYS[way], env=env)
    assert profiled.stdout == python.run("-u", *WAYS[way], env=env).stdout
    assert python.read("out").calls("depth") > 900


def install_in(python, prefix, flag):
    """Copies opscope there. Returns an interpreter's command, and the two ways to profile it."""
    copy = python.sh.folder / prefix
    ignore = shutil.ignore_patterns("*.p")
    shutil.copytree(python.sh.build / "hosts/python", copy / "hosts/python", ignore=ignore)
    (copy / "cli/opscope.p").mkdir(parents=True)
    shutil.copy(python.sh.build / "cli/opscope", copy / "cli")
    python.run("-m", "venv", "--without-pip", "env")
    (packages,) = python.sh.folder.glob("env/lib/*/site-packages")
    (packages / "opscope.pth").write_text(str(copy / "hosts/python"))
    interpreter = ["env/bin/python3", flag]
    run = [copy / "cli/opscope", "run", "-q"]
    return interpreter, [[*run, *interpreter], [*interpreter, "-m", "opscope"]]


@pytest.mark.parametrize("limit", [40, 256])
def test_an_awkward_folder_has_a_high_descriptor_if_the_limit_allows(python, limit):
    program = python.script("print(open('/proc/self/environ').read())")
    for start in install_in(python, "any prefix", "-I")[1]:
        limited = ["sh", "-c", f'ulimit -n {limit}; exec "$@"', "sh", *start, program]
        done = python.sh.run(*limited, env={"OPSCOPE_MODE": "calls", "OPSCOPE_OUTPUT": "out"})
        (descriptor,) = re.findall(r"/proc/self/fd/(\d+)/preload.so", done.stdout)
        assert (int(descriptor) >= 64) == (limit > 64)
        assert python.read("out")["functions"]
        (python.sh.folder / "out").unlink()


@pytest.mark.parametrize("prefix", ["any prefix", "a:b"])
@pytest.mark.parametrize("flag", ["-I", "-B"])
def test_any_folder_will_do_for_opscope_itself(python, prefix, flag):
    interpreter, starts = install_in(python, prefix, flag)
    program = python.script(
        VIEW + "    print([n for n in range(999) if os.path.isdir(f'/dev/fd/{n}')])"
    )

    expected = python.sh.run(*interpreter, program).stdout
    env = {"OPSCOPE_MODE": "calls", "OPSCOPE_OUTPUT": "out"}
    for start in starts:
        done = python.sh.run(*start, program, env=env)
        assert done.stdout == expected
        assert ("has a colon" in done.stderr) == (":" in prefix and "run" in start)
        assert python.read("out").calls("depth") > 900
        (python.sh.folder / "out").unlink()


def test_python_m_opscope_writes_pprof_text_by_default(python):
    python.run("-m", "opscope", python.case("same_program.py"), env=python.direct, status=3)
    (text,) = python.sh.folder.glob("parrot.pprof.*")
    assert "\nVERSION:2\n" in text.read_text()
    assert python.read(text).calls("Box.__init__") == 1


def test_bad_settings_stop_the_program_before_it_starts(python):
    env = {**python.direct, "OPSCOPE_MODE": "fast"}
    done = python.run("-m", "opscope", "-c", "print('ran')", env=env, status=1)
    assert done.stdout == "" and "OPSCOPE_MODE" in done.stderr


def test_the_users_own_sitecustomize_still_runs(python):
    python.script("print('mine')", "sitecustomize.py")
    profile = python.profile("-c", "pass", env={"PYTHONPATH": str(python.sh.folder)})
    assert (profile.process.stdout, profile.process.stderr) == ("mine\n", "")


def test_a_script_runs_in_the_virtual_environment_that_it_names(python):
    python.run("-m", "venv", "--without-pip", "env")
    folder = python.sh.folder
    script = f"#!{folder}/env/bin/python\nimport sys\ndef f(): print(sys.prefix)\nf()"
    python.script(script, "tool").chmod(0o755)
    assert python.sh.run("opscope", "run", "-o", "out", "./tool").stdout == f"{folder}/env\n"
    assert python.read("out").calls("f") == 1


def test_in_a_build_folder_the_command_for_a_missing_module_keeps_the_others(each_python):
    sh, build = each_python.sh, each_python.sh.folder / "a build"
    shutil.copytree(sh.build / "hosts/python/boot", build / "hosts/python/boot")
    (build / "meson-info").mkdir()
    (build / "meson-info/intro-buildoptions.json").write_text(
        '[{"name": "pythons", "value": ["old"]}]'
    )
    said = each_python.run(
        "-c", "pass", env={"PYTHONPATH": str(build / "hosts/python/boot")}, status=1
    ).stderr
    expected = [
        "meson",
        "configure",
        str(build),
        f"-Dpythons=old,{each_python.path}",
        "&&",
        "ninja",
        "-C",
        str(build),
    ]
    assert shlex.split(said.partition("run: ")[2]) == expected


def test_an_interpreter_without_a_module_is_told_how_to_build_one(python):
    hosts = python.sh.folder / "hosts"
    hosts.mkdir()
    subprocess.run(["cp", "-r", python.sh.build / "hosts/python/boot", hosts], check=True)
    done = python.run("-c", "print('ran')", env={"PYTHONPATH": str(hosts / "boot")}, status=1)
    assert done.stdout == "" and f"{python.path} -m pip install ." in done.stderr

    as_a_child = {"PYTHONPATH": str(hosts / "boot"), "OPSCOPE_RUN": "1:x"}
    assert python.run("-c", "print('ran')", env=as_a_child).stdout == "ran\n"


@pytest.mark.parametrize("mode", MODES)
def test_standard_modules_give_the_same_output(python, mode):
    python.sh.write("data.json", '{"a": [1, 2.5, {"b": null}], "c": "\\u00e9"}')
    source = python.case("same_program.py")
    for command in (["json.tool", "data.json"], ["tokenize", source], ["ast", source]):
        profile = python.profile("-m", *command, mode=mode)
        assert profile.process.stdout == python.run("-m", *command).stdout


@pytest.mark.parametrize("auditing", ["", "audit"])
@pytest.mark.parametrize("mode", ["timed", "count", "calls"])
def test_the_programs_own_hooks_work_and_recording_goes_on_after_them(python, mode, auditing):
    program = python.script(
        """
        import cProfile, sys
        if sys.argv[1]:
            sys.addaudithook(lambda event, arguments: None)
        def traced():
            x = 1
            return x
        def later(): pass
        events = []
        def trace(frame, event, argument):
            events.append((event, frame.f_lineno))
            return trace
        def debug():
            sys._getframe().f_trace = trace
            sys.settrace(trace)
            traced()
            sys.settrace(None)
        debug()
        with cProfile.Profile() as profiler:
            traced()
        for _ in range(7):
            later()
        print(events, [e.callcount for e in profiler.getstats() if e.code is traced.__code__])
        """
    )
    profile = python.profile(program, auditing, mode=mode)
    assert profile.process.stdout == python.run(program, auditing).stdout
    assert profile.calls("later") == 7
    assert ("hook of its own" in profile.process.stderr) == (
        python.is_hooked and python.minor == 11
    )
    assert ("has an audit hook" in profile.process.stderr) == bool(python.is_hooked and auditing)


def test_putting_back_no_trace_function_loses_nothing(python):
    program = python.script(
        """
        import sys
        sys.settrace(sys.gettrace())
        x = 1  # @after
        """
    )
    profile = python.profile(program)
    assert profile.line(program, "after")["hits"] == 1
    assert profile.process.stderr == ""


REGIONS = """
    import asyncio, opscope
    def inside(): pass
    def outside(): pass
    @opscope.profile()
    def decorated(n):
        "Its own text."
        inside()
        return decorated(n - 1) if n else 5
    @opscope.profile()
    async def awaited():
        await asyncio.sleep(0)
        inside()
    @opscope.profile()
    def generated():
        yield inside()
    outside()
    with opscope.profile("format=totals,output=out"):
        x = 1  # @in
        inside()
    outside()  # @out
    try:
        with opscope.profile():
            1 / 0
    except ZeroDivisionError:
        outside()
    assert (decorated(2), decorated.__doc__) == (5, "Its own text.")
    outside()
    asyncio.run(awaited())
    list(generated())
    outside()
"""


@pytest.mark.parametrize("mode", ["timed", "count", "calls"])
def test_only_regions_are_recorded(python, mode):
    program = python.script(REGIONS)
    python.run(program, env={**python.direct, "OPSCOPE_MODE": mode})
    for profile in python.read("out"), python.profile(program, mode=mode, flags=["--paused"]):
        assert [profile.calls(name) for name in ("inside", "outside", "decorated")] == [6, 0, 3]
        assert profile["complete"]
        if mode != "calls":
            assert [profile.line(program, mark)["hits"] for mark in ("in", "out")] == [1, 0]


def test_a_region_is_sampled_and_the_rest_is_not(python):
    program = python.script(
        """
        import opscope, time
        for _ in range(2):
            with opscope.profile("mode=sample,output=out"):
                time.sleep(0.1)  # @in
            time.sleep(0.1)  # @out
        """
    )
    python.run(program, env=python.direct)
    profile = python.read("out")
    assert profile.line(program, "in")["self_ns"] > 0.1e9
    assert profile.line(program, "out")["self_ns"] == 0


def test_bad_options_of_a_region_raise(python):
    program = "import opscope\nwith opscope.profile('mode=fast'): pass"
    done = python.run("-c", program, env=python.direct, status=1)
    assert "ValueError: opscope: 'fast' is not a valid mode" in done.stderr
