"""Actions: the model proposes a command, and code decides whether it is allowed and well formed."""

from greenroom.replies.actions.checking import REPEAT, permitted, validate
from greenroom.replies.actions.declaring import declared_actions, from_request
from greenroom.replies.actions.describing import describe, in_words
from greenroom.replies.actions.functions import action, lookup, perform
from greenroom.replies.actions.json_schema import JUST_TALK, NO_DEED, decision_schema
from greenroom.replies.actions.spec import EMOTE, EMOTE_IDS, ActionContext, ActionSpec, fold, with_plain_emotes

__all__ = [
    "EMOTE",
    "EMOTE_IDS",
    "JUST_TALK",
    "NO_DEED",
    "REPEAT",
    "ActionContext",
    "ActionSpec",
    "action",
    "decision_schema",
    "declared_actions",
    "describe",
    "fold",
    "from_request",
    "in_words",
    "lookup",
    "perform",
    "permitted",
    "validate",
    "with_plain_emotes",
]
