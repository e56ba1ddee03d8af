"""The built-in judge: `measure` its accuracy, confidence, time and memory, or `fit` the weights for sentiment."""

import argparse
import asyncio
import json
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from greenroom.authoring.evaluate import CASES, read_cases
from greenroom.frontends.cli.output import TerminalProgress
from greenroom.models.builtin import abuse, entailment, models_folder
from greenroom.models.builtin.judge import WEIGHTS, BuiltinJudge, features, gist
from greenroom.models.builtin.work import Preparation
from greenroom.types import Line, Question

RATINGS = ["POSITIVE", "NEGATIVE", "NEUTRAL"]
# Match chat is half of the cases and much alike, so each of its lines is held to less tightly.
PENALTY, MATCH_PENALTY, SIGN_WEIGHT = 0.3, 1, 3


async def measure(progress):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as empty:
        judge = BuiltinJudge(Path(empty), progress)
        await judge.fetch()
        print(f"Peak memory of the first download and conversion: {peak_memory()}")
        await judge.start()
        cases = read_cases("judge", None)
        answers = await timed("Judge", [judge.answer(case.history, [Question(case.text)]) for case in cases])
        scored = [(answer, answer.value == case.expected) for [answer], case in zip(answers, cases, strict=True)]
        report("right", [right for _, right in scored])
        for value in (True, False):
            given = [(answer.confidence > 0.9, right) for answer, right in scored if answer.value is value]
            report(f"{value} above 0.9, right", [right for sure, right in given if sure])
            report(f"{value} below it, right", [right for sure, right in given if not sure])
        for kind in sorted({case.kind for case in cases}):
            report(kind, [right for (_, right), case in zip(scored, cases, strict=True) if case.kind == kind])
        await timed("Long prose", [judge.answer(long_chat(cases, at), [Question(cases[at].text)]) for at in range(8)])
        cases = read_cases("sentiment", None)
        ratings = await timed("Sentiment", [judge.rate(case.text) for case in cases])
        scored = [(case.kind, rating == case.expected) for rating, case in zip(ratings, cases, strict=True)]
        report("right", [right for _, right in scored])
        for kind in sorted({kind for kind, _ in scored}):
            report(kind, [right for each, right in scored if each == kind])
        cases = read_cases("sentiment", CASES / "game-chat.jsonl")
        tuned = {case.text.lower() for case in read_cases("sentiment", CASES / "sentiment-tuning.jsonl")}
        cases = [case for case in cases if case.text.lower() not in tuned]
        ratings = await timed("Game chat", [judge.rate(case.text) for case in cases])
        for kind in ("abuse", "ordinary"):
            own = [rating for rating, case in zip(ratings, cases, strict=True) if case.kind == kind]
            report(f"{kind}, rated NEGATIVE", [rating == "NEGATIVE" for rating in own])
        print(f"Peak memory with the judge running: {peak_memory()}")
        await judge.aclose()


def long_chat(cases, number):
    """Twenty messages of about 400 words. Every sentence is marked, so that none has been embedded before."""
    lines = dict.fromkeys(line for case in cases for line in case.history)
    prose = [line for line in lines if 200 < len(line.text) < 500]
    return [
        Line(
            cases[0].history[at % 2].speaker,
            " ".join(prose[(at + step) % len(prose)].text for step in range(8)).replace(".", f" {number}{at}."),
        )
        for at in range(20)
    ]


async def timed(name, calls):
    results, seconds = [], []
    for call in calls:
        began = time.process_time()
        results.append(await call)
        seconds.append(time.process_time() - began)
    print(f"{name}: {statistics.mean(seconds):.2f} CPU-s each, {max(seconds):.2f} at most")
    return results


def report(name, outcomes):
    print(f"  {name}: {sum(outcomes)} of {len(outcomes)}", flush=True)


def peak_memory():
    if sys.platform == "win32":
        return "not measured on Windows"
    import resource

    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == 'darwin' else 10)} MB"


def fit(model):
    """One set of weights from the general cases alone, and one with match chat and the word signs too."""
    cases = read_cases("sentiment", CASES / "sentiment-tuning.jsonl")
    values = np.array([features(model, gist(case.text, model.count)) for case in cases])
    labels, in_match = (
        np.array(each)
        for each in zip(*((RATINGS.index(case.expected), case.kind == "match") for case in cases), strict=True)
    )
    penalties = np.where(in_match, MATCH_PENALTY, PENALTY)
    fitted = {
        "general": ridge(values[~in_match], labels[~in_match], penalties[~in_match], sign_weight=0),
        "match": ridge(values, labels, penalties, SIGN_WEIGHT),
    }
    WEIGHTS.write_text(json.dumps(fitted).replace("], ", "],\n") + "\n", encoding="utf-8")


def ridge(values, labels, penalties, sign_weight):
    """On standardised features, where the leave-one-out score has a closed form."""
    mean, scale = values.mean(0), 1 / (values.std(0) * np.sqrt(values.shape[1]))
    scale[-len(abuse.signs("")) :] *= sign_weight
    scaled, wanted = (values - mean) * scale, np.eye(len(RATINGS))[labels]
    inverse = np.linalg.inv(scaled @ scaled.T + 1 + np.diag(penalties))
    dual = inverse @ wanted
    report("right when left out", (wanted - dual / np.diag(inverse)[:, None]).argmax(1) == labels)
    weights = scaled.T @ dual * scale[:, None]
    return dict(zip(RATINGS, np.vstack([dual.sum(0) - mean @ weights, weights]).T.round(4).tolist(), strict=True))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", nargs="?", choices=["measure", "fit"], default="measure")
    with TerminalProgress() as progress:
        if parser.parse_args().job == "measure":
            asyncio.run(measure(progress))
        else:
            fit(entailment.Entailment(entailment.fetch(models_folder(os.environ), Preparation(progress))))
