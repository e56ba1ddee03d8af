"""Spots insults and swearing as players type them: stretched, masked or misspelt. The rater weighs what it finds."""

import re

# The plain word that the model knows, and the ways in which it is typed.
_SPELLINGS = {
    "fuck you": r"(?<!kung )f ?u|fk?u+u|fku|f(?:c?k|u[ck]k?)(?:u|you)",
    "fucking": r"f[uv*@]*(?:c*k+|c|q|\*+k?)(?:i?n+g?|en|ign)|effing",
    "fucker": r"f[u*]*(?:c?k+|\*+)er|mofo|mf(?:er)?",
    "fuck": r"f[uv*@]+c*k+|f+c?k+|fuc|fuq|fcuk|fak|phuck|f\*+",
    "shit": r"s+h+[i1!*y]+e?t+|sht|s\*+t?",
    "bitch": r"b+(?:[i1!*]+a?t?|t)c+h+|b\*+h",
    "asshole": r"a[s$*]{2,} ?h[o0]les?",
    "noob": r"n+[o0]{2,}b+|n+u+b+[sz]?|newb",
    "idiot": r"[i1]+d+[i1*]*[o0*]+t+|idoit",
    "stupid": r"s+t+(?:u+|oo|\*)p+[i1e]*d+|stpd|stuipd",
    "retard": r"r+e?t+a+r+[dt]+|retrad|tards?",
    "you suck": r"u ?(?:sux+|suk|succ)",
}
_SPELT = re.compile(
    r"(?<![\w*$'’])(?:" + "|".join(f"({each})" for each in _SPELLINGS.values()) + r")(?![\w*$'’])", re.IGNORECASE
)
_INSULT = re.compile(
    r"\b(?:noob\w*|idiot\w*|stupid\w*|retard\w*|moron\w*|dumb\w*|imbecile\w*|trash|garbage|useless|worthless|pathetic"
    r"|losers?|scrubs?|brain(?:less|dead)|bitch\w*|cunts?|\w*assholes?|jackass|dick\w*|pricks?|puss(?:y|ies)|bastards?"
    r"|\w*fuck(?:ers?|face|tards?)|fuck (?:you\w*|off)|whores?|sluts?|twats?|wankers?|douche\w*|\w+shits?|shithead"
    r"|fag\w*|nigg\w+|cancer|autist\w*|(?:you|team) sucks?|suck (?:my|it)|shut up|kill yourself|your (?:mom|mum|mother)"
    r"|uninstall|[cs]yka|suka|blya[dt]|nahui|bobo|tanga|gago|putang\w*|put[ao]s?|pendejo|mierda|kurwa|anjing)\b",
    re.IGNORECASE,
)
_SWEARING = re.compile(r"\b(?:\w*fuck\w*|\w*shit\w*|wtf|ffs|ass|arse|cocks?|piss\w*)\b", re.IGNORECASE)
_YOU = re.compile(r"\byou(?:rs?|rself)?\b", re.IGNORECASE)


def unmask(text: str) -> str:
    plain = [*_SPELLINGS]
    return _SPELT.sub(lambda found: plain[(found.lastindex or 1) - 1], text)


def signs(text: str) -> list[float]:
    """Whether it insults, whether it swears, and whether it does either at "you"."""
    insults, swears = bool(_INSULT.search(text)), bool(_SWEARING.search(text))
    return [float(insults), float(swears), float((insults or swears) and bool(_YOU.search(text)))]
