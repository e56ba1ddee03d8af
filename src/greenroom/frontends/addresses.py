"""The server's address, for the programs that Greenroom sets up to call it."""

from greenroom.errors import InputError
from greenroom.project.settings.frontends import ServerSettings


def own_address(server: ServerSettings, option: str) -> str:
    """As a program on this machine reaches it. `option` is the flag with which the user can give another."""
    if not server.port:
        raise InputError(f"[server] port is 0, so it changes at each start. Set a port, or give {option}.")
    return local_url(server.host, server.port)


def local_url(host: str, port: int) -> str:
    """A server that listens on all addresses is reached by the loopback one."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
