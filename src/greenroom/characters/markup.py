"""Takes out of a greeting the HTML that only a browser could show."""

import re

from greenroom.characters.cards import names_its_spec
from greenroom.characters.character import Character

_TAGS = (
    "a|audio|b|big|br|button|center|details|div|em|font|h[1-6]|hr|i|iframe|img|li|ol|p|small|source|span|strong|summary"
    "|table|td|th|tr|u|ul|video"
)
_MARKUP = re.compile(
    # A whole page, which SillyTavern's extensions show in a frame; other code; a comment; a tag.
    r"```(?:html\s|\s*+<(?:!doctype|html|body))(?:(?!```).)*+```|(?P<code>```(?:(?!```).)*+```)"
    r"|<!--(?:(?!<!--|-->).)*+-->"
    rf"|</?(?P<name>{_TAGS})(?:\s++(?:open|controls|[\w-]++=)[^<>]*+|=[^<>]*+|\s*+/?)>|<[a-z]\w*+\s*+/>",
    re.IGNORECASE | re.DOTALL,
)
_ENDS_A_LINE = re.compile(r"br|div|h\d|hr|li|p|summary|tr", re.IGNORECASE)


def without_markup(character: Character, text: str) -> str:
    """The words between tags stay. A persona was not written for a browser, and its tags may be a game's."""
    if not names_its_spec(character.document.value):
        return text
    plain = _MARKUP.sub(lambda found: found["code"] or "\n" * bool(_ENDS_A_LINE.fullmatch(found["name"] or "")), text)
    return text if plain == text else re.sub(r"\n(?:[ \t]*+\n){2,}", "\n\n", plain).strip()
