import enum
import threading
import tomllib
from typing import Annotated, Literal

import jsonschema
import pytest
from pydantic import Field

from greenroom import ActionContext, InputError, Player, action
from greenroom.project.settings import Settings
from greenroom.project.settings.loading import load_settings
from greenroom.replies.actions import (
    decision_schema,
    declared_actions,
    describe,
    from_request,
    perform,
    permitted,
    validate,
)

from support.replies import read

TOML = """
[actions.give]
description = "Hand something to the player"
min_sentiment = 0.6
state = { chest = true }

[actions.give.parameters]
item = ["Iron Key", "rope"]
amount = { type = "integer", min = 1, max = 10, description = "how many" }
price = { type = "number", optional = true }
gift = { type = "boolean", optional = true }
note = { max = 5, optional = true }

[actions.doEmote]
max_sentiment = 0.9
"""
DECLARED = declared_actions(Settings.model_validate(tomllib.loads(TOML)).actions)
ALL = list(DECLARED.values())
GIVE = {"type": "give", "item": "rope", "amount": 1}
EMOTES = "happy 0 mad 1 angry 2 sad 3 devious 4 joy 5 blush 6 snowSplat 8 ill 10 hmph 12 love 13 oreally 14 shock 15"
EMOTES = f"{EMOTES} terrified 27 homesick 28".split()


@pytest.mark.parametrize(("emote", "number"), list(zip(EMOTES[::2], map(int, EMOTES[1::2]), strict=True)))
def test_each_emote_gets_its_id_in_any_letter_case(emote, number):
    for given in ({"emote": emote.lower()}, {"EMOTE": emote.upper(), "id": 99}, {"emote": number}, {"id": number}):
        assert validate([{"type": "DoEmote", **given}], ALL) == (
            [{"type": "doEmote", "emote": emote, "id": number}],
            [],
        )


def test_openlifes_flat_keys_become_the_ready_made_actions():
    reading = read('{"text": "Aye", "makeItem": 71, "drop": true, "followPlayer": true, "emote": "SAD"}')
    sad = {"type": "doEmote", "emote": "sad", "id": 3}
    assert validate(reading.commands, ALL)[0] == [
        sad,
        {"type": "follow"},
        {"type": "drop"},
        {"type": "make", "item": "71"},
    ]


def test_values_are_brought_to_their_declared_form_and_the_rest_is_left_out():
    command = {"type": "GIVE", "Item": "iron_key", "amount": "3", "price": "2.5", "gift": "True", "note": None, "x": 1}
    assert validate([command], ALL)[0] == [
        {"type": "give", "item": "Iron Key", "amount": 3, "price": 2.5, "gift": True}
    ]


def test_a_value_without_a_name_goes_to_the_only_parameter():
    assert validate(read('{"text": "Aye", "make": "rope"}').commands, ALL)[0] == [{"type": "make", "item": "rope"}]


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ({"type": "fly"}, "'fly' is not among the actions offered"),
        ({"to": "moon"}, "it names no action"),
        ({"type": "doEmote", "emote": "smug"}, "'emote' should be one of happy, mad,"),
        ({"type": "doEmote", "emote": 7}, "not 7"),
        ({"type": "doEmote", "emote": ["happy"]}, 'not ["happy"]'),
        ({"type": "make", "item": " "}, "'item' is missing"),
        ({**GIVE, "amount": 11}, "'amount' should be a whole number from 1 to 10, not 11"),
        ({**GIVE, "amount": 0}, "not 0"),
        ({**GIVE, "amount": 1.5}, "not 1.5"),
        ({**GIVE, "amount": True}, "not true"),
        ({**GIVE, "price": "NaN"}, "'price' should be a number"),
        ({**GIVE, "price": "1e999"}, "'price' should be a number"),
        ({**GIVE, "gift": 1}, "'gift' should be true or false"),
        ({**GIVE, "note": "too long"}, "'note' should be text of at most 5 characters"),
    ],
)
def test_a_bad_command_is_dropped_with_its_reason_and_the_others_stand(command, reason):
    actions, [dropped] = validate([command, {"type": "drop"}], ALL)
    assert actions == [{"type": "drop"}]
    assert dropped["command"] == command
    assert reason in dropped["reason"]


def test_a_repeated_command_runs_once():
    actions, [dropped] = validate([GIVE, {**GIVE, "item": "ROPE"}], ALL)
    assert (actions, dropped["reason"]) == ([GIVE], "it repeats an earlier command of this reply")


@pytest.mark.parametrize(
    ("sentiment", "state", "withheld"),
    [
        (0.6, {"chest": True}, {}),
        (0.7 - 0.1 - 1e-16, {"chest": True}, {}),
        (0.5, {"chest": True}, {"give": "needs a sentiment of at least 0.6, and it is 0.5"}),
        (1, {"chest": True}, {"doEmote": "needs a sentiment of at most 0.9, and it is 1"}),
        (0.6, {"chest": 1}, {"give": "needs the state 'chest' to be true, and it is 1"}),
        (0.6, {"chest": "true"}, {"give": """needs the state 'chest' to be true, and it is "true\""""}),
        (0.6, {}, {"give": "needs the state 'chest' to be true, and it is not set"}),
    ],
)
def test_requirements_decide_what_is_allowed(sentiment, state, withheld):
    assert permitted(ALL, sentiment, state, {}) == ([spec for spec in ALL if spec.name not in withheld], withheld)


def test_a_withheld_action_is_not_offered_and_is_dropped_if_the_model_gives_it():
    allowed, withheld = permitted(ALL, 0.5, {}, {})
    assert "give" not in describe(allowed) + str(decision_schema(allowed))
    reason = "'give' needs a sentiment of at least 0.6, and it is 0.5"
    assert validate([GIVE], allowed, withheld) == ([], [{"command": GIVE, "reason": reason}])


def test_the_description_is_one_line_for_each_action():
    assert describe([DECLARED["follow"], DECLARED["give"]]).split("\n") == [
        "- follow: Start following the player.",
        "- give: "
        "Hand something to the player. item is one of Iron Key, rope. amount is a whole number from 1 to 10: how many. "
        "price (optional) is a number. gift (optional) is true or false. "
        "note (optional) is text of at most 5 characters.",
    ]


def test_the_schema_takes_the_contract_and_refuses_the_rest():
    schema = decision_schema(ALL)
    fits = jsonschema.Draft202012Validator(schema).is_valid
    happy, give = {"type": "doEmote", "emote": "happy"}, {**GIVE, "price": None, "gift": True, "note": None}
    assert list(schema["properties"]) == ["summary", "kind", "actions"]
    assert all(
        fits({"summary": "", "kind": "order", "actions": each})
        for each in ([give], [{"type": "just_talk"}], [happy, give])
    )
    for command in ({**happy, "emote": "smug"}, {**give, "amount": 11}, {"type": "fly"}, {**happy, "x": 1}):
        assert not fits({"summary": "", "kind": "order", "actions": [command]})


@pytest.mark.parametrize("allowed", [ALL[:1], ALL])
def test_the_schema_is_strict_by_openais_own_reckoning(allowed):
    from pydantic_ai.profiles.openai import OpenAIJsonSchemaTransformer

    transformer = OpenAIJsonSchemaTransformer(decision_schema(allowed))
    assert transformer.walk() == decision_schema(allowed)
    assert transformer.is_strict_compatible


def test_a_request_offers_declared_actions_and_its_own_in_either_form():
    as_table = {"door": ["north", "south"], "force": {"type": "integer", "min": 1, "optional": True}}
    as_schema = {
        "type": "object",
        "properties": {"door": {"enum": ["north", "south"]}, "force": {"type": ["integer", "null"], "minimum": 1}},
        "required": ["door", "force"],
        "additionalProperties": False,
    }
    one, other = (
        from_request(
            ["FOLLOW", "follow", {"name": "open", "description": "Open a door.", "parameters": form}], DECLARED
        )
        for form in (as_table, as_schema)
    )
    assert one == other
    assert [spec.name for spec in one] == ["follow", "open"]
    assert validate([{"type": "open", "door": "North"}], one)[0] == [{"type": "open", "door": "north"}]


def test_a_request_that_describes_a_declared_action_anew_keeps_its_requirements():
    [give] = from_request([{"name": "give", "description": "Pass it over."}], DECLARED)
    assert (give.description, give.min_sentiment) == ("Pass it over.", 0.6)


def test_types_in_capitals_and_numbers_written_loosely_are_understood():
    [spec] = from_request([{"name": "x", "parameters": {"n": {"type": "INTEGER", "choices": [1.0, "2"]}}}], DECLARED)
    assert describe([spec]) == "- x: n is one of 1, 2."


def schema_of(**properties):
    return {"name": "x", "parameters": {"type": "object", "properties": properties}}


@pytest.mark.parametrize(
    ("offer", "message"),
    [
        ("folow", "actions.1: no action is named 'folow'. Did you mean 'follow'?"),
        (7, "actions.1: should be an action's name"),
        (print, "Put @action above the function."),
        ({"description": "x"}, "actions.1.name: this is required"),
        ({"name": "open door"}, "actions.1: 'open door' cannot be a name"),
        ({"name": "drop", "description": "Other."}, "actions.1: 'drop' is offered twice"),
        ({"name": "x", "params": {}}, "actions.1.params: there is no such setting. Did you mean 'parameters'?"),
        ({"name": "x", "parameters": {"n": "list"}}, "actions.1.parameters.n.type: should be 'string', 'integer'"),
        ({"name": "x", "parameters": {"type": "string"}}, "actions.1.parameters: 'type' holds the action's own name"),
        ({"name": "x", "parameters": {"n": ["a", 1]}}, "actions.1.parameters.n: the choice 1 is not of the type"),
        ({"name": "x", "parameters": {"n": []}}, "actions.1.parameters.n: `choices` is empty"),
        ({"name": "x", "parameters": {"n": {"min": 2, "max": 1}}}, "`min` is above `max`"),
        (schema_of(n={"type": "object"}), "actions.1.parameters.n: a parameter is a string"),
        (schema_of(n={"pattern": "a+"}), "actions.1.parameters.n: `pattern` cannot be checked"),
        (schema_of(n=3), "actions.1.parameters.n: should be a schema"),
    ],
)
def test_a_bad_offer_names_its_field(offer, message):
    with pytest.raises(InputError) as error:
        from_request(["drop", offer], DECLARED)
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[actions.x]\nmin_sentiment = 0.9\nmax_sentiment = 0.1", "would never be allowed"),
        ("[actions.x]\nstate = { day = 2026-01-01 }", ":2: actions.x.state: it holds only JSON values"),
        ("[actions.x.parameters]\nn = { mx = 3 }", ":2: actions.x.parameters.n.mx: there is no such setting"),
        ('[actions."open door"]', "'open door' cannot be a name"),
        ("[actions.open_door]\n[actions.openDoor]", "a model cannot tell 'openDoor' from 'open_door'"),
        ('[replies]\nthinking_markers = ["<think>"]', ":2: replies.thinking_markers: should be pairs"),
    ],
)
def test_a_bad_setting_is_explained(tmp_path, text, message):
    (tmp_path / "greenroom.toml").write_text(text, encoding="utf-8")
    with pytest.raises(InputError) as error:
        declared_actions(load_settings(tmp_path / "greenroom.toml", {}, {}).actions)
    assert message in str(error.value)


class Metal(enum.Enum):
    GOLD = "gold"
    TIN = "tin"


CONTEXT = ActionContext("realm", "quay", "odile", Player("p1", "Tom"))


async def test_a_typed_function_is_an_action():
    @action(min_sentiment=0.6, state={"paid": True})
    async def pay(
        who: ActionContext,
        amount: Annotated[int, Field(gt=0, le=9)],
        metal: Metal,
        tip: float | None,
        hand: "Literal['left', 'right']" = "left",
    ):
        """Pay the player
        from your purse.

        Args:
            amount: coins to hand over
        """
        return who.player.name, amount, metal, tip, hand

    assert describe([pay]) == (
        "- pay: Pay the player from your purse. "
        "amount is a whole number from 1 to 9: coins to hand over. metal is one of gold, tin. "
        "tip (optional) is a number. hand (optional) is one of left, right."
    )
    assert permitted([pay], 0.6, {}, {})[0] == []
    [valid], _ = validate([{"type": "pay", "amount": "3", "metal": "Gold", "who": "Ann"}], [pay])
    assert await perform(pay, valid, CONTEXT) == ("Tom", 3, Metal.GOLD, None, "left")


async def test_a_plain_function_runs_off_the_event_loop_and_its_errors_reach_the_caller():
    @action
    def wave(fail: bool):
        if fail:
            raise KeyError("no arms")
        return threading.current_thread()

    assert await perform(wave, {"type": "wave", "fail": False}, CONTEXT) is not threading.current_thread()
    with pytest.raises(KeyError):
        await perform(wave, {"type": "wave", "fail": True}, CONTEXT)
    assert await perform(DECLARED["drop"], {"type": "drop"}, CONTEXT) is None


def untyped(item): ...
def listed(items: list[list[str]]): ...
def starred(*items: str): ...
def foreign(lock: threading.Thread): ...


@pytest.mark.parametrize("function", [untyped, listed, starred, foreign])
def test_a_function_that_a_model_cannot_call_is_refused(function):
    with pytest.raises(InputError, match=f"@action {function.__name__}.*(item|lock)"):
        action(function)
