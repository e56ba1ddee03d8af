import json
import tracemalloc
from io import BytesIO

import pypdf
import pytest
from hypothesis import given
from hypothesis import strategies as st

from greenroom import InputError, limits
from greenroom.memory.knowledge import Article, looks_like_knowledge, read_knowledge
from greenroom.memory.knowledge.formats import articles_from
from greenroom.memory.knowledge.passages import split

from support.commands import SHARED, needs_shared
from support.documents import archive, docx, pdf

FERRY = "# Ferry\n\nIt sails from the café."
PAGE = """<!-- saved --><!DOCTYPE html><html><head><title>Ferry</title><style>p {}</style></head><body>
<nav>Home</nav><h1>Ferry</h1><script>track()</script><p>It sails from the <a href="cafe.html">caf&eacute;</a>.<img
src="boat.png" alt="A boat"></p><footer>Cookies</footer></body></html>"""


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, name="file.txt", warnings=None):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_knowledge(tmp_path / name, warnings)

    return write_and_read


@pytest.mark.parametrize("name", ["ferry.md", "ferry.PDF", "ferry"])
@pytest.mark.parametrize(
    "content",
    [
        FERRY.encode("utf-8-sig"),
        FERRY.replace("\n", "\r\n").encode("utf-16"),
        FERRY.encode("cp1252"),
        PAGE.encode("utf-16"),
        docx("Ferry", "It sails from the café."),
    ],
    ids=["bom", "utf-16", "cp1252", "html", "docx"],
)
def test_content_decides_the_format(read, content, name):
    assert read(content, name) == [Article("Ferry", FERRY)]


@pytest.mark.parametrize(
    "text",
    ["[Chapter 1] It sails.", "{{char}} sails.", "<div>A</div>\n\n*B* <br>", "---\nIt sails.\n---\nIt sinks.", "a < b"],
)
def test_prose_that_resembles_something_else_stays_prose(read, text):
    assert read(text, "old_ferry.md") == [Article("old ferry", text)]


def test_a_pdf_is_reflowed_into_paragraphs(read):
    lines = ["The ferry leaves the stone quay at dawn and re-", "turns at dusk.", "Priests ride free."]
    (article,) = read(pdf(lines, ["Page two."]))
    assert (
        article.text
        == "The ferry leaves the stone quay at dawn and returns at dusk.\n\nPriests ride free.\n\nPage two."
    )


def test_a_mostly_scanned_pdf_is_reported(read):
    warnings = []
    assert read(pdf(["Cover"], [], []), warnings=warnings)[0].text == "Cover"
    assert "2 of its 3 pages hold no text" in warnings[0]


def test_rag_entries_are_articles_and_bad_ones_are_reported(read):
    entries = [
        {"id": "inn", "title": "The Bell", "content": "An inn.", "keywords": ["bed", 5], "tags": ["x"]},
        {"id": "empty"},
        {"id": 7, "title": None, "content": "Seven.", "keywords": None, "characters": ["odile"]},
    ]
    warnings = []
    assert read(json.dumps(entries), warnings=warnings) == [
        Article("The Bell", "An inn.", ("bed", "5")),
        Article("7", "Seven.", (), ("odile",)),
    ]
    assert "(number 2)" in warnings[0]
    assert looks_like_knowledge(entries) and not any(map(looks_like_knowledge, [[], {"content": "x"}, [{"id": 1}]]))


@needs_shared
def test_the_real_rag_file():
    articles = read_knowledge(SHARED / "real" / "mod-ollama-chat" / "wow_zones.json")
    assert articles[0].title == "Elwynn Forest" and "goldshire" in articles[0].keywords


@pytest.mark.parametrize(
    "limit", ["characters: [odile, maren]", "Characters: odile, maren", "characters:\n- odile\n- maren"]
)
def test_front_matter(read, limit):
    (article,) = read(f"\n---\ntitle: Cargo\nchapters: 3\nkeywords: gin\n{limit}\n---\nBrandy.")
    assert article == Article("Cargo", "Brandy.", ("gin",), ("odile", "maren"))


@pytest.mark.parametrize(
    "head",
    [
        "---\ncharacters: [odile\n---",
        "---\ntitle: a: b\ncharacters: [odile]\n---",
        "---\ncharacters: [odile]",
        "---\ncharacters: [odile]\n--",
        "---\ncharacters:odile\n---",
        "---\ncharaters: [odile]\n---",
        "---\ncharacter: odile\n---",
        "---\ncharacters:\n---",
        "---\ngreenroom:\n  characters: [odile]\n---",
        '+++\ncharacters = ["odile"]\n+++',
    ],
)
def test_a_limit_that_cannot_be_read_is_an_error(read, head):
    with pytest.raises(InputError, match=r"secret\.md"):
        read(f"{head}\nBrandy.", "secret.md")


def locked_pdf():
    writer, data = pypdf.PdfWriter(clone_from=BytesIO(pdf(["Secret"]))), BytesIO()
    writer.encrypt("password")
    writer.write(data)
    return data.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (pdf([]), "no text: it may be a scan"),
        (pdf(["Cut"])[:60], "PDF is damaged"),
        (locked_pdf(), "encrypted"),
        (archive({"notes.txt": "x"}), "not a docx"),
        (docx("Cut")[:80], "not a docx"),
        (b"\xd0\xcf\x11\xe0 old", "Save it as a plain docx"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0", "not a text file"),
        (" \n", "no text"),
        ('[{"id": "a", "content": "b"}\n {"id": "c"}]', r"file\.txt:2: not valid JSON"),
        ('{"entries": {}}', "Move it to lore/"),
        ("<html>" + "<div>" * 5000 + "x", "nested too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_what_cannot_be_read_says_why(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_a_zip_bomb_is_refused_without_being_unpacked(read, tmp_path, monkeypatch):
    read(docx("Imports are not counted"))
    bomb = archive({"word/document.xml": b" " * (40 << 20)})
    monkeypatch.setattr(limits, "UNPACKED_DOCX_BYTES", 1 << 20)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="unpacks to more than 1 MB"):
            articles_from(bomb, tmp_path / "bomb.docx", [])
        assert tracemalloc.get_traced_memory()[1] < 10 << 20
    finally:
        tracemalloc.stop()


def test_passages_carry_the_headings_above_them():
    text = "# Town\n## Inn\nBeds.\n```\n# not a heading\n```\n### Cellar\nGin.\n## Quay\nBoats."
    assert [passage.title for passage in split(Article("Town", text), 0)] == [
        "Town > Inn",
        "Town > Inn > Cellar",
        "Town > Quay",
    ]


_PIECES = [
    "# a\n",
    "## b\n",
    "```\n",
    "\n",
    "---\n",
    "characters: ",
    "[",
    '{"content": ',
    "<html>",
    "<p>",
    "龙" * 400,
    "A word. " * 50,
]


@given(st.lists(st.sampled_from(_PIECES), max_size=14).map("".join))
def test_any_text_is_refused_or_cut_without_loss(tmp_path, text):
    try:
        articles = articles_from(text.encode(), tmp_path / "any.md", [])
    except InputError as error:
        assert "any.md" in str(error)
        return
    for article in articles:
        passages = [passage.text for passage in split(article, 0)]
        assert "".join(passages) == article.text and max(map(len, passages)) < 700
