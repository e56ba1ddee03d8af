"""Small requests for tests of the models."""

from greenroom import PromptMessage, Request

CHAT = (
    PromptMessage("system", "You are Odile."),
    PromptMessage("user", "Hello."),
    PromptMessage("assistant", "Evening."),
    PromptMessage("user", "A crossing, please."),
)
SCHEMA = {
    "type": "object",
    "properties": {"text": {"type": "string"}},
    "required": ["text"],
    "additionalProperties": False,
}
REPLY = Request("reply", CHAT, stable=3)


def saying(text, role="reply"):
    return Request(role, (PromptMessage("user", text),))


def last_said(body):
    return body["messages"][-1]["content"]
