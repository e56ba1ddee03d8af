"""Which model, address and key a setting leads to. Nothing here makes a call."""

import subprocess
import sys
from pathlib import Path

import pytest

from greenroom import InputError
from greenroom.models.choice import ROLES, ModelChoices
from greenroom.models.registry import Models
from greenroom.testing import ScriptedModel

TWO_CHARACTERS = """
[models]
default = "ollama:base"
judge = "builtin"
[characters.odile.models]
reply = "ollama:hers"
[characters.bram.models]
default = "ollama:his"
"""


def chosen(project, role="reply", character=None, flag=None):
    return ModelChoices(project, flag).chain(role, character)[0]


def test_with_no_settings_every_role_is_built_in(project):
    choices = {role: chosen(project(), role) for role in ROLES}
    assert {choice.name for choice in choices.values()} == {"builtin"}
    assert [role for role, choice in choices.items() if choice.entailment] == ["judge", "sentiment"]


@pytest.mark.parametrize(
    ("role", "character", "flag", "expected"),
    [
        ("reply", None, None, "ollama:base"),
        ("reply", "unlisted", None, "ollama:base"),
        ("reply", "odile", None, "ollama:hers"),
        ("sentiment", "odile", None, "ollama:base"),
        ("sentiment", "bram", None, "ollama:his"),
        ("judge", "bram", None, "builtin"),
        ("reply", "odile", "ollama:flag", "ollama:flag"),
        ("journal", "bram", "ollama:flag", "ollama:flag"),
        ("judge", "odile", "ollama:flag", "builtin"),
    ],
)
def test_precedence(project, role, character, flag, expected):
    assert chosen(project(TWO_CHARACTERS), role, character, flag).name == expected


def test_a_table_that_names_a_model_applies_only_to_that_model(project):
    made = project('[models.default]\nmodel = "ollama:a"\ncontext = 512\n[models.reply]\ntemperature = "0.9"')
    own, flagged = chosen(made).options, chosen(made, flag="ollama:b").options
    assert (own.context, own.temperature) == (512, 0.9)
    assert (flagged.context, flagged.temperature) == (None, 0.9)


def test_the_defaults_sampling_does_not_reach_the_judge(project):
    made = project(
        '[models.default]\nmodel = "ollama:a"\nrepeat_penalty = 1.3\ncontext = 512\n[models.judge]\nseed = 4'
    )
    options = chosen(made, "judge").options
    assert (options.repeat_penalty, options.context, options.seed) == (None, 512, 4)


def test_a_fallback_inherits_sampling_but_not_context(project):
    made = project("""[models.reply]
        model = "ollama:a"
        context = 512
        top_p = 0.5
        temperature = 1
        fallback = { model = "ollama:b", temperature = 0, fallback = "builtin" }""")
    _, second, third = ModelChoices(made, None).chain("reply", None)
    assert (second.options.context, second.options.top_p, second.options.temperature) == (None, 0.5, 0)
    assert (second.name, third.name) == ("ollama:b", "builtin")


@pytest.mark.parametrize(
    "name",
    ["builtin", "x.gguf", r"C:\models\x.gguf", "D:/x.GGUF", "~/x.gguf", "~nobody/x.gguf", "Owner/Name-GGUF:Q4_K_M"],
)
def test_a_local_default_leaves_judging_to_the_entailment_model(project, name):
    reply = chosen(project(), flag=name)
    assert (reply.endpoint, reply.entailment) == (None, False)
    assert chosen(project(), "judge", flag=name).entailment


def test_a_local_model_named_as_judge_judges(project):
    assert not chosen(project('[models]\njudge = "x.gguf"'), "judge").entailment


def test_a_file_is_found_from_the_project_but_a_flag_from_here(project, tmp_path):
    made = project('[models]\ndefault = "weights/x.gguf"')
    assert Path(chosen(made).model) == tmp_path.resolve() / "weights" / "x.gguf"
    assert Path(chosen(made, flag="y.gguf").model) == Path.cwd() / "y.gguf"


@pytest.mark.parametrize(
    "name", ["Owner/Name", "Owner/Name/x.gguf", "https://huggingface.co/Owner/Name/blob/main/x.gguf"]
)
def test_a_hub_name_is_passed_on_whole(project, name):
    assert chosen(project(), flag=name).model == name


@pytest.mark.parametrize("name", ["qwen3:8b", "hf.co/Owner/Name:Q4_K_M", "x.gguf"])
def test_ollamas_names_hold_colons_and_slashes(project, name):
    choice = chosen(project(), flag=f"Ollama:{name}")
    assert (choice.endpoint.kind, choice.model, choice.endpoint.concurrency) == ("ollama", name, 1)


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":9000", "http://127.0.0.1:9000"),
        ("box.example", "http://box.example:11434"),
        ("[::1]", "http://[::1]:11434"),
        ("https://box.example/", "https://box.example"),
    ],
)
def test_the_forms_of_ollama_host(project, host, url):
    assert chosen(project(OLLAMA_HOST=host), flag="ollama:m").endpoint.url == url


@pytest.mark.parametrize(
    ("provider", "variable"),
    [
        ("openai", "OPENAI_API_KEY"),
        ("anthropic", "ANTHROPIC_API_KEY"),
        ("gemini", "GEMINI_API_KEY"),
        ("gemini", "GOOGLE_API_KEY"),
        ("openrouter", "OPENROUTER_API_KEY"),
    ],
)
def test_the_usual_key_goes_only_to_the_usual_address(project, provider, variable):
    key = {variable: " made-up\n"}
    assert chosen(project(**key), flag=f"{provider}:m").endpoint.key == "made-up"
    elsewhere = project(f'[providers.{provider}]\nurl = "http://box.example/v1"', **key)
    assert chosen(elsewhere, flag=f"{provider}:m").endpoint.key is None


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ('[models]\ndefault = "olama:x"', "no provider is named 'olama'. Did you mean 'ollama'"),
        ('[models]\njudge = "qwen3:8b"', "ollama:qwen3:8b"),
        ('[models]\nreply = "llama3"', "does not say where the model runs"),
        ('[models]\nreply = "openai:"', "names no model"),
        ('[models]\nreply = "llamacpp:x"', r"needs an address.*\[providers.llamacpp\]"),
        ('[providers.home]\ntimeout = 5\n[models]\nreply = "home:x"', "needs an address"),
        ('[characters.a.models.reply]\nfallback = "nowhere:x"', "no provider is named 'nowhere'"),
        ('[providers.home]\nurl = "localhost:8080"', "should be an address"),
        ('[providers.home]\nurl = "http://localhost:port"', "should be an address"),
        ("[models.reply]\ntemprature = 1", "Did you mean 'temperature'"),
        ('[models.reply]\nthink = "maybe"', "'auto', 'on' or 'off'"),
        ("[limits.player]\ncalls_per_hour = -1", "calls_per_hour"),
    ],
)
def test_a_mistake_shows_at_the_start(project, settings, said):
    with pytest.raises(InputError, match=said):
        Models(project(settings))


@pytest.mark.parametrize("line", ['api_key_env = "sk-made-up"', 'url = "http://me:made-up@box.example"'])
def test_a_key_in_the_settings_is_refused_and_not_repeated(project, line):
    with pytest.raises(InputError) as raised:
        project(f"[providers.home]\n{line}")
    assert "made-up" not in str(raised.value)


def test_a_kind_in_any_case(project):
    assert chosen(project('providers.box.kind = "Ollama"'), flag="box:m").endpoint.kind == "ollama"


def test_overrides_are_checked(project):
    with pytest.raises(InputError, match="Did you mean 'reply'"):
        Models(project(), overrides={"replay": ScriptedModel()})
    with pytest.raises(InputError, match="a str cannot be"):
        Models(project(), overrides={"default": "ollama:x"})


def test_construction_imports_nothing_heavy(project):
    made = project('[models]\ndefault = "anthropic:m"\njudge = "builtin"')
    script = f"""
import sys
from greenroom.models.registry import Models
from greenroom.project.folder import load_project
Models(load_project({str(made.root)!r}))
print(sorted({{"pydantic_ai", "httpx2", "numpy", "onnxruntime"}} & set(sys.modules)))"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.strip() == "[]"
