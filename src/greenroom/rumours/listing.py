"""Who has heard what from whom."""

from dataclasses import dataclass

import sqlalchemy as sa

from greenroom.rumours.tables import news
from greenroom.storage.database import Transaction
from greenroom.timeline import messages
from greenroom.timeline.tables import messages as message_rows
from greenroom.timeline.tables import records


@dataclass(frozen=True)
class HeardNews:
    """`tellers` run from the witness to the last who passed it on. `speaker` is None for an event."""

    character: str
    tellers: list[str]
    deed: int
    text: str
    speaker: str | None
    scope: str
    at: str


def heard_news(transaction: Transaction, world: int) -> list[HeardNews]:
    """What each character could pass on now, the oldest first."""
    deeds = messages.SELECT.add_columns(message_rows.c.world).subquery()
    select = (
        sa.select(*news.c["character", "tellers", "deed"], deeds.c.text)
        .add_columns(sa.case((deeds.c.kind != "event", deeds.c.speaker)), news.c.scope, deeds.c.at)
        .join_from(news, records)
        .join(deeds, sa.and_(deeds.c.world == news.c.world, deeds.c.key == news.c.deed))
    )
    found = transaction.execute(select.where(news.c.world == world, records.c.live).order_by(news.c.key))
    return [HeardNews(*row) for row in found]
