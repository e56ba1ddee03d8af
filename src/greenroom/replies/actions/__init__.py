"""Actions: the model proposes a command, and code decides whether it is allowed and well formed."""

from greenroom.replies.actions.builtin import EMOTE_IDS
from greenroom.replies.actions.checking import permitted, validate
from greenroom.replies.actions.declaring import declared_actions, from_request
from greenroom.replies.actions.describing import describe
from greenroom.replies.actions.functions import action, perform
from greenroom.replies.actions.json_schema import reply_schema
from greenroom.replies.actions.spec import ActionContext, ActionSpec

__all__ = [
    "EMOTE_IDS",
    "ActionContext",
    "ActionSpec",
    "action",
    "declared_actions",
    "describe",
    "from_request",
    "perform",
    "permitted",
    "reply_schema",
    "validate",
]
