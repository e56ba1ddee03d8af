"""Picks out of a message what is worth looking up. Small talk is not."""

from collections.abc import Sequence

import regex

from greenroom.timeline.words import terms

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

CHATTER = frozenset(
    terms(" ".join(UNRELATED))
    + terms("""
    hi hello hey greetings bye goodbye farewell thanks thank please sorry welcome yes yeah yep nope ok okay oh ah hm hmm
    lol haha wow well sure right fine good great nice cool lovely bad morning afternoon evening night today tonight
    tomorrow day time now later soon back really maybe much many lot little bit one thing something anything nothing
    everything someone anyone tell say said talk ask know think guess mean feel like love want need wish hope let get
    got go going come see look hear heard meet make take give help try friend way still ever never always may must shall
    keep start stop wait put new old kind people person sometimes long nod smile laugh sigh shrug grin wave
    der die den ein eine und ich du sie wir nicht zu mit ja nein el la los las un una y de en yo tu por con se
    le les des et il vous pas oui non и не на я ты что это да нет 了 在 有 不 他 她 吗 呢 一 个 什么 今天
    """)
)
NAME = regex.compile(r"(?<=[\p{L}\p{N},] [*_\"(]{0,2})\p{Lu}[\p{L}'’]+")
_SENTENCE_END = regex.compile(r"""(?<=[.!?…])["'”’*)]*\s+|[。！？\n*]+""")
_BEFORE_AN_ADDRESS = r"^|[,.!?]\s|\b(?:hi|hello|hey|thanks|thank you|morning|evening|night|bye)\s"
_MOST_SENTENCES = 8
_PROBE_CHARACTERS = 1000


def probes_of(queries: Sequence[str], character: str) -> list[str]:
    """Each query, and each sentence of a long one, since a question drowns in the narration around it."""
    # Whoever greets a character by name is not asking about it.
    address = regex.compile(rf"(?i)(?<={_BEFORE_AN_ADDRESS})@?{regex.escape(character)}\s?(?=[,.!?:]|$)")
    probes = []
    for query in queries:
        text = address.sub("", query[-_MOST_SENTENCES * _PROBE_CHARACTERS :])
        sentences = [sentence for sentence in _SENTENCE_END.split(text) if _tells(sentence)]
        questions_last = sorted(sentences, key=lambda sentence: sentence.endswith("?"))
        probes += [" ".join(sentences), *questions_last[-_MOST_SENTENCES:]]
    return list(dict.fromkeys(probe.strip()[-_PROBE_CHARACTERS:] for probe in probes if probe))


def _tells(sentence: str) -> bool:
    """A name may be made of everyday words, as the Long Night is."""
    return not CHATTER.issuperset(terms(sentence)) or bool(NAME.search(sentence))
