"""HTML, docx and PDF. Each library is imported only when a file needs it."""

import logging
import re
import zipfile
from io import BytesIO
from pathlib import Path

from greenroom import limits
from greenroom.errors import InputError

_NOT_CONTENT = "head, title, nav, footer, script, style, noscript, template, svg, [hidden], [role=navigation]"


def from_html(html: str, path: Path) -> tuple[str, str]:
    """The page's title and its text, without menus, pictures or addresses."""
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    converter = MarkdownConverter(
        heading_style="ATX", strip=["a", "img"], escape_underscores=False, escape_asterisks=False, bullets="-"
    )
    try:
        page = BeautifulSoup(html, "html.parser")
        title = " ".join(page.title.get_text().split()) if page.title else ""
        # An unclosed <head> swallows the body.
        body = page.body or page
        for element in body.select(_NOT_CONTENT):
            element.extract()
        return title, re.sub(r"\n{3,}", "\n\n", converter.convert_soup(body))
    except RecursionError:
        raise InputError("the page's tags are nested too deeply. Save it as text or Markdown.", path) from None
    except Exception:
        raise InputError("the page's HTML cannot be read. Save it as text or Markdown.", path) from None


def docx_to_html(data: bytes, path: Path) -> str:
    import mammoth

    try:
        with zipfile.ZipFile(BytesIO(data)) as archive:
            packed = _text_parts(archive, path)
        # Pictures are never opened, so one that links to another file reads nothing.
        result = mammoth.convert_to_html(packed, convert_image=lambda _: [], include_embedded_style_map=False)
    except InputError:
        raise
    except Exception:
        # A damaged file fails in any of the zip, XML and Word layers, each with errors of its own.
        raise InputError("this is not a docx file, or it is damaged. Save it again, or unpack it.", path) from None
    return str(result.value)


def from_pdf(data: bytes, path: Path, warnings: list[str]) -> str:
    import pypdf

    # pypdf logs each oddity of a file that it goes on to read well.
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    pages, room = [], limits.KNOWLEDGE_CHARACTERS
    try:
        for page in pypdf.PdfReader(BytesIO(data)).pages:
            pages.append(page.extract_text().strip())
            room -= len(pages[-1])
            if room < 0:
                break
    except (pypdf.errors.FileNotDecryptedError, pypdf.errors.DependencyError):
        raise InputError("the PDF is encrypted. Save a copy without a password.", path) from None
    except pypdf.errors.LimitReachedError:
        raise InputError("a part of the PDF unpacks to more than can be read. Save it as text.", path) from None
    except Exception:
        raise InputError("the PDF is damaged. Save it again, or copy its text into a file.", path) from None
    if not any(pages):
        raise InputError("the PDF holds no text: it may be a scan. Run it through text recognition (OCR).", path)
    if (blank := pages.count("")) > len(pages) // 2:
        warnings.append(f"{path}: {blank} of its {len(pages)} pages hold no text. Scanned pages are not read.")
    return "\n\n".join(map(_reflowed, filter(None, pages)))


def _text_parts(archive: zipfile.ZipFile, path: Path) -> BytesIO:
    """A copy of the XML parts, each read under a cap, since the sizes that an archive states may be false."""
    copy, room = BytesIO(), limits.UNPACKED_DOCX_BYTES
    with zipfile.ZipFile(copy, "w") as target:
        for name in dict.fromkeys(archive.namelist()):
            if name.lower().endswith((".xml", ".rels")):
                # Word writes no other compression, and only these two are unpacked a piece at a time.
                if archive.getinfo(name).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise zipfile.BadZipFile
                with archive.open(name) as part:
                    content = part.read(room + 1)
                room -= len(content)
                if room < 0:
                    megabytes = limits.UNPACKED_DOCX_BYTES >> 20
                    raise InputError(f"the file unpacks to more than {megabytes} MB, the limit. Split it.", path)
                target.writestr(name, content)
    return copy


def _reflowed(page: str) -> str:
    """A PDF has lines, not paragraphs. One that ends well short of the margin ends a paragraph."""
    lines = [" ".join(line.split()) for line in page.split("\n")]
    margin = max(map(len, lines)) * 0.7
    text = "".join(line + (" " if len(line) > margin else "\n\n") for line in lines)
    return re.sub(r"\n{3,}", "\n\n", re.sub(r"(?<=[a-z])- (?=[a-z])", "", text)).strip()
