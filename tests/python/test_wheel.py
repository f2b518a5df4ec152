"""The installed wheel, used from outside the checkout. `./dev test-wheel` runs these."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import meshplan
import pytest

BIN = Path(sys.executable).parent
ROOT = Path(__file__).parents[2]
SLOW = {"model": "deepseek-v3", "gpus": list(range(1024, 17408, 256)), "threads": 1}  # 64 searches


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*words):
    return subprocess.run([BIN / words[0], *words[1:]], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("command", "settings"),
    [
        ("search", {"model": "llama8b", "gpus": 8, "tp": [1, 2]}),
        ("estimate", {"model": "llama8b", "gpus": 1, "tuning": "qlora", "seq_len": "4k", "liger": True}),
        ("serve", {"model": "llama8b", "gpus": 1, "max_tpot": "20ms"}),
        ("export", {"model": "llama8b", "gpus": 8, "to": "megatron"}),
    ],
)
def test_a_function_gives_the_json_of_its_command(command, settings):
    typed = {key: ",".join(map(str, value)) if isinstance(value, list) else value for key, value in settings.items()}
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in typed.items()]
    for program in ("plan", "meshplan"):
        assert dict(getattr(meshplan, command)(**settings)) == json.loads(run(program, command, "--json", *flags).stdout)


def test_a_result_is_a_frame_a_report_and_a_page():
    result = meshplan.search(model="llama8b", gpus=8, top=3)
    assert list(result.to_pandas()["step_time_s"]) == pytest.approx([plan["step_time_s"] for plan in result["plans"]])
    assert "Recommended" in repr(result)
    assert "&lt;svg" in result._repr_html_()
    assert not meshplan.search(model="llama405b", gpus=1).ok


def test_an_error_has_the_message_of_the_command_line():
    with pytest.raises(meshplan.InputError) as raised:
        meshplan.search(model="lama70b", gpus=64)
    assert run("plan", "--model", "lama70b", "--gpus", "64").stderr == f"plan: error: {raised.value}\n"
    with pytest.raises(meshplan.InputError, match="did you mean"):
        meshplan.search(model="llama8b", gpu=8)


def test_a_call_lets_other_threads_run_and_stops_on_ctrl_c():
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        meshplan.search(**SLOW)
    assert time.monotonic() - start < 10


def test_the_stubs_accept_a_right_call_and_refuse_a_wrong_one():
    Path("use.py").write_text('import meshplan\nmeshplan.serve(model="llama8b", rate=2.5)\nmeshplan.search(gpsu=8)\n')
    assert re.findall(r"use.py:(\d+): error", run("mypy", "--cache-dir=/dev/null", "use.py").stdout) == ["3"]


def test_it_needs_no_library_but_the_c_library_of_2018():
    package = Path(meshplan.__file__).parent
    for binary in [package / "plan", *package.glob("*.so*")]:
        assert max(map(int, re.findall(rb"GLIBC_2\.(\d+)", binary.read_bytes()))) <= 28
        linked = subprocess.run(["ldd", binary], capture_output=True, text=True, check=True).stdout
        outside = {name for name, path in re.findall(r"(lib[\w+]+)\S* => (\S+)", linked) if str(package) not in path}
        assert outside <= {"libc", "libm", "libdl", "libpthread", "librt", "libgcc_s", "libstdc++"}


def test_the_example_plots_its_sweep():
    assert "dgx-h200" in run("python", ROOT / "docs/examples/sweep.py", "out.png").stdout
    assert Path("out.png").read_bytes().startswith(b"\x89PNG")
