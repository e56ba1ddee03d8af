"""An edit to the persona or tree in a card leaves the rest of the card alone."""

import base64
import copy
import io
import json
import re
import struct
import zipfile
import zlib
from pathlib import Path

import pytest

from greenroom import InputError
from greenroom.authoring.card_parts import part_text, parts_of, with_part
from greenroom.characters.containers import unpack_card

from support.commands import SHARED, needs_shared

PATH = Path("card")
CARD = {
    "spec": "chara_card_v3",
    "name": "Odile",
    "data": {
        "name": "Odile",
        "description": " She rows.\r\nShe sings. ",
        "personality": "1e3",
        "tags": ["ferry"],
        "creation_date": 17,
        "character_book": {"entries": [{"keys": ["oar"], "content": "Ash. \ud83d"}]},
        "extensions": {"other": {"x": None}, "greenroom": {"mind": "deep", "scenario": {"type": "query", "yes": {}}}},
    },
}


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def encoded(card):
    return base64.b64encode(json.dumps(card).encode())


PIXELS = chunk(b"IDAT", b"pixels") + chunk(b"tEXt", b"Artist\0Ann")
PNG = b"".join(
    [
        b"\x89PNG\r\n\x1a\n" + PIXELS,
        chunk(b"tEXt", b"chara\0" + encoded({**CARD, "spec": "chara_card_v2"})),
        chunk(b"zTXt", b"ccv3\0\0" + zlib.compress(encoded(CARD))),
        chunk(b"IEND", b""),
    ]
)


def charx():
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        archive.writestr("card.json", json.dumps(CARD))
        archive.writestr("assets/face.png", b"pixels")
    return b"\xff\xd8\xff a picture" + out.getvalue()


def card_in(data):
    return json.loads(unpack_card(data, PATH) or data)


def renamed(data, name):
    text = re.sub(r"(?m)^name: .*", f"name: {name}", part_text(data, PATH, "persona"))
    return with_part(data, PATH, "persona", text)


@pytest.mark.parametrize("data", [PNG, charx(), json.dumps(CARD).encode()], ids=["png", "charx", "json"])
def test_an_edit_changes_its_own_fields_and_nothing_else(data):
    assert parts_of(data, PATH)[:2] == ["persona", "tree"]
    assert "description: |-\n  She rows.\n  She sings.\n" in part_text(data, PATH, "persona")
    edited = with_part(renamed(data, "Odette"), PATH, "tree", "type: query\nno: {set_state: {a: 1}}")

    expected = copy.deepcopy(CARD)
    expected["name"] = expected["data"]["name"] = "Odette"
    expected["data"]["extensions"]["greenroom"]["scenario"] = {"type": "query", "no": {"set_state": {"a": 1}}}
    assert card_in(edited) == expected
    if data is PNG:
        assert PIXELS in edited
        assert card_in(edited.replace(b"ccv3\0", b"none\0")) == {**expected, "spec": "chara_card_v2"}
    elif data.startswith(b"\xff"):
        assert edited.startswith(b"\xff\xd8\xff a picture")
        assert zipfile.ZipFile(io.BytesIO(edited)).read("assets/face.png") == b"pixels"


@pytest.mark.parametrize("text", ["", "name: [", "just words", "name: A\nextensions: {}"])
def test_text_that_cannot_go_into_a_card_is_refused(text):
    with pytest.raises(InputError):
        with_part(PNG, PATH, "persona", text)


def test_files_with_comments_are_edited_whole():
    assert parts_of(b'// Mine\n{"name": "Odile"}', PATH) == parts_of(b"name: Odile # Mine", PATH) == ["file"]


@needs_shared
def test_other_peoples_cards_lose_nothing():
    files = sorted((SHARED / "real" / "cards").iterdir())
    assert files
    for file in files:
        expected = card_in(data := file.read_bytes())
        for fields in (expected, expected.get("data", {})):
            fields.update({"name": "Renamed"} if "name" in fields else {})
        assert card_in(renamed(data, "Renamed")) == expected, file.name
