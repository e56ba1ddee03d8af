"""Makes, finds and revokes tokens. Only a digest of a client's is stored."""

import hashlib
import os
import secrets
from collections.abc import Sequence
from pathlib import Path

import sqlalchemy as sa
from filelock import FileLock

from greenroom.access.grants import Grant
from greenroom.access.tables import revoked_tokens, tokens
from greenroom.errors import ConflictError, InputError, NotFoundError, StorageError, did_you_mean
from greenroom.project.files import read_text
from greenroom.project.folder import Project
from greenroom.storage.database import Transaction, Upsert

_GRANTS = sa.select(*tokens.c["name", "worlds", "traces", "rate", "at"])
_BY_DIGEST = _GRANTS.where(tokens.c.digest == sa.bindparam("digest"))
_ADD = Upsert(tokens, lambda insert: insert.on_conflict_do_nothing().returning(tokens.c.name))
_REVOKE = Upsert(revoked_tokens, lambda insert: insert.on_conflict_do_nothing())

VARIABLE = "GREENROOM_ADMIN_TOKEN"
FILE = "admin-token"


def new_secret() -> str:
    """Safe in a URL, a shell and a config file, and selected whole by a double click."""
    return f"gr_{secrets.token_hex(24)}"


def digest(secret: str) -> str:
    """A secret is 192 random bits, so a fast hash is enough."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def create(transaction: Transaction, grant: Grant) -> str:
    secret = new_secret()
    row = {"name": grant.name, "worlds": grant.worlds, "traces": grant.traces, "rate": grant.rate, "at": grant.at}
    if not transaction.execute(_ADD, {**row, "digest": digest(secret)}).first():
        raise ConflictError(f"There is already a token called '{grant.name}'. Revoke it, or choose another name.")
    return secret


def find(transaction: Transaction, secret: str) -> Grant | None:
    row = transaction.execute(_BY_DIGEST, {"digest": digest(secret)}).first()
    return _grant(*row) if row else None


def listed(transaction: Transaction) -> list[Grant]:
    return [_grant(*row) for row in transaction.execute(_GRANTS.order_by(tokens.c.at, tokens.c.name))]


def revoke(transaction: Transaction, name: str) -> None:
    found = transaction.execute(sa.select(tokens.c.digest).where(tokens.c.name == name)).scalars().all()
    if not found:
        known = [grant.name for grant in listed(transaction)]
        raise NotFoundError(f"There is no token called '{name}'.{did_you_mean(name, known)}")
    revoke_digests(transaction, found)


def revoked(transaction: Transaction) -> Sequence[str]:
    return transaction.execute(sa.select(revoked_tokens.c.digest)).scalars().all()


def revoke_digests(transaction: Transaction, digests: Sequence[str]) -> None:
    for each in digests:
        transaction.execute(_REVOKE, {"digest": each})
    transaction.execute(tokens.delete().where(tokens.c.digest.in_(sa.select(revoked_tokens.c.digest))))


def _grant(name: str, worlds: list[str], traces: bool, rate: int | None, at: str) -> Grant:
    return Grant(name, tuple(worlds), traces, rate, at)


def admin_token(project: Project) -> str:
    if token := project.environment.get(VARIABLE, "").strip():
        return _usable(token, VARIABLE)
    file = project.data / FILE
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        # A game may start the server and ask for the token at the same moment.
        with FileLock(file.with_suffix(".lock")):
            return _usable(_kept(file) or _make(file), str(file))
    except OSError as error:
        raise StorageError(f"The admin's token cannot be kept in {file}: {error.strerror}. Set {VARIABLE}.") from None


def _kept(file: Path) -> str:
    return read_text(file).strip() if file.is_file() and file.stat().st_size else ""


def _make(file: Path) -> str:
    token = new_secret()
    file.unlink(missing_ok=True)
    with open(file, "x", encoding="utf-8", opener=lambda path, flags: os.open(path, flags, 0o600)) as out:
        out.write(f"{token}\n")
    return token


def _usable(token: str, source: str) -> str:
    if not (token.isascii() and token.isprintable()):
        raise InputError("a token travels in a header, so it can hold only ASCII letters, digits and signs.", source)
    return token
