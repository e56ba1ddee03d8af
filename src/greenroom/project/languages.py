"""The languages that a project can be in."""

from greenroom.errors import did_you_mean

ENGLISH = "English"
# A code, the English name, and the language's own.
_LANGUAGES = """
    ar Arabic العربية, bg Bulgarian български, bn Bengali বাংলা, ca Catalan català, cs Czech čeština, cy Welsh Cymraeg,
    da Danish dansk, de German Deutsch, el Greek ελληνικά, en English English, eo Esperanto Esperanto,
    es Spanish español, et Estonian eesti, eu Basque euskara, fa Persian فارسی, fi Finnish suomi, fr French français,
    ga Irish Gaeilge, he Hebrew עברית, hi Hindi हिन्दी, hr Croatian hrvatski, hu Hungarian magyar, hy Armenian հայերեն,
    id Indonesian Indonesia, it Italian italiano, ja Japanese 日本語, ko Korean 한국어, lt Lithuanian lietuvių,
    lv Latvian latviešu, ms Malay Melayu, nl Dutch Nederlands, no Norwegian norsk, pl Polish polski,
    pt Portuguese português, ro Romanian română, ru Russian русский, sk Slovak slovenčina, sl Slovenian slovenščina,
    sr Serbian српски, sv Swedish svenska, ta Tamil தமிழ், th Thai ไทย, tl Tagalog Filipino, tr Turkish Türkçe,
    uk Ukrainian українська, ur Urdu اردو, vi Vietnamese Việt, zh Chinese 中文
"""
NAMES = {word.casefold(): each.split()[1] for each in _LANGUAGES.split(",") for word in each.split()}


def language_named(given: str) -> str | None:
    """The English name for a name or a code, such as `Deutsch`, `de` or `de-AT`."""
    if not given.strip():
        return None
    if name := NAMES.get(given.strip().replace("_", "-").partition("-")[0].casefold()):
        return name
    known = sorted(set(NAMES.values()))
    advice = did_you_mean(given.title(), known) or f" The languages are: {', '.join(known)}."
    raise ValueError(f"there is no language '{given:.60}'.{advice}")
