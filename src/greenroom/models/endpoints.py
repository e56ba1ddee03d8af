"""Where a provider's name leads: its address, its key and how much it takes at once."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import urlsplit

from greenroom.errors import InputError, ModelError
from greenroom.project.settings.models import Kind, ProviderSettings, check_url


class _Usual(NamedTuple):
    kind: Kind
    url: str | None
    url_variable: str | None = None
    key_variables: tuple[str, ...] = ()


USUAL = {
    "openai": _Usual("openai", "https://api.openai.com/v1", "OPENAI_BASE_URL", ("OPENAI_API_KEY",)),
    "anthropic": _Usual("anthropic", "https://api.anthropic.com", "ANTHROPIC_BASE_URL", ("ANTHROPIC_API_KEY",)),
    "gemini": _Usual(
        "gemini",
        "https://generativelanguage.googleapis.com",
        "GOOGLE_GEMINI_BASE_URL",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    ),
    "openrouter": _Usual("openai", "https://openrouter.ai/api/v1", "OPENROUTER_BASE_URL", ("OPENROUTER_API_KEY",)),
    "ollama": _Usual("ollama", "http://127.0.0.1:11434", "OLLAMA_HOST"),
    "koboldcpp": _Usual("koboldcpp", "http://127.0.0.1:5001"),
    # Its default port differs from build to build.
    "llamacpp": _Usual("llamacpp", None),
}
_LOCAL_WORKERS = {"ollama": 1, "koboldcpp": 1, "llamacpp": 4}


@dataclass(frozen=True)
class Endpoint:
    name: str
    kind: Kind
    url: str
    timeout: float
    concurrency: int
    queue: int = 64
    key: str | None = field(default=None, repr=False)
    key_variable: str | None = None
    needs_key: bool = False

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def on_this_machine(self) -> bool:
        return self.host in ("localhost", "::1") or self.host.startswith("127.")

    def check_key(self) -> None:
        """A missing key fails the call and not the start, so that a fallback can still answer."""
        if self.needs_key and not self.key:
            raise ModelError(f"The provider '{self.name}' needs a key. Set {self.key_variable}, or put it in .env.")
        if self.key and not (self.key.isascii() and self.key.isprintable()):
            raise ModelError(f"{self.key_variable} holds characters that no key has. Copy the key again.")


def find_endpoint(name: str, settings: ProviderSettings, environment: Mapping[str, str]) -> Endpoint:
    usual = USUAL.get(name)
    if usual is None or settings.kind not in (None, usual.kind):
        usual = USUAL[settings.kind or "openai"]
    # A table that says nothing of where it leads must not send a private chat to OpenAI.
    said_nothing = name not in USUAL and not settings.kind
    url = settings.url or (None if said_nothing else _url_from(usual, environment) or usual.url)
    if url is None:
        raise InputError(f"the provider '{name}' needs an address. Add url = \"http://...\" under [providers.{name}].")
    # The usual key goes only to the usual address.
    at_usual_address = bool(usual.url) and urlsplit(url)[:2] == urlsplit(usual.url or "")[:2]
    variables = usual.key_variables if at_usual_address or not settings.url else ()
    if settings.api_key_env:
        variables = (settings.api_key_env,)
    variable = next((each for each in variables if environment.get(each, "").strip()), next(iter(variables), None))
    return Endpoint(
        name,
        usual.kind,
        url,
        timeout=settings.timeout or (300 if usual.kind in _LOCAL_WORKERS else 60),
        concurrency=settings.concurrency or _LOCAL_WORKERS.get(usual.kind, 8),
        queue=settings.queue,
        key=environment.get(variable, "").strip() or None if variable else None,
        key_variable=variable,
        needs_key=bool(variable) and at_usual_address,
    )


def _url_from(usual: _Usual, environment: Mapping[str, str]) -> str | None:
    url = environment.get(usual.url_variable or "", "").strip()
    if not url:
        return None
    if usual.kind == "ollama":
        # The variable also tells Ollama where to listen, so it is often a bare host, a bare port or 0.0.0.0.
        if "://" not in url:
            host, slash, path = url.partition("/")
            host = "127.0.0.1" + host if host.startswith(":") else host
            url = f"http://{host}{'' if ':' in host.rpartition(']')[2] else ':11434'}{slash}{path}"
        url = url.replace("//0.0.0.0", "//127.0.0.1").replace("//[::]", "//[::1]")
    try:
        return check_url(url)
    except ValueError as error:
        raise InputError(str(error), f"the variable {usual.url_variable}") from None
