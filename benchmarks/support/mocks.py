"""Stand-ins for models, in the process and on loopback."""

import asyncio
import json
import os
from collections import Counter
from contextlib import asynccontextmanager

from aiohttp import web

from benchmarks.support.talk import Talk
from greenroom import Completion
from greenroom.memory.embedding import Unwatched
from greenroom.models.builtin import models_folder
from greenroom.models.builtin.embedder import MiniLM

CONTEXT = 8192
REPLY_SENTENCES = 3


def is_reply(prompt):
    return prompt.endswith("</stage_notes>")


def answer(talk, schema, prompt, verdict="no"):
    """What a model might say: a filled-in form, a reply, or the one word that a rating or a question calls for."""
    if schema is None:
        return talk.sentences(REPLY_SENTENCES) if is_reply(prompt) else "POSITIVE" if "POSITIVE" in prompt else "no"

    def fill(field):
        if "enum" in field:
            return verdict if verdict in field["enum"] else field["enum"][0]
        if field.get("type") == "string":
            return talk.sentences(max(1, field.get("maxLength", 0) // 200))
        return [] if "items" in field else None

    return json.dumps({name: fill(field) for name, field in schema["properties"].items()})


class InstantModel:
    """Unlike ScriptedModel it keeps no requests, and leaves the prompts for judging and rating to the engine."""

    def __init__(self, replies=()):
        self._talk, self._replies = Talk("model"), iter(replies)

    async def context_size(self):
        return CONTEXT

    async def complete(self, request, on_text=None):
        if request.role == "reply" and (reply := next(self._replies, None)):
            return Completion(reply)
        return Completion(answer(self._talk, request.schema, request.messages[-1].text))


class RememberingEmbedder:
    """The built-in embedder, which costs nothing for a text that it has seen."""

    name = MiniLM.name

    def __init__(self):
        self.model, self.vectors, self.asked = MiniLM(models_folder(os.environ), Unwatched()), {}, []

    def embed(self, texts):
        self.asked += texts
        self.vectors |= {text: self.model.embed([text])[0] for text in texts if text not in self.vectors}
        return [self.vectors[text] for text in texts]


class MockServer:
    """Speaks OpenAI's chat completions, to any number of callers at once. It awaits `work` on each request's body.

    `calls` counts them by the name of their form, or else by the word that they were answered with. `verdict` is its
    answer to a judge's questions.
    """

    def __init__(self, work, context=CONTEXT):
        self.calls, self.verdict = Counter(), "no"
        self._work, self._context, self._talks = work, context, {}

    @classmethod
    def taking(cls, seconds):
        return cls(lambda _body: asyncio.sleep(seconds))

    @asynccontextmanager
    async def listening(self):
        app = web.Application()
        app.router.add_get("/v1/models", self._models)
        app.router.add_get("/props", self._properties)
        app.router.add_post("/v1/chat/completions", self._complete)
        runner = web.AppRunner(app, access_log=None)
        await runner.setup()
        try:
            await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
            yield f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
        finally:
            await runner.cleanup()

    async def _models(self, _request):
        return web.json_response({"data": [{"id": "model", "context_length": self._context}]})

    async def _properties(self, _request):
        return web.json_response({"n_ctx": self._context})

    async def _complete(self, request):
        body = await request.json()
        form = body.get("response_format", {}).get("json_schema", {})
        prompt = body["messages"][-1]["content"]
        name = form.get("name") or ("reply" if is_reply(prompt) else None)
        # Each role has its own words, so the order in which calls arrive changes none.
        talk = self._talks.setdefault(name, Talk(name or ""))
        text = answer(talk, form.get("schema"), prompt, self.verdict)
        self.calls[name or text] += 1
        await self._work(body)
        choice = {"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        usage = {"prompt_tokens": request.content_length // 4, "completion_tokens": len(text) // 4}
        return web.json_response({"choices": [choice], "usage": usage})
