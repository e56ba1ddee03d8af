"""The Gatehouse's rules. The game owns places and things; Greenroom owns what people say, remember and feel."""

import time
from collections import deque
from dataclasses import asdict, dataclass, field
from datetime import datetime, timedelta
from functools import partial

WORLD = "gatehouse"
# Each place is a conversation, with whoever is there to hear it.
PLACES = {
    "gate": ("The north gate of Wrenmoor. Hobb the guard leans out of his window.", "hobb"),
    "well": ("An old well. Tansy is counting her geese.", "tansy"),
    "square": ("The market square. Piers the baker watches over his stall.", "piers"),
    "inn": ("The Last Lantern. Marta the innkeeper wipes a table.", "marta"),
    "orchard": ("A windblown orchard, with nobody in it.", None),
}
GIFTS = {"apple": 0.1, "crank": 0.1, "stone": 0, "pie": 0.1}
MORNING = datetime(2030, 5, 1, 9)
IDLE_SECONDS = 15
HELP = """Type to talk. Or: /look, /go PLACE, /take THING, /give THING, /throw THING, /wait, /mood, /enter,
/save [NAME], /load [NAME], /help, /quit. The game starts with a save named morning."""


@dataclass
class State:
    place: str = "gate"
    # Where each thing is: a place, "pocket", or with a character.
    things: dict = field(
        default_factory=lambda: {"apple": "orchard", "stone": "orchard", "crank": "well", "pie": "square"}
    )
    gate: str = "shut"
    visited: list = field(default_factory=list)
    seconds: float = 0


class Game:
    def __init__(self, link, name):
        self.link, self.player = link, {"id": "traveller", "name": name}
        self.state, self.over, self.loading = State(), False, False
        self._lines, self._last_line, self._next_idle = deque(), 0, IDLE_SECONDS

    @property
    def busy(self):
        return self.link.busy or bool(self._lines)

    @property
    def clock(self):
        """A minute of the game passes in five seconds."""
        return MORNING + timedelta(minutes=int(self.state.seconds / 5))

    def begin(self):
        print(f"The town has shut its gate to strangers. Find a way in.\n{HELP}\n")
        self.save("morning", quietly=True)
        self.go("gate")

    def tick(self, seconds):
        """One frame. Nothing in it waits."""
        self.state.seconds += seconds
        self.link.poll()
        if self._lines and time.monotonic() - self._last_line >= self._lines[0][0]:
            print(self._lines.popleft()[1])
            self._last_line = time.monotonic()
        self._next_idle -= seconds
        if self._next_idle < 0:
            self._next_idle = IDLE_SECONDS
            if self._company and not self.busy:
                self._scene("idle", players=[self.player], topics=["the cold", "supper", "the town's gossip"])

    def typed(self, line):
        verb, _, rest = line.partition(" ")
        commands = (self.look, self.go, self.take, self.give, self.throw, self.wait, self.mood, self.enter)
        by_name = {f"/{each.__name__}": each for each in (*commands, self.save, self.load, self.quit)}
        if verb.startswith("/"):
            by_name.get(verb.lower(), lambda _: print(HELP))(rest.strip().lower().removeprefix("the "))
        elif self._company:
            self._scene("send", player=self.player, character=self._company, text=line)
        else:
            print("Only the wind answers.")

    def look(self, _=""):
        print(PLACES[self.state.place][0] + (f" The gate is {self.state.gate}." if self.state.place == "gate" else ""))
        for label, things in (("Lying here", self._at(self.state.place)), ("You carry", self._at("pocket"))):
            if things:
                print(f"{label}: {', '.join(things)}.")
        print(f"Paths lead to: {', '.join(place for place in PLACES if place != self.state.place)}.")

    def go(self, place):
        if place not in PLACES:
            return print(f"Go where? There is: {', '.join(PLACES)}.")
        self.state.place = place
        self.look()
        if self._company and place not in self.state.visited:
            self.state.visited.append(place)
            self._scene("speak", player=self.player, character=self._company, direction="Hail the traveller.")
        return None

    def take(self, thing):
        if self._move(thing, self.state.place, "pocket"):
            print(f"You take the {thing}.")
            if self.state.place == "square" and thing == "pie":
                self._report("stole a pie from the baker's stall", sentiment=-0.3, remark=True)
            else:
                self._report(f"picked up the {thing}")

    def give(self, thing):
        if not self._company:
            print("There is nobody here.")
        elif self._move(thing, "pocket", "hobb" if self._company == "hobb" else self.state.place):
            kept = self._company == "hobb"
            print(
                f"Hobb takes the {thing}."
                if kept
                else f"{self._company.title()} admires the {thing}, and sets it down."
            )
            self._report(f"handed over the {thing}", sentiment=GIFTS[thing] if kept else 0, remark=True)

    def throw(self, thing):
        if self._move(thing, "pocket", self.state.place):
            print(f"You throw the {thing}.")
            self._report(f"threw the {thing}", detail="It missed by an inch.", sentiment=-0.3, remark=True)

    def wait(self, _):
        """Members of a group meet when they are present at one event. That is all it takes for news to spread."""
        evening = self.clock.replace(hour=19, minute=0) + timedelta(days=self.clock.hour >= 19)
        self.state.seconds = (evening - MORNING).total_seconds() / 12
        print("Evening comes. The townsfolk sup together at the inn, and go back to their places.")
        everyone = [who for _, who in PLACES.values() if who]
        supper = {"what": "The townsfolk sup together", "remark": False, "at": self.clock.isoformat()}
        self._ask("event", {}, conversation="supper", present=everyone, **supper)

    def mood(self, _):
        def show(found):
            for each in found["items"] or [{"character": "hobb", "value": 0.5}]:
                print(f"{each['character'].title()}'s liking for you: {round(each['value'] * 10)} of 10.")

        self._ask("relationships", {"result": show}, player=self.player["id"])

    def enter(self, _):
        if (self.state.place, self.state.gate) == ("gate", "open"):
            print(f"At {self.clock:%H:%M} you walk into Wrenmoor, and find a bed. You win.")
            self.over = True
        else:
            print("There is no way in here.")

    def save(self, name, quietly=False):
        """The game's own state goes into the scenario's, so that one save holds both. Requests keep their order."""
        self._ask("set_state", {}, **self._ours, values={"game": asdict(self.state)})
        self._ask("save", {} if quietly else {"result": lambda _: print("Saved.")}, name=name or "quick")

    def load(self, name):
        """Until it ends, the loop takes no input: a move made meanwhile would be half in each time."""

        def loaded(_):
            # What was being said belongs to the time that was left behind.
            self.link.forget()
            self._lines.clear()
            self._ask("state", {"result": resume, "error": failed}, **self._ours)

        def resume(found):
            self.state, self.loading = State(**found["state"].get("game", {})), False
            print("Loaded.")
            self.look()

        def failed(failure):
            self.loading = False
            _complain(failure)

        self.loading = True
        self._ask("load", {"result": loaded, "error": failed}, name=name or "quick")

    def quit(self, _):
        self.over = True

    def _perform(self, place, event):
        """The guard proposes, the engine permits, and the game has the last word."""
        action, who = event["action"], event["character"].title()
        if action["type"] == "doEmote" and place == self.state.place:
            self._lines.append((0, f"({who}: {action['emote']})"))
        elif action["type"] == "open_gate" and self.state.gate == "shut":
            ok = self.state.things["crank"] == "hobb"
            detail = "The gate groans open." if ok else "The winch will not turn without its crank."
            self.state.gate = "open" if ok else "shut"
            self._lines.append((0, detail + (" /enter to go in." if ok else "")))
            self._ask("outcome", {}, conversation=place, id=event["reply"], action="open_gate", ok=ok, detail=detail)

    def _report(self, what, **fields):
        if self._company:
            self._scene("event", what=what, who=self.player, **fields)

    def _scene(self, op, **fields):
        place, state = self.state.place, self.state
        facts = {"traveller_carries": self._at("pocket")}
        if place == "gate":
            facts |= {"gate": state.gate, "hobb_has": self._at("hobb")}
        handlers = {"chunk": partial(self._queue_speech, place), "action": partial(self._perform, place)}
        here = {"conversation": place, "present": [self._company], "at": self.clock.isoformat()}
        self._ask(op, handlers, **here, facts=facts, stream=False, **fields)

    def _queue_speech(self, place, chunk):
        afar = "" if place == self.state.place else f"(From the {place}) "
        self._lines.append((chunk["delay_ms"] / 1000, f"{afar}{chunk['character'].title()}: {chunk['text']}"))

    def _ask(self, op, handlers, **fields):
        self.link.ask(op, {"error": _complain, **handlers}, world=WORLD, **fields)

    def _move(self, thing, source, to):
        if thing not in self._at(source):
            where = "You carry" if source == "pocket" else "Lying here"
            print(f"{where}: {', '.join(self._at(source)) or 'nothing'}.")
            return False
        self.state.things[thing] = to
        return True

    def _at(self, where):
        return [thing for thing, place in self.state.things.items() if place == where]

    @property
    def _company(self):
        return PLACES[self.state.place][1]

    @property
    def _ours(self):
        return {"conversation": "gate", "character": "hobb", "player": self.player["id"]}


def _complain(failure):
    # A conflict is a reply that a load has cut off.
    if failure["error"]["code"] != "conflict":
        print(f"[{failure['error']['message']}]")
