"""Cuts an article into passages, and joins the passages that were found into excerpts."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from greenroom.memory.knowledge.formats import Article
from greenroom.models.tokens import clip, estimate
from greenroom.project.files import storable
from greenroom.timeline.words import passage_spans

_HEADING_OR_FENCE = re.compile(r"^(?:(#{1,6})[ \t]+(\S.*)|```.*)$", re.MULTILINE)

# Below this, what is left of a passage says nothing.
_FEWEST_TOKENS = 20


@dataclass(frozen=True)
class Passage:
    """`title` is the article's, then the headings above. An article's passages, joined, are its text."""

    article: int
    title: str
    text: str
    keywords: str
    characters: tuple[str, ...] | None
    # As JSON, or empty, since a passage is hashed.
    conditions: str = ""

    @property
    def embedded(self) -> str:
        return f"{self.title}\n{self.text.strip()}"


def split(article: Article, number: int) -> Iterator[Passage]:
    keywords = ", ".join(article.keywords)
    conditions = article.conditions.model_dump_json() if article.conditions else ""
    for headings, text in _sections(article.text):
        title = " > ".join(dict.fromkeys([article.title, *headings]))
        later = [start for start, _ in passage_spans(text)[1:]]
        for start, end in pairwise([0, *later, len(text)]):
            yield Passage(number, title, text[start:end], keywords, article.characters, conditions)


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


@dataclass(frozen=True)
class Excerpt:
    """`source` is the file's path from `knowledge/`. `score`, from 0 to 1, is that of its best passage."""

    source: str
    title: str
    text: str
    score: float


def excerpts(hits: Mapping[int, float], rows: Sequence[tuple[str, Passage]], tokens: int) -> list[Excerpt]:
    """`hits` are scores by row, best first. Every hit gets the budget before any neighbour does."""

    def article(row: int) -> tuple[str, int] | None:
        return (rows[row][0], rows[row][1].article) if 0 <= row < len(rows) else None

    texts: dict[int, str] = {}
    for row in hits:
        source, passage = rows[row]
        room = tokens - estimate(f"{source} {passage.title}")
        text = passage.text if texts or room < _FEWEST_TOKENS else clip(passage.text, room)
        if estimate(text) <= room:
            texts[row], tokens = text, room - estimate(text)
    for row in list(texts):
        for near in (row + 1, row - 1):
            if near not in texts and article(near) == article(row) and estimate(rows[near][1].text) <= tokens:
                texts[near] = rows[near][1].text
                tokens -= estimate(texts[near])

    found = []
    # Rows that follow each other keep the same distance from their place in the sorted list.
    for _, pairs in groupby(enumerate(sorted(texts)), lambda pair: (pair[1] - pair[0], article(pair[1]))):
        run = [row for _, row in pairs]
        best = max(run, key=lambda row: hits.get(row, 0))
        source, passage = rows[best]
        found.append(
            Excerpt(storable(source), passage.title, "".join(texts[row] for row in run).strip(), round(hits[best], 3))
        )
    by_merit = [storable(rows[row][0]) for row in hits]
    return sorted(found, key=lambda excerpt: by_merit.index(excerpt.source))
