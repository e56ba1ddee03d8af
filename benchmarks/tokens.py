"""The prompt tokens that real llama.cpp evaluates over a chat, against a sliding window with the notes at the top."""

from collections import Counter

import greenroom
from benchmarks.support.figures import Figure, compared
from benchmarks.support.llama import llama_server, write_hollow_model
from benchmarks.support.mocks import MockServer, is_reply
from benchmarks.support.projects import served_by, write_project
from benchmarks.support.talk import WORDS, Talk
from greenroom.models.tokens import PER_MESSAGE, estimate
from greenroom.quoting import spoken


class Reader:
    """Has llama.cpp read prompts, and adds up the tokens that its cache did not hold."""

    def __init__(self, session):
        self._session, self.evaluated, self.requests = session, Counter(), []

    async def read(self, request):
        self.requests.append(request)
        body = {"messages": request["messages"], "max_tokens": 1}
        async with self._session.post("/v1/chat/completions", json=body, raise_for_status=True) as response:
            timings = (await response.json())["timings"]
        self.evaluated["reply" if _is_for_a_reply(request) else "background"] += timings["prompt_n"]


async def measure(run):
    turns, contexts = (12, [4096]) if run.quick else (100, [8192, 4096])
    model, figures = write_hollow_model(run.folder), []
    for context in contexts:
        async with llama_server(model, context) as session:
            ours = Reader(session)
            exchanges, reminded = await _chat(run.folder / str(context), ours, turns, context)
        async with llama_server(model, context) as session:
            theirs = Reader(session)
            for request in _with_a_sliding_window(ours.requests, exchanges, context):
                await theirs.read(request)
        show = "{:,}".format
        figures += [
            compared(f"Context of {context:,}", ours.evaluated.total(), theirs.evaluated.total(), 1 / 4, show),
            Figure("  for background work", show(ours.evaluated["background"])),
            Figure("  turns with lore, and with memories", f"{reminded['lore']}, {reminded['memories']}"),
        ]
    return f"prompt tokens evaluated in {turns} turns, against a sliding window", figures


async def _chat(folder, reader, turns, context):
    """The mock supplies the words, of which the hollow model has none, once llama.cpp has read the prompt."""
    talk, exchanges, reminded = Talk("tokens"), [], Counter()
    # An entry that named other places would bring their entries with it, and so the whole book on every turn.
    entries = [{"keys": [place], "content": talk.sentences(3, place=place)} for place in WORDS["place"]]
    entries.append({"constant": True, "content": talk.sentences(5, place="estuary")})
    async with MockServer(reader.read, context).listening() as url:
        write_project(folder, served_by(url, kind="llamacpp"), {"lore/town.json": {"entries": entries}})
        async with greenroom.open(folder) as engine:
            for _ in range(turns):
                message = talk.message()
                turn = await engine.send(message, player="Ann")
                jobs = await engine.drain()
                if turn.warnings or jobs.failed:
                    raise RuntimeError(f"The turn did not do all its work: {turn.warnings or jobs}")
                exchanges.append((spoken("Ann", message), turn.reply.text))
    for request in filter(_is_for_a_reply, reader.requests):
        notes = request["messages"][-1]["content"]
        reminded.update(lore="About this world" in notes, memories="You remember" in notes)
    return exchanges, reminded


def _with_a_sliding_window(requests, exchanges, context):
    """The same calls, but a reply's notes follow the persona, and then come as many of the newest messages as fit."""
    exchanges, history = iter(exchanges), []
    for request in requests:
        if not _is_for_a_reply(request):
            yield request
            continue
        (system, *_, last), (said, reply) = request["messages"], next(exchanges)
        notes = last["content"].replace(said, "")
        top = {"role": "system", "content": f"{system['content']}\n\n{notes}"}
        history.append({"role": "user", "content": said})
        window = list(history)
        while sum(estimate(each["content"]) + PER_MESSAGE for each in (top, *window)) > context - request["max_tokens"]:
            del window[:2]
        yield {**request, "messages": [top, *window]}
        history.append({"role": "assistant", "content": reply})


def _is_for_a_reply(request):
    return is_reply(request["messages"][-1]["content"])
