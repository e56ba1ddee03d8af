"""Posts a character's turn, each part once, and puts a new reply in the place of an old one."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import discord

from greenroom.frontends.discord.bot import Bot, reference_to
from greenroom.frontends.discord.deliveries import HeardMessage, Post
from greenroom.frontends.discord.embeds import cut, escape
from greenroom.frontends.discord.notices import digest
from greenroom.frontends.discord.permissions import lacking
from greenroom.frontends.discord.places import Channel
from greenroom.frontends.discord.webhooks import NAME_CHARACTERS, Webhooks, may_post_as, picture_of
from greenroom.project.settings.frontends import DiscordSettings
from greenroom.project.settings.replies import ReplySettings
from greenroom.replies.actions import EMOTE
from greenroom.replies.chunks import split_chunks
from greenroom.types import Action, Reply, Turn

MESSAGE_CHARACTERS = 2000
DOTS = "..."

_EMOJI: Mapping[str, str] = {
    "happy": "🙂",
    "mad": "😠",
    "angry": "😡",
    "sad": "😢",
    "devious": "😈",
    "joy": "😄",
    "blush": "😊",
    "snowSplat": "☃️",
    "ill": "🤢",
    "hmph": "😤",
    "love": "😍",
    "oreally": "🤨",
    "shock": "😲",
    "terrified": "😱",
    "homesick": "🥺",
}

AGAIN = "greenroom:again"
_NONCE_CHARACTERS = 25
_MESSAGES_SEARCHED = 100


def texts_for(reply: Reply | None, settings: DiscordSettings, label: str = "") -> list[str]:
    """Each leaves room for the `label`. A reply that is only an emote has none."""
    if reply is None:
        return [DOTS] if settings.silence == "dots" else []
    sizes = ReplySettings(chunk_size=MESSAGE_CHARACTERS - len(label))
    return [chunk.text for chunk in split_chunks(reply.text, sizes)]


def reactions_for(actions: Sequence[Action], settings: DiscordSettings) -> list[str]:
    # Environment variables lose the letter case of an emote.
    emoji = {name.lower(): sign for name, sign in (*_EMOJI.items(), *settings.reactions.items())}
    shown = (emoji.get(str(action.get("emote")).lower()) for action in actions if action["type"] == EMOTE)
    return list(dict.fromkeys(filter(None, shown)))


@dataclass(frozen=True)
class Poster:
    """Answers one message. Among `several` characters, each needs its name; one alone posts as the bot."""

    bot: Bot
    channel: Channel
    message: HeardMessage
    names: dict[str, str]
    several: bool

    @property
    def _webhooks(self) -> Webhooks:
        return Webhooks(self.bot)

    async def post(self, number: int, turn: Turn) -> None:
        """Leaves out what an earlier try has posted."""
        if turn.character is None:
            return
        texts = texts_for(turn.reply, self.bot.settings, self._label(turn.character))
        posts = await self.bot.deliveries.posts(self.message.id)
        done = {each.part for each in posts if each.turn == number}
        unrecorded = await self._unrecorded(posts) if self.message.owed == "begun" and len(done) < len(texts) else []
        for part, text in enumerate(texts):
            if part in done:
                continue
            post = Post(0, self.message.id, number, part, turn.character, turn.reply.id if turn.reply else None, None)
            said = (text, self._label(turn.character) + text)
            if sent := next((each for each in unrecorded if each.content in said), None):
                unrecorded.remove(sent)
            else:
                sent = await self._send(post, text, button=bool(turn.reply) and part == len(texts) - 1)
            await self.bot.deliveries.put_post(replace(post, id=sent.id, webhook=sent.webhook_id))
        await self.react(reactions_for(turn.reply.actions if turn.reply else (), self.bot.settings))

    async def repost(self, old: Sequence[Post], old_actions: Sequence[Action], turn: Turn) -> None:
        """Edits the parts that there are, adds those that are missing, and deletes those left over."""
        character, reply = old[0].character, turn.reply.id if turn.reply else None
        texts = texts_for(turn.reply, self.bot.settings, self._label(character))
        for part, text in enumerate(texts):
            post = replace(old[min(part, len(old) - 1)], part=part, reply=reply)
            button = reply is not None and part == len(texts) - 1
            if part >= len(old) or not await self._edit(post, text, button):
                sent = await self._send(post, text, button)
                if part < len(old):
                    await self._delete(old[part])
                post = replace(post, id=sent.id, webhook=sent.webhook_id)
            await self.bot.deliveries.put_post(post)
        for post in old[len(texts) :]:
            await self._delete(post)
        shown = reactions_for(turn.reply.actions if turn.reply else (), self.bot.settings)
        for emoji in reactions_for(old_actions, self.bot.settings):
            if emoji not in shown:
                with suppress(discord.HTTPException):
                    await self.channel.get_partial_message(self.message.id).remove_reaction(emoji, self.bot.me)
        await self.react(shown)

    async def react(self, emoji: Sequence[str]) -> None:
        if not emoji or not self.bot.may(self.channel, ["add_reactions", "read_message_history"]):
            return
        for each in emoji:
            try:
                await self.channel.get_partial_message(self.message.id).add_reaction(each)
            except discord.HTTPException as error:
                self.bot.warn(f"reaction {each}", "The reaction %s could not be added: %s", each, error)

    def _name(self, character: str) -> str:
        return cut(self.names.get(character, character), NAME_CHARACTERS)

    def _label(self, character: str) -> str:
        """On a line of its own, since the text may begin with a heading or a code fence."""
        return f"**{escape(self._name(character))}**\n" if self.several else ""

    async def _send(self, post: Post, text: str, button: bool) -> discord.Message:
        view: dict[str, Any] = {"view": _button()} if button else {}
        if self.several and (sent := await self._send_as(post.character, text, view)):
            return sent
        reference = reference_to(self.channel, post.message) if (post.turn, post.part) == (0, 0) else {}
        # Discord drops a second send with the same nonce, as when the answer to the first was lost.
        # A reply that is replaced in place keeps its id, so the text counts too.
        nonce = digest(f"{post.message} {post.turn} {post.part} {post.reply} {text}")[:_NONCE_CHARACTERS]
        return await self.channel.send(self._label(post.character) + text, nonce=nonce, **reference | view)

    async def _send_as(self, character: str, text: str, view: dict[str, Any]) -> discord.Message | None:
        name, picture = self._name(character), picture_of(self.bot.engine.project, character)
        for _ in range(2 if may_post_as(name) else 0):
            webhook = await self._webhooks.for_character(self.channel, character, picture)
            if webhook is None:
                break
            try:
                # Without `wait`, Discord would not say that a message was lost.
                return await webhook.send(
                    text, username=name, avatar_url=picture.url, wait=True, **view, **self._thread_argument()
                )
            except discord.NotFound:
                self._webhooks.forget(webhook)
            except discord.HTTPException as error:
                if error.status not in (400, 401, 403):
                    raise
                self._webhooks.forget(webhook)
                self.bot.warn(f"webhook {webhook.id}", "A webhook in %s failed: %s", self.channel.id, error)
                break
        return None

    async def _edit(self, post: Post, text: str, button: bool) -> bool:
        """False if the post or its webhook is gone."""
        view = _button() if button else None
        webhook = await self._webhooks.by_id(self.channel, post.webhook) if post.webhook else None
        try:
            if webhook:
                await webhook.edit_message(post.id, content=text, view=view, **self._thread_argument())
            elif post.webhook is None:
                labelled = self._label(post.character) + text
                await self.channel.get_partial_message(post.id).edit(content=labelled, view=view)
        except discord.NotFound:
            if webhook:
                self._webhooks.forget(webhook)
            return False
        return webhook is not None or post.webhook is None

    async def _delete(self, post: Post) -> None:
        await self.bot.deliveries.drop_post(post)
        with suppress(discord.NotFound):
            if post.webhook is None:
                await self.channel.get_partial_message(post.id).delete()
            elif webhook := await self._webhooks.by_id(self.channel, post.webhook):
                await webhook.delete_message(post.id, **self._thread_argument())

    def _thread_argument(self) -> dict[str, Any]:
        return {"thread": self.channel} if isinstance(self.channel, discord.Thread) else {}

    async def _unrecorded(self, posts: Sequence[Post]) -> list[discord.Message]:
        """What the bot posted just before it was stopped. A nonce lasts only minutes, and a webhook has none."""
        if lacking(self.channel, ["read_message_history"]):
            return []
        after = discord.Object(max([self.message.id, *(each.id for each in posts)]))
        found = []
        async for each in self.channel.history(after=after, limit=_MESSAGES_SEARCHED):
            ours = each.author.id == self.bot.me.id or (
                each.webhook_id and self.several and await self._webhooks.by_id(self.channel, each.webhook_id)
            )
            if ours and not await self.bot.deliveries.post(each.id):
                found.append(each)
        return found


def _button() -> discord.ui.View:
    view = discord.ui.View(timeout=None)
    view.add_item(discord.ui.Button(emoji="🔄", label="Again", custom_id=AGAIN))
    # A stopped view is not kept in memory. Presses come to `on_interaction`, also after a restart.
    view.stop()
    return view
