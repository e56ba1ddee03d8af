"""The bot: Discord's events, and what their handlers share."""

import asyncio
import logging
from collections.abc import Iterable, Mapping
from typing import Any
from weakref import WeakValueDictionary

import discord
from discord import app_commands
from discord.ext import tasks

from greenroom.engine import internals
from greenroom.engine.core import Engine
from greenroom.errors import InputError
from greenroom.frontends.discord import answering, gates, listening, permissions, reviewing
from greenroom.frontends.discord.commands import anyone, challenge, minds, server
from greenroom.frontends.discord.deliveries import Deliveries
from greenroom.frontends.discord.notices import Notices
from greenroom.frontends.discord.places import Channel
from greenroom.frontends.discord.posting import AGAIN, reference_to
from greenroom.frontends.discord.rules import Guilds
from greenroom.frontends.discord.servers import Servers
from greenroom.frontends.discord.webhooks import Webhooks
from greenroom.project.settings.discord import DiscordSettings

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_WARNINGS = 3600
_SECONDS_BETWEEN_TRIES = 120


class Bot(discord.Client):
    """Settings can be reloaded under it, so it keeps the engine and none of the engine's parts."""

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
        self.webhooks = Webhooks(self)
        self.tree = _Tree(self, allowed_installs=app_commands.AppInstallationType(guild=True, user=False))
        for command in (*anyone.commands(), *server.commands(), *minds.commands(), *challenge.commands()):
            self.tree.add_command(command)
        self._locks: WeakValueDictionary[tuple[str, int], asyncio.Lock] = WeakValueDictionary()
        self._answering: set[asyncio.Task[None]] = set()
        self._warned: dict[str, float] = {}
        self._stopping = False
        self._owners_own: dict[int, bool] = {}
        self.archived: dict[int, discord.Thread] = {}
        self.rules.cap_members()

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
    def rules(self) -> Guilds:
        return internals.guilds(self.engine, self.world)

    @property
    def servers(self) -> Servers:
        return self.rules.servers

    @property
    def notices(self) -> Notices:
        return self.rules.notices

    @property
    def deliveries(self) -> Deliveries:
        return self.rules.deliveries

    async def cast(self) -> dict[str, str]:
        """Every character's name, by id."""
        return {id: names[0] for id, names in (await self.names()).items()}

    async def names(self) -> dict[str, tuple[str, ...]]:
        """With nicknames. One broken file does not silence the others."""
        names, problems = await self.rules.cast()
        for problem in problems:
            self.warn(str(problem), "A character is left out: %s", problem)
        return names

    async def serves(self, guild: discord.Guild) -> bool:
        """Anyone can add a public bot to a server, and its owner would pay for that."""
        listed = self.settings.servers
        if listed == "all" or str(guild.id) in map(str, listed) or (await self.servers.options(str(guild.id))).accepted:
            return True
        if guild.id not in self._owners_own:
            self._owners_own[guild.id] = await gates.is_managed_by_owner(self, guild)
        if not self._owners_own[guild.id]:
            self.warn(f"serves {guild.id}", "To serve the server %s, add its id to servers under [discord].", guild.id)
        return self._owners_own[guild.id]

    async def invite_link(self) -> str:
        needed = permissions.needed(self.settings, len(await self.cast()), self.brain_channel is not None)
        return permissions.invite_link(self.application_id or self.me.id, needed)

    def lock(self, purpose: str, id: int) -> asyncio.Lock:
        """It is given out in the order asked for, and lasts as long as anyone holds or awaits it."""
        return self._locks.setdefault((purpose, id), asyncio.Lock())

    def warn(self, subject: str, message: str, *arguments: object) -> None:
        """Logs a lasting problem once an hour, not with every message."""
        now = asyncio.get_running_loop().time()
        self._warned = {each: until for each, until in self._warned.items() if until > now}
        if subject not in self._warned:
            self._warned[subject] = now + _SECONDS_BETWEEN_WARNINGS
            log.warning(message, *map(gates.for_the_log, arguments))

    def may(self, channel: Channel | discord.abc.GuildChannel, needed: Iterable[str]) -> bool:
        missing = permissions.lacking(channel, needed)
        if missing and not isinstance(channel, discord.DMChannel):
            advice = permissions.advice(missing)
            self.warn(f"{channel.id} {missing}", "In #%s on %s: %s", channel.name, channel.guild.name, advice)
        return not missing

    async def say(self, channel: Channel, text: str, answering: int) -> None:
        """A word from the bot itself, which no character said or remembers."""
        try:
            await channel.send(text, **reference_to(channel, answering))
        except discord.HTTPException as error:
            self.warn(f"notice {channel.id}", "A notice could not be posted in %s: %s", channel.id, error)

    async def answer_owed(self, channel: int, known: object = None) -> None:
        if self._stopping:
            return
        task = asyncio.create_task(answering.answer_owed(self, channel, known))
        self._answering.add(task)
        task.add_done_callback(self._answering.discard)
        await task

    async def setup_hook(self) -> None:
        try:
            await self.tree.sync()
        except discord.HTTPException as error:
            self.warn(
                "sync", "The slash commands could not be registered, so any from before stay as they are: %s", error
            )

    async def close(self) -> None:
        """What is being answered stays owed, and is taken up at the next start."""
        self._stopping = True
        self._keep_retrying.cancel()
        answers = [*self._answering]
        for answer in answers:
            answer.cancel()
        await asyncio.gather(*answers, return_exceptions=True)
        await super().close()

    async def on_ready(self) -> None:
        # A new session has new servers and channels, and the threads that were kept know only the old ones.
        self.archived.clear()
        await self.servers.accept_at_first_start([str(guild.id) for guild in self.guilds])
        if self.brain_channel and self.get_channel(self.brain_channel) is None:
            self.warn("brain", "BRAIN_CHANNEL is %s, and the bot sees no such channel.", self.brain_channel)
        if self._keep_retrying.is_running():
            await self.on_retry()
        else:
            self._keep_retrying.start()
        for guild in self.guilds:
            await reviewing.review(self, guild)

    async def on_resumed(self) -> None:
        await self.on_retry()

    @tasks.loop(seconds=_SECONDS_BETWEEN_TRIES)
    async def _keep_retrying(self) -> None:
        """At the start, and for the replies that were put off while Discord or the database was failing."""
        self.dispatch("retry")

    async def on_retry(self) -> None:
        await asyncio.gather(*(self.answer_owed(int(channel)) for channel in await self.deliveries.channels_owed()))

    async def on_message(self, message: discord.Message) -> None:
        await listening.on_message(self, message)

    async def on_raw_message_edit(self, event: discord.RawMessageUpdateEvent) -> None:
        await listening.on_edit(self, event.message)

    async def on_raw_message_delete(self, event: discord.RawMessageDeleteEvent) -> None:
        await listening.on_delete(self, event.channel_id, [event.message_id])

    async def on_raw_bulk_message_delete(self, event: discord.RawBulkMessageDeleteEvent) -> None:
        await listening.on_delete(self, event.channel_id, event.message_ids)

    async def on_raw_thread_delete(self, event: discord.RawThreadDeleteEvent) -> None:
        await listening.on_channel_delete(self, event.guild_id, event.thread_id)

    async def on_guild_channel_delete(self, channel: discord.abc.GuildChannel) -> None:
        await listening.on_channel_delete(self, channel.guild.id, channel.id)
        await reviewing.review(self, channel.guild)

    async def on_guild_channel_update(self, _: discord.abc.GuildChannel, channel: discord.abc.GuildChannel) -> None:
        await reviewing.review(self, channel.guild)

    async def on_guild_role_update(self, _: discord.Role, role: discord.Role) -> None:
        await reviewing.review(self, role.guild)

    async def on_guild_role_delete(self, role: discord.Role) -> None:
        await reviewing.review(self, role.guild)

    async def on_guild_join(self, guild: discord.Guild) -> None:
        self._owners_own.pop(guild.id, None)

    async def on_webhooks_update(self, channel: discord.abc.GuildChannel) -> None:
        self.webhooks.forget_server(channel.guild)

    async def on_interaction(self, interaction: gates.Interaction) -> None:
        if interaction.data and interaction.data.get("custom_id") == AGAIN:
            try:
                await answering.answer_again(interaction)
            except Exception as error:
                await gates.report(interaction, error)


class ShardedBot(Bot, discord.AutoShardedClient):
    """For when Discord asks for it, from 2,500 servers on."""


class _Tree(app_commands.CommandTree[Any]):
    async def on_error(self, interaction: gates.Interaction, error: app_commands.AppCommandError) -> None:
        await gates.report(interaction, getattr(error, "original", error))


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
