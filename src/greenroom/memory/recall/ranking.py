"""Ranks in two passes: a rough one over every passage, then a weighted sum of signals over the best."""

from dataclasses import dataclass
from datetime import date
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from greenroom.memory.recall.arrays import Flags, Rows, highest
from greenroom.memory.recall.closeness import Closeness
from greenroom.memory.recall.dates import periods
from greenroom.memory.recall.query import Query
from greenroom.memory.recall.text import fold
from greenroom.memory.recall.traits import ASKS, ENDS_ASKING, ONE_NAME, TELLS_TIME
from greenroom.memory.recall.view import View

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
        "gives_time": 1.5,
        "gives_name": 1.15,
        "has_time": 0.4,
        "has_names": 0.45,
        "ends_asking": -0.6,
        "opens_sitting": 0.5,
        "recent": 0.1,
    }
)

_SEEDS = 100
_REACH = (-2, -1, 1, 2)
_MOST_TERMS = 24
# Statistics start from an imagined past, so that a word is still rare when there are three memories.
_IMAGINED_PASSAGES, _IMAGINED_SITTINGS = 100, 5
_RELATED_COSINE = 0.3
_LAST_WORDS_ELSEWHERE = 3
_DAY = 86400


@dataclass(frozen=True)
class Hit:
    """`leans_on` are the neighbours and the categories that lent it some of its score."""

    memory: int
    start: int
    stop: int
    score: float
    related: bool
    leans_on: list[int]


@dataclass(frozen=True)
class _Term:
    holders: Rows
    weight: float
    rarity: float


def rank(view: View, query: Query, k: int) -> list[Hit]:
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


class Match:
    """How well each passage of a view matches a query. Arrays are by place."""

    def __init__(self, view: View, query: Query) -> None:
        self.view, self._query = view, query
        self._named, self._implied = view.spoken_by(query.named), view.spoken_by(query.implied)
        self._terms = self._find_terms()
        # A longer query matches more, but is not that much surer.
        self._scale = 1 / np.sqrt(1 + sum(term.weight * term.rarity for term in self._terms))
        self._words = np.zeros(view.size, np.float32)
        for term in self._terms:
            self._words[term.holders] += term.weight * term.rarity * self._scale
        self._closeness = Closeness(view, query.vector)
        self._dated = self._near_named_dates()
        self._filed, self._filed_by = self._in_categories()

    def pool(self, seeds: int) -> Rows:
        rough = 2 * self._words + self._closeness.scores
        for name, signal in self._boosts().items():
            if signal.any():
                rough += np.float32(WEIGHTS[name]) * signal
        return self._with_neighbours(highest(rough, seeds))

    def signals(self, pool: Rows) -> dict[str, NDArray[Any]]:
        view, traits = self.view, self.view.at("traits", pool)
        around = [view.beside(pool, step) for step in _REACH]
        previous, answers = self._questions_before(pool)
        self._closeness.measure(self._with_neighbours(pool))
        sittings, meaning = view.sittings[pool], self._closeness.scores
        close = np.maximum(meaning[pool], 0)
        has_time, has_names = traits & TELLS_TIME > 0, np.log1p(traits // ONE_NAME)
        return {
            "words": self._words[pool],
            "words_of_question": self._words[previous] * answers,
            **self._words_around(pool),
            "meaning": meaning[pool],
            "meaning_of_question": np.maximum(meaning[previous], 0) * answers,
            "meaning_nearby": np.max([meaning[at] * there for at, there in around], 0).clip(close),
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
        related = self._bears_on(places) | (answers & self._bears_on(previous)) | self._last_words_elsewhere(places)
        around = [np.where(there, at, places) for at, there in (view.beside(places, step) for step in _REACH)]
        neighbours = view.at("memory", np.stack(around, 1)).tolist()
        exchanges = view.at("position", np.stack([places, previous], 1)).tolist()
        filings = [[filed[key] for filed in self._filed_by for key in keys if key in filed] for keys in exchanges]
        leans_on = [near + filed for near, filed in zip(neighbours, filings, strict=True)]
        columns = (view.at(column, places).tolist() for column in ("memory", "start", "stop"))
        return [Hit(*row) for row in zip(*columns, scores.tolist(), related.tolist(), leans_on, strict=True)]

    def _questions_before(self, places: Rows) -> tuple[Rows, Flags]:
        """The previous places, and whether each asked something."""
        previous, there = self.view.beside(places, -1)
        return previous, there & (self.view.at("traits", previous) & ASKS > 0)

    def _with_neighbours(self, places: Rows) -> Rows:
        chosen = np.zeros(self.view.size, np.bool_)
        chosen[np.add.outer(places, (0, *_REACH)).clip(0, self.view.size - 1)] = True
        return np.flatnonzero(chosen)

    def _boosts(self) -> dict[str, NDArray[Any]]:
        return {
            "named_speaker": self._named,
            "implied_speaker": self._implied & ~self._named,
            "named_date": self._dated,
            "category": self._filed,
        }

    def _find_terms(self) -> list[_Term]:
        found = []
        for term, weight in self._query.terms.items():
            holders = self.view.holders(term)
            if term in self._query.name_terms:
                # Next to its owner's message, a name is a greeting and not a subject.
                for at, there in [self.view.beside(holders, step) for step in (-1, 1)]:
                    holders = np.where(there & self._named[at], -1, holders)
                holders = holders[holders >= 0]
            if len(holders):
                found.append(_Term(holders, weight, _rarity(len(holders), self.view.size + _IMAGINED_PASSAGES)))
        return sorted(found, key=lambda term: -term.weight * term.rarity)[:_MOST_TERMS]

    def _words_around(self, pool: Rows) -> dict[str, NDArray[Any]]:
        """A term counts once, by its nearest use: a stretch that covers the query beats a repetitive one."""
        sittings = self.view.sittings
        nearby, in_sitting = np.zeros((2, len(pool)))
        for term in self._terms:
            following = term.holders.searchsorted(pool, "right")
            nearest = term.holders[np.clip([following - 1, following], 0, len(term.holders) - 1)]
            apart = np.where(self.view["thread"][nearest] == self.view["thread"][pool], pool - nearest, np.inf)
            worth = term.weight * self._scale
            nearby += worth * term.rarity * np.interp(np.abs(apart).min(0), [2, 6], [1, 0])
            holding = 1 + np.count_nonzero(np.diff(sittings[term.holders]))
            rarity = _rarity(int(holding), sittings[-1] + 1 + _IMAGINED_SITTINGS)
            in_sitting += worth * rarity * (sittings[nearest] == sittings[pool]).any(0)
        return {"words_nearby": nearby, "words_in_sitting": in_sitting}

    def _near_named_dates(self) -> NDArray[Any]:
        """1 within a named period. It fades slowly after it, since things are often told some days later."""
        nearness = np.zeros(self.view.size, np.float32)
        seconds, dawn = self.view["seconds"], date(1970, 1, 1).toordinal()
        newest = date.fromordinal(int(seconds.max()) // _DAY + dawn)
        if named := periods(fold(self._query.text), self._query.today, newest):
            days = (seconds // _DAY + dawn).astype(np.float32)
            for period in named:
                outside = np.maximum((period.first.toordinal() - days) / 2, (days - period.last.toordinal()) / 7)
                nearness = np.maximum(nearness, np.exp(-outside.clip(0, 20)))
        return nearness

    def _in_categories(self) -> tuple[NDArray[Any], list[dict[int, int]]]:
        """From 0 to 1 for both sides of an exchange, by the rarest category that it shares with the query."""
        view, filed = self.view, np.zeros(self.view.size, np.float32)
        filings = [found for category in self._query.categories if (found := view.filed_under(*category))]
        among = view.size + _IMAGINED_PASSAGES
        for messages in filings:
            places = np.flatnonzero(np.isin(view["position"], np.fromiter(messages, np.int64)))
            replies, there = view.beside(places, 1)
            for side in (places, replies[there]):
                filed[side] = np.maximum(filed[side], _rarity(len(places), among) / _rarity(0, among))
        return filed, filings

    def _bears_on(self, places: Rows) -> Flags:
        alike = (self._words[places] > 0) | (self._closeness.cosines[places] >= _RELATED_COSINE)
        return np.asarray(alike | (self._filed[places] > 0) | (self._dated[places] == 1) | self._named[places])

    def _last_words_elsewhere(self, places: Rows) -> Flags:
        """What a player last said in another conversation bears on this one, whatever it was."""
        view, query = self.view, self._query
        if query.conversation is None:
            return np.zeros(len(places), np.bool_)
        said = np.flatnonzero(view.spoken_by(query.asker) & (view["thread"] != query.conversation))
        return np.isin(places, said[highest(view.at("position", said), _LAST_WORDS_ELSEWHERE)])


def _rarity(holding: int, among: int) -> float:
    """BM25's inverse document frequency."""
    return float(np.log1p((among - holding + 0.5) / (holding + 0.5)))
