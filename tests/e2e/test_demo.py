"""tools/demo shows its result, with or without a mount, and leaves nothing behind."""

import contextlib
import os
import pty
import shlex
import signal
import subprocess
from pathlib import Path

import pytest

from harness.lakegate import require_fuse
from harness.paths import BUILD, REPO

DEMO = REPO / "tools/demo"


def processes_that_mention(text):
    found = []
    for command_line in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if text.encode() in command_line.read_bytes():
                found.append(command_line.parent.name)
    return found


@pytest.fixture
def env(lakegate, tmp_path):
    """The demo's environment. Afterwards, no file, mount or process of the demo may remain."""
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    yield lakegate.env | {"LAKEGATE_BUILD": str(BUILD), "TMPDIR": str(scratch), "SHELL": "/bin/sh"}
    assert str(scratch) not in Path("/proc/self/mounts").read_text()
    assert processes_that_mention(str(scratch)) == []
    assert list(scratch.iterdir()) == []


def run_demo(env):
    done = subprocess.run([DEMO], env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    result = done.stdout.partition("$ lakegate preview")[2]
    for value in ("HARBOUR TOOLS, LTD", "02134", "59.97"):
        assert value in result
    assert "94107" not in result  # A cancelled order.
    return done.stdout


def test_the_demo_runs_its_example_through_the_mount(env):
    require_fuse()
    assert "$ cat control/jobs/orders/latest/wait" in run_demo(env)


def test_where_mounting_fails_the_demo_says_why_and_uses_run(env, tmp_path):
    build = tmp_path / "build"
    build.mkdir()
    (build / "lakesim").symlink_to(BUILD / "lakesim")
    (build / "lakegate").write_text(
        '#!/bin/sh\n[ "$1" = mount ] && echo "no device today" >&2 && exit 1\n'
        f'exec {shlex.quote(str(BUILD / "lakegate"))} "$@"\n'
    )
    (build / "lakegate").chmod(0o755)

    said = run_demo(env | {"LAKEGATE_BUILD": str(build)})

    assert "no device today" in said
    assert "$ lakegate run orders.yaml" in said


def read_until(stream, text):
    assert any(text in line for line in stream), f"the demo ended without saying {text!r}"


def test_on_a_terminal_the_demo_opens_a_shell_in_the_mount(env):
    require_fuse()
    ours, theirs = pty.openpty()
    terminal = {"stdin": theirs, "stdout": theirs, "stderr": theirs, "start_new_session": True}
    with subprocess.Popen([DEMO], env=env, **terminal) as demo, open(ours) as screen:
        os.close(theirs)
        read_until(screen, "Type exit")
        os.write(ours, b"grep state control/jobs/orders/latest/status.json; exit\n")
        read_until(screen, "succeeded")
        assert demo.wait() == 0


@pytest.mark.parametrize("moment", ["Starting lakesim", "$ cat"])
def test_ctrl_c_cleans_up(env, moment):
    with subprocess.Popen([DEMO], env=env, stdout=subprocess.PIPE, text=True, start_new_session=True) as demo:
        read_until(demo.stdout, moment)
        os.killpg(demo.pid, signal.SIGINT)
        demo.communicate()
