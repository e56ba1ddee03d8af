from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from greenroom import InputError, quoting
from greenroom.macros import Macros

MACROS = Macros("Ann", "Odile", texts={"description": "{{char}} rows. {{description}}", "scenario": ""}).with_tables(
    state={"n": 2.0, "on": True}
)


@pytest.mark.parametrize(
    ("text", "expanded"),
    [
        ("{{User}} {{ CHAR }} <bot> <USER>", "Ann Odile Odile Ann"),
        ("a{{// note}}{{comment: x}}{{hidden_key:y}}b", "ab"),
        ("{{reverse:{{user}}}}", "nnA"),
        ("{{random::a,b::a,b}} {{pick:a\\,b}} {{roll:3d1+2}} {{roll:1}}", "a,b a,b 5 1"),
        ("a\n{{trim}}\nb{{newline}}", "ab\n"),
        ("{{state::n}} {{state::on}} [{{state::unset}}]", "2 true []"),
        ("{{description}}", "Odile rows. "),
        ("{{unknown}} {{unknown::{{user}}}} {{{user}}} }} {{", "{{unknown}} {{unknown::Ann}} {Ann} }} {{"),
        ("{{role}} {{max}} [{{model}}]", "{{role}} {{max}} []"),
        ('{{.list = ["\\ud800"]}}({{getvarkey::list::0}})', "()"),
        ("a{{//}}note {{setvar::x::1}}{{///}}b{{.x}}", "ab"),
        ("{{setvar::coins::3}}She has {{getvar::coins}} coins.", "She has 3 coins."),
        ("{{if scenario}}A{{else}}B{{/if}}{{if description}}C{{/if}}{{if !.on}}D{{/if}}", "BC"),
        ("{{if 1}}\n    a\n      b\n{{/if}}|{{#if 1}} a {{/if}}|{{if::0::x}}", "a\n  b| a |"),
        (
            "{{.n += 0.5}}{{.n++}} {{.n > 3}} {{.u || {{.n}}}} {{.n || {{.z++}}}}{{.z}} {{$n ??= 7}}",
            "3.5 true 3.5 3.5 7",
        ),
        ("{{setvarkey::bag::key::1}}{{getvarkey::bag::key}} {{.bag}}", '1 {"key":"1"}'),
        ("\\{\\{user\\}\\} {{#pure}} {{user}} {{/pure}}", "{{user}} {{user}}"),
        ("{{group}}; {{notChar}}; {{char::genitive}}", "Odile; Ann; Odile"),
        ("{{timeDiff::2020-01-01 10:00::2020-01-03 12:00}}", "2 days ago"),
        ("{{? 2+3*4^2}} {{? -(1+2)/2}} {{? $n>=2&&!0}} {{? {{getvar::u}}=0}} {{calc::1/0}}", "50 -1.5 1 1 0"),
        ("{{#if {{equal::{{getvar::u}}::null}}}}a{{#if {{less::2::1}}}}b{{/if}}{{/}}", "a"),
        ("{{#when::n::vis::2}}\na\n{{:else}}\nb\n{{/when}}{{#when::not::1::>::2}}c{{/}}", "ac"),
        ("a{{img::x}}{{button::Go::go}}{{#each [1] as x}}{{slot::x}}{{/each}}{{roll:many}}{{/if}}b", "ab"),
        ("a<% if (x) { %>b<script>go()</script>```<style>c</style>```", "ab```<style>c</style>```"),
    ],
)
def test_expansion(text, expanded):
    assert MACROS.expand(text) == expanded


def test_pick_follows_the_conversation_and_random_the_turn_as_well():
    def outcomes(macro, vary):
        return {Macros("A", "B", **{vary: str(n)}).expand("{{" + macro + ":a,b,c}}") for n in range(40)}

    assert outcomes("pick", "seed") == outcomes("random", "turn") == {"a", "b", "c"}
    assert len(outcomes("pick", "turn")) == 1


def test_depth_is_bounded():
    with pytest.raises(InputError, match="more than 48 deep"):
        MACROS.expand("{{if 1}}" * 5000 + "{{/if}}" * 5000)


@pytest.mark.parametrize(
    ("text", "expanded", "cause"),
    [
        ("{{.x = ab}}" + "{{.x += {{.x}}}}" * 15 + "{{length::{{.x}}}}", "16384", "over 20,000 characters"),
        ("".join(f"{{{{.x{number} = 1}}}}" for number in range(2001)) + "{{.x0}}{{.x2000}}", "1", "2,000 variables"),
    ],
    ids=["size", "count"],
)
def test_variables_are_bounded(text, expanded, cause):
    warnings = []
    assert replace(MACROS, warn=warnings.append).expand(text) == expanded
    assert cause in warnings[0]


def test_growth_is_bounded():
    with pytest.raises(InputError, match="macros expand to more than"):
        Macros("A", "B", texts={"description": "x" * 10_000}).expand("{{description}}" * 1000)


@given(st.lists(st.sampled_from(["{{", "}}", "{", "char", "<BOT>", "roll:6", "::", "//", " "])).map("".join))
def test_names_and_state_are_never_expanded(name):
    expanded = Macros(name, "Odile").with_tables(state={"k": name}).expand("{{user}}|{{state::k}}")
    assert expanded == f"{quoting.speaker(name)}|{name}"
