"""What holds in a channel now, by its server's options and its own."""

from collections.abc import Collection
from dataclasses import dataclass

from greenroom.frontends.discord.circles import Place
from greenroom.frontends.discord.deliveries import Received
from greenroom.frontends.discord.servers import USUAL_MODE, ChannelOptions, Mode, ServerOptions


@dataclass(frozen=True)
class Surroundings:
    place: Place
    server: ServerOptions
    channel: ChannelOptions

    @property
    def mode(self) -> Mode:
        return self.channel.mode or USUAL_MODE

    def present(self, cast: Collection[str]) -> list[str]:
        return self.server.present(cast, self.channel)

    def are_as_for(self, message: Received) -> bool:
        """Or words from a channel that has since been closed could reach what the whole server knows."""
        return self.place == message.place and self.mode != "off"

    def let_answer(self, message: Received, character: str | None, cast: Collection[str]) -> bool:
        """An admin may have changed something since the message was heard."""
        return self.are_as_for(message) and not self.server.blocks(message.player) and character in self.present(cast)
