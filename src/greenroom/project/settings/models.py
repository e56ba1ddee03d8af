"""`[providers.NAME]`, `[models]` and `[limits]`."""

from typing import Literal

from pydantic import Field

from greenroom.project.settings.section import Section


class ProviderSettings(Section):
    kind: Literal["openai", "anthropic", "gemini", "ollama", "koboldcpp", "llamacpp"] = "openai"
    url: str | None = None
    api_key_env: str | None = None
    timeout: float = Field(default=60, gt=0)
    concurrency: int | None = Field(default=None, ge=1)


class ModelSettings(Section):
    """Which model does each job. It is also the shape of `[characters.ID.models]`."""

    default: str | None = None
    reply: str | None = None
    judge: str | None = None
    sentiment: str | None = None


class LimitSettings(Section):
    """Optional caps on calls and tokens."""
