"""Turns what a user calls a chat model into a GGUF file on disk."""

import json
import re
from functools import partial
from pathlib import Path

from greenroom.errors import ModelError
from greenroom.models.builtin.hub import HubError, Repository
from greenroom.models.builtin.work import Work, make_once

DEFAULT = "Qwen/Qwen2.5-1.5B-Instruct-GGUF"
DEFAULT_FILE = "qwen2.5-1.5b-instruct-q4_k_m.gguf"
FALLBACK = "HuggingFaceTB/SmolLM2-135M-Instruct"

_HUB_NAME = re.compile(r"(?:(?:https://)?(?:huggingface|hf)\.co/)?(\w[\w.-]*/\w[\w.-]*)(?::([\w.-]+)|/(.+))?/?")
_SHARD = re.compile(r"-(\d{5})-of-(\d{5})\.gguf$")
_PREFERRED = ("Q4_K_M", "Q4_K_S", "Q5_K_M", "Q4_0", "Q6_K", "Q8_0")
_QUICK_SECONDS = 2
_PATIENT_SECONDS = 10


def fetch(model: str | None, folder: Path, work: Work) -> Path:
    if model is None:
        return _default(folder, work)
    path = Path(model).expanduser()
    if path.is_file():
        return path.resolve()
    named = _HUB_NAME.fullmatch(model.removesuffix("?download=true"))
    if not named or named[1].lower().endswith(".gguf") or path.is_dir():
        cause = "is a folder" if path.is_dir() else "is neither a file here nor a name on Hugging Face"
        raise ModelError(f"The model '{model}' {cause}. Give the path of a GGUF file, or a name such as {DEFAULT}.")
    repository = Repository(named[1], folder)
    if named[3]:
        return _download(repository, re.sub("^(blob|resolve)/main/", "", named[3]), work)
    return _from_hub(repository, named[2], work)


def _default(folder: Path, work: Work) -> Path:
    default, fallback = Repository(DEFAULT, folder), Repository(FALLBACK, folder)
    seconds = _QUICK_SECONDS if _converted(fallback).exists() else _PATIENT_SECONDS
    try:
        if (default.home / DEFAULT_FILE).exists() or default.offers(DEFAULT_FILE, seconds):
            return default.download(DEFAULT_FILE, work)
    except HubError:
        pass
    try:
        file = _from_hub(fallback, None, work)
    except HubError as error:
        raise ModelError(
            f"There is no chat model on this computer yet. {error} "
            "Or choose a model that you have, with --model FILE.gguf or --model PROVIDER:MODEL."
        ) from None
    work.progress.notice(
        "The default chat model (Qwen2.5-1.5B) could not be downloaded, so replies come from SmolLM2-135M. "
        "It is only a demo: expect it to ramble. For better replies, add --model with a GGUF file, "
        "a Hugging Face name, or a provider's model such as ollama:NAME."
    )
    return file


def _from_hub(repository: Repository, quantization: str | None, work: Work) -> Path:
    here = [file.relative_to(repository.home).as_posix() for file in repository.home.rglob("*.gguf")]
    if chosen := _choose(here, quantization):
        return _download(repository, chosen, work)
    files = repository.files()
    if chosen := _choose(files, quantization):
        return _download(repository, chosen, work)
    if offered := _models(files):
        raise ModelError(f"{repository.name} has no {quantization} file. Name one of these: {', '.join(offered)}.")
    if quantization and quantization.upper() != "Q8_0":
        raise ModelError(f"{repository.name} has no GGUF files to choose from. Leave out ':{quantization}'.")
    return _convert(repository, files, work)


def _models(files: list[str]) -> list[str]:
    """Without vision adapters, and with a split model named by its first part."""
    return sorted(
        file
        for file in files
        if file.endswith(".gguf")
        and not re.search("mmproj|imatrix\\.gguf", file)
        and (not (shard := _SHARD.search(file)) or int(shard[1]) == 1)
    )


def _choose(files: list[str], quantization: str | None) -> str | None:
    models = _models(files)
    for wanted in [quantization] if quantization else _PREFERRED:
        for file in models:
            if re.search(rf"(?<![a-z0-9]){re.escape(wanted)}(?!\w)", file, re.I):
                return file
    return models[0] if models and not quantization else None


def _download(repository: Repository, file: str, work: Work) -> Path:
    if not file.lower().endswith(".gguf"):
        raise ModelError(f"'{file}' is not a GGUF file. Name one that is, or just the model: {repository.name}.")
    if not (shard := _SHARD.search(file)):
        return repository.download(file, work)
    parts = [f"{file[: shard.start()]}-{number:05}-of-{shard[2]}.gguf" for number in range(1, int(shard[2]) + 1)]
    return min(repository.download(part, work) for part in parts)


def _converted(repository: Repository) -> Path:
    return repository.home / f"{repository.home.name}-Q8_0.gguf"


def _convert(repository: Repository, files: list[str], work: Work) -> Path:
    from greenroom.models.builtin import convert_llama

    tensors = [file for file in files if re.fullmatch(r"model[\w-]*\.safetensors", file)]
    fetched: list[Path] = []

    def get(file: str) -> Path:
        fetched.append(repository.download(file, work))
        return fetched[-1]

    def make(scratch: Path) -> None:
        if not tensors or not {"config.json", "tokenizer.json", "tokenizer_config.json"} <= set(files):
            raise ValueError("it lacks safetensors weights or a tokenizer")
        config, tokenizer = (json.loads(get(file).read_bytes()) for file in ("config.json", "tokenizer.json"))
        if obstacle := convert_llama.obstacle(config, tokenizer):
            raise ValueError(obstacle)
        template = json.loads(get("tokenizer_config.json").read_bytes()).get("chat_template")
        if "chat_template.jinja" in files:
            template = get("chat_template.jinja").read_text(encoding="utf-8")
        report = partial(work.report, f"Preparing {repository.home.name}")
        convert_llama.convert(config, tokenizer, template, [get(file) for file in tensors], scratch, report)

    try:
        converted = make_once(_converted(repository), make, work)
    except (ValueError, LookupError) as error:
        raise ModelError(
            f"{repository.name} has no GGUF file and cannot be converted: {error}. "
            "Choose a GGUF edition of it; their names usually end in -GGUF."
        ) from None
    for source in fetched:
        source.unlink(missing_ok=True)
    return converted
