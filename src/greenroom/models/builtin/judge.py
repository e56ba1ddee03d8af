"""The built-in judge and sentiment rater: one entailment model, which does one thing at a time on a thread.

Two linear models choose the rating. `python benchmarks/judge.py fit` writes the weights from the tuning cases, and has
to be run again when anything that it reads is changed.
"""

import asyncio
import json
import re
import unicodedata
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TypeVar

from greenroom.errors import ModelError
from greenroom.models.builtin import abuse, english, entailment
from greenroom.models.builtin.embedder import MiniLM
from greenroom.models.builtin.entailment import Entailment, Probabilities
from greenroom.models.builtin.evidence import Ranker, pick
from greenroom.models.builtin.hub import HubError
from greenroom.models.builtin.narration import Sentence, Speakers, narrate, pieces_of
from greenroom.models.builtin.statements import Claim, about_newest_message, claims
from greenroom.models.builtin.work import in_background
from greenroom.models.languages import FOREIGN, is_foreign
from greenroom.models.protocol import Progress
from greenroom.types import Answer, Line, Question, Rating

WEIGHTS = Path(__file__).with_name("manner.json")
_TOKENS = 48
_CLEAR_LEAD = 0.1
_YOU = re.compile(r"\byou(?:rs?|rself)?\b", re.I)

# Time grows with the tokens read; these keep a question under one CPU-second.
_FIRST_TOKENS = 72
_SECOND_TOKENS = 40
# The model is too sure of itself: on the tuning cases, what it put at 0.9 to 0.98 was right four times in five.
_TEMPERATURE = 1.75
# With nothing to read the answer is no, but not one to keep for good.
_UNSEEN = 0.1
_NAME = re.compile(r"(?<= )[A-Z]\w+(?: [A-Z]\w+)*")
_TRIES = re.compile(r"\b(?:try|tries|tried|trying|attempt\w*) to\b")

T = TypeVar("T")


def rate(model: Entailment, text: str) -> Rating:
    said = gist(text, model.count)
    if not said:
        return "NEUTRAL"
    values = [1.0, *features(model, said)]
    weights: dict[str, dict[Rating, list[float]]] = json.loads(WEIGHTS.read_bytes())
    general, match = (
        {rating: sum(a * b for a, b in zip(row, values, strict=True)) for rating, row in weights[name].items()}
        for name in ("general", "match")
    )
    first, second = (max(scores, key=scores.__getitem__) for scores in (general, match))
    # Match chat blurs praise and small talk, so its weights are heard only on abuse, and only when they are clear.
    lead = match["NEGATIVE"] - max(match["POSITIVE"], match["NEUTRAL"])
    return second if (first == "NEGATIVE") != (second == "NEGATIVE") and abs(lead) > _CLEAR_LEAD else first


def features(model: Entailment, said: str) -> list[float]:
    """The statement draws the model's attention to whom a remark is aimed at. Its summary also holds the tone."""
    return [*model.summarize(f'He said to me: "{said}"', "He is being rude to me."), *abuse.signs(said)]


def gist(text: str, count: Callable[[str], int]) -> str:
    """The message in plain words. Of a long one, what is said aloud or to the listener comes first."""
    text = english.spell_out(abuse.unmask(re.sub(r"([^\w\s]|[^\W\d])\1{3,}", r"\1\1\1", text)))
    text = " ".join(re.sub(r"([\u2600-\u27bf\U0001f300-\U0001faff])(?:\1|\ufe0f)*", _name_emoji, text).split())
    if len(text) < 20 * _TOKENS and count(text) <= _TOKENS:
        return text
    pieces = list(pieces_of(text))
    scores = [2.0 + (kind == "speech") + 2 * bool(_YOU.search(piece)) for kind, piece in pieces]
    chosen = pick(scores, lambda at: count(pieces[at][1]), _TOKENS)
    return " ".join(pieces[at][1] for at in chosen)


def _name_emoji(found: re.Match[str]) -> str:
    return f" {found[1]} ({unicodedata.name(found[1], 'emoji').lower().removesuffix(' sign')}) "


def decide(model: Entailment, ranker: Ranker, transcript: Sequence[Line], question: Question) -> Answer:
    """Words in another language could hold the answer, or undo it if they are the newest."""
    foreign = [is_foreign(line.text) for line in transcript]
    # "Ja, gern" is too short to tell by without the line that it answers.
    exchange = " ".join(line.text for line in reversed(transcript[-2:]))
    if any(foreign[-2:]) or is_foreign(exchange) or is_foreign(question.statement or question.text):
        return Answer(None, note=FOREIGN)
    answer = _read(model, ranker, transcript, question)
    return Answer(None, note=FOREIGN) if any(foreign) and answer.value is False else answer


def _read(model: Entailment, ranker: Ranker, transcript: Sequence[Line], question: Question) -> Answer:
    cast = Speakers(transcript)
    wording = cast.in_question(question.statement or question.text)
    asked = claims(wording, cast.names)
    if asked is None:
        return Answer(None, note="The built-in judge needs a yes/no question. Reword it, or give a statement.")
    others = (name for name in _NAME.findall(wording) if name not in cast.names)
    sentences = narrate(transcript, cast, next(others, "them"))
    if about_newest_message(wording):
        sentences = [sentence for sentence in sentences if sentence.message == len(transcript) - 1]
    chances = []
    for claim in asked.parts:
        shown = _chance(model, sentences, ranker.score(sentences, claim, cast.names), claim)
        chances.append(1 - shown if claim.denied else shown)
        if (chances[-1] > 0.5) != asked.needs_all:
            break
    yes = min(chances) if asked.needs_all else max(chances)
    likelier, other = sorted((yes ** (1 / _TEMPERATURE), (1 - yes) ** (1 / _TEMPERATURE)), reverse=True)
    return Answer(yes > 0.5, round(likelier / (likelier + other), 3))


def _chance(model: Entailment, sentences: Sequence[Sentence], scores: Sequence[float], claim: Claim) -> float:
    """Reads the likeliest passage and, if that does not show the claim, one more."""

    def size(at: int) -> int:
        return model.count(sentences[at].text) + (not claim.lasting)

    first = pick(scores, size, _FIRST_TOKENS)
    if not first:
        return _UNSEEN
    texts = [sentences[at].text for at in first]
    if claim.lasting:
        shown = model.read(" ".join(texts), claim.text).true
        floor = 0.45 * max(scores)
        rest = [score if shown <= 0.5 and at not in first and score >= floor else 0 for at, score in enumerate(scores)]
    else:
        shown, _, refuted = _read_state(model, texts, claim)
        # Nothing can have undone what the newest message shows, and alone it is plainer to the model.
        settled = shown > 0.99 or (refuted > 0.5 and claim.lenient == claim.text)
        newest = None if settled else sentences[-1].message
        rest = [score + 0.1 if each.message == newest else 0 for each, score in zip(sentences, scores, strict=True)]
    if second := " ".join(sentences[at].text for at in pick(rest, size, _SECOND_TOKENS)):
        wording = claim.text if _TRIES.search(second) else claim.lenient
        return max(shown, model.read(second, wording).true)
    return shown


def _read_state(model: Entailment, texts: Sequence[str], claim: Claim) -> Probabilities:
    """Unless it is told that the sentences follow one another, the model takes any moment for the present."""
    first, space, rest = claim.text.partition(" ")
    first = first.lower() if first.lower() in english.DETERMINERS | english.PRONOUNS else first
    return model.read(" Then ".join(texts), f"At the end, {first}{space}{rest}")


class BuiltinJudge:
    lookahead = 1

    def __init__(self, folder: Path, progress: Progress) -> None:
        self._folder, self._progress = folder, progress
        self._embedder = MiniLM(folder, progress)
        self._ranker = Ranker(self._embedder.embed)
        self._model: entailment.Entailment | None = None
        self._thread = ThreadPoolExecutor(1, "greenroom-judge")
        self._starting, self._rating = asyncio.Lock(), asyncio.Lock()

    async def fetch(self) -> Path:
        try:
            converted = await in_background(partial(entailment.fetch, self._folder), self._progress)
            await self._embedder.fetch()
        except HubError as error:
            raise ModelError(
                f"The built-in judge is not on this computer yet. {error} "
                "Or name other models for judge and sentiment under [models]."
            ) from None
        return converted

    async def start(self) -> None:
        await self._started()

    async def aclose(self) -> None:
        """Frees the model, once the reading in hand has ended."""
        await self._run(lambda: None)
        self._model = None

    async def answer(self, transcript: Sequence[Line], questions: Sequence[Question]) -> list[Answer]:
        about_this = partial(decide, await self._started(), self._ranker, transcript)
        return [await self._run(partial(about_this, question)) for question in questions]

    async def rate(self, text: str) -> Rating:
        model = await self._started()
        # Ratings queue here rather than on the thread, so a question waits for one of them at most.
        async with self._rating:
            return await self._run(partial(rate, model, text))

    async def _started(self) -> entailment.Entailment:
        async with self._starting:
            if self._model is None:
                self._model = await self._run(partial(self._load, await self.fetch()))
            return self._model

    def _load(self, converted: Path) -> entailment.Entailment:
        self._embedder.embed([])
        return entailment.Entailment(converted)

    async def _run(self, job: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, job)
