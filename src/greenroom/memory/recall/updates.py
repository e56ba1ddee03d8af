"""Finds the later memories that may correct or end the facts that a search has found."""

from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from greenroom.memory.recall.index import Rows, highest
from greenroom.memory.recall.query import SearchQuery
from greenroom.memory.recall.ranking import Hit
from greenroom.memory.recall.store import CHANGES, ENDS_ASKING, ONE_NAME
from greenroom.memory.recall.view import Closeness, Passage, SearchView, SharedWords

# Chosen on `changes-tuning.yaml`.
_SAME_SOURCE, _CHANGES, _HAS_NAMES, _ENDS_ASKING, _WORDS = 1.0, 1.0, 0.5, -1.0, 0.5
_MOST_UPDATES, _LIKELY_UPDATE, _SHARE_OF_BEST = 2, 3.9, 0.7
_FACTS_FOLLOWED, _NEARLY_BEST = 2, 2.5


def with_updates(view: SearchView, query: SearchQuery, hits: list[Hit]) -> list[Hit]:
    """Each update ranks above its fact, so that no fact is shown without it."""
    strong = (hit for hit in hits if hit.related and hit.score >= hits[0].score - _NEARLY_BEST)
    passages = ((hit, view.passage(hit.memory, hit.start)) for hit in strong)
    facts = [*islice(((hit, each) for hit, each in passages if not each.traits & ENDS_ASKING), _FACTS_FOLLOWED)]
    if not facts:
        return hits
    found, newsworthy = {hit.memory: hit for hit in hits}, _reads_as_news(view)
    for hit, fact in reversed(facts):
        places = _updates_of(fact, view, query, newsworthy)
        for memory, start, stop in zip(
            *(view.at(each, places).tolist() for each in ("memory", "start", "stop")), strict=True
        ):
            score = max(hit.score + 1e-3, found.get(memory, hit).score)
            found[memory] = Hit(memory, start, stop, score, True, [hit.memory], hit.memory)
    return sorted(found.values(), key=lambda hit: -hit.score)


def _reads_as_news(view: SearchView) -> NDArray[Any]:
    traits = view["traits"]
    scores: NDArray[Any] = np.log(np.minimum(np.maximum(view["stop"] - view["start"], 20), 100) / 40)
    changes, names, asks = traits & CHANGES > 0, traits % CHANGES >= ONE_NAME, traits & ENDS_ASKING > 0
    scores += _CHANGES * changes + _HAS_NAMES * names + _ENDS_ASKING * asks
    return scores


def _updates_of(fact: Passage, view: SearchView, query: SearchQuery, newsworthy: NDArray[Any]) -> Rows:
    # "I quit last week" is far from "What is my job?", but near to that and "I work as a baker" together.
    vector = fact.vector
    if vector is not None and query.vector is not None and len(vector) == len(query.vector):
        vector = (vector + query.vector) / max(float(np.linalg.norm(vector + query.vector)), 1e-6)
    words = SharedWords(view, replace(query, terms=dict.fromkeys(fact.terms, 1.0))).scores
    same_source = view.spoken_by([fact.speaker]) | view.events
    scores = newsworthy + Closeness(view, vector).scores + _WORDS * np.minimum(words, 2) + _SAME_SOURCE * same_source
    scores[view["position"] <= fact.position] = 0
    best = highest(scores, _MOST_UPDATES)
    return best.compress(scores[best] >= max(_LIKELY_UPDATE, _SHARE_OF_BEST * scores.max()))
