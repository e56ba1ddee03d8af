"""What the Discord bot keeps, and those of its rules that need the rest of the engine."""

from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace

from greenroom import limits
from greenroom.arguments import DEFAULT
from greenroom.engine.core import Engine
from greenroom.errors import ForbiddenError, InputError, NotFoundError, RateLimitError
from greenroom.frontends.discord.channel_view import ChannelView
from greenroom.frontends.discord.deliveries import Deliveries, HeardMessage, Post
from greenroom.frontends.discord.notices import Notices
from greenroom.frontends.discord.places import DIRECT, ChannelPlace
from greenroom.frontends.discord.servers import ServerOptions, Servers
from greenroom.memory.moving import move_messages
from greenroom.models.budget import MemberCaps
from greenroom.project.settings.models import CapSettings
from greenroom.types import JsonObject, Message, Player

# Without the members intent, each server that someone may be in costs a request.
_SERVERS_ASKED = 10
_SECONDS_BETWEEN_ERASURES = 300
_BURST = "the messages just before this one have had no answer yet, and this reply is for them too"


@dataclass(frozen=True)
class BotRules:
    """A bot is one world."""

    engine: Engine
    world: str = DEFAULT

    @property
    def servers(self) -> Servers:
        return Servers(self.engine.database, self.world)

    @property
    def notices(self) -> Notices:
        return Notices(self.engine.database, self.world)

    @property
    def deliveries(self) -> Deliveries:
        return Deliveries(self.engine.database, self.engine.timeline, self.world)

    def cap_members(self) -> None:
        free = CapSettings(calls_per_hour=limits.MEMBER_CALLS_AN_HOUR)
        paid = CapSettings(calls_per_hour=limits.MEMBER_CALLS_AN_HOUR, tokens_per_day=limits.MEMBER_TOKENS_A_DAY)
        self.engine.models.cap_members(self.world, MemberCaps(free, paid, DIRECT))

    def view(self, here: ChannelPlace) -> ChannelView:
        return ChannelView(self.engine, self.world, here)

    async def cast(self) -> tuple[dict[str, tuple[str, ...]], list[InputError]]:
        """What each character is called, by id; and what is wrong with the files of those who are left out."""
        names, problems = {}, []
        for member in await self.engine.cast.all(world=self.world):
            try:
                names[member.id] = (await self.engine.roster.get(self.world, member.id)).character.names
            except InputError as error:
                problems.append(error)
        return names, problems

    async def admits_dms(
        self,
        player: str,
        guilds: Collection[str],
        roles_on: Callable[[str], Awaitable[Collection[str] | None]],
        has_others: bool,
    ) -> bool:
        """One of the bot's servers is enough, so that no server's admin decides for another's members.

        `roles_on` gives the player's roles on a server, or None if they are no member of it. A bot that `has_others`
        is also on servers that it does not serve, from which the player may come.
        """
        if not self.engine.project.settings.discord.dms:
            return False
        chosen = await self.servers.all()
        servers = {guild: chosen.get(guild, ServerOptions()) for guild in guilds}
        if not has_others and all(options.dms and options.admits(player, ()) for options in servers.values()):
            return True
        known = await self.deliveries.guilds_of(player)
        willing = [guild for guild, options in servers.items() if options.dms and not options.blocks(player)]
        for guild in sorted(willing, key=lambda guild: guild not in known)[:_SERVERS_ASKED]:
            if (roles := await roles_on(guild)) is not None and servers[guild].admits(player, roles):
                return True
        return False

    async def facts(self, place: ChannelPlace, channel_name: str | None, character: str | None) -> JsonObject:
        """What a character is told beside a message. One reply answers a whole burst."""
        facts = {"channel": channel_name} if channel_name else {}
        if await self.deliveries.count_waiting(place, character):
            facts["waiting"] = _BURST
        return facts

    async def to_replace(self, id: int, player: str) -> tuple[Post, HeardMessage] | None:
        """The post with this id and the message that it answers, for a player who asks for another reply."""
        post = await self.deliveries.post(id)
        message = post and await self.deliveries.find(post.message)
        if message and message.player != player:
            raise ForbiddenError("Only the person whom this answers can ask for another reply.")
        return (post, message) if post and message else None

    async def put_back(self, message: HeardMessage, shown: Message, unseen: str) -> None:
        """The reply `unseen` could not be posted, so the character goes back to having said what is still shown."""
        await self.engine.edit(unseen, shown.text, world=self.world, conversation=message.place.conversation)
        for post in await self.deliveries.posts(message.id):
            if post.reply == shown.id:
                await self.deliveries.put_post(replace(post, reply=unseen))

    async def share_channel(self, guild: str, channel: str, shared: bool) -> None:
        """What was said while everyone could read it is the server's only for as long as they can."""
        opened, closed = ChannelPlace.shared(guild, channel), ChannelPlace.restricted(guild, channel)
        circles = (closed.circle, opened.circle) if shared else (opened.circle, closed.circle)
        await move_messages(
            self.engine.database,
            self.engine.timeline,
            self.engine.turns.recall,
            self.world,
            opened.conversation,
            *circles,
        )

    async def forget(self, player: Player) -> None:
        """Each erasure rewrites the database's file while everyone waits, so nobody may ask for one after another."""
        if not await self.notices.is_due(f"forget {player.id}", _SECONDS_BETWEEN_ERASURES):
            refusal = "You asked for this only just now. Ask again in a few minutes."
            raise RateLimitError(refusal, _SECONDS_BETWEEN_ERASURES)
        with suppress(NotFoundError):
            await self.engine.memory.forget(player, world=self.world)
