"""Answers a question about a chat."""

import re
from collections.abc import Sequence

from greenroom.models.builtin import english
from greenroom.models.builtin.cast import Cast
from greenroom.models.builtin.entailment import Entailment, Reading
from greenroom.models.builtin.evidence import Ranker, pick
from greenroom.models.builtin.narration import Sentence, narrate
from greenroom.models.builtin.statements import Claim, about_newest_message, claims
from greenroom.models.languages import FOREIGN, is_foreign
from greenroom.types import Answer, Line, Question

# Time grows with the tokens read; these keep a question under one CPU-second.
_FIRST_TOKENS = 72
_SECOND_TOKENS = 40
# The model is too sure of itself: on the tuning cases, what it put at 0.9 to 0.98 was right four times in five.
_TEMPERATURE = 1.75
# With nothing to read the answer is no, but not one to keep for good.
_UNSEEN = 0.1
_NAME = re.compile(r"(?<= )[A-Z]\w+(?: [A-Z]\w+)*")
_TRIES = re.compile(r"\b(?:try|tries|tried|trying|attempt\w*) to\b")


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
    cast = Cast(transcript)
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


def _read_state(model: Entailment, texts: Sequence[str], claim: Claim) -> Reading:
    """Unless it is told that the sentences follow one another, the model takes any moment for the present."""
    first, space, rest = claim.text.partition(" ")
    first = first.lower() if first.lower() in english.DETERMINERS | english.PRONOUNS else first
    return model.read(" Then ".join(texts), f"At the end, {first}{space}{rest}")
