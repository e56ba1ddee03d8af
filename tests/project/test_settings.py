import pytest

import greenroom
from greenroom import InputError
from greenroom.testing import ScriptedModel

from support.fake_openai import FakeOpenAI
from support.projects import served_by, write_project


async def open_and_close(folder, settings=None):
    async with greenroom.open(folder, settings=settings, models={"default": ScriptedModel()}):
        pass


async def test_arguments_win_over_the_environment_then_dotenv_then_the_file(tmp_path, monkeypatch):
    names = ("preamble", "vars_heading", "scenarios_heading")
    toml = "[scenario]\nfrequency = '4'\n" + "".join(f'{name} = "file"\n' for name in names)
    dotenv = "".join(f"GREENROOM_SCENARIO__{name.upper()}=dotenv\r\n" for name in names)
    for name in names[:2]:
        monkeypatch.setenv(f"GREENROOM_SCENARIO__{name.upper()}", "environment")
    with FakeOpenAI("Aye.") as server:
        toml += "[recall]\nenabled = false\n" + served_by(server).replace(
            "[models]", 'api_key_env = "HOME_KEY"\n[models]'
        )
        write_project(tmp_path, toml, files={".env": (dotenv + "HOME_KEY=a$b").encode("utf-16")})
        async with greenroom.open(
            tmp_path, settings={"scenario": {"preamble": "argument"}}, background=False
        ) as engine:
            await engine.send("Hello.", player="Ann")
            project = engine.project
    assert [getattr(project.settings.scenario, name) for name in (*names, "frequency")] == [
        "argument",
        "environment",
        "dotenv",
        4,
    ]
    assert server.headers[-1]["authorization"] == "Bearer a$b"
    assert "a$b" not in repr(project)


async def test_without_a_project_here_the_example_keeps_its_data_in_the_users_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with greenroom.open(models={"default": ScriptedModel()}, background=False) as engine:
        assert (engine.folder, engine.project.data) == (None, tmp_path / "user-data" / "example")
        assert engine.characters.ids() == ["maren"]
    with pytest.raises(InputError, match="greenroom init"):
        await open_and_close(tmp_path)


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("[sentiment]\n\nstpe = 0.1", r"toml:3: sentiment\.stpe: there is no such setting\. Did you mean 'step'"),
        ('[discord]\ntoken = "abc"', r"toml:2: .*goes in \.env.*DISCORD_TOKEN"),
        ("[sentimnet]", r"toml:1: .*Did you mean 'sentiment'"),
        ("[sentiment]\nstep = 7", r"toml:2: sentiment\.step: should be less than or equal to 1, not 7"),
        ("[scenario]\npreamble = hello", "toml:2: not valid TOML"),
        ("[scenario]\nfrequency =\xa02", "toml:2: .*no-break"),
        ("[scenario]\npreamble = “hello”", "toml:2: .*curly"),
        ("```toml\n[scenario]\n```", "toml:1: .*Remove the lines of ```"),
        ("sentiment = true", "should be a table"),
        ('[sentiment]\nprompt = "{mood}"', r"no slot \{mood\}.*\{sentiment_value\}"),
    ],
)
async def test_a_broken_setting_is_named(tmp_path, toml, message):
    with pytest.raises(InputError, match=message):
        await open_and_close(write_project(tmp_path, toml))


async def test_a_mistake_in_an_argument_is_not_blamed_on_the_file(tmp_path):
    with pytest.raises(InputError, match=r"^the argument `settings`: sentiment\.stpe"):
        await open_and_close(write_project(tmp_path, "[sentiment]\nstep = 0.2"), {"sentiment": {"stpe": 0.1}})
    with pytest.raises(InputError, match=r"toml:2: sentiment\.stpe"):
        await open_and_close(write_project(tmp_path, "[sentiment]\nstpe = 0.2"), {"sentiment": {"step": 0.1}})


async def test_settings_are_taken_as_meant(open_engine):
    toml = '[providers.home]\nkind = " Ollama"\ntimeout = ""\n[recall]\nenabled = "false"\ntokens = "30"\n'
    own = 'mind = "DEEP"\nactions = "doEmote"\nfallback_line = 404'
    settings = (await open_engine(ScriptedModel(), toml, settings=own)).project.settings
    home, odile = settings.providers["home"], settings.characters["odile"]
    assert (home.kind, home.timeout, settings.recall.enabled, settings.recall.tokens) == ("ollama", None, False, 30)
    assert (odile.mind, odile.actions, odile.fallback_line) == ("deep", ("doEmote",), "404")


async def test_a_broken_line_of_keys_is_named_but_not_quoted(tmp_path):
    write_project(tmp_path, files={".env": "A_KEY=1\n\n\nHOME_KEY: hunter2\n"})
    with pytest.raises(InputError, match=r"\.env:4: this line should be NAME=value") as refusal:
        await open_and_close(tmp_path)
    assert "hunter2" not in str(refusal.value)


async def test_a_broken_variable_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("GREENROOM_SENTIMENT__STEP", "large")
    with pytest.raises(InputError, match="GREENROOM_SENTIMENT__STEP"):
        await open_and_close(write_project(tmp_path))


@pytest.mark.parametrize(
    "keys",
    ["GREENROOM_A__B=" + "[" * 3000, "\n".join(f"GREENROOM_{'A__' * 3000}{last}=1" for last in "BC")],
    ids=["value", "name"],
)
async def test_a_variable_nested_without_end_is_refused(tmp_path, keys):
    with pytest.raises(InputError, match="no such setting"):
        await open_and_close(write_project(tmp_path, files={".env": keys}))


async def test_a_prompt_file_with_an_unknown_name_is_refused(tmp_path):
    with pytest.raises(InputError, match="Did you mean 'system'"):
        await open_and_close(write_project(tmp_path, files={"prompts/sytem.md": "Be good."}))


async def test_a_nul_in_a_prompt_file_is_dropped(open_engine):
    model = ScriptedModel()
    engine = await open_engine(model, files={"prompts/system.md": "Be good.\0\n"})
    await engine.send("Hello.", player="Ann")
    assert model.sent()[0].messages[0].text.partition("\n\n")[0] == "Be good."
    assert "\0" not in model.prompts()[0]
