"""The loopback fake in the formats of Ollama, Anthropic and Gemini."""

import json

from support.fake_openai import FakeOpenAI, token_logprobs


class FakeOllama(FakeOpenAI):
    base = ""
    stream_type = "application/x-ndjson"

    def __init__(self, respond="Hello.", capabilities=("completion",), trained=32768, routes=None):
        about = {"general.architecture": "llama", "llama.context_length": trained}
        shown = {"capabilities": list(capabilities), "model_info": about}
        super().__init__(respond, {"/api/show": shown, **(routes or {})})

    def is_chat(self, path):
        return path == "/api/chat"

    def streams(self, path, body):
        return body.get("stream", True)

    def whole(self, say):
        message = {"role": "assistant", "content": say.text, "thinking": say.reasoning}
        return {**self.ending(say)[0], "message": message, "logprobs": token_logprobs(say)}

    def opening(self, say):
        said = [{"content": "", "thinking": say.reasoning}, *({"content": piece} for piece in say.split())]
        return [{"message": {"role": "assistant", **each}, "done": False} for each in said]

    def ending(self, say):
        counts = {"prompt_eval_count": say.usage[0], "eval_count": say.usage[1]}
        return [{"message": {"role": "assistant", "content": ""}, "done": True, "done_reason": say.finish, **counts}]

    def frame(self, event):
        return json.dumps(event, ensure_ascii=False) + "\n"


class FakeAnthropic(FakeOpenAI):
    base = ""
    cached = 100

    def is_chat(self, path):
        return path == "/v1/messages"

    def whole(self, say):
        thinking = [{"type": "thinking", "thinking": say.reasoning, "signature": "s"}] if say.reasoning else []
        text = [{"type": "text", "text": say.text}] if say.text else []
        usage = {"input_tokens": say.usage[0], "output_tokens": say.usage[1], "cache_read_input_tokens": self.cached}
        message = {"id": "fake", "type": "message", "role": "assistant", "model": "fake", "usage": usage}
        return {**message, "content": thinking + text, "stop_reason": self._stop(say), "stop_sequence": None}

    def opening(self, say):
        events = [{"type": "message_start", "message": {**self.whole(say), "content": [], "stop_reason": None}}]
        for index, block in enumerate(self.whole(say)["content"]):
            kind = block["type"]
            events += [{"type": "content_block_start", "index": index, "content_block": {**block, kind: ""}}]
            for piece in say.split() if kind == "text" else [say.reasoning]:
                delta = {"type": f"{kind}_delta", kind: piece}
                events += [{"type": "content_block_delta", "index": index, "delta": delta}]
            events += [{"type": "content_block_stop", "index": index}, {"type": "ping"}]
        return events

    def ending(self, say):
        delta = {"stop_reason": self._stop(say), "stop_sequence": None}
        usage = {"output_tokens": say.usage[1]}
        return [{"type": "message_delta", "delta": delta, "usage": usage}, {"type": "message_stop"}]

    def frame(self, event):
        return f"event: {event['type']}\n{super().frame(event)}"

    def _stop(self, say):
        return {"stop": "end_turn", "length": "max_tokens", "content_filter": "refusal"}.get(say.finish, say.finish)


class FakeGemini(FakeOpenAI):
    base = ""

    def is_chat(self, path):
        return path.startswith("/v1beta/models/") and path.lower().endswith("generatecontent")

    def streams(self, path, body):
        return ":stream" in path

    def whole(self, say):
        thought = [{"text": say.reasoning, "thought": True}] if say.reasoning else []
        return self._response([*thought, {"text": say.text}], say)

    def opening(self, say):
        thought = [{"text": say.reasoning, "thought": True}] if say.reasoning else []
        return [self._response([part]) for part in [*thought, *({"text": piece} for piece in say.split())]]

    def ending(self, say):
        return [self._response([], say)]

    def frame(self, event):
        return json.dumps({"error": event["error"]}) + "\n" if "error" in event else super().frame(event)

    def _response(self, parts, ended=None):
        candidate = {"content": {"role": "model", "parts": parts}}
        if not ended:
            return {"candidates": [candidate], "modelVersion": "fake"}
        finish = {"stop": "STOP", "length": "MAX_TOKENS", "content_filter": "SAFETY"}.get(ended.finish, ended.finish)
        usage = {"promptTokenCount": ended.usage[0], "candidatesTokenCount": ended.usage[1]}
        return {"candidates": [{**candidate, "finishReason": finish}], "usageMetadata": usage, "modelVersion": "fake"}
