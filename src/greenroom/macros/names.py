"""Which macros are run, which are left out, and which are no macros at all and so stay as they were written."""

import inspect
from functools import cache
from typing import Literal

from greenroom.macros import variables
from greenroom.macros.chat import WORDS
from greenroom.macros.functions import FUNCTIONS
from greenroom.macros.syntax import Tag

CHARACTER = ("char", "bot", "charifnotgroup")
TABLES = ("state", "var", "fact")
COMMENTS = ("//", "comment", "hiddenkey")
VERBATIM = ("pure", "puredisplay", "escape")
# Other names for the texts of a card.
TEXTS = {
    **dict.fromkeys(("chardescription", "chardesc"), "description"),
    **dict.fromkeys(("charpersonality", "charpersona"), "personality"),
    **dict.fromkeys(("mesexamplesraw", "exampledialogue", "examplemessage"), "mesexamples"),
    "charscenario": "scenario",
    "userpersona": "persona",
    "charfirstmessage": "greeting",
}
CARD = ("description", "personality", "scenario", "persona", "original")
MORE_OF_THE_CARD = ("greeting", "mesexamples", "charprompt", "charinstruction", "chardepthprompt")
# A client that expands SillyTavern's macros itself is left all but these.
OURS = {*CHARACTER, *TABLES, *COMMENTS, *CARD, "user", "random", "pick", "roll", "reverse", "newline", "noop"}
OURS |= {"trim", "time", "date", "weekday", "isotime", "isodate"}

_ARGUMENTS = {
    **dict.fromkeys((*CHARACTER, "user", "trim"), range(2)),
    **dict.fromkeys((*TABLES, "roll", "dice", "rollp", "?", "calc"), range(1, 2)),
    **dict.fromkeys(("if", "ifpure", "randint"), range(2, 3)),
    **dict.fromkeys((*WORDS, *CARD, *MORE_OF_THE_CARD, *TEXTS, "\\"), range(1)),
    **dict.fromkeys((*COMMENTS, "random", "pick"), range(1 << 30)),
}
_FOR_DISPLAY = """
    asset assetlist assetprompt audio bg bgm button chardisplayasset emotion emotionlist file image img inlay inlayed
    inlayeddata katex latex moduleassetlist path raw risu ruby screenheight screenwidth source tex video videoimg
"""
_FOR_SCRIPTS = """
    arg array arrayassert arrayelement arraylength arraypop arraypush arrayshift arraysplice call
    dict dictelement each element filter func join makearray makedict object objectassert objectelement range return
    slot split spread
"""
_OF_RISU_ITSELF = """
    axmodel charhistory globalnote history jailbreak jb jbtoggled lorebook mainprompt messagedate messageidleduration
    bc bo cbr decbc decbo unixtime
    messagetime metadata moduleenabled position previouschatlog role triggerid ujb userhistory worldinfo
"""
_OF_SILLYTAVERN_ITSELF = """
    authorsnote banned charauthorsnote charcreatornotes charversion chatseparator chatstart creatornotes currentswipeid
    defaultauthorsnote defaultsystemprompt exampleseparator firstdisplayedmessageid firstincludedmessageid hasextension
    input ismobile lastgenerationtype lastswipeid maxcontext maxcontexttokens maxprompt maxprompttokens maxresponse
    maxresponsetokens model outlet reasoningprefix reasoningseparator reasoningsuffix summary systemprompt version
"""
_RISUS = frozenset((_FOR_DISPLAY + _FOR_SCRIPTS + _OF_RISU_ITSELF).split())
_NOT_RUN = frozenset(("<script>", "<style>", "<%>", *_OF_SILLYTAVERN_ITSELF.split()))


def treatment(tag: Tag, risu: bool) -> Literal["run", "left out", "text"]:
    """One that we know is left out if it has the wrong arguments, or lacks its other half."""
    if "/" in tag.flags:
        return "left out" if risu or not tag.name or tag.name in _RISUS or _is_known(tag.name) else "text"
    if tag.name in ("when", *VERBATIM) and tag.body is not None:
        return "run"
    if (takes := _takes(tag.name)) is not None:
        if len(tag.parts) in takes:
            return "run"
        # `{{max}}` may well be somebody's name.
        return "left out" if tag.parts or tag.name not in FUNCTIONS else "text"
    is_a_script = "#" in tag.flags or (risu and bool(tag.name and tag.arguments))
    # Elsewhere, a bare `{{role}}` is a blank for the model to fill in.
    is_a_script |= tag.name in _RISUS and (risu or bool(tag.arguments))
    return "left out" if is_a_script or _is_known(tag.name) else "text"


def _is_known(name: str) -> bool:
    # The last are Tavern Helper's.
    is_theirs = name.startswith("instruct") or (name.startswith(("get", "format")) and name.endswith("variable"))
    return name in _NOT_RUN or is_theirs or _takes(name) is not None


def _takes(name: str) -> range | None:
    is_function = name in FUNCTIONS or name in variables.SPELLINGS
    return _ARGUMENTS[name] if name in _ARGUMENTS else _of_function(name) if is_function else None


@cache
def _of_function(name: str) -> range:
    function = FUNCTIONS.get(name) or (variables.READING | variables.WRITING)[variables.SPELLINGS[name][0]]
    parameters = [*inspect.signature(function).parameters.values()][name not in FUNCTIONS :]
    if any(each.kind is each.VAR_POSITIONAL for each in parameters):
        return range(1, 1 << 30)
    return range(sum(each.default is each.empty for each in parameters), len(parameters) + 1)
