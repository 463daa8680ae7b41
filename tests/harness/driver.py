"""Drives one store, operation by operation, through tests/unit/connectors/store_driver.c."""

import subprocess

from harness.paths import BUILD


class Driver:
    """The connection `lake` in the configuration of `lakegate`."""

    def __init__(self, lakegate):
        command = [BUILD / "tests/unit/connectors/store_driver", lakegate.config]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(command, env=lakegate.env, text=True, **pipes)

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        if kind:
            self.process.kill()
        self.process.communicate()
        assert kind or self.process.returncode == 0

    def send(self, *words):
        print(*words, file=self.process.stdin, flush=True)

    def receive(self):
        """The outcome (ok, missing, cancelled or failed), and the result or message."""
        outcome, _, rest = self.process.stdout.readline().rstrip("\n").partition(" ")
        return outcome, rest

    def attempt(self, *words):
        self.send(*words)
        return self.receive()

    def do(self, *words):
        outcome, rest = self.attempt(*words)
        assert outcome == "ok", f"{' '.join(words):.60}: {rest}"
        return rest


def drive(lakegate, lake, **changes):
    """A Driver whose root is the base of `lake`, with `changes` to its connection."""
    lakegate.configure(lake=lake.connection() | {"root": lake.base} | changes)
    return Driver(lakegate)
