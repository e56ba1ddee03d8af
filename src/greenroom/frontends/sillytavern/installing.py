"""Puts the extension into SillyTavern's user folders, each with a token for its own worlds, and lets its page in."""

import hashlib
import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import tomlkit
from pydantic import ValidationError

from greenroom.engine.core import Engine
from greenroom.errors import InputError
from greenroom.frontends.addresses import own_address
from greenroom.frontends.sillytavern.folders import Tavern
from greenroom.project.documents import read_document
from greenroom.project.files import decode, locate, read_bytes
from greenroom.project.folder import SETTINGS_FILE, load_project
from greenroom.project.settings.frontends import ServerSettings
from greenroom.project.settings.loading import explain
from greenroom.project.settings.models import check_url
from greenroom.types import JsonObject

EXTENSION = Path(__file__).with_name("extension")
_CONNECTION = "connection.json"
_HOOK = "greenroomAddNotes"


@dataclass(frozen=True)
class InstalledCopy:
    """`token` is the token's name, never its secret."""

    user: str
    folder: Path
    address: str
    token: str
    upgraded: bool


@dataclass(frozen=True)
class Installation:
    copies: list[InstalledCopy]
    origins: tuple[str, ...]
    warnings: list[str]


async def install(engine: Engine, tavern: Tavern, address: str | None, more_origins: Sequence[str]) -> Installation:
    """Everything that can be refused is checked before anything is written."""
    if engine.folder is None:
        raise InputError(
            "The extension needs a project of your own, whose settings can let SillyTavern in. "
            "Make one with: greenroom init DIR, and add: --project DIR"
        )
    pages = _checked_origins([*tavern.origins, *more_origins])
    folders = [user / "extensions" / "greenroom" for user in tavern.users]
    for folder in folders:
        _require_ours(folder)
    # An address that was asked for once holds for later upgrades.
    chosen = [address or _read(folder / _CONNECTION).get("chosen_address") for folder in folders]
    server = engine.project.settings.server
    addresses = [_checked_address(each) if each else own_address(server, "--address") for each in chosen]
    try:
        allow_origins(locate(engine.folder, SETTINGS_FILE), pages)
        copies = [
            await _install_in(engine, folder, where, bool(asked))
            for folder, where, asked in zip(folders, addresses, chosen, strict=True)
        ]
    except OSError as error:
        raise InputError(f"cannot be written ({error.strerror}). Check its permissions.", error.filename) from None
    return Installation(copies, pages, _warnings(engine.folder, tavern, pages))


def _checked_origins(origins: Sequence[str] | str) -> tuple[str, ...]:
    """As browsers send them."""
    try:
        return ServerSettings.model_validate({"origins": origins}).origins
    except ValidationError as error:
        raise InputError(explain(error)[1]) from None


def allow_origins(file: Path, origins: Sequence[str]) -> None:
    data = read_bytes(file)
    document = tomlkit.parse(decode(data))
    given = document.get("server", {}).get("origins", [])
    listed = _checked_origins(given.unwrap() if given else [])
    missing = [origin for origin in dict.fromkeys(origins) if origin not in listed]
    if not missing or "*" in listed:
        return
    if given and isinstance(given, list):
        given.extend(missing)
    else:
        document.setdefault("server", tomlkit.table())["origins"] = [*listed, *missing]
    text = tomlkit.dumps(document)
    file = file.resolve()
    staged = file.with_name(f".{file.name}.new")
    # A running server reads the file as soon as it changes, and must not find half of it.
    staged.write_text(text, encoding="utf-8", newline="\r\n" if b"\r\n" in data else "\n")
    shutil.copymode(file, staged)
    staged.replace(file)


async def _install_in(engine: Engine, folder: Path, address: str, chosen: bool) -> InstalledCopy:
    user, before = folder.parents[1], _read(folder / _CONNECTION)
    # No handle has a colon, so no user's pattern reaches another's worlds.
    prefix = f"sillytavern:{user.name}:"
    secret = str(before.get("token"))
    grant = await engine.tokens.find(secret)
    if grant and grant.traces and grant.worlds == (f"{prefix}*",):
        name = grant.name
    else:
        # Two SillyTaverns may use one project, and each has a default-user.
        name = f"sillytavern-{user.name}-{hashlib.sha256(bytes(user)).hexdigest()[:6]}"
        if name in [each.name for each in await engine.tokens.all()]:
            await engine.tokens.revoke(name)
        # Traces are how the panel knows why a block fired.
        secret = await engine.tokens.create(name, worlds=[f"{prefix}*"], traces=True)
    connection = {"address": address, "token": secret, "prefix": prefix, "chosen_address": address if chosen else None}
    _copy_extension(folder, connection)
    return InstalledCopy(user.name, folder, address, name, upgraded=bool(before))


def _copy_extension(folder: Path, connection: JsonObject) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    # The manifest goes first: it marks the folder as ours, should the rest be interrupted.
    shipped = sorted(EXTENSION.iterdir(), key=lambda file: file.name != "manifest.json")
    for file in shipped:
        shutil.copyfile(file, folder / file.name)
    for file in folder.glob("*.js"):
        if not (EXTENSION / file.name).exists():
            file.unlink()
    (folder / _CONNECTION).write_text(json.dumps(connection, indent=4) + "\n", encoding="utf-8")


def _read(file: Path) -> JsonObject:
    try:
        value = read_document(file).value
    except InputError:
        return {}
    return value if isinstance(value, dict) else {}


def _require_ours(folder: Path) -> None:
    if any(folder.glob("*")) and _read(folder / "manifest.json").get("generate_interceptor") != _HOOK:
        raise InputError("this folder holds something else. Move it away, and run this again.", folder)


def _checked_address(address: str) -> str:
    try:
        return check_url(address).removesuffix("/v1")
    except ValueError:
        raise InputError(f"'{address}' is not an address. Write it in full, like http://192.168.1.20:8700.") from None


def _warnings(project: Path, tavern: Tavern, pages: Sequence[str]) -> list[str]:
    settings, warnings = load_project(project).settings, []
    if "*" not in settings.server.origins and not set(pages) <= set(settings.server.origins):
        warnings.append(f"GREENROOM_SERVER__ORIGINS wins over {SETTINGS_FILE}. Add to it: {' '.join(pages)}")
    if overruled := sorted(settings.scenario.model_fields_set):
        warnings.append(
            f"[scenario] in {SETTINGS_FILE} wins over a card, and so over the panel: {', '.join(overruled)}."
        )
    for user in tavern.users:
        others = _read(user / "settings.json").get("extension_settings")
        rival = others.get("behaviortree") if isinstance(others, dict) else None
        if isinstance(rival, dict) and rival.get("enabled"):
            warnings.append(f"{user.name} has the Behavior Tree extension on. Switch it off, or both will add notes.")
    return warnings
