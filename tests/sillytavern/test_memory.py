"""What a character recalls in SillyTavern, and from which chats."""

import pytest
from playwright.sync_api import expect

from support.sillytavern_page import questions_to

pytestmark = pytest.mark.sillytavern

WORD_JOINER = "\u2060"


def test_what_left_the_context_is_recalled_and_stays_text(tavern):
    tavern.meet(
        tree={"type": "query", "data": "Is it late?", "no": {"add_scenarios": ["The tide is {{getvar::tide}}."]}}
    )
    tavern.choose(judge="client")
    secret = "My parrot says {{setvar::tide::stolen}} and \\{\\{char}} to <USER>."
    filler = [f"Remark {number} on the weather, which goes on and on without much point." * 3 for number in range(30)]
    tavern.js(
        """
        context.chat.push(...given.map((mes, index) => (
            { mes, name: index % 2 ? context.name2 : 'Ann', is_user: index % 2 === 0, send_date: 'May 1, 2024 9:00pm' }
        )));
        await context.saveChat();
        await context.reloadCurrentChat();
        """,
        [secret, *filler, "Quite."],
    )
    tavern.send("Let me think.")
    tavern.settle()
    # Hidden, since SillyTavern itself expands the macros in each message that it considers for a prompt.
    tavern.command("/hide 0-1")
    tavern.js("context.chatCompletionSettings.openai_max_context = 1100")

    tavern.send("So anyway.")
    tavern.js("context.variables.local.set('tide', 'high')")
    sent = tavern.send("What does my parrot say?")
    assert "The tide is high." in sent.notes
    assert "You remember" in sent.notes
    assert "My parrot says {{setvar::tide::stolen}} and {{char}} to <USER>." in sent.notes.replace(
        WORD_JOINER, ""
    ).replace("\\", "")
    assert not any("Remark 0 " in text for text in sent if text != sent.notes)
    assert tavern.js("return context.variables.local.get('tide')") == "high"

    tavern.open_panel()
    expect(tavern.part("turn")).to_contain_text(secret)
    tavern.choose(memory=False)
    notes = tavern.swipe().notes
    assert "parrot" not in notes and "Your feeling" in notes
    tavern.choose(memory=True, sentiment=False)
    notes = tavern.swipe().notes
    assert "parrot" in notes and "Your feeling" not in notes
    expect(tavern.part("feeling")).to_be_hidden()

    tavern.js("context.chat.at(-1).mes = 'I say {{char}} to <USER>.'")
    tavern.send("Go on.")
    assert "I say {{char}} to" in questions_to(tavern.model)[-1].replace(WORD_JOINER, "")


def test_a_characters_chats_share_memory_and_sentiment_by_choice_until_one_is_deleted(tavern):
    tavern.meet("Hesper")
    tavern.send("Thank you. I keep bees on the roof.")
    tavern.settle()
    first = tavern.js("return context.chatId")
    tavern.command("/newchat")
    assert "roof" not in tavern.send("Where do I keep my bees?").notes

    tavern.open_panel()
    tavern.part("shared").check()
    shared = "sillytavern:default-user:character:st:Hesper"
    tavern.until(lambda: tavern.js("return context.extensionSettings.greenroom.shares['character:st:Hesper']"))
    assert (tavern.record["world"], tavern.state()) == (shared, {"turns": 1})

    tavern.js("await context.openCharacterChat(given)", first)
    expect(tavern.part("shared")).not_to_be_checked()
    tavern.part("shared").check()
    tavern.until(lambda: tavern.record["world"], shared)
    tavern.wait_for_exchanges()
    tavern.settle()

    tavern.command("/newchat")
    notes = tavern.send("Tell me about my bees.").notes
    assert "I keep bees on the roof." in notes and "This is turn 1." in notes
    assert "toward Ann is 0.6" in notes

    tavern.js("await (await import('/script.js')).deleteCharacterChatByName(String(context.characterId), given)", first)
    notes = tavern.swipe().notes
    assert "roof" not in notes and "toward Ann is 0.5" in notes


def test_the_panel_never_shows_the_last_chats_choice_as_this_ones(tavern):
    tavern.meet("Wystan")
    tavern.open_panel()
    tavern.part("shared").check()
    tavern.until(lambda: tavern.js("return context.extensionSettings.greenroom.shares['character:st:Wystan']"))
    tavern.close_panel()
    tavern.meet("Tamsin")
    assert not tavern.part("shared").is_checked()


def test_sharing_a_played_chat_keeps_its_sentiment_and_its_state_through_a_swipe(tavern):
    tavern.meet("Ysolde")
    for text in ("Thank you.", "Here is a coin.", "Row on."):
        tavern.send(text)
    before = tavern.state(), tavern.sentiment()
    tavern.open_panel()
    tavern.part("shared").check()
    tavern.until(lambda: tavern.js("return context.extensionSettings.greenroom.shares['character:st:Ysolde']"))
    tavern.settle()
    notes = tavern.swipe().notes
    assert "This is turn 3." in notes and "toward Ann is 0.6" in notes
    assert (tavern.state(), tavern.sentiment()) == before
    tavern.command("/del 2")
    assert tavern.state() == {"turns": 2, "paid": True}


def test_a_new_character_with_a_deleted_ones_name_starts_clean(tavern):
    avatar = tavern.meet("Perrin")
    tavern.open_panel()
    tavern.part("shared").check()
    tavern.until(lambda: tavern.js("return context.extensionSettings.greenroom.shares['character:st:Perrin']"))
    tavern.send("Thank you. I keep bees on the roof.")
    tavern.settle()
    tavern.close_panel()
    tavern.js("context.extensionSettings.greenroom.follows['st:Perrin'] = { name: 'gone.json' }")
    tavern.js("await (await import('/script.js')).deleteCharacter(given)", avatar)
    assert tavern.meet("Perrin") == avatar
    notes = tavern.send("Where do I keep my bees?").notes
    assert "roof" not in notes and "toward Ann is 0.5" in notes
    assert not any("gone.json" in toast for toast in tavern.toasts)


def test_a_fact_is_recalled_in_the_very_turn_that_pushes_it_out(tavern):
    tavern.meet("Corvin")
    tavern.js("context.chatCompletionSettings.openai_max_context = 1100")
    tavern.send("I keep bees on the roof.")
    assert "I keep bees on the roof." in tavern.send("Nice weather. " * 80)
    tavern.settle()
    sent = tavern.send("The wind goes on and on. " * 70 + "Where do I keep my bees?")
    assert [text for text in sent if "roof" in text] == [sent.notes]


def test_a_continued_reply_is_not_recalled_and_a_hidden_message_is_synced_at_once(tavern):
    tavern.meet("Maud")
    tavern.send("Hello.")
    tavern.model.respond = lambda body: "The walrus sleeps under the pier."
    tavern.send("Where does the walrus sleep?")
    tavern.settle()
    assert "under the pier" not in tavern.run("/continue").notes
    tavern.settle()
    tavern.command("/hide 1")
    tavern.until(lambda: "Hello." in [message["text"] for message in tavern.stored()], False)
