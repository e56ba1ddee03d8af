"""What a bot of mod-ollama-chat is here. The endpoint and the import of its tables must agree on this.

Bots and players are known by name, which is all that the module's templates can carry, and is unique in a realm.
"""

from greenroom.types import JsonObject

# The module's name for no personality. An imported bot has it until the module sends the words for one.
UNASSIGNED = "default"


def conversation_of(bot: str, player: str | None = None) -> str:
    """A bot's private talk with a player, or what it sees and says in public."""
    return f"ollama/{bot}" if player is None else f"ollama/{bot}/{player}"


def card_of(name: str) -> JsonObject:
    """The module can only speak, so a bot has no actions, and its model need not write JSON."""
    return {"name": name, "extensions": {"greenroom": {"actions": []}}}
