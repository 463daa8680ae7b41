"""No secret reaches a log, a status file, an attribute or a message."""

import contextlib
import os
import time
from pathlib import Path

import pytest

from harness.identity import SPEC, WRONG, SignIn


@pytest.mark.parametrize("method", SignIn.METHODS)
def test_a_mount_and_its_jobs_show_no_secret(sign_in, lakegate, method):
    sign_in.configure(sign_in.auth(method))
    with lakegate.mount() as point:
        (point / "control/job.yaml").write_text(lakegate.write_spec(SPEC).read_text())
        while not (sign_in.raw / "out.csv").exists():
            time.sleep(0.01)
        files = [path for path in (point / "control").rglob("*") if path.is_file()]
        seen = [path.read_bytes() for path in [*files, Path(f"/proc/{lakegate.daemon.pid}/cmdline")]]
        file = point / "lake/in.csv"
        with contextlib.suppress(OSError):  # The mount need not offer attributes.
            seen += [os.getxattr(file, name) for name in os.listxattr(file)]
    kept = [lakegate.folder / "mount.log", *lakegate.state_dir.rglob("*")]
    seen += [path.read_bytes() for path in kept if path.is_file()]
    sign_in.assert_no_secret(b"\n".join(seen).decode(errors="replace"))


@pytest.mark.parametrize(
    "auth",
    ["{method: sas, token:%s}", "{method: sas, %s}", "{method: %s}", "%s", "{method: sas, token: '%s}", "[%s]"],
)
def test_a_slip_in_the_configuration_does_not_quote_the_secret(lakegate, auth):
    connection = f"type: adls, account: a, endpoint: 'http://127.0.0.1:1', auth: {auth % WRONG}"
    lakegate.config.write_text("connections: {lake: {" + connection + "}}")
    done = lakegate.run("check", status=2)
    assert WRONG not in done.stdout + done.stderr


@pytest.mark.parametrize("method", SignIn.METHODS)
def test_a_run_that_is_refused_keeps_no_secret_in_its_status_or_log(sign_in, lakegate, method):
    sign_in.configure(sign_in.auth(method, wrong=True))
    sign_in.copy(works=False)
    kept = {path.name: path.read_bytes() for path in lakegate.state_dir.rglob("*") if path.is_file()}
    assert b'"failed"' in kept["status.json"]
    sign_in.assert_no_secret(b"\n".join(kept.values()).decode(errors="replace"))
