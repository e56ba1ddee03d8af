"""Which messages were heard, which are owed an answer, and which Discord messages the answers became.

The queue is in the database, so a message that Discord delivers again, or a restart, finds it as it was left.
"""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import asdict, dataclass, fields
from typing import Any, Literal

import sqlalchemy as sa

from greenroom.errors import NotFoundError
from greenroom.frontends.discord.places import ChannelPlace
from greenroom.frontends.discord.tables import guild_marks as marks
from greenroom.frontends.discord.tables import guild_messages as heard
from greenroom.frontends.discord.tables import guild_posts as posts
from greenroom.frontends.discord.tables import guild_stories as stories
from greenroom.storage.database import Database, Transaction, Upsert
from greenroom.storage.schema import worlds
from greenroom.timeline import conversations, messages, records
from greenroom.timeline.rewinding import Timeline
from greenroom.timeline.tables import attachments, players

# In place of a reply's id, for a post of one that is still being written.
DRAFT = ""
_RETRACTED_AT_ONCE = 100
_MARK = Upsert(
    marks,
    lambda insert: insert.on_conflict_do_update(
        index_elements=["world_name"],
        set_={"message": insert.excluded.message},
        where=marks.c.message < insert.excluded.message,
    ),
)
_IS_OWED = heard.c.owed.in_(("waiting", "begun"))
_ADD_MESSAGE = Upsert(heard, lambda insert: insert.on_conflict_do_nothing())
_PUT_POST = Upsert(
    posts,
    lambda insert: insert.on_conflict_do_update(index_elements=["world", "id"], set_={"reply": insert.excluded.reply}),
)


@dataclass(frozen=True)
class HeardMessage:
    """A person's message. `character` is who is to answer it; `owed` is None once nothing more is."""

    id: int
    place: ChannelPlace
    player: str
    character: str | None
    owed: Literal["waiting", "begun"] | None
    several: bool = False
    opens_story: bool = False


@dataclass(frozen=True)
class Post:
    """One part of the reply in the `turn`th answer to `message`. `reply` is None for a silence, and may be `DRAFT`."""

    id: int
    message: int
    turn: int
    part: int
    character: str
    reply: str | None
    webhook: int | None


_POST = sa.select(*(posts.c[field.name] for field in fields(Post)))


@dataclass(frozen=True)
class Deliveries:
    database: Database
    timeline: Timeline
    world: str

    async def find(self, id: int) -> HeardMessage | None:
        rows = await self._rows(self._heard().where(heard.c.id == id))
        return _heard_message(rows[0]) if rows else None

    async def record(self, message: HeardMessage) -> None:
        def write(transaction: Transaction) -> None:
            world = conversations.open_world(transaction, self.world)
            transaction.execute(_MARK, {"world_name": self.world, "message": message.id})
            # They may have been forgotten since the engine heard them.
            if _exists(transaction, players.c.world == world, players.c.id == message.player):
                row = {name: value for name, value in vars(message).items() if name != "place"}
                transaction.execute(_ADD_MESSAGE, {"world": world, **row, **asdict(message.place)})

        await self.database.write(write)

    async def mark(self, id: int) -> None:
        """Nothing up to this id is to be caught up on."""
        await self.database.write(lambda each: each.execute(_MARK, {"world_name": self.world, "message": id}).rowcount)

    async def last_mark(self) -> int | None:
        rows = await self._rows(sa.select(marks.c.message).where(marks.c.world_name == self.world))
        return int(rows[0][0]) if rows else None

    async def recent_channels(self, most: int) -> list[str]:
        latest = self._heard(heard.c.channel).group_by(heard.c.channel).order_by(sa.func.max(heard.c.id).desc())
        quoted = self._attached(attachments.c.source).where(attachments.c.source.is_not(None))
        sources = await self._rows(quoted.order_by(attachments.c.message.desc()).limit(most))
        # A thread's first post may lie in a channel where nothing else was heard.
        found = [*await self._rows(latest.limit(most)), *sources]
        return [*dict.fromkeys(channel for (each,) in found if (channel := each.partition("/")[0]).isdecimal())]

    async def known_in(self, channel: str, most: int) -> list[int]:
        """The channel's messages that are remembered or quoted, the bot's own too, newest first."""
        here = heard.c.channel == channel
        ids = sa.union(
            self._heard(heard.c.id).where(here, ~heard.c.opens_story),
            self._heard(posts.c.id).join(posts).where(here),
        )
        found = {id for (id,) in await self._rows(ids.order_by(sa.text("1 DESC")).limit(most))}
        sources = self._attached(attachments.c.source).where(
            attachments.c.source.between(f"{channel}/0", f"{channel}/a")
        )
        found |= {int(source.partition("/")[2]) for (source,) in await self._rows(sources.distinct())}
        return sorted(found, reverse=True)[:most]

    async def is_due_again(self, place: ChannelPlace, source: str, last: int) -> bool:
        """It goes with the first message that is answered there, and again after `last` more, unless it was erased."""

        def read(transaction: Transaction) -> bool:
            answered = self._heard().where(heard.c.channel == place.channel, heard.c.character.is_not(None))
            conversation = conversations.find(transaction, self.world, place.conversation)
            if not conversation or not transaction.execute(answered.limit(1)).first():
                return True
            carriers = self._attached(attachments.c.message).where(attachments.c.source == source)
            keys = set(transaction.execute(carriers).scalars())
            return bool(keys) and keys.isdisjoint(
                each.key for each in messages.live(transaction, conversation, last=last)
            )

        return await self.database.read(read)

    async def drop_attachments(self, sources: Collection[str], but: Collection[str] = ()) -> None:
        """What came from these Discord messages, except the files of those names."""
        await self._detach(attachments.c.source.in_(sources), attachments.c.name.not_in(but))

    async def drop_quotes_from(self, channels: Collection[str]) -> None:
        for channel in channels:
            await self._detach(attachments.c.source.startswith(f"{channel}/"))

    async def reply_in(self, post: Post) -> str | None:
        """As it is remembered, which is without the words that their speaker has taken back."""
        answered = await self.find(post.message)

        def read(transaction: Transaction) -> str | None:
            with suppress(NotFoundError):
                conversation = answered and conversations.require(transaction, self.world, answered.place.conversation)
                return messages.by_id(transaction, conversation, post.reply or "").text if conversation else None
            return None

        return await self.database.read(read)

    async def _detach(self, *gone: sa.ColumnElement[bool]) -> None:
        found = sa.select(attachments.c.world).where(attachments.c.world == self._world_key(), *gone)
        for (world,) in await self._rows(found.limit(1)):
            await self.database.write(self.timeline.detach, world, *gone)

    async def count_waiting(self, place: ChannelPlace, character: str | None) -> int:
        """How many messages the next answer will have to cover too."""
        waiting = self._heard(sa.func.count()).where(heard.c.owed == "waiting", heard.c.channel == place.channel)
        return int((await self._rows(waiting.where(heard.c.character == character) if character else waiting))[0][0])

    async def channels_owed(self) -> list[str]:
        return await self._distinct(heard.c.channel, _IS_OWED)

    async def channels_of(self, guild: str) -> list[str]:
        """Those in which anything was heard or a story begun, threads too."""
        begun = sa.select(stories.c.channel).where(stories.c.world == self._world_key(), stories.c.guild == guild)
        return [
            each
            for (each,) in await self._rows(begun.union(self._heard(heard.c.channel).where(heard.c.guild == guild)))
        ]

    async def begin_next(self, channel: str) -> HeardMessage | None:
        """Marks the next message as "begun", and returns it as it was: one begun before may be partly answered.

        That is the newest message to whichever character has been kept waiting longest.
        """

        def write(transaction: Transaction) -> HeardMessage | None:
            conversations.open_world(transaction, self.world)
            select = self._heard().where(_IS_OWED, heard.c.channel == channel)
            owed = [_heard_message(row) for row in transaction.execute(select.order_by(heard.c.id))]
            if not owed:
                return None
            alike = [each for each in owed if (each.character, each.place) == (owed[0].character, owed[0].place)]
            # No later answer would come from all of its characters.
            alike = [each for each in alike if each.several][:1] or alike
            chosen = next((each for each in owed if each.owed == "begun"), alike[-1])
            transaction.execute(self._update().where(heard.c.id == chosen.id).values(owed="begun"))
            return chosen

        return await self.database.write(write)

    async def settle(self, message: HeardMessage, *, alone: bool = False) -> None:
        """Nothing more is owed for it, nor, unless `alone`, for the earlier ones that its answer was to cover."""
        covered = self._update().where(
            _IS_OWED,
            heard.c.channel == message.place.channel,
            heard.c.conversation == message.place.conversation,
            heard.c.character == message.character,
            heard.c.id == message.id if alone else heard.c.id <= message.id,
        )
        await self._write(covered.values(owed=None))

    async def post(self, id: int) -> Post | None:
        rows = await self._rows(_POST.where(posts.c.world == self._world_key(), posts.c.id == id))
        return Post(*rows[0]) if rows else None

    async def posts(self, message: int) -> list[Post]:
        select = _POST.where(posts.c.world == self._world_key(), posts.c.message == message)
        return [Post(*row) for row in await self._rows(select.order_by(posts.c.turn, posts.c.part))]

    async def put_post(self, post: Post) -> None:
        def write(transaction: Transaction) -> None:
            world = conversations.open_world(transaction, self.world)
            if _exists(transaction, heard.c.world == world, heard.c.id == post.message):
                transaction.execute(_PUT_POST, {"world": world, **asdict(post)})

        await self.database.write(write)

    async def drop_post(self, post: Post) -> None:
        """Before the bot deletes it, so that the deletion retracts nothing."""
        await self._write(posts.delete().where(posts.c.world == self._world_key(), posts.c.id == post.id))

    async def retract(self, ids: Collection[int]) -> None:
        """Takes deleted Discord messages out of memory: a person's, or the whole reply of which one was a part."""
        await self._retract_where(heard.c.id.in_(ids), posts.c.id.in_(ids))

    async def retract_channel(self, channel: str) -> None:
        """Discord deletes a channel's messages with it, and tells of none of them."""
        await self._retract_where(heard.c.channel == channel, heard.c.channel == channel)
        await self.drop_channels([channel])

    async def drop_channels(self, channels: Collection[str]) -> None:
        for table in (stories, heard):
            await self._write(table.delete().where(table.c.world == self._world_key(), table.c.channel.in_(channels)))

    async def take_back(self, message: HeardMessage, replies: Collection[str]) -> None:
        """Unlike a deletion in Discord, it also takes back what the exchange did to the story."""
        await self.settle(message, alone=True)
        await self._retract([(message.place.conversation, id) for id in (*replies, str(message.id))], were_read=False)

    async def retract_unseen(self, message: HeardMessage, replies: Collection[str]) -> None:
        """A character does not remember saying what nobody was shown."""
        seen = {post.reply for post in await self.posts(message.id)}
        await self._retract([(message.place.conversation, id) for id in replies if id not in seen], were_read=False)

    async def has_addressed(self, channel: str, player: str) -> bool:
        theirs = self._heard().where(heard.c.channel == channel, heard.c.player == player)
        return bool(await self._rows(theirs.where(heard.c.character.is_not(None)).limit(1)))

    async def guilds_of(self, player: str) -> set[str]:
        """The servers on which they were heard."""
        return set(filter(None, await self._distinct(heard.c.guild, heard.c.player == player)))

    async def players_of(self, guild: str) -> set[str]:
        """Those who were heard on the server."""
        return set(await self._distinct(heard.c.player, heard.c.guild == guild))

    async def own_players(self, guild: str) -> set[str]:
        """Those who have addressed the bot on this server, and on no other."""
        talkers = self._heard(heard.c.player).where(heard.c.character.is_not(None))
        here, elsewhere = talkers.where(heard.c.guild == guild), talkers.where(heard.c.guild != guild)
        return {row.player for row in await self._rows(sa.except_(here, elsewhere))}

    async def _retract_where(self, theirs: sa.ColumnElement[bool], ours: sa.ColumnElement[bool]) -> None:
        said = self._heard(heard.c.conversation, sa.cast(heard.c.id, sa.String)).where(theirs)
        replies = self._heard(heard.c.conversation, posts.c.reply).join(posts).where(ours, posts.c.reply.is_not(None))
        # Most deletions are of messages that the bot never heard, and those need no write.
        if found := await self._rows(sa.union(said, replies)):
            await self._write(self._update().where(theirs).values(owed=None))
            await self._retract(found)

    async def _retract(self, found: Collection[Any], were_read: bool = True) -> None:
        def write(transaction: Transaction, batch: list[Any]) -> None:
            world = conversations.open_world(transaction, self.world)
            stored = []
            for name, id in batch:
                with suppress(NotFoundError):
                    conversation = conversations.require(transaction, self.world, name)
                    stored.append(messages.by_id(transaction, conversation, id))
            # Tidying a channel must not undo the plot, or a reward could be earned again.
            for message in stored if were_read else ():
                records.outlast(transaction, world, message.key)
            self.timeline.delete(transaction, world, *stored)

        # In batches, so that a large channel does not hold up everyone else's replies.
        ordered = list(found)
        for start in range(0, len(ordered), _RETRACTED_AT_ONCE):
            await self.database.write(write, ordered[start : start + _RETRACTED_AT_ONCE])

    def _world_key(self) -> sa.ScalarSelect[int]:
        return sa.select(worlds.c.key).where(worlds.c.name == self.world).scalar_subquery()

    def _heard(self, *columns: sa.ColumnElement[Any]) -> sa.Select[*tuple[Any, ...]]:
        return sa.select(*(columns or heard.c)).select_from(heard).where(heard.c.world == self._world_key())

    def _attached(self, column: sa.ColumnElement[Any]) -> sa.Select[*tuple[Any, ...]]:
        return sa.select(column).where(attachments.c.world == self._world_key())

    def _update(self) -> sa.Update:
        return heard.update().where(heard.c.world == self._world_key())

    async def _distinct(self, column: sa.ColumnElement[Any], condition: sa.ColumnElement[bool]) -> list[str]:
        return [value for (value,) in await self._rows(self._heard(column).where(condition).distinct())]

    async def _rows(self, select: sa.Executable) -> list[Any]:
        return await self.database.read(lambda transaction: list(transaction.execute(select)))

    async def _write(self, statement: sa.Executable) -> None:
        def write(transaction: Transaction) -> None:
            conversations.open_world(transaction, self.world)
            transaction.execute(statement)

        await self.database.write(write)


def _heard_message(row: Any) -> HeardMessage:
    place = ChannelPlace(row.guild, row.channel, row.circle, row.conversation)
    return HeardMessage(row.id, place, row.player, row.character, row.owed, row.several, row.opens_story)


def _exists(transaction: Transaction, *conditions: sa.ColumnElement[bool]) -> bool:
    return bool(transaction.execute(sa.select(sa.exists().where(*conditions))).scalar())
