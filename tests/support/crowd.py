"""Players who resend as a game would, and keep their own account of what the servers must hold."""

import asyncio
import itertools
import json
import random
import time
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction

import httpx2

from support.faults import MOODS, WHOLE_REPLY, until
from support.server import PATIENCE

WORLD = "/v1/worlds/town"
SQUARE = "square"
# Large, so that values often meet the ends of the scale, where the order of messages tells.
STEP = Fraction(1, 5)
_STEPS = {"POSITIVE": STEP, "NEUTRAL": 0, "NEGATIVE": -STEP}
_PASSING = {(502, "model_failed"), (503, "storage"), (504, "model_timeout")}


class Client:
    """Asks any server that is up, until one answers. `setbacks` counts the errors' codes, and lost connections."""

    def __init__(self, http, servers, seed):
        self.setbacks = Counter()
        self._http, self._servers, self._dice = http, servers, random.Random(seed)

    async def ask(self, method, path, body=None, gone_is_done=False):
        give_up, attempt = time.monotonic() + PATIENCE, 0
        while True:
            status, answer = await self._try(method, path, body)
            if status == 200 or (status == 404 and attempt and gone_is_done):
                return answer
            error = answer["error"]
            lost_its_lease = status == 409 and "took it over" in error["message"]
            assert status is None or lost_its_lease or (status, error["code"]) in _PASSING, (path, body, status, error)
            assert time.monotonic() < give_up, f"{method} {path} never succeeded: {error}"
            self.setbacks[error["code"]] += 1
            attempt += 1
            await asyncio.sleep(min(2, 0.2 * attempt))

    async def items(self, path):
        return (await self.ask("GET", path))["items"]

    async def _try(self, method, path, body):
        await until(lambda: any(server.url for server in self._servers), "a server")
        server = self._dice.choice([server for server in self._servers if server.url])
        server.requests_under_way += 1
        try:
            response = await self._http.request(method, server.url + path, json=body)
        except (httpx2.NetworkError, httpx2.RemoteProtocolError):
            return None, {"error": {"code": "connection"}}
        finally:
            server.requests_under_way -= 1
        if not response.headers["content-type"].startswith("text/event-stream"):
            return response.status_code, response.json()
        last = json.loads(response.text.rpartition("\ndata: ")[2])
        return last.get("status", 200), last


@dataclass
class Exchange:
    """A message that was acknowledged, and its reply. A deleted one has no `text`."""

    conversation: str
    id: str
    text: str | None
    reply: tuple[str, str]
    live: bool = True

    @property
    def lines(self):
        return [(self.id, self.text), self.reply] if self.text else [self.reply]


class Player:
    """Does one thing at a time, so its account has the order in which its messages arrived.

    It rewinds, edits and deletes in a conversation of its own. If `sociable`, it also talks in the square.
    """

    def __init__(self, name, client, seed, sociable):
        self.name, self.exchanges, self.deeds = name, [], Counter()
        self._client, self._dice, self._sociable = client, random.Random(f"{seed} {name}"), sociable
        self._numbers = itertools.count()
        self._deeds = itertools.cycle(self._dice.sample([*[self.send] * 8, *self._revisions, *self._repeats], 13))

    @property
    def _revisions(self):
        return self.rewind, self.edit, self.delete

    @property
    def _repeats(self):
        return self.send_twice_at_once, self.send_again

    def live(self, conversation=None):
        return [each for each in self.exchanges if each.live and conversation in (None, each.conversation)]

    async def play(self, stop):
        while not stop.is_set():
            deed = next(self._deeds) if len(self._standing()) > 1 else self.send
            await deed()
            self.deeds[deed.__name__] += 1
            await asyncio.sleep(self._dice.uniform(0, 0.4))

    async def send(self, copies=1):
        conversation = SQUARE if self._sociable and self._dice.random() < 0.4 else self.name
        id, text = f"{self.name}-{len(self.exchanges)}", self._line()
        replies = set(await asyncio.gather(*(self._post(conversation, id, text) for _ in range(copies))))
        assert len(replies) == 1, f"{id} was answered twice: {replies}"
        self.exchanges.append(Exchange(conversation, id, text, replies.pop()))

    async def send_twice_at_once(self):
        await self.send(copies=2)

    async def send_again(self):
        """As after an answer that was lost on its way."""
        await self.send()
        last = self.exchanges[-1]
        assert await self._post(last.conversation, last.id, last.text) == last.reply

    async def rewind(self):
        await self.check_conversation()
        live = self.live(self.name)
        kept = max(1, len(live) - self._dice.randint(1, 2))
        await self._client.ask("POST", f"{_at(self.name)}/rewind", {"to": live[kept - 1].reply[0]})
        for each in live[kept:]:
            each.live = False
        await self.check_conversation()

    async def edit(self):
        exchange, text = self._dice.choice(self._standing()), self._line()
        await self._client.ask("PATCH", f"{_at(self.name)}/messages/{exchange.id}", {"text": text})
        exchange.text = text

    async def delete(self):
        exchange = self._dice.choice(self._standing())
        await self._client.ask("DELETE", f"{_at(self.name)}/messages/{exchange.id}", gone_is_done=True)
        exchange.text = None

    async def check_conversation(self):
        expected = [line for each in self.live(self.name) for line in each.lines]
        assert await lines_of(self._client, self.name) == expected

    async def check_rewound_replies(self):
        for each in self.exchanges:
            if not each.live:
                kept = await self._client.items(f"{_at(self.name)}/messages/{each.reply[0]}/alternatives")
                assert [(line["id"], line["text"]) for line in kept] == [each.reply]

    async def check_sentiment(self):
        value, expected = 0.5, []
        for each in self.live():
            if each.text:
                rating = MOODS[each.text.split()[-1]]
                # Every kind line says the same, and so earns half as much as the last.
                worth = 0.5 ** sum(earlier == rating == "POSITIVE" for _, earlier, _ in expected)
                value = round(min(1, max(0, value + float(_STEPS[rating]) * worth)), 6)
                expected.append((each.id, rating, value))
        steps = await self._client.items(f"{WORLD}/relationships/history?player={self.name}")
        assert [(step["message"], step["cause"], step["value"]) for step in steps] == expected
        (now,) = await self._client.items(f"{WORLD}/relationships?player={self.name}")
        assert now["value"] == value

    def _standing(self):
        return [each for each in self.live(self.name) if each.text]

    def _line(self):
        return f"Line {next(self._numbers)}: {self._dice.choice(list(MOODS))}"

    async def _post(self, conversation, id, text):
        player, stream = {"id": self.name, "name": self.name}, self._dice.random() < 0.5
        body = {"id": id, "text": text, "character": "odile", "player": player, "stream": stream}
        turn = await self._client.ask("POST", f"{_at(conversation)}/messages", body)
        assert turn["message"]["id"] == id
        assert WHOLE_REPLY.fullmatch(turn["reply"]["text"]), turn
        # The tree counts its runs, in one story across both conversations.
        assert turn["scenario"]["state"] == {"runs": len({id, *(each.id for each in self.live())})}
        return turn["reply"]["id"], turn["reply"]["text"]


async def lines_of(client, conversation):
    return [(line["id"], line["text"]) for line in await client.items(f"{_at(conversation)}/messages")]


async def check_square(client, players):
    """Everyone's lines are there once and in their order, and there are no others."""
    found = await lines_of(client, SQUARE)
    accounts = [[line for each in player.live(SQUARE) for line in each.lines] for player in players]
    assert sorted(found) == sorted(itertools.chain(*accounts))
    for account in accounts:
        assert [line for line in found if line in account] == account


def _at(conversation):
    return f"{WORLD}/conversations/{conversation}"
