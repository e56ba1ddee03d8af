"""Text as search sees it: terms and passages. No character has a special meaning."""

import unicodedata
import zlib
from collections.abc import Iterable
from itertools import groupby

import numpy as np
import regex
from numpy.typing import NDArray
from Stemmer import Stemmer, algorithms

PASSAGE_CHARACTERS = 600

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]"
_WORD = regex.compile(rf"(?V1)([{UNSPACED}]+)|({_LETTER}+(?:'{_LETTER}+)*|\p{{Emoji_Presentation}})")
_WORD_BY_ITSELF = regex.compile(r"[\p{Han}\p{Hangul}]")
_ACCENT = regex.compile(r"(?<=[\p{Latin}\p{Greek}])\p{Mn}+")
_CLITIC = regex.compile(r"'(?:s|m|d|re|ve|ll)$|^(?:[cdjlmnst]|qu)'")
# From the best place to cut to the worst.
_BREAKS = tuple(
    regex.compile(pattern, regex.REVERSE) for pattern in (r"\n\s*\n", r"""[.!?…]["'”’*)]*\s|[。！？\n]""", r"[\s，、]")
)
_STOP_WORDS = """
    a about above after again all also am an and any are aren't as at be because been before being both but by can
    can't could couldn't did didn't do does doesn't doing don't down during each for from had hadn't has hasn't have
    haven't having he her here hers herself him himself his how i if in into is isn't it its itself just me might more
    most my myself no nor not of off on once only or other our ours out over she should so some such than that the
    their theirs them themselves then there these they this those through to too until up us very was wasn't we were
    weren't what when where which while who whom whose why will with won't would wouldn't you your yours yourself
    а бы был была были было в вас во вот все вы где да для до его ее ей если есть еще же за и из или им их к как когда
    кто ли меня мне мои мой моя мое мы на нас не нет но ну о об он она они от по про с со так там тебе тебя то ты у уже
    что это я
    的 了 是 在 有 和 也 都 就 不 我 你 他 她 它 们 这 那 个 吗 呢 吧 啊 什 么 什么 私 です ます した まし
"""
STOPS = frozenset(_STOP_WORDS.split())
# Some of these are English words that carry meaning, so they count only in their own language.
_MORE_STOP_WORDS = {
    "german": """aber als auch auf aus bei bin bist das dass dein deine dem den der des dich die dir du ein eine einem
        einen einer er es fur hab habe haben hast hat ich ihr im ist ja mein meine meinem meinen meiner mich mir mit
        nach nicht noch oder sich sie sind uber um und uns vom von wann war welche wer wie wir wo zu zum zur""",
    "french": """au aux avec ce de des du elle en est et il je la le les ma mes mon ne nous ou par pas pour que qui quoi
        se suis sur ta te ton tu un une vous""",
    "spanish": "al como con cual de del donde el en es la las lo los mi mis para por que se su te tu un una y yo",
}
_STEMMERS_BY_SCRIPT = {
    "Cyrillic": "russian",
    "Greek": "greek",
    "Arabic": "arabic",
    "Devanagari": "hindi",
    "Armenian": "armenian",
    "Tamil": "tamil",
}
_SCRIPT = regex.compile("|".join(rf"(?P<{name}>\p{{{script}}})" for script, name in _STEMMERS_BY_SCRIPT.items()))
# A stemmer only strips endings, so "Did you buy it?" would miss "I bought it". Forms like "left" mean too much else.
_IRREGULAR_FORMS = """
    become:became begin:began,begun bite:bitten blow:blew,blown break:broke,broken bring:brought build:built burn:burnt
    buy:bought catch:caught child:children choose:chose,chosen come:came dig:dug draw:drew,drawn dream:dreamt
    drink:drank drive:drove,driven eat:ate,eaten fall:fell,fallen feed:fed feel:felt fight:fought find:found flee:fled
    fly:flew,flown foot:feet forget:forgot,forgotten forgive:forgave,forgiven freeze:froze,frozen get:got,gotten
    give:gave,given go:went,gone,goes grow:grew,grown hang:hung hear:heard hide:hid,hidden hold:held keep:kept
    knife:knives know:knew,known lead:led learn:learnt lend:lent lose:lost make:made man:men mean:meant meet:met
    mouse:mice pay:paid ride:rode,ridden run:ran say:said see:saw,seen seek:sought sell:sold send:sent
    shake:shook,shaken shoot:shot sing:sang,sung sink:sank,sunk sit:sat slay:slew,slain sleep:slept speak:spoke,spoken
    spend:spent stand:stood steal:stole,stolen strike:struck swear:swore,sworn swim:swam,swum take:took,taken
    teach:taught tell:told thief:thieves think:thought throw:threw,thrown tooth:teeth understand:understood
    wake:woke,woken wear:wore,worn wife:wives win:won wolf:wolves woman:women write:wrote,written
"""
_PLAIN_FORMS = {
    form: plain
    for plain, forms in (entry.split(":") for entry in _IRREGULAR_FORMS.split())
    for form in forms.split(",")
}


def fold(text: str) -> str:
    """Without differences of case, width, accent or apostrophe."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text))).replace("’", "'")
    return text.casefold()


def words(text: str) -> list[str]:
    """Folded words. A script that has no spaces gives each pair of neighbours, and each sign that can be a word."""
    found: list[str] = []
    for run, word in _WORD.findall(fold(text)):
        if word:
            found.append(_CLITIC.sub("", word) if "'" in word else word)
        else:
            found += _WORD_BY_ITSELF.findall(run)
            found += [run[start : start + 2] for start in range(len(run) - 1)]
    return found


def stemmer_for(language: str | None) -> str:
    """The stemmer for words in Latin letters. Other scripts each have their own, whatever the language."""
    name = (language or "").lower()
    return name if name in algorithms() and name not in _STEMMERS_BY_SCRIPT.values() else "english"


def terms(text: str, stemmer: str = "english") -> list[str]:
    """The stems of the words that carry meaning."""
    more_stops, forms = _MORE_STOP_WORDS.get(stemmer, "").split(), _PLAIN_FORMS if stemmer == "english" else {}
    plain = [forms.get(word, word) for word in words(text) if word not in STOPS and word not in more_stops]

    def stemmer_of(word: str) -> str:
        script = None if word.isascii() else _SCRIPT.match(word)
        return str(script.lastgroup) if script else stemmer

    # A stemmer cannot be shared between threads, and is cheap to make.
    return [stem for name, run in groupby(plain, stemmer_of) for stem in Stemmer(name, 0).stemWords(list(run))]


def term_ids(found: Iterable[str]) -> NDArray[np.uint32]:
    """Numbers that stand for terms, the same in every process."""
    return np.array([zlib.crc32(term.encode()) for term in found], "<u4")


def passage_spans(text: str, size: int = PASSAGE_CHARACTERS) -> list[tuple[int, int]]:
    """Where to cut the text into pieces of at most `size` characters, at paragraphs or sentences if it can be."""
    spans, start = [], 0
    while start < len(text):
        stop = min(start + size, len(text))
        if stop < len(text):
            breaks = (pattern.search(text, start + size // 3, stop) for pattern in _BREAKS)
            stop = next((found.end() for found in breaks if found), stop)
        if text[start:stop].strip():
            spans.append((start, stop))
        start = stop
    return spans
