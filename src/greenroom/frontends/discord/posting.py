"""Posts a character's turn, each part once, and puts a new reply in the place of an old one."""

from collections.abc import Container, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import discord

from greenroom.frontends.discord.bot import Bot, reference_to
from greenroom.frontends.discord.deliveries import DRAFT, HeardMessage, Post
from greenroom.frontends.discord.embeds import cut, escape
from greenroom.frontends.discord.notices import digest
from greenroom.frontends.discord.permissions import lacking
from greenroom.frontends.discord.places import Channel
from greenroom.frontends.discord.webhooks import NAME_CHARACTERS, Webhooks, may_post_as, picture_of
from greenroom.project.settings.frontends import DiscordSettings
from greenroom.project.settings.replies import ReplySettings
from greenroom.replies.actions import EMOTE
from greenroom.replies.chunks import split_chunks
from greenroom.types import Action, Turn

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

AGAIN, EARLIER, LATER = "greenroom:again", "greenroom:earlier", "greenroom:later"
_CURSOR = " ▍"
_NONCE_CHARACTERS = 25
_MESSAGES_SEARCHED = 100


def texts_for(text: str | None, settings: DiscordSettings, label: str = "") -> list[str]:
    """Each leaves room for the `label`. None is a silence. A reply that is only an emote has no text."""
    if text is None:
        return [DOTS] if settings.silence == "dots" else []
    sizes = ReplySettings(chunk_size=MESSAGE_CHARACTERS - len(label))
    return [chunk.text for chunk in split_chunks(text, sizes)]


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
    _looked_for: set[int] = field(default_factory=set)
    _shown: dict[int, Post] = field(default_factory=dict)
    _redrafted: dict[int, str] = field(default_factory=dict)

    @property
    def _webhooks(self) -> Webhooks:
        return Webhooks(self.bot)

    async def post(self, number: int, turn: Turn) -> None:
        """Takes the place of its draft, and leaves out what an earlier try has posted."""
        if turn.character is None:
            return
        reply = turn.reply.id if turn.reply else None
        texts = texts_for(turn.reply.text if turn.reply else None, self.bot.settings, self._label(turn.character))
        first = Post(0, self.message.id, number, 0, turn.character, reply, None)
        await self._adopt_unrecorded(first, texts)
        old = await self.posts_of(number)
        await self._show(
            first, texts, old, _buttons() if reply else None, done={each.part for each in old if each.reply != DRAFT}
        )
        await self.react(reactions_for(turn.reply.actions if turn.reply else (), self.bot.settings))

    async def draft(self, number: int, character: str, text: str) -> None:
        """Shows what has been written so far. Only its last parts can have changed."""
        first, texts = Post(0, self.message.id, number, 0, character, DRAFT, None), self._draft_parts(character, text)
        await self._adopt_unrecorded(first, texts)
        old = await self.posts_of(number)
        await self._show(first, texts, old, None, done=range(len(old) - 1))

    async def redraft(self, post: Post, text: str, place: tuple[int, int]) -> None:
        """Shows a draft over the reply in `post`. That keeps its parts and its buttons, since it may have to stay."""
        old, texts = await self.posts_of(post.turn), self._draft_parts(post.character, text)
        if not old:
            return
        texts += [DOTS] * (len(old) - len(texts))
        same = {part for part, each in enumerate(texts) if self._redrafted.get(part) == each}
        self._redrafted.update(enumerate(texts))
        await self._show(post, texts, old, _buttons(*place), done=same)

    async def undo_redraft(self, post: Post, place: tuple[int, int]) -> None:
        """Shows the old reply again, unless it was deleted meanwhile."""
        if not self._redrafted:
            return
        old, text = await self.posts_of(post.turn), await self.bot.deliveries.reply_in(post)
        texts = texts_for(text or "", self.bot.settings, self._label(post.character))
        await self._show(post, texts, old, _buttons(*place))

    def _draft_parts(self, character: str, text: str) -> list[str]:
        texts = texts_for(text, self.bot.settings, self._label(character) + _CURSOR)
        return [*texts[:-1], *(each + _CURSOR for each in texts[-1:])]

    async def posts_of(self, turn: int) -> list[Post]:
        return [each for each in await self._posts() if each.turn == turn]

    async def _posts(self) -> list[Post]:
        """If the message is forgotten or wiped meanwhile, its posts are no longer stored, but are still there."""
        return await self.bot.deliveries.posts(self.message.id) or [*self._shown.values()]

    async def drop_drafts(self) -> None:
        """No reply came of them."""
        await self.delete([each for each in await self._posts() if each.reply == DRAFT])

    async def delete(self, posts: Iterable[Post]) -> None:
        for post in posts:
            await self._delete(post)

    async def repost(self, post: Post, old_actions: Sequence[Action], turn: Turn, place: tuple[int, int]) -> None:
        """Takes the place of the reply in `post`. `place` says which of how many alternatives it is."""
        first = replace(post, reply=turn.reply.id if turn.reply else None)
        texts = texts_for(turn.reply.text if turn.reply else None, self.bot.settings, self._label(first.character))
        await self._show(first, texts, await self.posts_of(post.turn), _buttons(*place) if turn.reply else None)
        shown = reactions_for(turn.reply.actions if turn.reply else (), self.bot.settings)
        for emoji in reactions_for(old_actions, self.bot.settings):
            if emoji not in shown:
                with suppress(discord.HTTPException):
                    await self.channel.get_partial_message(self.message.id).remove_reaction(emoji, self.bot.me)
        await self.react(shown)

    async def _show(
        self,
        first: Post,
        texts: Sequence[str],
        old: Sequence[Post],
        buttons: discord.ui.View | None,
        done: Container[int] = (),
    ) -> None:
        """Edits the parts that there are, adds those that are missing, and deletes those left over."""
        # A draft may be that of a character who then failed to speak.
        usable = {each.part: each for each in old if each.character == first.character and each.part < len(texts)}
        for part, text in enumerate(texts):
            if part in done and part in usable:
                continue
            post, view = (
                replace(usable.get(part, first), part=part, reply=first.reply),
                buttons if part == len(texts) - 1 else None,
            )
            if part not in usable or not await self._edit(post, text, view):
                sent = await self._send(post, text, view)
                post = replace(post, id=sent.id, webhook=sent.webhook_id)
                usable.pop(part, None)
            self._shown[post.id] = post
            await self.bot.deliveries.put_post(post)
        await self.delete(each for each in old if each not in usable.values())

    async def react(self, emoji: Sequence[str]) -> None:
        if (
            not emoji
            or self.message.opens_story
            or not self.bot.may(self.channel, ["add_reactions", "read_message_history"])
        ):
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

    async def _send(self, post: Post, text: str, buttons: discord.ui.View | None) -> discord.Message:
        view: dict[str, Any] = {"view": buttons} if buttons else {}
        if self.several and (sent := await self._send_as(post.character, text, view)):
            return sent
        answers = (post.turn, post.part) == (0, 0) and not self.message.opens_story
        reference = reference_to(self.channel, post.message) if answers else {}
        # Discord drops a second send with the same nonce, as when the answer to the first was lost.
        # A reply that is replaced in place keeps its id, so the text counts too.
        nonce = digest(f"{post.message} {post.turn} {post.part} {post.reply} {text}")[:_NONCE_CHARACTERS]
        return await self.channel.send(self._label(post.character) + text, nonce=nonce, **reference | view)

    async def _send_as(self, character: str, text: str, view: dict[str, Any]) -> discord.Message | None:
        name, picture = self._name(character), await picture_of(self.bot, character)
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

    async def _edit(self, post: Post, text: str, view: discord.ui.View | None) -> bool:
        """False if the post or its webhook is gone."""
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
        self._shown.pop(post.id, None)
        await self.bot.deliveries.drop_post(post)
        with suppress(discord.NotFound):
            if post.webhook is None:
                await self.channel.get_partial_message(post.id).delete()
            elif webhook := await self._webhooks.by_id(self.channel, post.webhook):
                await webhook.delete_message(post.id, **self._thread_argument())

    def _thread_argument(self) -> dict[str, Any]:
        return {"thread": self.channel} if isinstance(self.channel, discord.Thread) else {}

    async def _adopt_unrecorded(self, first: Post, texts: Sequence[str]) -> None:
        """What the bot posted just before it was stopped. A nonce lasts only minutes, and a webhook has none."""
        if self.message.owed != "begun" or first.turn in self._looked_for:
            return
        self._looked_for.add(first.turn)
        posts = await self.bot.deliveries.posts(self.message.id)
        part = sum(each.turn == first.turn for each in posts)
        for sent in await self._unrecorded(posts) if part < len(texts) else ():
            is_next = sent.content in (texts[part], self._label(first.character) + texts[part])
            if is_next or sent.content.endswith(_CURSOR):
                reply = first.reply if is_next else DRAFT
                await self.bot.deliveries.put_post(
                    replace(first, id=sent.id, part=part, reply=reply, webhook=sent.webhook_id)
                )
                return

    async def _unrecorded(self, posts: Sequence[Post]) -> list[discord.Message]:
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


def _buttons(number: int = 1, count: int = 1) -> discord.ui.View:
    view = discord.ui.View(timeout=None)
    view.add_item(discord.ui.Button(emoji="🔄", label="Again", custom_id=AGAIN))
    if count > 1:
        view.add_item(discord.ui.Button(emoji="◀️", custom_id=EARLIER, disabled=number == 1))
        view.add_item(
            discord.ui.Button(emoji="▶️", label=f"{number}/{count}", custom_id=LATER, disabled=number == count)
        )
    # A stopped view is not kept in memory. Presses come to `on_interaction`, also after a restart.
    view.stop()
    return view
