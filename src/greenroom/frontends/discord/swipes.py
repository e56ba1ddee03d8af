"""The buttons under a reply: another one in its place, or one of those that were there before."""

from contextlib import suppress
from dataclasses import dataclass, replace

import discord

from greenroom.errors import ConflictError, ForbiddenError, NotFoundError
from greenroom.frontends.discord import access
from greenroom.frontends.discord.answering import poster_for
from greenroom.frontends.discord.bot import Bot, Interaction
from greenroom.frontends.discord.deliveries import HeardMessage, Post
from greenroom.frontends.discord.errors import UNREACHABLE, RefusedError
from greenroom.frontends.discord.inner_dialogue import InnerDialogue
from greenroom.frontends.discord.posting import AGAIN, EARLIER, LATER, Poster
from greenroom.frontends.discord.writing import Writing, typing
from greenroom.types import Message, MessageRef, Reply, Turn

BUTTONS = (AGAIN, EARLIER, LATER)
_TOO_LATE = "This reply can no longer be replaced."


async def press(interaction: Interaction, button: str) -> None:
    bot, pressed = interaction.client, interaction.message.id if interaction.message else 0
    ctx = await access.begin(interaction)
    post = await bot.deliveries.post(pressed)
    message = await bot.deliveries.find(post.message) if post else None
    if message and message.player != ctx.player.id:
        raise ForbiddenError("Only the person whom this answers can ask for another reply.")
    if (lock := bot.lock("replacing", pressed)).locked():
        raise RefusedError("Another reply is already on its way.")
    if not (post and message):
        raise RefusedError(_TOO_LATE)
    async with lock, bot.lock("speaking", ctx.channel.id):
        poster = await poster_for(bot, message, post.character, ctx.channel)
        if not (poster and post.reply):
            raise RefusedError(_TOO_LATE)
        swipe, dialogue = _Swipe(bot, message, post), InnerDialogue()
        try:
            shown = await swipe.find(post.reply)
            turn = await (swipe.again(poster, shown, dialogue) if button == AGAIN else swipe.step(shown, button))
            place = await swipe.place_of(turn.reply.id) if turn.reply else (0, 0)
        except (ConflictError, NotFoundError):
            raise RefusedError(_TOO_LATE) from None
        try:
            await poster.repost(post, shown.actions, turn, place)
        except discord.HTTPException:
            if turn.reply:
                await swipe.put_back(shown, turn.reply.id)
            raise
        await dialogue.show(poster)


@dataclass(frozen=True)
class _Swipe:
    bot: Bot
    message: HeardMessage
    post: Post

    @property
    def _place(self) -> dict[str, str]:
        return {"world": self.bot.world, "conversation": self.message.place.conversation}

    async def alternatives(self, reply: str) -> list[Message]:
        found = await self.bot.engine.alternatives(reply, **self._place)
        return [each for each in found if each.kind == "character" and each.speaker_id == self.post.character]

    async def find(self, reply: str) -> Message:
        for each in await self.alternatives(reply):
            if each.id == reply:
                return each
        raise RefusedError(_TOO_LATE)

    async def place_of(self, reply: str) -> tuple[int, int]:
        """Which of how many alternatives it is."""
        ids = [each.id for each in await self.alternatives(reply)]
        return ids.index(reply) + 1, len(ids)

    async def again(self, poster: Poster, shown: Message, dialogue: InnerDialogue) -> Turn:
        bot, writing, place = self.bot, Writing(), await self.place_of(shown.id)
        written = bot.engine.regenerate(
            shown.id,
            world=bot.world,
            conversation=self.message.place.conversation,
            on_speech=writing.add if bot.settings.stream else None,
            on_stage=dialogue.note,
            on_turn=dialogue.end,
        )
        try:
            async with typing(poster.channel):
                return await writing.show_until(written, lambda _, text: poster.redraft(self.post, text, place))
        except BaseException:
            with suppress(discord.HTTPException, *UNREACHABLE):
                await poster.undo_redraft(self.post, place)
            raise

    async def step(self, shown: Message, button: str) -> Turn:
        engine, conversation = self.bot.engine, self.message.place.conversation
        # A message that is stored meanwhile would be rewound too.
        async with self.bot.lock("hearing", int(self.message.place.channel)):
            if await engine.messages(world=self.bot.world, conversation=conversation, last=1) != [shown]:
                raise RefusedError("The talk has moved on, so only Again can change this reply.")
            among = await self.alternatives(shown.id)
            chosen = among[(among.index(shown) + (1 if button == LATER else -1)) % len(among)]
            await engine.rewind(chosen.id, **self._place)
        return Turn(MessageRef(""), Reply(chosen.id, chosen.text, [], chosen.actions))

    async def put_back(self, shown: Message, unseen: str) -> None:
        """The reply `unseen` could not be posted, so the character goes back to having said what is still shown."""
        await self.bot.engine.edit(unseen, shown.text, **self._place)
        for post in await self.bot.deliveries.posts(self.message.id):
            if post.reply == shown.id:
                await self.bot.deliveries.put_post(replace(post, reply=unseen))
