import pytest


@pytest.fixture
def convert(lakegate):
    """Runs a mapping from CSV text to the local file `name`. Gives its path, or the message if it is meant to fail."""

    def run(text, name, *, source=None, steps=(), env=None, status=0, **target):
        (lakegate.folder / "in.csv").write_bytes(text.encode())
        spec = {
            "source": {"path": "./in.csv", **(source or {})},
            "steps": list(steps),
            "target": {"path": f"./{name}", **target},
        }
        done = lakegate.run_spec(spec, env=env, status=status)
        return done.stderr if status else lakegate.folder / name

    return run
