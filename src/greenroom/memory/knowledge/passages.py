"""Cuts an article into passages, at headings first, then at paragraphs and sentences."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from greenroom.memory.knowledge.formats import Article
from greenroom.timeline.words import passage_spans

_HEADING_OR_FENCE = re.compile(r"^(?:(#{1,6})[ \t]+(\S.*)|```.*)$", re.MULTILINE)


@dataclass(frozen=True)
class Passage:
    """`title` is the article's, then the headings above. An article's passages, joined, are its text."""

    article: int
    title: str
    text: str
    keywords: str
    characters: tuple[str, ...] | None

    @property
    def embedded(self) -> str:
        return f"{self.title}\n{self.text.strip()}"


def split(article: Article, number: int) -> Iterator[Passage]:
    keywords = ", ".join(article.keywords)
    for headings, text in _sections(article.text):
        title = " > ".join(dict.fromkeys([article.title, *headings]))
        later = [start for start, _ in passage_spans(text)[1:]]
        for start, end in pairwise([0, *later, len(text)]):
            yield Passage(number, title, text[start:end], keywords, article.characters)


def _sections(text: str) -> Iterator[tuple[list[str], str]]:
    """Each with the headings above it. A heading with nothing under it stays with what follows."""
    headings: dict[int, str] = {}
    start, checked, fenced = 0, 0, False
    for line in _HEADING_OR_FENCE.finditer(text):
        if not line[1]:
            fenced = not fenced
        elif not fenced:
            if text[checked : line.start()].strip():
                yield list(headings.values()), text[start : line.start()]
                start = line.start()
            level, checked = len(line[1]), line.end()
            headings = {above: name for above, name in headings.items() if above < level}
            headings[level] = line[2].strip("#*_ \t")[:100]
    yield list(headings.values()), text[start:]
