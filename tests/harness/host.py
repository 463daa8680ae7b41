"""What tests and benchmarks need of this machine: an environment that leads nowhere, and its table of mounts."""

import functools
import os
import socket
from pathlib import Path


@functools.cache
def closed_port() -> socket.socket:
    """A loopback socket that is held and never listens, so every connection to it is refused."""
    held = socket.socket()
    held.bind(("127.0.0.1", 0))
    return held


def isolated_environment(home: Path) -> dict[str, str]:
    """This process's environment without its credentials, proxies and configuration."""
    prefixes = ("AZURE_", "IDENTITY_", "IMDS_", "MSI_", "LAKEGATE_", "XDG_")
    kept = {k: v for k, v in os.environ.items() if not k.startswith(prefixes) and not k.lower().endswith("_proxy")}
    nowhere = f"http://127.0.0.1:{closed_port().getsockname()[1]}"
    return kept | {
        # The default sign-in must find neither the real metadata address, nor Entra, nor the user's `az`.
        "AZURE_POD_IDENTITY_AUTHORITY_HOST": nowhere,
        "AZURE_AUTHORITY_HOST": nowhere,
        "PATH": f"{Path(__file__).parent / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "HOME": str(home),
        "XDG_CONFIG_HOME": str(home / ".config"),
        "XDG_STATE_HOME": str(home / ".local/state"),
        "XDG_CACHE_HOME": str(home / ".cache"),
        "G_DEBUG": "fatal-criticals",
    }


def is_mounted(folder: Path) -> bool:
    """Asks the kernel's table, since stat fails on a mount whose daemon has died."""
    escaped = str(folder).replace(" ", r"\040")
    return any(line.split()[1] == escaped for line in Path("/proc/self/mounts").read_text().splitlines())
