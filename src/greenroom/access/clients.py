"""Makes, finds and revokes client tokens. Only a digest of each is stored."""

import hashlib
import secrets
from collections.abc import Sequence

import sqlalchemy as sa

from greenroom.access.grants import Grant
from greenroom.access.tables import revoked_tokens, tokens
from greenroom.errors import ConflictError, NotFoundError
from greenroom.project.wording import did_you_mean
from greenroom.storage.database import Transaction, Upsert

_GRANTS = sa.select(*tokens.c["name", "worlds", "traces", "rate", "at"])
_BY_DIGEST = _GRANTS.where(tokens.c.digest == sa.bindparam("digest"))
_ADD = Upsert(tokens, lambda insert: insert.on_conflict_do_nothing().returning(tokens.c.name))
_REVOKE = Upsert(revoked_tokens, lambda insert: insert.on_conflict_do_nothing())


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
