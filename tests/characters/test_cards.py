import base64
import io
import json
import struct
import zipfile
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from greenroom import InputError, limits
from greenroom.characters.cards import read_character

V2 = {"spec": "chara_card_v2", "data": {"name": "Zoë", "description": "Rows.", "first_mes": "Hi."}}


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def text_chunk(card, keyword=b"chara", kind=b"tEXt", compressed=False):
    text = base64.b64encode(json.dumps(card, ensure_ascii=False).encode())
    prefix = {b"tEXt": b"", b"zTXt": b"\0", b"iTXt": bytes([compressed]) + b"\0en\0\0"}[kind]
    return chunk(kind, keyword + b"\0" + prefix + (zlib.compress(text) if compressed else text))


def png(*chunks):
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", bytes(13)) + b"".join(chunks) + chunk(b"IEND", b"")


def charx(content, name="card.json"):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as zipped:
        zipped.writestr(name, content)
    return archive.getvalue()


@pytest.fixture
def read(tmp_path):
    def read_one(content, name="the card.dat"):
        content = json.dumps(content) if isinstance(content, dict | list) else content
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_character(tmp_path / name)

    return read_one


FORMS = {
    "v2": V2,
    "v1": V2["data"],
    "v1 under other names": {"char_name": "Zoë", "char_persona": "Rows.", "char_greeting": "Hi."},
    "v2 with stale v1 fields": {"name": "Old", "description": "Old.", **V2},
    "persona": "Name: Zoë\nDescription: Rows.\nGreeting: Hi.",
    "tEXt": png(text_chunk(V2)),
    "zTXt": png(text_chunk(V2, kind=b"zTXt", compressed=True)),
    "iTXt": png(text_chunk(V2, kind=b"iTXt")),
    "compressed iTXt": png(text_chunk(V2, kind=b"iTXt", compressed=True)),
    "ccv3 wins": png(text_chunk(V2, b"ccv3"), text_chunk({"name": "Old"})),
    "charx": charx(json.dumps(V2)),
    "charx of a folder": charx(json.dumps(V2), "zoe/card.json"),
    "charx behind a jpeg": b"\xff\xd8\xff\xe0 a picture \xff\xd9" + charx(json.dumps(V2)),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_character_whatever_its_extension(read, form):
    character = read(FORMS[form])
    assert (character.name, character.description, character.greetings, character.warnings) == (
        "Zoë",
        "Rows.",
        ("Hi.",),
        (),
    )


def test_a_persona_has_its_own_fields_and_may_use_lists(read):
    character = read("name: 7\npersonality: [dry, kind]\nsetting: A river\nlocation: The dock\nobjective: Get paid")
    assert (character.name, character.personality) == ("7", "dry\nkind")
    assert (character.setting, character.location, character.objective) == ("A river", "The dock", "Get paid")


def test_nulls_and_a_lone_greeting_are_taken_as_meant(read):
    data = {
        "name": "Z",
        "character_book": None,
        "alternate_greetings": "Well met.",
        "extensions": None,
        "first_mes": None,
    }
    character = read({"spec": "chara_card_v2", "data": data})
    assert (character.book_location, character.greetings) == (None, ("Well met.",))


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        ({"spec": "chara_card_v2", "data": {"name": ""}}, "file's name is used"),
        ({**V2, "spec_version": "4.1"}, "newer"),
        ("name: the card\ndescripton: Rows.", "Did you mean 'description'"),
        ({**V2["data"], "extensions": {"greenroom": {"scenario": "../../x.json"}}}, "never a path"),
        ({**V2["data"], "extensions": {"greenroom": {"models": {"default": "x:y"}}}}, "a card cannot set it"),
    ],
)
def test_doubts_are_warnings(read, content, warning):
    character = read(content)
    (said,) = character.warnings
    assert warning in said
    assert character.name in ("the card", "Zoë")
    assert (character.scenario_location, character.settings.model_fields_set) == (None, set())


BROKEN = {
    "holds no character": png(),
    "cut short": png(text_chunk(V2))[:-40],
    "damaged": png(chunk(b"zTXt", b"chara\0\0 not deflated")),
    "no card.json": charx("{}", "other.json"),
    "cannot be unpacked": charx(json.dumps(V2))[:60],
    "not a character": {"type": "sequence", "name": "root", "nodes": []},
    "no 'data'": {"spec": "chara_card_v2"},
    "empty": "",
    "2: not valid JSON": '{"name": "Z",\n "description" "x"}',
    "3: extensions.greenroom.frequency": "name: Z\nextensions:\n  greenroom: {frequency: 0}",
}


@pytest.mark.parametrize("cause", BROKEN)
def test_a_broken_card_is_named_with_its_cause(read, cause):
    with pytest.raises(InputError, match=rf"the card\.dat.*{cause}"):
        read(BROKEN[cause])


def test_a_card_that_unpacks_past_the_limit_is_refused(read):
    huge = b" " * (limits.UNPACKED_CARD_BYTES + 2)
    for bomb in (charx(huge), png(chunk(b"zTXt", b"chara\0\0" + zlib.compress(huge)))):
        with pytest.raises(InputError, match="limit"):
            read(bomb)


@given(
    form=st.sampled_from([each for each in FORMS.values() if isinstance(each, bytes)]),
    at=st.integers(0, 250),
    noise=st.binary(max_size=4),
)
def test_damaged_bytes_give_a_character_or_a_clear_error(read, form, at, noise):
    try:
        assert read(form[:at] + noise + form[at + len(noise) :]).name
    except InputError as error:
        assert "the card.dat" in str(error)
