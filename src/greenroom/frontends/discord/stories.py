"""Which threads and direct messages hold a story, and with which character."""

from dataclasses import dataclass

import sqlalchemy as sa

from greenroom.frontends.discord.places import ChannelPlace
from greenroom.frontends.discord.tables import guild_messages as heard
from greenroom.frontends.discord.tables import guild_stories as stories
from greenroom.storage.database import Database, Transaction
from greenroom.storage.schema import worlds
from greenroom.timeline import conversations
from greenroom.types import Player

_STARTER = (
    sa.select(heard.c.player)
    .where(heard.c.world == stories.c.world, heard.c.channel == stories.c.channel, heard.c.opens_story)
    .order_by(heard.c.id.desc())
    .limit(1)
)
_STORY = sa.select(*stories.c["world", "character", "open"], _STARTER.scalar_subquery()).join_from(stories, worlds)


@dataclass(frozen=True)
class Story:
    """`starter` is None once they have been forgotten."""

    character: str
    open: bool
    starter: Player | None


@dataclass(frozen=True)
class Stories:
    database: Database
    world: str

    async def find(self, channel: str) -> Story | None:
        def read(transaction: Transaction) -> Story | None:
            select = _STORY.where(worlds.c.name == self.world, stories.c.channel == channel)
            if not (row := transaction.execute(select).first()):
                return None
            world, character, is_open, starter = row
            return Story(
                character, is_open, conversations.find_player(transaction, world, starter) if starter else None
            )

        return await self.database.read(read)

    async def begin(self, place: ChannelPlace, character: str) -> None:
        def write(transaction: Transaction) -> None:
            found = conversations.require(transaction, self.world, place.conversation)
            key = {"world": found.world, "channel": place.channel}
            transaction.execute(stories.delete().filter_by(**key))
            row = {"guild": place.guild, "conversation": found.key, "character": character, "open": True}
            transaction.execute(stories.insert().values(**key, **row))

        await self.database.write(write)

    async def end(self, channel: str) -> None:
        def write(transaction: Transaction) -> None:
            world = conversations.open_world(transaction, self.world)
            transaction.execute(stories.update().filter_by(world=world, channel=channel).values(open=False))

        await self.database.write(write)
