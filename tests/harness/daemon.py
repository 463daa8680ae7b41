"""A server's process, which has a private folder and never outlives the process that started it."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Self

PATIENCE = 100
# The kernel sends the parent's death signal when the starting *thread* ends, and this one lasts.
_starter = ThreadPoolExecutor(1)


def start_tied(command: list[str], death_signal: signal.Signals) -> subprocess.Popen[bytes]:
    """Starts a command that gets `death_signal` when this process ends, however it ends."""
    return _starter.submit(subprocess.Popen, _tied(command, death_signal)).result()


def _tied(command: list[str], death_signal: signal.Signals, *options: str) -> list[str]:
    return ["setpriv", *options, "--pdeathsig", death_signal.name.removeprefix("SIG"), *command]


class Daemon:
    """Serves for the length of a `with` block. It keeps its ports and data through `stop`, `kill` and `start`."""

    gives_up_root = False
    stop_signal = signal.SIGTERM
    kill_signal = signal.SIGKILL

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._held: list[socket.socket] = []
        self._user = pwd.getpwnam("nobody") if self.gives_up_root and os.geteuid() == 0 else None

    def prepare(self) -> list[str]:
        """Fills `folder`, and gives the command that serves."""
        raise NotImplementedError

    def is_ready(self) -> bool:
        raise NotImplementedError

    def __enter__(self) -> Self:
        # Not in the checkout or tmp_path, which another user may be unable to enter.
        self.folder = Path(tempfile.mkdtemp(prefix=f"lakegate-{type(self).__name__.lower()}-"))
        try:
            if self._user:
                os.chown(self.folder, self._user.pw_uid, self._user.pw_gid)
            self._command = self.prepare()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        for held in self._held:
            held.close()
        shutil.rmtree(self.folder)

    def start(self) -> None:
        """Returns once the server answers."""
        self._process = self._spawn(self._command)
        deadline = time.monotonic() + PATIENCE
        while not self.is_ready():
            if self._process.poll() is not None or time.monotonic() > deadline:
                raise self._failure("did not start")
            time.sleep(0.1)

    def stop(self) -> None:
        """Shuts down in good order."""
        self._end(self.stop_signal)

    def kill(self) -> None:
        """Ends the server as a crash would."""
        self._end(self.kill_signal)

    def restart(self) -> None:
        self.stop()
        self.start()

    def reserve_port(self) -> int:
        """The socket stays bound without listening: the server can share the port, and nobody else is handed it."""
        held = socket.socket()
        held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        held.bind(("127.0.0.1", 0))
        self._held.append(held)
        return int(held.getsockname()[1])

    def write(self, name: str, text: str) -> Path:
        path = self.folder / name
        path.write_text(text)
        path.chmod(0o644)  # Whatever the umask, the server's user must read it. The folder keeps others out.
        return path

    def run(self, command: list[str]) -> None:
        """Runs a step of `prepare` as the server's user."""
        if self._spawn(command).wait(PATIENCE) != 0:
            raise self._failure("could not be set up")

    def _spawn(self, command: list[str]) -> subprocess.Popen[bytes]:
        user = [f"--reuid={self._user.pw_uid}", f"--regid={self._user.pw_gid}", "--clear-groups"] if self._user else []
        tied = _tied(command, self.kill_signal, *user)
        with (self.folder / "log").open("ab") as log:
            return _starter.submit(
                lambda: subprocess.Popen(tied, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
            ).result()

    def _end(self, how: signal.Signals) -> None:
        if self._process:
            self._process.send_signal(how)
            self._process.wait(PATIENCE)
            self._process = None

    def _failure(self, what: str) -> RuntimeError:
        said = (self.folder / "log").read_text(errors="replace")[-4000:]
        return RuntimeError(f"{type(self).__name__} {what}:\n{said}")
