"""Words why the character speaks now: it was addressed, something happened, it is idle, or it was told to begin."""

from greenroom.turn.prompt import Brief


def occasion_notes(brief: Brief, sentiment_info: str, sentiment: float) -> dict[str, str]:
    """`sentiment_info` goes where the template puts it, or else among the other notes."""
    message = brief.message
    idle = bool(message.extras.get("idle"))
    template = {"event": "event", "cue": "idle" if idle else "speak"}.get(message.kind, "chat")
    text, what = " ".join(message.text.split()), message.extras.get("what", "")
    slots = {
        "chat": {},
        "event": {"actor_name": message.speaker, "event_type": what, "event_detail": text.partition(f"{what}: ")[2]},
        "idle": {"topic": text, "environment_info": text},
        "speak": {"direction": text},
    }[template]
    occasion = brief.render(
        template,
        bot_name=brief.macros.char,
        bot_personality=brief.macros.expand(brief.character.personality),
        player_name=brief.macros.user,
        sentiment_info=sentiment_info,
        sentiment_value=f"{round(sentiment, 3):g}" if sentiment_info else "",
        **slots,
    )
    apart = not idle and not brief.prompts.uses(template, "sentiment_info")
    return {"sentiment": sentiment_info if apart else "", "occasion": occasion}
