"""Scores passages against a message by their words and their vectors, on one scale from 0 to 1.

The scale is absolute, not a rank, so that a message about nothing in the files finds nothing.
"""

import copy
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cache

import numpy as np
import regex

from greenroom.memory.embedding import Floats
from greenroom.memory.knowledge.passages import Passage
from greenroom.memory.recall.index import Flags, Postings, highest
from greenroom.project.files import fold
from greenroom.project.settings.conditions import Conditions
from greenroom.project.settings.memory import KnowledgeSettings
from greenroom.timeline.scopes import Circumstances
from greenroom.timeline.words import term_ids, terms

# Some embedders call any two texts close, and an English one any two texts in the same other language.
# How close a passage is to the closest of these is its zero.
UNRELATED = (
    "Hello, how are you? I suppose that is all right, thanks.",
    "Hallo, wie geht es dir? Das ist wohl in Ordnung, danke.",
    "Hola, ¿cómo estás? Supongo que está bien, gracias.",
    "Bonjour, comment vas-tu ? Je pense que c'est bien, merci.",
    "Привет, как дела? Думаю, всё в порядке, спасибо.",
    "你好，最近怎么样？我想这是可以的，谢谢。",
    "こんにちは、お元気ですか。それでいいと思います。",
    "안녕하세요, 잘 지내세요? 괜찮은 것 같아요.",
)

_CHATTER = """
    hi hello hey greetings bye goodbye farewell thanks thank please sorry welcome yes yeah yep nope ok okay oh ah hm hmm
    lol haha wow well sure right fine good great nice cool lovely bad morning afternoon evening night today tonight
    tomorrow day time now later soon back really maybe much many lot little bit one thing something anything nothing
    everything someone anyone tell say said talk ask know think guess mean feel like love want need wish hope let get
    got go going come see look hear heard meet make take give help try friend way still ever never always may must shall
    keep start stop wait put new old kind people person sometimes long nod smile laugh sigh shrug grin wave
    der die den ein eine und ich du sie wir nicht zu mit ja nein el la los las un una y de en yo tu por con se
    le les des et il vous pas oui non и не на я ты что это да нет 了 在 有 不 他 她 吗 呢 一 个 什么 今天
    """
NAME = regex.compile(r"(?<=[\p{L}\p{N},] [*_\"(]{0,2})\p{Lu}[\p{L}'’]+")
_SENTENCE_END = regex.compile(r"""(?<=[.!?…])["'”’*)]*\s+|[。！？\n*]+""")
_BEFORE_AN_ADDRESS = r"^|[,.!?]\s|\b(?:hi|hello|hey|thanks|thank you|morning|evening|night|bye)\s"
_MOST_SENTENCES = 8
_PROBE_CHARACTERS = 1000

# What a shared word is worth, where a name or a heading's word is worth 1.
_PLAIN_WORD = 0.6
_CHATTER_WORD = 0.15
# A name that every passage holds is still worth this much: a small library may be about one thing.
_COMMON_NAME = 0.4
_WORDS_BESIDE_VECTORS = 0.65
# A hit this far below the best for the same sentence is a stray.
_SHARE_OF_BEST = 0.7


@cache
def _chatter(stemmer: str) -> frozenset[str]:
    return frozenset(terms(" ".join([*UNRELATED, _CHATTER]), stemmer))


def probes_of(queries: Sequence[str], character: str, stemmer: str) -> list[str]:
    """Each query, and each sentence of a long one, since a question drowns in the narration around it."""
    # Whoever greets a character by name is not asking about it.
    address = regex.compile(rf"(?i)(?<={_BEFORE_AN_ADDRESS})@?{regex.escape(character)}\s?(?=[,.!?:]|$)")
    probes = []
    for query in queries:
        text = address.sub("", query[-_MOST_SENTENCES * _PROBE_CHARACTERS :])
        sentences = [sentence for sentence in _SENTENCE_END.split(text) if _tells(sentence, stemmer)]
        questions_last = sorted(sentences, key=lambda sentence: sentence.endswith("?"))
        probes += [" ".join(sentences), *questions_last[-_MOST_SENTENCES:]]
    return list(dict.fromkeys(probe.strip()[-_PROBE_CHARACTERS:] for probe in probes if probe))


def _tells(sentence: str, stemmer: str) -> bool:
    """A name may be made of everyday words, as the Long Night is."""
    return not _chatter(stemmer).issuperset(terms(sentence, stemmer)) or bool(NAME.search(sentence))


class Index:
    """Never changed once it is built, so searches run beside a refresh. `rows` are passages with their files."""

    def __init__(self, files: Mapping[str, Sequence[Passage]], before: "Index | None", stemmer: str) -> None:
        self._stemmer = stemmer
        self.rows = [(name, passage) for name, passages in files.items() for passage in passages]
        self.embedder: str | None = None
        self._vectors: Floats | None = None
        self._embedded = np.zeros(len(self.rows), bool)
        ends = np.cumsum([len(passages) for passages in files.values()], dtype=int)
        self._spans = {name: slice(end - len(files[name]), end) for name, end in zip(files, ends, strict=True)}
        self._limited: dict[frozenset[str], list[int]] = defaultdict(list)
        conditional: dict[str, list[int]] = defaultdict(list)
        for row, (_, passage) in enumerate(self.rows):
            conditional[passage.conditions].append(row)
            if passage.characters is not None:
                self._limited[frozenset(map(fold, passage.characters))].append(row)
        self._conditional = [(Conditions.model_validate_json(each), rows) for each, rows in conditional.items() if each]
        self._terms: dict[Passage, tuple[bytes, bytes]]
        kept = before._terms if before else {}
        self._terms = {passage: kept.get(passage) or _packed_terms(passage, stemmer) for _, passage in self.rows}
        self._words, self._names = Postings(), Postings()
        for field, postings in enumerate((self._words, self._names)):
            postings.extend(0, [self._terms[passage][field] for _, passage in self.rows])
            # The first look-up sorts, and two threads must not both do that.
            postings.find([])

    def with_vectors(self, embedder: str, files: Mapping[str, Floats | None]) -> "Index":
        index = copy.copy(self)
        index.embedder, index._vectors, index._embedded = embedder, None, np.zeros(len(self.rows), bool)
        for name, vectors in files.items():
            if vectors is not None:
                if index._vectors is None:
                    index._vectors = np.zeros((len(self.rows), vectors.shape[1]), np.float32)
                if vectors.shape[1] == index._vectors.shape[1]:
                    index._vectors[self._spans[name]], index._embedded[self._spans[name]] = vectors, True
        return index

    def known(self, files: Collection[str], character: str, circumstances: Circumstances) -> Flags:
        """The rows of these files that their own limits let the character know."""
        known = np.zeros(len(self.rows), bool)
        for name in files:
            known[self._spans[name]] = True
        for characters, rows in self._limited.items():
            if fold(character) not in characters:
                known[rows] = False
        for conditions, rows in self._conditional:
            known[rows] &= circumstances.allow(conditions)
        return known

    def search(
        self, probes: Sequence[str], vectors: Floats | None, known: Flags, settings: KnowledgeSettings
    ) -> dict[int, float]:
        """Scores by row, best first. `vectors` are those of the probes, then of `UNRELATED`."""
        scores = np.array([self._by_words(probe, known) for probe in probes])
        if vectors is not None and self._vectors is not None and vectors.shape[1] == self._vectors.shape[1]:
            # A matrix product would start threads, which spin on the cores that a local model needs.
            cosines = np.vecdot(self._vectors[:, None], vectors).T
            zero = np.clip(cosines[len(probes) :].max(0), 0, 0.99)
            meaning = np.clip((cosines[: len(probes)] - zero) / (1 - zero), 0, 1)
            scores = np.where(self._embedded, 1 - (1 - meaning) * (1 - _WORDS_BESIDE_VECTORS * scores), scores)
        scores *= known
        best = np.where(scores >= _SHARE_OF_BEST * scores.max(1, keepdims=True), scores, 0).max(0)
        rows = sorted(highest(best, settings.passages).tolist(), key=lambda row: (-best[row], row))
        return {row: float(best[row]) for row in rows if best[row] >= settings.min_relevance}

    def _by_words(self, probe: str, known: Flags) -> Floats:
        asked = list(dict.fromkeys(terms(probe, self._stemmer)))
        weights = [_CHATTER_WORD if term in _chatter(self._stemmer) else 1 for term in asked]
        shared, count = np.zeros(len(self.rows), np.float32), int(known.sum())
        for term, weight in zip(term_ids(asked).tolist(), weights, strict=True):
            rows = self._words.find([term])[1]
            if holders := int(known[rows].sum()):
                rarity = np.log((count + 1) / holders) / np.log(count + 1)
                is_name = np.isin(rows, self._names.find([term])[1])
                worth = np.where(is_name, _COMMON_NAME + (1 - _COMMON_NAME) * rarity, _PLAIN_WORD * rarity)
                shared[rows] += weight * worth
        # As in a cosine, each further word that was asked makes a single shared one say less.
        return np.asarray(1 - np.exp(-shared / max(sum(weights), 1) ** 0.5), np.float32)


def _packed_terms(passage: Passage, stemmer: str) -> tuple[bytes, bytes]:
    """All of its terms, and those that name its subject."""
    words = terms(f"{passage.title} {passage.keywords} {passage.text}", stemmer)
    names = terms(" ".join([passage.title, *NAME.findall(passage.text)]), stemmer)
    return term_ids(set(words)).tobytes(), term_ids(set(names)).tobytes()
