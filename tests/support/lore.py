"""Small lorebooks, and a turn to try them on."""

from greenroom import Line
from greenroom.macros import Macros
from greenroom.memory.lore import LoreScene, activate, lorebook_from
from greenroom.project.documents import Document
from greenroom.project.settings.memory import LoreSettings


def entry(name, *keys, **fields):
    """An entry as a world file spells it. Its text holds nobody's key unless it is given."""
    return {"comment": name, "key": list(keys), "content": f"text_of_{name}", **fields}


def book(*entries):
    return lorebook_from(Document({"entries": {str(uid): one for uid, one in enumerate(entries)}}, "world.json"))


def scan(books, *said, count=None, state=None, seed="seed", timers=None, room=8000, user="Tom", **settings):
    """The player speaks last, and takes turns with Odile."""
    lines = [Line("Odile" if (len(said) - number) % 2 == 0 else user, text) for number, text in enumerate(said)]
    macros = Macros(user, "Odile", "chat", seed, {"description": "A ferrywoman."}, {"state": state or {}})
    scene = LoreScene(lines, count or len(said), state or {}, macros, seed, timers or {}, room, "odile")
    return activate(books if isinstance(books, list) else [books], scene, LoreSettings(**settings))


def on(books, *said, **options):
    return [active.name for active in scan(books, *said, **options).entries]


def why(activation):
    return {line["entry"]: line["why"] for line in activation.account}
