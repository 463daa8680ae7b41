import subprocess

import pytest


@pytest.fixture(params=["run", "control"])
def submit(request, lakegate):
    """Runs a spec with `lakegate run`, or by copying it into a mount. Returns the exit status and all that was said."""

    def with_run(spec):
        done = lakegate.run_spec(spec, status=None)
        return done.returncode, done.stdout + done.stderr

    def with_control(spec):
        lakegate.write_spec(spec)
        with lakegate.mount():
            done = subprocess.run(
                "cp spec.yaml mnt/control/ && cat mnt/control/jobs/spec/latest/wait",
                shell=True,
                cwd=lakegate.folder,
                capture_output=True,
                text=True,
                timeout=60,
            )
        return done.returncode, done.stdout + done.stderr

    return {"run": with_run, "control": with_control}[request.param]
