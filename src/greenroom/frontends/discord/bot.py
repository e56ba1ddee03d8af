"""What the handlers of Discord's events share."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Iterable, Mapping
from contextlib import suppress
from typing import Any, TypeAlias
from weakref import WeakValueDictionary

import discord
from discord import app_commands

from greenroom import limits
from greenroom.engine.core import Engine
from greenroom.errors import InputError
from greenroom.frontends.discord import permissions
from greenroom.frontends.discord.cast import read_names
from greenroom.frontends.discord.deliveries import Deliveries
from greenroom.frontends.discord.notices import Notices
from greenroom.frontends.discord.places import DIRECT, Channel, guild_of_circle
from greenroom.frontends.discord.servers import ServerOptions, Servers
from greenroom.frontends.discord.stories import Stories
from greenroom.models.budget import MemberCaps
from greenroom.project.settings.frontends import DiscordSettings
from greenroom.project.settings.models import CapSettings

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_WARNINGS = 3600


class Bot(discord.Client):
    """A bot is one world. Settings can be reloaded, so whatever depends on them is read from the engine each time."""

    def __init__(self, engine: Engine, world: str) -> None:
        super().__init__(
            intents=discord.Intents(
                guilds=True, guild_messages=True, dm_messages=True, message_content=True, webhooks=True
            ),
            # This goes into every send and edit: the bot's own, a webhook's and a command's.
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
        )
        self.engine, self.world = engine, world
        self.servers, self.notices = Servers(engine.database, world), Notices(engine.database, world)
        self.known_webhooks: dict[int, list[discord.Webhook]] = {}
        self.tree: app_commands.CommandTree[Any]
        self._locks: WeakValueDictionary[tuple[str, int], asyncio.Lock] = WeakValueDictionary()
        self._answering: set[asyncio.Task[None]] = set()
        self._warned: dict[str, float] = {}
        self._stopping = False
        self.owned_by_owner: dict[int, bool] = {}
        self.archived: dict[int, discord.Thread] = {}
        self._own_caps: dict[str, tuple[str, CapSettings, CapSettings]] = {}
        free = CapSettings(calls_per_hour=limits.MEMBER_CALLS_AN_HOUR)
        paid = CapSettings(calls_per_hour=limits.MEMBER_CALLS_AN_HOUR, tokens_per_day=limits.MEMBER_TOKENS_A_DAY)
        self.member_caps = MemberCaps(free, paid, DIRECT, lambda circle: self._own_caps.get(guild_of_circle(circle)))
        engine.models.cap_members(world, self.member_caps)

    @property
    def me(self) -> discord.ClientUser:
        assert self.user is not None, "Events come only after logging in."
        return self.user

    @property
    def settings(self) -> DiscordSettings:
        return self.engine.project.settings.discord

    @property
    def brain_channel(self) -> int | None:
        try:
            return brain_channel_of(self.engine.project.environment)
        except InputError as error:
            self.warn("brain", "%s", error)
            return None

    @property
    def deliveries(self) -> Deliveries:
        return Deliveries(self.engine.database, self.engine.timeline, self.world)

    @property
    def stories(self) -> Stories:
        return Stories(self.engine.database, self.world)

    async def cast(self, guild: str | None) -> dict[str, str]:
        """The name of every character that a server can have, by id. Direct messages have only the owner's."""
        return {id: names[0] for id, names in (await self.names(guild)).items()}

    async def names(self, guild: str | None) -> dict[str, tuple[str, ...]]:
        """With nicknames. One broken file does not silence the others."""
        names, problems = await read_names(self.engine, self.world, guild)
        for problem in problems:
            self.warn(str(problem), "A character is left out: %s", problem)
        return names

    async def serves(self, guild: discord.Guild) -> bool:
        """Anyone can add a public bot to a server, and its owner would pay for that."""
        listed = self.settings.servers
        if listed == "all" or str(guild.id) in map(str, listed) or (await self.servers.options(str(guild.id))).accepted:
            return True
        if guild.id not in self.owned_by_owner:
            self.owned_by_owner[guild.id] = await _is_managed_by_owner(self, guild)
        if not self.owned_by_owner[guild.id]:
            self.warn(
                f"serves {guild.id}",
                "To serve the server %s, use /owner accept, or add its id to servers under [discord].",
                guild.id,
            )
        return self.owned_by_owner[guild.id]

    def apply_caps(self, guild: str, options: ServerOptions) -> None:
        """Every call is checked against them, so they are kept at hand."""
        self._own_caps[guild] = guild, CapSettings(**options.caps), CapSettings(**options.member_caps)

    async def owners(self) -> list[int]:
        """The application's owner, or those of its team who may change it."""
        application = self.application or await self.application_info()
        if application.team is None:
            return [application.owner.id]
        return [each.id for each in application.team.members if each.role is not discord.TeamMemberRole.read_only]

    async def invite_link(self) -> str:
        needed = permissions.needed(self.settings, len(await self.cast(None)), self.brain_channel is not None)
        return permissions.invite_link(self.application_id or self.me.id, needed)

    def lock(self, purpose: str, id: int) -> asyncio.Lock:
        """First come, first served. The lock exists only while someone holds or awaits it."""
        return self._locks.setdefault((purpose, id), asyncio.Lock())

    def warn(self, subject: str, message: str, *arguments: object) -> None:
        """Logs a lasting problem once an hour, not with every message."""
        now = asyncio.get_running_loop().time()
        self._warned = {each: until for each, until in self._warned.items() if until > now}
        if subject not in self._warned:
            self._warned[subject] = now + _SECONDS_BETWEEN_WARNINGS
            log.warning(message, *map(loggable, arguments))

    def may(self, channel: Channel | discord.abc.GuildChannel, needed: Iterable[str]) -> bool:
        missing = permissions.lacking(channel, needed)
        if missing and not isinstance(channel, discord.DMChannel):
            advice = permissions.advice(missing)
            self.warn(f"{channel.id} {missing}", "In #%s on %s: %s", channel.name, channel.guild.name, advice)
        return not missing

    async def say(self, channel: Channel, text: str, answering: int | None = None) -> None:
        """Posts a notice from the bot itself. No character remembers it."""
        try:
            await channel.send(text, **reference_to(channel, answering) if answering else {})
        except discord.HTTPException as error:
            self.warn(f"notice {channel.id}", "A notice could not be posted in %s: %s", channel.id, error)

    async def until_closed(self, answer: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Runs `answer` as a task that `close` cancels."""
        if self._stopping:
            return
        task = asyncio.create_task(answer())
        self._answering.add(task)
        task.add_done_callback(self._answering.discard)
        await task

    async def close(self) -> None:
        """What is being answered stays owed, and is taken up at the next start."""
        self._stopping = True
        answers = [*self._answering]
        for answer in answers:
            answer.cancel()
        await asyncio.gather(*answers, return_exceptions=True)
        await super().close()


Interaction: TypeAlias = discord.Interaction[Bot]


def brain_channel_of(environment: Mapping[str, str]) -> int | None:
    """Its id, its mention or its link."""
    given = environment.get("BRAIN_CHANNEL", "")
    id = given.strip().removeprefix("<#").removesuffix(">").rpartition("/")[2]
    if id and not (id.isascii() and id.isdigit()):
        raise InputError(
            f"BRAIN_CHANNEL should be a channel's id, not {given!r:.40}. In Discord, right-click the channel and "
            "choose Copy Link, or switch on Developer Mode and choose Copy Channel ID."
        )
    return int(id) if id else None


async def _is_managed_by_owner(bot: Bot, guild: discord.Guild) -> bool:
    """Whether the bot's owner, or one of its team, could have added it there."""
    owners = await bot.owners()
    if guild.owner_id in owners:
        return True
    for id in owners:
        with suppress(discord.NotFound):
            if (await guild.fetch_member(id)).guild_permissions.manage_guild:
                return True
    return False


def loggable(value: object) -> object:
    """The log keeps only the kind of a library's error. Discord's own code and reason quote nobody."""
    if isinstance(value, discord.HTTPException):
        reason = value.text.partition("\n")[0]
        return f"{value.status}, code {value.code}, {reason[:100]}"
    return value


def reference_to(channel: Channel, message: int) -> dict[str, Any]:
    """The arguments that make a post a reply, if the bot may make one. The message may be gone by then."""
    if permissions.lacking(channel, ["read_message_history"]):
        return {}
    return {"reference": channel.get_partial_message(message).to_reference(fail_if_not_exists=False)}
