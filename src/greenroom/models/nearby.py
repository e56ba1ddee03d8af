"""Looks for model servers on this machine, at their usual ports."""

import asyncio
from dataclasses import dataclass

import httpx2

_SECONDS = 3
_MOST_MODELS = 200
# What usually listens there, the provider that speaks to it, and the address.
USUAL = (
    ("Ollama", "ollama", "http://127.0.0.1:11434"),
    ("KoboldCpp", "koboldcpp", "http://127.0.0.1:5001"),
    ("llama.cpp", "other", "http://127.0.0.1:8080"),
    ("LM Studio", "other", "http://127.0.0.1:1234"),
    ("text-generation-webui or TabbyAPI", "other", "http://127.0.0.1:5000"),
    ("vLLM", "other", "http://127.0.0.1:8000"),
)


@dataclass(frozen=True)
class NearbyServer:
    name: str
    provider: str
    url: str
    models: list[str]


async def find_servers() -> list[NearbyServer]:
    """Each gets one request for its list of models, with no key."""
    async with httpx2.AsyncClient(trust_env=False) as client:
        found = await asyncio.gather(*(_ask(client, *each) for each in USUAL))
    return [each for each in found if each]


async def _ask(client: httpx2.AsyncClient, name: str, provider: str, url: str) -> NearbyServer | None:
    try:
        listed = (await asyncio.wait_for(client.get(f"{url}/v1/models"), _SECONDS)).json()["data"] or []
        return NearbyServer(name, provider, url, [str(each["id"]) for each in listed[:_MOST_MODELS]])
    except (httpx2.HTTPError, TimeoutError, ValueError, LookupError, TypeError):
        return None
