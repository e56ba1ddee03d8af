"""Where a provider's name leads: its address, its key and how much it takes at once."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from greenroom.errors import InputError, ModelError
from greenroom.project.settings.models import PROVIDERS, ProviderDefaults, ProviderSettings, check_url


@dataclass(frozen=True)
class Endpoint:
    name: str
    kind: str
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
    usual = PROVIDERS.get(name)
    if usual is None or settings.kind not in (None, usual.kind):
        usual = PROVIDERS[settings.kind or "openai"]
    # A table that says nothing of where it leads must not send a private chat to OpenAI.
    said_nothing = name not in PROVIDERS and not settings.kind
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
        timeout=settings.timeout or (300 if usual.local else 60),
        concurrency=settings.concurrency or usual.concurrency,
        queue=settings.queue,
        key=environment.get(variable, "").strip() or None if variable else None,
        key_variable=variable,
        needs_key=bool(variable) and at_usual_address,
    )


def _url_from(usual: ProviderDefaults, environment: Mapping[str, str]) -> str | None:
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
