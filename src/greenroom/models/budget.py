"""Counts calls and tokens, and holds them to `[limits]`."""

import hashlib
import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from greenroom.errors import BudgetError
from greenroom.models.protocol import Caller
from greenroom.models.tables import spending
from greenroom.models.usage import Tally, Used
from greenroom.project.settings.models import CapSettings, LimitSettings
from greenroom.storage.database import Database, Transaction, Upsert
from greenroom.storage.schema import Now

_CALLS = "calls_per_hour"
_ADD_SPENDING = Upsert(
    spending,
    lambda insert: insert.on_conflict_do_update(
        index_elements=list(spending.primary_key),
        set_={
            "period_end": insert.excluded.period_end,
            "amount": sa.case((spending.c.period_end >= insert.excluded.period_end, spending.c.amount), else_=0)
            + insert.excluded.amount,
        },
    ).returning(spending.c.amount),
)


@dataclass(frozen=True)
class _Cap:
    world_name: str
    scope: str
    subject: str
    cap: str
    most: int


@dataclass(frozen=True)
class Admission:
    """A call that was let through, and the tokens held for it until its real count is known."""

    caller: Caller
    caps: list[_Cap]
    tokens: int
    at: float = 0


@dataclass(frozen=True)
class MemberCaps:
    """For a world that is open to strangers: each player's caps, until `[limits.player]` has any.

    In `private_circle`, each player counts as a circle of their own.
    """

    free: CapSettings
    paid: CapSettings
    private_circle: str


class CapReachedError(BudgetError):
    """`scope` is whose cap it is: "project", "circle" or "player"."""

    def __init__(self, message: str, retry_after: float, scope: str) -> None:
        super().__init__(message, retry_after)
        self.scope = scope


class Budget:
    """Without a database there are no caps, and usage is counted only in memory."""

    def __init__(self, limits: LimitSettings, database: Database | None) -> None:
        self.limits, self._database = limits, database
        self.tally = Tally(database)
        self.members: dict[str, MemberCaps] = {}

    async def admit(self, caller: Caller, prompt_tokens: int, paid: bool = False) -> Admission:
        """Counts the call and its prompt before it is made, so that calls at the same time see each other."""
        caps = list(self._caps(caller, prompt_tokens, paid))
        if not (caps and self._database):
            return Admission(caller, [], prompt_tokens)
        return Admission(caller, caps, prompt_tokens, await self._database.write(_admit, caps, prompt_tokens))

    async def settle(self, admission: Admission, used: Used) -> None:
        if used.usage.calls:
            self.tally.add(admission.caller, used)
        if admission.caps and self._database:
            await self._database.write(_settle, admission, used)

    def _caps(self, caller: Caller, prompt_tokens: int, paid: bool) -> Iterator[_Cap]:
        world, circle, player_caps = caller.world or "", caller.circle or "", self.limits.player
        # A digest, so that a counter can outlast a forgotten player without naming them.
        digest = hashlib.sha256((caller.player or "").encode()).hexdigest()[:32]
        if members := self.members.get(world):
            circle += f" {digest}" if circle == members.private_circle else ""
            # The built-in judge has no tokens, and costs too little to count.
            if not player_caps.model_fields_set and prompt_tokens:
                player_caps = members.paid if paid else members.free
        scopes: list[tuple[str, str, str, CapSettings]] = [("", "project", "", self.limits)]
        if caller.world is not None or caller.circle is not None:
            scopes.append((world, "circle", circle, self.limits.circle))
        if caller.player is not None:
            scopes.append((world, "player", digest, player_caps))
        for world_name, scope, subject, settings in scopes:
            for cap in CapSettings.model_fields:
                if most := getattr(settings, cap):
                    yield _Cap(world_name, scope, subject, cap, most)


def _admit(transaction: Transaction, caps: list[_Cap], prompt_tokens: int) -> float:
    now = float(transaction.execute(sa.select(Now())).scalar_one())
    spent = []
    for cap in caps:
        amount = 1 if cap.cap == _CALLS else prompt_tokens
        if _add(transaction, cap, now, amount) - amount >= cap.most:
            spent.append(cap)
    if spent:
        # Raising rolls the additions back.
        cap = max(spent, key=lambda each: _period_end(each.cap, now))
        wait = _period_end(cap.cap, now) - now
        whose, table = ("The", "limits") if cap.scope == "project" else ("This", f"limits.{cap.scope}")
        until = f"{math.ceil(wait / 60)} min" if wait <= 7200 else f"{math.ceil(wait / 3600)} h"
        raise CapReachedError(
            f"{whose} {cap.scope} has reached its cap of {cap.most:,} {cap.cap.replace('_', ' ')}. "
            f"It frees up in {until}; or raise {cap.cap} under [{table}].",
            wait,
            cap.scope,
        )
    return now


def _settle(transaction: Transaction, admission: Admission, used: Used) -> None:
    calls, tokens = used.usage.calls, used.usage.input_tokens + used.usage.output_tokens
    for cap in admission.caps:
        # A call that a full queue turned away was never made.
        change = calls - 1 if cap.cap == _CALLS else tokens - admission.tokens
        if change:
            row = (spending.c[name] == value for name, value in _key(cap).items())
            same_period = spending.c.period_end == _period_end(cap.cap, admission.at)
            transaction.execute(spending.update().where(*row, same_period).values(amount=spending.c.amount + change))


def _add(transaction: Transaction, cap: _Cap, now: float, amount: int) -> int:
    row = {**_key(cap), "period_end": _period_end(cap.cap, now), "amount": amount}
    return int(transaction.execute(_ADD_SPENDING, row).scalar_one())


def _key(cap: _Cap) -> dict[str, str]:
    return {column.name: getattr(cap, column.name) for column in spending.primary_key}


def _period_end(cap: str, now: float) -> int:
    if cap == "tokens_per_month":
        first = datetime.fromtimestamp(now, UTC).replace(day=1, hour=0, minute=0, second=0, microsecond=0)
        return int((first + timedelta(days=32)).replace(day=1).timestamp())
    length = 3600 if cap == _CALLS else 86400
    return int(now // length + 1) * length
