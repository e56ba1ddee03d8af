"""Answers a question about a chat."""

from collections.abc import Sequence

from greenroom.models.builtin.cast import Cast
from greenroom.models.builtin.entailment import Entailment
from greenroom.models.builtin.evidence import Ranker
from greenroom.models.builtin.narration import narrate
from greenroom.models.builtin.statements import claims
from greenroom.types import Answer, Line, Question


def decide(model: Entailment, ranker: Ranker, transcript: Sequence[Line], question: Question) -> Answer:
    if not transcript:
        return Answer(False, 0.5)
    cast = Cast(transcript)
    asked = claims(cast.in_question(question.statement or question.text), cast.names)
    if asked is None:
        return Answer(None, note="This is not a yes/no question.")
    sentences = narrate(transcript, cast)
    chances = []
    for claim in asked.parts:
        best = sorted(at for at, _ in ranker.rank(sentences, claim.text, cast.names)[:3])
        true = model.read(" ".join(sentences[at].text for at in best), claim.text).true
        chances.append(1 - true if claim.denied else true)
    yes = min(chances) if asked.needs_all else max(chances)
    return Answer(yes > 0.5, max(yes, 1 - yes))
