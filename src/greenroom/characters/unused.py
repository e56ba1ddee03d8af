"""Says which of a card's or a lorebook's scripts and macros are not run."""

import zipfile
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from greenroom.characters.cards import body_of
from greenroom.characters.character import Character
from greenroom.characters.markup import without_markup
from greenroom.errors import counted
from greenroom.macros import left_out
from greenroom.project.archives import DAMAGED
from greenroom.project.documents import dig

_MOST_NAMED = 8
# By their place in `extensions`.
_SCRIPTS = {
    ("regex_scripts",): "regex rules",
    ("tavern_helper", "scripts"): "Tavern Helper scripts",
    ("TavernHelper_scripts",): "Tavern Helper scripts",
    ("risuai", "customScripts"): "regex rules",
    ("risuai", "triggerscript"): "trigger scripts",
    ("risuai", "virtualscript"): "a script",
    ("risuai", "backgroundHTML"): "a background page",
}


def unused_in_card(card: Character, lore: Iterable[str]) -> list[str]:
    extensions = dig(body_of(card.document.value)[0], "extensions")
    scripts = [what for place, what in _SCRIPTS.items() if dig(extensions, *place)]
    scripts += ["a RisuAI module"] * _has_a_module(Path(card.document.file))
    scripts += ["HTML in a greeting"] * any(without_markup(card, each) != each for each in card.greetings)
    said = f"it has {', '.join(dict.fromkeys(scripts))}, which Greenroom does not run."
    return [said] * bool(scripts) + unused_in_texts((*card.texts, *lore), card.default_variables is not None)


def unused_in_texts(texts: Iterable[str], risu: bool = False) -> list[str]:
    counts = Counter(name for text in texts for name in left_out(text, risu))
    named = [f"{name[:40]} ({counted(count, 'time')})" for name, count in counts.most_common(_MOST_NAMED)]
    more = f" and {len(counts) - len(named)} more" if len(counts) > len(named) else ""
    said = f"left out of what models and players see, as unsupported or malformed: {', '.join(named)}{more}."
    return [said] if counts else []


def _has_a_module(file: Path) -> bool:
    """RisuAI packs a CHARX's scripts apart from the card."""
    with suppress(*DAMAGED, OSError), zipfile.ZipFile(file) as archive:
        return "module.risum" in archive.namelist()
    return False
