"""Finds the users and the address of a SillyTavern, from any folder that a person might name."""

from dataclasses import dataclass
from pathlib import Path

from greenroom.errors import InputError, did_you_mean
from greenroom.project.documents import read_document
from greenroom.types import Json, JsonObject

_USUAL_PORT = 8000
# The second is where Docker keeps it.
_CONFIGS = ("config.yaml", "config/config.yaml")


@dataclass(frozen=True)
class Tavern:
    """`users` are their folders. `origins` are its page's, on this machine."""

    users: tuple[Path, ...]
    origins: tuple[str, ...]


def find_tavern(folder: Path, handles: list[str]) -> Tavern:
    """`folder` is SillyTavern's own, its data folder or one user's. With no `handles`, every user in it counts."""
    folder = folder.expanduser().resolve()
    if not folder.is_dir():
        raise InputError("no such folder. Name the one that SillyTavern is in.", folder)
    named_user = _is_user(folder)
    users = [folder] if named_user else _users_in(folder)
    # Above a folder of data, only its own SillyTavern's settings will do.
    homes = [folder, *folder.parents][: 3 if named_user else 2 if users else 1]
    home, config = _find_config(homes)
    data = home / Path(str(config.get("dataRoot") or "data").replace("\\", "/")).expanduser()
    if not (users := users or _users_in(data) or _users_in(home / "data")):
        if config or (folder / "server.js").is_file():
            cause = "SillyTavern has no user folder yet. Start it once, or name the folder that holds its data."
        else:
            cause = "this is not SillyTavern's folder. Name the one with config.yaml in it, or its data folder."
        raise InputError(cause, folder)
    return Tavern(_chosen(users, handles), _origins(config))


def _is_user(folder: Path) -> bool:
    return (folder / "settings.json").is_file() and (folder / "characters").is_dir()


def _users_in(folder: Path) -> list[Path]:
    return sorted(each.resolve() for each in folder.glob("*") if _is_user(each))


def _find_config(homes: list[Path]) -> tuple[Path, JsonObject]:
    for home in homes:
        for name in _CONFIGS:
            if (home / name).is_file():
                document = read_document(home / name)
                if not isinstance(document.value, dict):
                    raise document.error("this is not SillyTavern's configuration.")
                return home, document.value
    return homes[0], {}


def _chosen(users: list[Path], handles: list[str]) -> tuple[Path, ...]:
    known = [user.name for user in users]
    for handle in handles:
        if handle not in known:
            raise InputError(f"There is no user '{handle}'.{did_you_mean(handle, known)} It has: {', '.join(known)}.")
    return tuple(user for user in users if user.name in handles or not handles)


def _origins(config: JsonObject) -> tuple[str, ...]:
    port = str(config.get("port") or _USUAL_PORT).strip()
    if not port.isdecimal():
        raise InputError(f"The port in SillyTavern's config.yaml should be a number, not {port!r:.40}.")
    scheme = "https" if _is_on(config, "ssl", "enabled") else "http"
    hosts = ["127.0.0.1", "localhost", *(["[::1]"] if _is_on(config, "protocol", "ipv6") else [])]
    return tuple(f"{scheme}://{host}:{port}" for host in hosts)


def _is_on(config: JsonObject, table: str, key: str) -> bool:
    values: Json = config.get(table)
    return isinstance(values, dict) and str(values.get(key)).lower() in ("true", "auto")
