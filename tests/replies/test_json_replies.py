import json

import pytest

from greenroom.project.settings.replies import ReplySettings
from greenroom.replies.reader import ReplyContext, ReplyReader

from support.replies import read, stream

HAPPY = {"type": "doEmote", "emote": "happy"}
COMMAND = '{"type": "doEmote", "emote": "happy"}'
REPLY = '{"text": "Aye", "command": ' + COMMAND + "}"


@pytest.mark.parametrize(
    "reply",
    [
        REPLY,
        f"\ufeff\n  {REPLY}\r\n",
        f"```json\n{REPLY}\n```",
        f"```\n{REPLY}\n```\nI hope that helps!",
        f"```JSON {REPLY}```",
        f"```json\n{REPLY}",
        f"`{REPLY}`",
        f"json\n{REPLY}",
        f"Sure! Here is my reply:\n\n```json\n{REPLY}\n```\nLet me know if you need more.",
        f"Here's the JSON you asked for. {REPLY} Anything else?",
        f"Response: {REPLY}",
        f"As Odile, I would say:\n\n{REPLY}",
        f"<json>{REPLY}</json>",
        f'"{REPLY}"',
        f"**Odile:** {REPLY}",
        f"Aye\n\n{REPLY}",
        f"{REPLY}\n{REPLY[:14]}}}",
        f"[{REPLY}]",
        f"{{{REPLY}}}",
        f"{REPLY}}}",
        f'{{"response": {REPLY}}}',
        f'{{"Odile": {REPLY}}}',
        f'{{"command": {COMMAND}, "text": "Aye"}}',
        f'{{"mood": {{"text": "no"}}, "n": [1, [2]], "text": "Aye", "command": {COMMAND}}}',
        '{"TEXT": "Aye", "Command": {"Type": "DOEMOTE", "emote": "happy"}}',
        '{\n  "text": "Aye",\n  "command": {\n    "type": "doEmote",\n    "emote": "happy"\n  }\n}',
        f'{{"speech": "Aye", "command": {COMMAND}}}',
        f'Here you go:\n```json\n{{"inner_voice": "{"Hm. " * 99}", "reply": "Aye", "emote": "happy"}}\n```',
        f'{{"message": "not this", "text": "Aye", "command": {COMMAND}}}',
        f'{{"text": ["Aye"], "command": {COMMAND}}}',
        r'{"text": "{\"text\": \"Aye\"}", "command": ' + COMMAND + "}",
        f"Aye {COMMAND}",
        f'Aye\n```json\n{{"command": {COMMAND}}}\n```',
        f"Aye\nAction: {COMMAND}",
        f'Aye\n"command": {COMMAND}',
        'Aye\n<tool_call>\n{"name": "doEmote", "arguments": {"emote": "happy"}}\n</tool_call>',
    ],
)
def test_json_gives_speech_and_command_wherever_it_stands(reply):
    reading = read(reply)
    assert (reading.speech, reading.commands) == ("Aye", [HAPPY])


@pytest.mark.parametrize(
    "reply",
    [
        "{'text': 'Aye', 'command': {'type': 'doEmote', 'emote': 'happy'}}",
        "{“text”: “Aye”, “command”: {“type”: “doEmote”, “emote”: “happy”}}",
        '{text: "Aye", command: {type: "doEmote", emote: "happy"}}',
        "{text: Aye, command: {type: doEmote, emote: happy}}",
        '{mood: glad, text: "Aye", emote: happy}',
        '{"text": "Aye", "command": {"type": "doEmote", "emote": "happy",},}',
        '{"text": "Aye" "command": {"type": "doEmote" "emote": "happy"}}',
        '{\n"text": "Aye"\n"command": {\n"type": "doEmote"\n"emote": "happy"\n}\n}',
        '{"text": "Aye, "command": ' + COMMAND + "}",
        '{ // reply\n"text": "Aye", // speech\n"command": /* one */ ' + COMMAND + "}",
        '{"text": "Aye", "commands": [' + COMMAND + "}",
        REPLY[1:],
        REPLY[10:],
        REPLY[1:-1],
        REPLY[:-1],
        f"```json\n{REPLY[:-2]}\n```",
        f"{REPLY[:-2]}\n\nI hope that helps.",
        '{"command": {"type": "doEmote", "emote": "happy", "text": "Aye"}',
        'text: "Aye"\nemote: happy\n',
    ],
)
def test_broken_json_is_understood(reply):
    reading = read(reply)
    assert (reading.speech, reading.commands) == ("Aye", [HAPPY])


@pytest.mark.parametrize(
    ("reply", "speech"),
    [
        ('{"text": "He said "stop", then: "go"."}', 'He said "stop", then: "go".'),
        ('{"text": ""Well," she says, "no.""}', '"Well," she says, "no."'),
        ('{"text": "Pick "oak", "ash" or "elm".", "command": null}', 'Pick "oak", "ash" or "elm".'),
        ('{"text": "One.\nShe says "two"\n\nThree."}', 'One.\nShe says "two"\n\nThree.'),
        ("{'text': 'It's the ferrymen's day, isn't it'}", "It's the ferrymen's day, isn't it"),
        ("{text: Well, hello there}", "Well, hello there"),
        ('{"text": "Hi}', "Hi"),
        ('{"text": "Hi"\n\nHope that helps.', "Hi"),
        (r'{"text": "a\"b\\c\/d\n\u00e9 \ud83d\ude00 \q \ud83d!"}', 'a"b\\c/d\né 😀 \\q !'),
        ('{"text": "A {curly} and [square] day}."}', "A {curly} and [square] day}."),
        ('{"text": 42}', "42"),
        ('*nods* {"text": "Hi"}', "*nods* Hi"),
        ('[{"text": "One."}, {"text": "Two."}]', "One. Two."),
        ('{"text": "One."}\nTom: And then?\n{"text": "Two."}', "One."),
        ('*smiles* {"emote": "happy"} Come aboard.', "*smiles* Come aboard."),
        ('Hello. {"mood": "glad"}', "Hello."),
        (r'{"text": "\u003cthink\u003eHm.\u003c/think\u003eHi"}', "Hi"),
    ],
)
def test_speech_is_kept_as_the_model_meant_it(reply, speech):
    assert read(reply).speech == speech


@pytest.mark.parametrize(
    ("members", "commands"),
    [
        (f'"commands": [{COMMAND}, {{"type": "follow"}}]', [HAPPY, {"type": "follow"}]),
        (f'"command": [{COMMAND}, "follow"]', [HAPPY, {"type": "follow"}]),
        (f'"action": {COMMAND}', [HAPPY]),
        ('"actions": [{"name": "give", "parameters": {"item": "key"}}]', [{"type": "give", "item": "key"}]),
        ('"command": {"type": "give", "name": "Tom"}', [{"type": "give", "name": "Tom"}]),
        ('"command": {"give": {"item": "key"}}', [{"type": "give", "item": "key"}]),
        ('"action": "give", "item": "key"', [{"type": "give", "item": "key"}]),
        ('"action": "doEmote", "emote": "happy"', [HAPPY]),
        ('"command": {"emote": "happy"}', [HAPPY]),
        ('"command": {"type": "emote", "emote": "happy"}', [HAPPY]),
        ('"action": "happy"', [HAPPY]),
        ('"command": "doEmote(happy)"', [{"type": "doEmote", "value": "happy"}]),
        ('"command": {"type": "fly", "to": "moon"}', [{"type": "fly", "to": "moon"}]),
        (
            '"makeItem": 71, "drop": true, "followPlayer": true, "emote": "happy"',
            [HAPPY, {"type": "follow"}, {"type": "drop"}, {"type": "make", "item": 71}],
        ),
        ('"emote": null, "followPlayer": false, "drop": "true", "makeItem": ""', [{"type": "drop"}]),
        ('"followPlayer": 0, "drop": "false", "command": {}', []),
        ('"command": {"type": "none"}, "actions": []', []),
    ],
)
def test_commands_come_out_in_one_form(members, commands):
    reading = read(f'{{"text": "Aye", {members}}}')
    assert (reading.speech, reading.commands) == ("Aye", commands)


def test_case_14_a_bare_word_for_no_action():
    reading = read('{"text":"Hi","action":NONE}')
    assert (reading.speech, reading.commands) == ("Hi", [])


@pytest.mark.parametrize(
    "reply",
    ['{"text":"","action":""}', '{"text": null}', '{"text":"  "}', '{"foo": 1}', "{}", "[]", "```json\n{}\n```", ""],
)
def test_case_15_no_speech_is_empty_and_not_fragments(reply):
    reading = read(reply)
    assert (reading.speech, reading.commands) == ("", [])


@pytest.mark.parametrize("reply", ['{"text" "Hi"}', r"{\"text\": \"Hi\"}", r'"{\"text\": \"Hi\"}"'])
def test_json_beyond_repair_is_not_spoken(reply):
    assert read(reply).speech == ""


def test_case_16_missing_braces_keep_the_action_unless_the_reply_was_cut():
    reply = '{"text":"Aye","command":{"type":"doEmote","emote":"happy"'
    assert (read(reply).speech, read(reply).commands) == ("Aye", [HAPPY])
    assert (read(reply, cut=True).speech, read(reply, cut=True).commands) == ("Aye", [])


@pytest.mark.parametrize("ending", ['"item":"ke', '"amount":10', '"amount":', '"amou', '"item":"key\\'])
def test_case_16_a_value_cut_short_gives_no_action(ending):
    reading = read('{"text":"Aye","command":{"type":"give",' + ending)
    assert (reading.speech, reading.commands) == ("Aye", [])


@pytest.mark.parametrize("cut", [False, True])
def test_wherever_json_ends_none_of_its_syntax_is_spoken(cut):
    reply = '```json\n{"text": "Aye \\u00e9\\n\\ud83d\\ude00", "command": ' + COMMAND + "}\n```"
    for end in range(len(reply)):
        assert "Aye é\n😀".startswith(read(reply[:end], cut).speech), reply[:end]


@pytest.mark.parametrize(
    "reply",
    [
        "*waves* [smiles] hello",
        "[She nods.] {A door creaks} and {{user}} turns :-{",
        "{note: the tide is out} [1, 2] {'so it goes'}",
        '"Well," she says. "Text: that is all it is."',
        "Sure, come aboard. Here is your ticket: keep it.",
        "Here is your ale.",
        "Answer: forty-two.",
        "{action: draws her sword} Halt!",
        '"Drop": the old word for it.',
        'The screen reads {"status": "ok"} and goes dark.',
        "Use `{}` or `[]` for that.",
        'Try:\n```python\nreply = {"text": "Hi"}\nprint(reply)\n```\nDone.',
        'Here is the config:\n```json\n{"port": 80, "type": "module"}\n```\nSave it.',
        "```yaml\nTom: 3\nOdile: 4\n```",
        "a < b, and <b>bold</b> <3",
        "我看见龙了。「你好」{笑}",
    ],
)
def test_role_play_and_code_stay_speech(reply):
    reading = read(reply)
    assert (reading.speech, reading.commands) == (reply, [])


@pytest.mark.parametrize(
    ("start", "shown"),
    [
        ('{"text": "Mind the gap', "Mind the gap"),
        ('Sure:\n```json\n{"command": null, "text": "Mind the gap', "Mind the gap"),
        ("[She nods slowly, and looks up", "[She nods slowly, and looks up"),
        ("{A door creaks nearby", "{A door creaks nearby"),
        ("Sure, climb in", "Sure, climb in"),
        ("Look:\n```python\nx = {1: 2}\nz", "Look:\n```python\nx = {1: 2}"),
    ],
)
def test_speech_streams_before_the_reply_ends(start, shown):
    assert stream(start)[0] == shown


def test_a_reply_may_open_with_a_block_of_real_json():
    speech = '```json\n{"port": 80}\n```\nSave it.'
    assert read(json.dumps({"text": speech})).speech == speech
    plain = ReplyReader(ReplySettings(), ReplyContext(["Odile"], ["Tom"]))
    assert plain.feed(speech) + plain.finish().tail == speech


def test_a_long_block_of_real_json_streams():
    rows = ",\n".join(f'{{"port{number}": {number}}}' for number in range(100))
    start = 'Your file:\n```json\n{"servers": [' + rows
    assert stream(start)[0] == start.rpartition("\n")[0]


def test_a_surrogate_pair_split_across_pieces_is_one_character():
    assert stream(["Hi \ud83d", "\ude00!"])[0] == "Hi 😀!"


@pytest.mark.parametrize("reply", ['{"text": "Hi", "command": ' + "[" * 5000, '{"text": "Hi", ' + '"a": {' * 2000])
def test_endless_nesting_is_no_error(reply):
    assert stream([reply])[1].speech == "Hi"
