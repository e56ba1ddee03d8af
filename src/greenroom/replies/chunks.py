"""Splits speech into chunks that fit a speech bubble or a chat message."""

from collections.abc import Iterable, Iterator

import regex

from greenroom.project.settings.replies import ReplySettings
from greenroom.types import Chunk

_CLOSERS = r"""["'”’»)\]*_~」』）】》]*+"""
_ABBREVIATION = r"\b(?:Mr|Mrs|Ms|Dr|St|Mt|Sr|Jr|Prof|Capt|Sgt|Lt|vs|e\.g|i\.e|\p{Lu}(?<!I))"
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
# On its own, `\X` takes quadratic time over a run of flags.
SENTENCE_END = regex.compile(
    rf"(?:[!?…؟।]|(?<!{_ABBREVIATION})\.){_CLOSERS}(?=\s)|[。！？]++{_CLOSERS}(?=[\s\S])|(?<![:：]\s{{0,9}})\n"
)
_GRAPHEME = regex.compile(r"\p{Regional_Indicator}{2}(?=\p{Regional_Indicator})|\X")
# Places to cut, the best first. A text is cut at the next kind only where a piece is still too long.
_BREAKS = [
    regex.compile(source)
    for source in (
        rf"(?:[!?…؟।]|(?<!{_ABBREVIATION})\.){_CLOSERS}\s++(?!\p{{Ll}})|[!?.]\s++(?<!{_ABBREVIATION}\.\s+|\.\.\s+)"
        rf"|[。！？]++{_CLOSERS}\s*|\n\s*",
        rf"\s+|[，、；：]{_CLOSERS}",
        rf"(?={_UNSPACED})\X(?![\p{{Po}}\p{{Pe}}\p{{Pf}}ー])|(?<![\p{{Ps}}\p{{Pi}}])(?={_UNSPACED})",
        _GRAPHEME.pattern,
    )
]
_CODE_BLOCK = regex.compile(r"(?<!`)(?P<fence>`{3,}+)(?P<code>.*?)(?P<close>(?P=fence)`*|\Z)", regex.S)
_LANGUAGE = regex.compile(r"[\w+#.-]{0,30}\n")


def split_chunks(text: str, settings: ReplySettings) -> list[Chunk]:
    """No chunk is longer than `chunk_size`. White space at a cut is dropped; nothing else is."""
    texts = _pack(_pieces(text, settings.chunk_size), settings.chunk_size)
    return [
        Chunk(text, min(round(len(text) * settings.delay_ms_per_character), settings.max_delay_ms) if index else 0)
        for index, text in enumerate(texts)
    ]


def _pack(pieces: Iterable[str | None], size: int) -> list[str]:
    """Joins pieces for as long as they fit. None forces a new chunk."""
    chunks = [""]
    for piece in pieces:
        if piece is None or len(chunks[-1]) + len(piece.rstrip()) > size:
            chunks.append("")
        chunks[-1] = (chunks[-1] + (piece or "")).lstrip()
    return [chunk.rstrip() for chunk in chunks if chunk]


def _pieces(text: str, size: int) -> Iterator[str | None]:
    position = 0
    for block in _CODE_BLOCK.finditer(text):
        yield from _prose_pieces(text[position : block.start()], size)
        yield from [block[0]] if len(block[0].rstrip()) <= size else _code_pieces(block, size)
        position = block.end()
    yield from _prose_pieces(text[position:], size)


def _prose_pieces(text: str, size: int, level: int = 0) -> Iterator[str | None]:
    if level == len(_BREAKS):
        yield from text
        return
    for piece in _cut(text, _BREAKS[level]):
        if len(piece.strip()) <= size:
            yield piece
            continue
        if level == 0:
            yield None
        yield from _prose_pieces(piece, size, level + 1)


def _cut(text: str, breaks: "regex.Pattern[str]") -> Iterator[str]:
    between_graphemes = {grapheme.end() for grapheme in _GRAPHEME.finditer(text)}
    start = 0
    for found in breaks.finditer(text):
        if found.end() in between_graphemes:
            yield text[start : found.end()]
            start = found.end()
    yield text[start:]


def _code_pieces(block: "regex.Match[str]", size: int) -> Iterator[str | None]:
    """A block too long for one chunk is closed at each cut and opened again, in its language."""
    language = _LANGUAGE.match(block["code"])
    opening, closing = block["fence"] + (language[0] if language else "\n"), "\n" + block["fence"]
    room = size - len(opening) - len(closing)
    code = block["code"][language.end() if language else 0 :].removesuffix("\n")
    if room < 1 or not code.strip() or len(block["close"]) > len(block["fence"]):
        yield from _prose_pieces(block[0], size)
        return
    parts = [""]
    for line in code.splitlines(keepends=True):
        fits = len(line.removesuffix("\n")) <= room
        for piece in [line] if fits else _line_pieces(line, room):
            if parts[-1] and len(parts[-1]) + len(piece.removesuffix("\n")) > room:
                parts.append("")
            parts[-1] += piece
    for part in parts:
        if part.strip():
            yield None
            yield opening + part.removesuffix("\n") + closing


def _line_pieces(line: str, room: int) -> Iterator[str]:
    """Unlike prose, code keeps its white space."""
    for word in _cut(line, _BREAKS[1]):
        for piece in [word] if len(word) <= room else _GRAPHEME.findall(word):
            yield from [piece] if len(piece) <= room else piece
