"""Measures recall through the public API, on LoCoMo's JSON file. docs/recall.md has the method and the credit."""

import argparse
import asyncio
import json
import re
import tempfile
from datetime import datetime
from pathlib import Path
from unittest import mock

import numpy as np

import greenroom
from greenroom.memory.recall import ranking
from greenroom.timeline.words import passage_spans

DEPTHS = (5, 10)
CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop", 5: "adversarial"}
# LoCoMo cannot teach these: it has no "I", no categories, no events and no statement that replaces an older one, its
# questions nearly always name the right speaker, and it never looks up a single word.
NOT_FITTED = ("words", "meaning", "named_speaker", "implied_speaker", "category", "event", "recent")


def turns_of(sample, captions):
    talk = sample["conversation"]
    for name, turns in talk.items():
        if re.fullmatch(r"session_\d+", name):
            at = datetime.strptime(talk[f"{name}_date_time"], "%I:%M %p on %d %B, %Y")
            for turn in turns:
                photo = f" [photo: {turn['blip_caption']}]" if captions and turn.get("blip_caption") else ""
                yield turn["dia_id"], turn["speaker"], turn["text"] + photo, at


def questions_of(sample):
    """Evidence that names no turn is dropped, and so is a question that is left with none."""
    known = {id for id, *_ in turns_of(sample, False)}
    for question in sample["qa"]:
        cited = re.findall(r"D:?(\d+):(\d+)", " ".join(question["evidence"]))
        if evidence := {f"D{int(sitting)}:{int(turn)}" for sitting, turn in cited} & known:
            yield question["question"], question["category"], evidence


def as_asked(sample, question, first_person):
    """The question and who asks it: a stranger, or the first speaker that it names."""
    names = "|".join(re.escape(sample["conversation"][side]) for side in ("speaker_a", "speaker_b"))
    if first_person and (name := re.search(rf"\b({names})\b", question)):
        return re.sub(rf"\b{name[0]}\b('s)?", lambda found: "my" if found[1] else "I", question), name[0]
    return question, "stranger"


def open_project(options, name):
    folder = options.keep / name
    (folder / "characters").mkdir(parents=True, exist_ok=True)
    (folder / "greenroom.toml").touch()
    (folder / "characters" / "listener.yaml").write_text("name: listener\n", encoding="utf-8")
    settings = {"recall": {"embedder": options.embedder, "rerank": options.rerank}, "storage": {"url": options.url}}
    return greenroom.open(folder, settings=settings)


async def answers(options, samples):
    """For each question: its conversation's number, its category, its evidence and what was recalled."""
    async with open_project(options, "captions" if options.captions else "plain") as engine:
        for number, sample in enumerate(samples):
            for id, speaker, text, at in turns_of(sample, options.captions):
                await engine.send(
                    text, player=speaker, present=["listener"], reply=False, at=at, id=id, world=str(number)
                )
        await engine.drain()
        for number, sample in enumerate(samples):
            for question, category, evidence in list(questions_of(sample))[:: options.every]:
                question, asker = as_asked(sample, question, options.first_person)
                found = await engine.recall(
                    question, character="listener", player=asker, k=max(DEPTHS), world=str(number)
                )
                yield number, category, evidence, found


def shares(evidence, ranked):
    return [len(evidence & set(ranked[:depth])) / len(evidence) for depth in DEPTHS]


def report(label, rows):
    figures = "  ".join(f"recall@{k} {100 * mean:.1f}" for k, mean in zip(DEPTHS, np.mean(rows, 0), strict=True))
    print(f"{label:<18}{len(rows):>5} questions  {figures}")


async def quality(options, samples):
    rows = [
        (category, shares(evidence, [memory.message for memory in found]))
        async for _, category, evidence, found in answers(options, samples)
    ]
    for category in sorted({category for category, _ in rows}):
        report(CATEGORIES[category], [row for own, row in rows if own == category])
    report("categories 1 to 4", [row for category, row in rows if category < 5])


async def held_out(options, samples):
    """Fits the weights without one conversation and scores that one, for each in turn. Prints the fit on all."""
    signals, pools, cases = ranking.Match.signals, [], []

    def record(match, pool):
        found = signals(match, pool)
        pools.append((pool, np.array([found[name] for name in ranking.WEIGHTS], float).T))
        return found

    # Each world is one conversation, so its passages lie in the order of its turns.
    passages = [
        [id for id, _, text, _ in turns_of(sample, options.captions) for _ in passage_spans(text)] for sample in samples
    ]
    with mock.patch.object(ranking.Match, "signals", record):
        async for number, category, evidence, _ in answers(options, samples):
            pool, values = pools.pop()
            if category < 5:
                cases.append((number, values, np.array(passages[number])[pool], evidence))
    rows = []
    for left_out in range(len(samples)):
        weights = fit([case for case in cases if case[0] != left_out])
        own = [
            shares(evidence, list(dict.fromkeys(ids[np.argsort(-values @ weights)])))
            for number, values, ids, evidence in cases
            if number == left_out
        ]
        report(f"conversation {left_out + 1}", own)
        rows += own
    report("all, held out", rows)
    print(json.dumps(dict(zip(ranking.WEIGHTS, fit(cases).round(2).tolist(), strict=True)), indent=4))


def fit(cases):
    """The weights under which the evidence is likeliest in a softmax over each pool, by Newton's method."""
    free = np.array([name not in NOT_FITTED for name in ranking.WEIGHTS])
    weights = np.array(list(ranking.WEIGHTS.values())) * ~free
    examples = [(values, right) for _, values, ids, evidence in cases if (right := np.isin(ids, list(evidence))).any()]
    for _ in range(20):
        slope, curve = 2 * weights, 2 * np.eye(len(weights))
        for values, right in examples:
            odds = np.exp(values @ weights)
            chances = odds / odds.sum()
            expected = chances @ values
            slope += expected - values[right].mean(0)
            curve += (values.T * chances) @ values - np.outer(expected, expected)
        step = np.linalg.solve(curve[np.ix_(free, free)], slope[free])
        weights[free] -= step / max(1, 2 * np.abs(step).max())
    return weights


def main():
    measures = {"quality": quality, "held-out": held_out}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("file", type=Path, help="LoCoMo's JSON file")
    parser.add_argument("--embedder", default="builtin", help="as in [recall]")
    parser.add_argument("--rerank", action="store_true", help="as in [recall]")
    parser.add_argument("--captions", action="store_true", help="add the captions of shared photos to the turns")
    parser.add_argument("--first-person", action="store_true", help="have speakers ask about themselves, with I and my")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="ask only every Nth question")
    parser.add_argument("--url", help="an empty PostgreSQL database to use for quality, in place of SQLite")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the databases here, for the next run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        options.keep = options.keep or Path(scratch)
        asyncio.run(measures[options.measure](options, json.loads(options.file.read_bytes())))


if __name__ == "__main__":
    main()
