"""Ranks the passages that one search may see: a rough pass over all, then a weighted sum of signals over the best."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from itertools import accumulate, islice
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from greenroom.memory.embedding import Floats
from greenroom.memory.recall.index import Flags, MemoryIndex, Rows, Speaker, among, highest
from greenroom.memory.recall.query import Period, SearchQuery, periods
from greenroom.memory.recall.store import ASKS, CHANGES, ENDS_ASKING, ONE_NAME, TELLS_TIME
from greenroom.timeline.words import fold

_SECONDS_BETWEEN_SITTINGS = 3600
_SHORTLIST, _SAMPLE = 1000, 500
# The spread starts from an imagined past, so that three memories are enough to tell near from far.
_IMAGINED_VECTORS, _USUAL_SPREAD = 10, 0.1

# `benchmarks/recall.py held-out` fits these, and says which it leaves alone.
WEIGHTS = MappingProxyType(
    {
        "words": 0.6,
        "words_of_question": 0.3,
        "words_nearby": 0.85,
        "words_in_sitting": 0.6,
        "meaning": 0.35,
        "meaning_of_question": 0.25,
        "meaning_nearby": 0.5,
        "named_speaker": 1.8,
        "implied_speaker": 1.2,
        "named_date": 3.85,
        "category": 2.0,
        "event": 1.0,
        "gives_time": 1.5,
        "gives_name": 1.15,
        "has_time": 0.4,
        "has_names": 0.45,
        "ends_asking": -0.6,
        "opens_sitting": 0.5,
        "recent": 0.1,
    }
)

# Chosen on `changes-tuning.yaml`.
_UPDATE_WEIGHTS = MappingProxyType(
    {
        "meaning": 1.0,
        "words": 0.5,
        "same_source": 1.0,
        "changes": 1.0,
        "has_names": 0.5,
        "length": 1.0,
        "ends_asking": -1.0,
    }
)
_MOST_UPDATES, _LIKELY_UPDATE, _SHARE_OF_BEST = 2, 3.9, 0.7
_FACTS_FOLLOWED, _NEARLY_BEST = 2, 2.5
_SEEDS = 100
_ROUGH_WORDS = 2
_REACH, _NEXT_TO = np.array([[-2], [-1], [1], [2]]), np.array([[-1], [1]])
_MOST_TERMS = 24
# Statistics start from an imagined past, so that a word is still rare when there are three memories.
_IMAGINED_PASSAGES, _IMAGINED_SITTINGS = 100, 5
_RELATED_COSINE, _OWN_COSINE = 0.3, 0.2
_LAST_WORDS_ELSEWHERE = 3
_DAY, _DAWN = 86400, date(1970, 1, 1).toordinal()


class SearchView:
    """A passage's number here is its *place*.

    What is dead, hidden or excluded has no place, so it is nobody's neighbour and counts in no statistic.
    """

    def __init__(self, indexes: Sequence[MemoryIndex], hidden: Collection[int], excluded: Collection[int]) -> None:
        self._indexes, self._hidden = indexes, hidden
        parts = [(index, index.in_order(hidden, excluded)) for index in indexes]
        # Most searches then have one part, which needs no joining.
        self._parts = [part for part in parts if len(part[1])] or parts[:1]
        self._columns: dict[str, NDArray[Any]] = {}
        *self._firsts, self.size = accumulate((len(rows) for _, rows in self._parts), initial=0)

    def __getitem__(self, column: str) -> NDArray[Any]:
        if column not in self._columns:
            self._columns[column] = self._joined(lambda index, rows: index[column].take(rows))
        return self._columns[column]

    def at(self, column: str, places: Rows) -> NDArray[np.int64]:
        """The same as `view[column][places]`, without laying out the whole column."""
        return self._picked(places, np.int64, lambda index, rows: index[column][rows])

    @cached_property
    def sittings(self) -> Rows:
        """A rising number for each run of a conversation that has no long pause in it."""
        threads, seconds = self["thread"], self["seconds"]
        breaks = (threads[1:] != threads[:-1]) | (np.abs(seconds[1:] - seconds[:-1]) > _SECONDS_BETWEEN_SITTINGS)
        edges = np.concatenate([[-1], breaks.nonzero()[0], [self.size - 1]])
        return np.arange(len(edges) - 1).repeat(edges[1:] - edges[:-1])

    def beside(self, places: Rows, steps: int | Rows) -> tuple[Rows, Flags]:
        """The places `steps` further on, and whether each is in the same thread. A column of steps gives a row each."""
        wanted, threads = places + steps, self["thread"]
        moved = np.minimum(np.maximum(wanted, 0), self.size - 1)
        return moved, (moved == wanted) & (threads[moved] == threads[places])

    def holders(self, term: int) -> Rows:
        """The places that hold the term, in order."""
        joined = np.concatenate([places[index.postings.find(term)] for index, places in self._places])
        return np.sort(joined[joined >= 0])

    def cosines(self, vector: Floats, places: Rows) -> Floats:
        """NaN for a passage that has no vector yet."""
        return self._picked(places, np.float32, lambda index, rows: index.vectors.cosines(vector, rows))

    def likeliest(self, vector: Floats, count: int) -> Rows:
        """From each index, up to `count` places among which those nearest in meaning are likely to be."""
        parts = zip(self._parts, self._firsts, strict=True)
        return np.concatenate([first + index.vectors.likeliest(vector, rows, count) for (index, rows), first in parts])

    def spoken_by(self, speakers: Collection[Speaker]) -> Flags:
        def in_index(index: MemoryIndex, rows: Rows) -> Flags:
            chosen = np.zeros(len(index.speakers), np.bool_)
            chosen[[index.speakers[speaker] for speaker in speakers if speaker in index.speakers]] = True
            return chosen.take(index["speaker"].take(rows))

        return self._joined(in_index) if speakers else np.zeros(self.size, np.bool_)

    def fact(self, hit: "Hit") -> "_Fact | None":
        """None for a question."""
        index, row = next(
            (index, int(row))
            for index in self._indexes
            for row in np.flatnonzero((index["memory"] == hit.memory) & (index["start"] == hit.start))
        )
        if index["traits"][row] & ENDS_ASKING:
            return None
        speaker, terms = [*index.speakers][index["speaker"][row]], index.postings.terms_of(row)
        return _Fact(hit, int(index["position"][row]), speaker, terms, index.vectors.direction(row))

    def events(self) -> Flags:
        return self.spoken_by([each for index in self._indexes for each in index.speakers if each.role == "event"])

    def filed_under(self, terms: Sequence[int], vector: Floats | None) -> dict[int, int]:
        """The messages that were given this category, each with a record that says so."""
        found = (index.categories.like(terms, vector, self._hidden) for index in self._indexes)
        return {message: record for uses in found for record, message in uses.items()}

    @cached_property
    def _places(self) -> list[tuple[MemoryIndex, Rows]]:
        """For each index, each row's place, or -1."""
        tables = []
        for (index, rows), first in zip(self._parts, self._firsts, strict=True):
            places = np.full(index.size, -1)
            places[rows] = np.arange(first, first + len(rows))
            tables.append((index, places))
        return tables

    def _picked(self, places: Rows, kind: type, read: Callable[[MemoryIndex, Rows], NDArray[Any]]) -> NDArray[Any]:
        if len(self._parts) == 1:
            ((index, rows),) = self._parts
            return read(index, rows[places]).astype(kind, copy=False)
        found: NDArray[Any] = np.empty(places.shape, kind)
        for (index, rows), first in zip(self._parts, self._firsts, strict=True):
            own = (places >= first) & (places < first + len(rows))
            found[own] = read(index, rows[places[own] - first])
        return found

    def _joined(self, read: Callable[[MemoryIndex, Rows], NDArray[Any]]) -> NDArray[Any]:
        pieces = [read(index, rows) for index, rows in self._parts]
        return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)


class Closeness:
    """`scores` are z-scores, which suit any embedder. A passage that has no vector, or was not measured, is average."""

    def __init__(self, view: SearchView, vector: Floats | None) -> None:
        self._view, self._vector = view, vector
        self.cosines, self.scores = np.zeros((2, view.size), np.float32)
        self._measured = np.zeros(view.size, np.bool_)
        self.mean, self.spread = 0.0, _USUAL_SPREAD
        if vector is None or not view.size:
            return
        places = np.arange(0, view.size, -(-view.size // _SAMPLE))
        cosines = view.cosines(vector, places)
        known = cosines[~np.isnan(cosines)]
        self.mean = float(known.mean()) if len(known) else 0.0
        squares = ((known - self.mean) ** 2).sum() + _USUAL_SPREAD**2 * _IMAGINED_VECTORS
        self.spread = float(squares / (len(known) + _IMAGINED_VECTORS)) ** 0.5
        self._keep(places, cosines)
        if len(places) < view.size:
            self.measure(view.likeliest(vector, _SHORTLIST))

    def measure(self, places: Rows) -> None:
        places = places[~self._measured[places]]
        if self._vector is not None and len(places):
            self._keep(places, self._view.cosines(self._vector, places))

    def _keep(self, places: Rows, cosines: Floats) -> None:
        self._measured[places] = True
        known = ~np.isnan(cosines)
        self.cosines[places[known]] = cosines[known]
        self.scores[places[known]] = (cosines[known] - self.mean) / self.spread


@dataclass(frozen=True)
class Hit:
    """`leans_on` are the neighbours and the categories that lent it some of its score.

    `updates` is an earlier memory that it may correct.
    """

    memory: int
    start: int
    stop: int
    score: float
    related: bool
    leans_on: list[int]
    updates: int | None = None


@dataclass(frozen=True)
class _Term:
    holders: Rows
    weight: float
    rarity: float


@dataclass(frozen=True)
class FirstLook:
    """What the rough pass goes by: what each term adds, the usual cosine and its spread, and the named days."""

    worths: dict[int, float]
    mean: float
    spread: float
    periods: list[Period]


def first_look(sample: SearchView, query: SearchQuery) -> FirstLook:
    """For a rough pass that is made elsewhere, over passages like these."""
    size = sample.size + _IMAGINED_PASSAGES
    worths = {term: weight * _rarity(len(sample.holders(term)), size) for term, weight in query.terms.items()}
    rarest = sorted(worths, key=lambda term: -worths[term])[:_MOST_TERMS]
    scale = _ROUGH_WORDS * _scale(worths[term] for term in rarest)
    closeness = Closeness(sample, query.vector)
    named = _named_periods(sample, query)
    return FirstLook({term: worths[term] * scale for term in rarest}, closeness.mean, closeness.spread, named)


def rank(view: SearchView, query: SearchQuery, k: int) -> list[Hit]:
    """The best passage of each of the best `k` memories."""
    if not view.size:
        return []
    match, seeds = Match(view, query), max(_SEEDS, k)
    while True:
        pool = match.pool(seeds)
        scores = sum(WEIGHTS[name] * signal for name, signal in match.signals(pool).items())
        order = np.argsort(-np.asarray(scores), kind="stable")
        _, firsts = np.unique(view.at("memory", pool[order]), return_index=True)
        if len(firsts) >= k or len(pool) == view.size:
            best = order[np.sort(firsts)[:k]]
            return match.hits(pool[best], np.asarray(scores)[best])
        # The passages of a few long memories filled the pool.
        seeds *= 4


@dataclass(frozen=True)
class _Fact:
    hit: Hit
    position: int
    speaker: Speaker
    terms: list[int]
    vector: Floats | None

    def as_query(self, query: SearchQuery) -> SearchQuery:
        """ "I quit last week" is far from "What is my job?", but near to that and "I work as a baker" together."""
        vector = self.vector
        if vector is not None and query.vector is not None and len(vector) == len(query.vector):
            vector = (vector + query.vector) / max(float(np.linalg.norm(vector + query.vector)), 1e-6)
        return replace(query, text="", terms=dict.fromkeys(self.terms, 1.0), vector=vector, categories=[])


def facts_among(view: SearchView, hits: Sequence[Hit]) -> list[_Fact]:
    """The best few statements, which a later one may have overtaken."""
    strong = (hit for hit in hits if hit.related and hit.score >= hits[0].score - _NEARLY_BEST)
    return list(islice(filter(None, map(view.fact, strong)), _FACTS_FOLLOWED))


def with_updates(view: SearchView, query: SearchQuery, hits: list[Hit]) -> list[Hit]:
    """Adds what may correct or end the best facts. Each ranks above its fact, so that no fact is shown without it."""
    found = {hit.memory: hit for hit in hits}
    for fact in reversed(facts_among(view, hits)):
        for update in Match(view, fact.as_query(query)).updates(fact.position, fact.speaker):
            score = max(fact.hit.score + 1e-3, found.get(update.memory, fact.hit).score)
            found[update.memory] = replace(update, score=score, related=True, updates=fact.hit.memory)
    return sorted(found.values(), key=lambda hit: -hit.score)


class Match:
    """How well each passage of a view matches a query. Arrays are by place."""

    def __init__(self, view: SearchView, query: SearchQuery) -> None:
        self.view, self._query = view, query
        self._named, self._implied = view.spoken_by(query.named), view.spoken_by(query.implied)
        self._events = view.events()
        self._terms = self._find_terms()
        self._scale = _scale(term.weight * term.rarity for term in self._terms)
        self._words = np.zeros(view.size, np.float32)
        for term in self._terms:
            self._words[term.holders] += term.weight * term.rarity * self._scale
        self._closeness = Closeness(view, query.vector)
        self._dated = self._near_named_dates()
        self._filed, self._filed_by = self._in_categories()

    def pool(self, seeds: int) -> Rows:
        if self.view.size <= seeds:
            return np.arange(self.view.size)
        rough = _ROUGH_WORDS * self._words + self._closeness.scores
        for name, signal in self._boosts().items():
            if signal.any():
                rough += np.float32(WEIGHTS[name]) * signal
        return self._with_neighbours(highest(rough, seeds))

    def signals(self, pool: Rows) -> dict[str, NDArray[Any]]:
        view, traits = self.view, self.view.at("traits", pool)
        around, there = view.beside(pool, _REACH)
        previous, answers = self._questions_before(pool)
        self._closeness.measure(self._with_neighbours(pool))
        sittings, meaning = view.sittings[pool], self._closeness.scores
        close = np.maximum(meaning[pool], 0)
        has_time, has_names = traits & TELLS_TIME > 0, np.log1p(traits % CHANGES // ONE_NAME)
        return {
            "words": self._words[pool],
            "words_of_question": self._words[previous] * answers,
            **self._words_around(pool),
            "meaning": meaning[pool],
            "meaning_of_question": np.maximum(meaning[previous], 0) * answers,
            "meaning_nearby": np.maximum((meaning[around] * there).max(0), close),
            **{name: signal[pool] for name, signal in self._boosts().items()},
            "gives_time": has_time * self._query.wants_time,
            "gives_name": has_names * self._query.wants_name,
            "has_time": has_time,
            "has_names": has_names,
            "ends_asking": traits & ENDS_ASKING > 0,
            # People bring their news at the start of a talk.
            "opens_sitting": 1 / (1 + pool - view.sittings.searchsorted(sittings)),
            "recent": view.at("position", pool).argsort().argsort() / len(pool),
        }

    def hits(self, places: Rows, scores: NDArray[Any]) -> list[Hit]:
        view = self.view
        previous, answers = self._questions_before(places)
        related = self._bears_on(places) | (answers & self._bears_on(previous))
        related |= self._last_words_elsewhere(places)
        if self._query.asks:
            # A question about oneself is seldom in the words of its answer, so the best of one's own lines need less.
            is_own, is_near = (self._implied | self._events)[places], self._closeness.cosines[places] >= _OWN_COSINE
            related |= is_own & is_near & (scores >= _SHARE_OF_BEST * scores.max(initial=0))
        around, there = view.beside(places, _REACH)
        neighbours = view.at("memory", np.where(there, around, places).T).tolist()
        exchanges = view.at("position", np.array([places, previous]).T).tolist()
        filings = [[filed[key] for filed in self._filed_by for key in keys if key in filed] for keys in exchanges]
        leans_on = [near + filed for near, filed in zip(neighbours, filings, strict=True)]
        columns = (view.at(column, places).tolist() for column in ("memory", "start", "stop"))
        return [Hit(*row) for row in zip(*columns, scores.tolist(), related.tolist(), leans_on, strict=True)]

    def updates(self, after: int, speaker: Speaker) -> list[Hit]:
        view = self.view
        traits = view["traits"]
        signals: dict[str, NDArray[Any]] = {
            "meaning": self._closeness.scores,
            "words": np.minimum(self._words, 2),
            "same_source": view.spoken_by([speaker]) | self._events,
            "changes": traits & CHANGES > 0,
            "has_names": traits % CHANGES >= ONE_NAME,
            "length": np.log(np.clip(view["stop"] - view["start"], 20, 100) / 40),
            "ends_asking": traits & ENDS_ASKING > 0,
        }
        scores = np.where(view["position"] > after, sum(_UPDATE_WEIGHTS[name] * signals[name] for name in signals), 0)
        best = highest(scores, _MOST_UPDATES)
        best = best[scores[best] >= max(_LIKELY_UPDATE, _SHARE_OF_BEST * scores.max())]
        return self.hits(best, scores[best])

    def _questions_before(self, places: Rows) -> tuple[Rows, Flags]:
        """The previous places, and whether each asked something."""
        previous, there = self.view.beside(places, -1)
        return previous, there & (self.view.at("traits", previous) & ASKS > 0)

    def _with_neighbours(self, places: Rows) -> Rows:
        chosen = np.zeros(self.view.size, np.bool_)
        chosen[places] = True
        chosen.put(places + _REACH, True, mode="clip")
        return np.flatnonzero(chosen)

    def _boosts(self) -> dict[str, NDArray[Any]]:
        return {
            "named_speaker": self._named,
            "implied_speaker": self._implied & ~self._named,
            "named_date": self._dated,
            "category": self._filed,
            "event": self._events,
        }

    def _find_terms(self) -> list[_Term]:
        found = []
        for term, weight in self._query.terms.items():
            holders = self.view.holders(term)
            if term in self._query.name_terms:
                # Next to its owner's message, a name is a greeting and not a subject.
                beside, there = self.view.beside(holders, _NEXT_TO)
                holders = holders[~(there & self._named[beside]).any(0)]
            if len(holders):
                found.append(_Term(holders, weight, _rarity(len(holders), self.view.size + _IMAGINED_PASSAGES)))
        return sorted(found, key=lambda term: -term.weight * term.rarity)[:_MOST_TERMS]

    def _words_around(self, pool: Rows) -> dict[str, NDArray[Any]]:
        """A term counts once, by its nearest use: a stretch that covers the query beats a repetitive one."""
        if not self._terms:
            return dict.fromkeys(("words_nearby", "words_in_sitting"), np.zeros(len(pool)))
        sittings, threads = self.view.sittings, self.view["thread"]
        count, nearest, worths = int(sittings[-1]) + 1 + _IMAGINED_SITTINGS, [], []
        for term in self._terms:
            following, held_in = term.holders.searchsorted(pool, "right"), sittings[term.holders]
            nearest.append(term.holders.take([following - 1, following], mode="clip"))
            holding = 1 + np.count_nonzero(held_in[1:] != held_in[:-1])
            worths.append([term.weight * rarity for rarity in (term.rarity, _rarity(int(holding), count))])
        # By term, then the use before and the use after, then by place.
        uses, (near, far) = np.array(nearest), self._scale * np.array(worths).T
        apart = np.where(threads[uses] == threads[pool], np.abs(pool - uses), np.inf).min(1)
        return {
            "words_nearby": near @ np.interp(apart, [2, 6], [1, 0]),
            "words_in_sitting": far @ (sittings[uses] == sittings[pool]).any(1),
        }

    def _near_named_dates(self) -> NDArray[Any]:
        """1 within a named period. It fades slowly after it, since things are often told some days later."""
        nearness = np.zeros(self.view.size, np.float32)
        if named := _named_periods(self.view, self._query):
            days = (self.view["seconds"] // _DAY + _DAWN).astype(np.float32)
            for period in named:
                outside = np.maximum((period.first.toordinal() - days) / 2, (days - period.last.toordinal()) / 7)
                nearness = np.maximum(nearness, np.exp(-outside.clip(0, 20)))
        return nearness

    def _in_categories(self) -> tuple[NDArray[Any], list[dict[int, int]]]:
        """From 0 to 1 for both sides of an exchange, by the rarest category that it shares with the query."""
        view, filed = self.view, np.zeros(self.view.size, np.float32)
        filings = [found for category in self._query.categories if (found := view.filed_under(*category))]
        size = view.size + _IMAGINED_PASSAGES
        for messages in filings:
            places = np.flatnonzero(among(view["position"], messages))
            replies, there = view.beside(places, 1)
            for side in (places, replies[there]):
                filed[side] = np.maximum(filed[side], _rarity(len(places), size) / _rarity(0, size))
        return filed, filings

    def _bears_on(self, places: Rows) -> Flags:
        alike = (self._words[places] > 0) | (self._closeness.cosines[places] >= _RELATED_COSINE)
        return np.asarray(alike | (self._filed[places] > 0) | (self._dated[places] == 1) | self._named[places])

    def _last_words_elsewhere(self, places: Rows) -> Flags:
        """What a player last said in another conversation bears on this one, whatever it was."""
        view, query = self.view, self._query
        if query.conversation is None or not (elsewhere := view["thread"] != query.conversation).any():
            return np.zeros(len(places), np.bool_)
        said = np.flatnonzero(view.spoken_by(query.asker) & elsewhere)
        return among(places, said[highest(view.at("position", said), _LAST_WORDS_ELSEWHERE)].tolist())


def _named_periods(view: SearchView, query: SearchQuery) -> list[Period]:
    newest = date.fromordinal(int(view["seconds"].max()) // _DAY + _DAWN) if view.size else query.today
    return periods(fold(query.text), query.today, newest)


def _scale(worths: Iterable[float]) -> float:
    """A longer query matches more, but is not that much surer."""
    return 1 / math.sqrt(1 + sum(worths))


def _rarity(holding: int, size: int) -> float:
    """BM25's inverse document frequency."""
    return math.log1p((size - holding + 0.5) / (holding + 0.5))
