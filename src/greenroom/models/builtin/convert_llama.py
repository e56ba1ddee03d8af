"""Converts a Llama-architecture model from safetensors to a GGUF file of 8 or 4 bits, without torch."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

import gguf
import numpy as np

from greenroom.models.builtin.weights import Floats, Weights
from greenroom.types import JsonObject

_ARCHITECTURES = {"llama": gguf.MODEL_ARCH.LLAMA, "smollm3": gguf.MODEL_ARCH.SMOLLM3}
# These mark the text to train on, and older builds of llama.cpp cannot read them.
_TRAINING_TAG = re.compile(r"\{%-? *(?:end)?generation *-?%\}")


def obstacle(config: JsonObject, tokenizer: JsonObject) -> str | None:
    """Why the model cannot be converted. llama.cpp would run a wrong conversion and write nonsense."""
    if config.get("model_type") not in _ARCHITECTURES:
        return f"its architecture is {config.get('model_type')}, not {' or '.join(_ARCHITECTURES)}"
    rope = config.get("rope_scaling") or config.get("rope_parameters") or {}
    if rope.get("rope_type", rope.get("type", "default")) != "default":
        return "it scales its positions"
    if config.get("attention_bias") or config.get("mlp_bias") or config.get("quantization_config"):
        return "its layers are not plain ones"
    if _splitter(config, tokenizer) is None:
        return "its tokenizer is of an unsupported kind"
    return None


def convert(
    config: JsonObject,
    tokenizer: JsonObject,
    chat_template: str | None,
    files: Sequence[Path],
    target: Path,
    report: Callable[[int, int], None],
    quantization: str = "Q8_0",
) -> None:
    weights = Weights(files)
    known = gguf.get_tensor_name_map(_ARCHITECTURES[config["model_type"]], config["num_hidden_layers"])
    names = {
        name: renamed
        for name in weights.shapes
        if name.endswith(".weight") and (renamed := known.get_name(name, try_suffixes=[".weight"]))
    }
    heads = {"q_proj": config["num_attention_heads"], "k_proj": _key_heads(config)}
    kinds = {name: _kind(name, weights.shapes[name], quantization) for name in names}
    writer = gguf.GGUFWriter(target, config["model_type"])
    try:
        writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{quantization}"])
        _describe_model(writer, config)
        _describe_tokenizer(writer, config, tokenizer)
        if chat_template:
            writer.add_chat_template(_TRAINING_TAG.sub("", chat_template))
        # Declaring every tensor first lets each be written and dropped in turn.
        for name, renamed in names.items():
            shape, kind = weights.shapes[name], kinds[name]
            size = int(np.prod(gguf.quant_shape_to_byte_shape(shape, kind)))
            writer.add_tensor_info(renamed, shape, np.dtype(np.float32), size, raw_dtype=kind)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for done, name in enumerate(names):
            report(done, len(names))
            count = heads.get(name.split(".")[-2])
            blocks = [_interleave(weights[name], count)] if count else weights.blocks(name)
            writer.write_tensor_data(np.concatenate([gguf.quantize(block, kinds[name]) for block in blocks]))
        report(len(names), len(names))
    finally:
        writer.close()


def _kind(name: str, shape: tuple[int, ...], quantization: str) -> gguf.GGMLQuantizationType:
    if len(shape) != 2 or shape[1] % 32:
        return gguf.GGMLQuantizationType.F32
    # The word table also scores every output token, so it suffers most from rounding.
    return gguf.GGMLQuantizationType[quantization if ".layers." in name else "Q8_0"]


def _interleave(rows: Floats, heads: int) -> Floats:
    """Rotary positions pair a head's two halves in the source, and neighbouring rows in llama.cpp."""
    return rows.reshape(heads, 2, -1, rows.shape[1]).swapaxes(1, 2).reshape(rows.shape)


def _key_heads(config: JsonObject) -> int:
    return int(config.get("num_key_value_heads") or config["num_attention_heads"])


def _splitter(config: JsonObject, tokenizer: JsonObject) -> str | None:
    """llama.cpp's name for the way that text is cut up before byte-pair encoding."""
    if config["model_type"] == "smollm3":
        return "smaug-bpe"
    first = tokenizer.get("pre_tokenizer") or {}
    steps = tuple(step.get("type") for step in first.get("pretokenizers", [first]))
    return {("Digits", "ByteLevel"): "smollm", ("ByteLevel",): "gpt-2"}.get(steps)


def _describe_model(writer: gguf.GGUFWriter, config: JsonObject) -> None:
    head = config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"]
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(_key_heads(config))
    writer.add_key_length(head)
    writer.add_value_length(head)
    writer.add_rope_dimension_count(head)
    writer.add_rope_freq_base((config.get("rope_parameters") or config).get("rope_theta", 10_000))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_vocab_size(config["vocab_size"])


def _describe_tokenizer(writer: gguf.GGUFWriter, config: JsonObject, tokenizer: JsonObject) -> None:
    tokens = [(f"[PAD{number}]", gguf.TokenType.UNUSED) for number in range(config["vocab_size"])]
    for text, number in tokenizer["model"]["vocab"].items():
        tokens[number] = (text, gguf.TokenType.NORMAL)
    for added in tokenizer.get("added_tokens", []):
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]] = (added["content"], kind)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_splitter(config, tokenizer) or "")
    writer.add_token_list([text for text, _ in tokens])
    writer.add_token_types([kind for _, kind in tokens])
    writer.add_token_merges(
        [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]
    )
    writer.add_add_bos_token(False)
    for setting, add in (("bos_token_id", writer.add_bos_token_id), ("eos_token_id", writer.add_eos_token_id)):
        if (number := config.get(setting)) is not None:
            add(number[-1] if isinstance(number, list) else number)
