"""Measures a project's judge or sentiment model on labelled cases."""

from collections import Counter
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias, get_args

from greenroom.errors import InputError, ModelError, did_you_mean
from greenroom.models.protocol import Caller
from greenroom.models.registry import Models
from greenroom.project.documents import Document, read_documents
from greenroom.types import Json, JsonObject, Line, Question, Rating

Measured: TypeAlias = Literal["judge", "sentiment"]
Label: TypeAlias = bool | Rating

CASES = Path(__file__).with_name("cases")
_LABELS: dict[Measured, dict[str, Label]] = {
    "judge": {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False},
    "sentiment": {rating.lower(): rating for rating in get_args(Rating)},
}
_EXAMPLES = {
    "judge": '{"history": [{"speaker": "Ann", "text": "I wave."}], "question": "Has Ann waved?", "answer": true}',
    "sentiment": '{"text": "Thank you!", "label": "POSITIVE"}',
}
_TRIES_TO_REACH = 3


@dataclass(frozen=True)
class Case:
    """`text` is the question, or the message to rate. A case with no `expected` is asked but not scored."""

    id: str | int
    kind: str | None
    text: str
    expected: Label | None
    history: tuple[Line, ...] = ()
    statement: str | None = None


@dataclass(frozen=True)
class CaseResult:
    """`got` is None where the model failed or did not know; `note` then says why."""

    case: Case
    got: Label | None
    confidence: float | None = None
    note: str | None = None
    warnings: tuple[str, ...] = ()

    @property
    def correct(self) -> bool | None:
        return None if self.case.expected is None else self.got == self.case.expected

    def to_json(self) -> JsonObject:
        extra = {"confidence": self.confidence, "note": self.note}
        given = {key: value for key, value in extra.items() if value is not None}
        return {"id": self.case.id, "got": self.got, "correct": self.correct, **given}


def read_cases(role: Measured, file: Path | None) -> list[Case]:
    """JSON Lines, or a list in JSON or YAML. With no file, Greenroom's own cases."""
    file = file or CASES / f"{role}.jsonl"
    cases: list[Case] = []
    for document in read_documents(file):
        listed = isinstance(document.value, list)
        for at, entry in enumerate(document.value if listed else [document.value]):
            try:
                cases.append(_read_case(role, entry, len(cases) + 1))
            except ValueError as error:
                raise _mistake(document, [at] if listed else [], f"{error} A case is: {_EXAMPLES[role]}") from None
    if not cases:
        raise InputError(f"there are no cases here. A case is: {_EXAMPLES[role]}", file)
    return cases


async def evaluate(models: Models, role: Measured, cases: Sequence[Case]) -> AsyncIterator[CaseResult]:
    """A result for each case, in order. Raises ModelError, having given none, if the model cannot be reached."""
    await models.prepare([role], Caller())
    held: list[CaseResult] = []
    reached = False
    for case in cases:
        caller = Caller()
        try:
            got, confidence, note = await _ask(models, role, case, caller)
            reached = True
        except ModelError as error:
            got, confidence, note = None, None, str(error)
            # A model that answers nonsense was reached, and nonsense is its score.
            reached = reached or any(call.error is None for call in caller.trace.calls)
            if not reached and len(held) + 1 >= min(_TRIES_TO_REACH, len(cases)):
                raise
        held.append(CaseResult(case, got, confidence, note, tuple(caller.trace.warnings)))
        while reached and held:
            yield held.pop(0)


def summarize(results: Sequence[CaseResult]) -> JsonObject:
    """An unanswered case counts as wrong."""
    scored = [result for result in results if result.correct is not None]
    kinds = Counter(result.case.kind for result in scored if result.case.kind)
    return {
        **_score(scored),
        "unanswered": sum(result.got is None for result in results),
        "unlabelled": len(results) - len(scored),
        "kinds": {kind: _score([each for each in scored if each.case.kind == kind]) for kind in sorted(kinds)},
    }


def _score(results: Sequence[CaseResult]) -> JsonObject:
    right = sum(bool(result.correct) for result in results)
    return {"cases": len(results), "right": right, "accuracy": round(right / len(results), 4) if results else None}


async def _ask(
    models: Models, role: Measured, case: Case, caller: Caller
) -> tuple[Label | None, float | None, str | None]:
    if role == "sentiment":
        return await models.rate(case.text, caller), None, None
    [answer] = await models.ask(case.history, [Question(case.text, case.statement)], caller)
    return answer.value, answer.confidence, answer.note


def _mistake(document: Document, location: list[int], cause: str) -> InputError:
    return InputError(cause, document.file, document.line(location) or document.first_line)


def _read_case(role: Measured, entry: Json, number: int) -> Case:
    if not isinstance(entry, dict):
        raise ValueError("this is not a case.")
    given_id = entry.get("id")
    identifier = given_id if isinstance(given_id, str | int) else str(number if given_id is None else given_id)
    kind = _text(entry, "kind") if entry.get("kind") else None
    if role == "sentiment":
        return Case(identifier, kind, _text(entry, "text"), _label(role, entry, "label"))
    question = _text(entry, "question")
    history = entry.get("history") or []
    if "history" not in entry or not isinstance(history, list) or not all(isinstance(each, dict) for each in history):
        raise ValueError("'history' must be a list of messages, each with a speaker and a text.")
    lines = tuple(Line(_text(line, "speaker"), _text(line, "text")) for line in history)
    statement = _text(entry, "statement") if entry.get("statement") else None
    return Case(identifier, kind, question, _label(role, entry, "answer"), lines, statement)


def _text(entry: JsonObject, key: str) -> str:
    if key not in entry:
        raise ValueError(f"'{key}' is missing.")
    if isinstance(entry[key], dict | list):
        raise ValueError(f"'{key}' must be text.")
    return "" if entry[key] is None else str(entry[key])


def _label(role: Measured, entry: JsonObject, key: str) -> Label | None:
    if key not in entry:
        for other in entry:
            if advice := did_you_mean(other, [key]):
                raise ValueError(f"a case has no '{other}'.{advice}")
    word = _text(entry, key).strip().lower() if key in entry else ""
    if word and word not in _LABELS[role]:
        allowed = "true or false" if role == "judge" else "POSITIVE, NEGATIVE or NEUTRAL"
        raise ValueError(f"'{key}' is '{entry[key]}', and must be {allowed}.")
    return _LABELS[role].get(word)
