"""Stand-ins for hosted models, each with the quirks that its provider documents or its users report."""

WORDS = ["The", " gate", " was", " 47", "."]
ANSWER = "".join(WORDS)


def error(message, status=400, **fields):
    return status, {"error": {"message": message, "type": "invalid_request_error", **fields}}


def reply(body, *, budget, thinking=0, shown=None, words=WORDS, **extra):
    """A model that thinks for so many tokens first. `shown` makes a delta of one thought."""
    thought, said = min(thinking, budget), words[: max(0, budget - thinking)]
    finish = "stop" if said == words else "length"
    usage = {"prompt_tokens": 100 * len(body["messages"][0]["content"]), "completion_tokens": len(said)}
    usage["total_tokens"] = usage["prompt_tokens"] + thought + len(said)
    if not body.get("stream"):
        choice = {"message": {"role": "assistant", "content": "".join(said)}, "finish_reason": finish}
        return 200, {"choices": [choice], "usage": usage, **extra}
    deltas = [shown("Hm. ")] * min(thought, 50) if shown else []
    chunks = [{"choices": [{"delta": delta}]} for delta in deltas + [{"content": word} for word in said]]
    chunks += [{"choices": [{"delta": {}, "finish_reason": finish}]}]
    chunks += [{"choices": [], "usage": usage}] * ("stream_options" in body)
    return 200, iter([*(chunk | extra for chunk in chunks), "[DONE]"])


def openai_reasoning(body):
    if "max_tokens" in body:
        return error("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.", param="max_tokens")
    if body.get("temperature", 1) != 1:
        return error("Unsupported value: 'temperature' does not support 0 with this model.", param="temperature")
    return reply(body, budget=body["max_completion_tokens"], thinking=3000)


def openai_unverified(body):
    if body.get("stream"):
        return error("Your organization must be verified to stream this model.", param="stream")
    if "stream_options" in body:
        return error("The 'stream_options' parameter is only allowed when 'stream' is enabled.")
    return openai_reasoning(body)


def claude(body):
    if "temperature" in body:
        return error("`temperature` is deprecated for this model.")
    return reply(body, budget=body["max_tokens"])


def claude_behind_openrouter(body):
    if "temperature" in body:
        raw = '{"type": "error", "error": {"message": "`temperature` is deprecated for this model."}}'
        return error("Provider returned error", 200, code=400, metadata={"raw": raw, "provider_name": "Anthropic"})
    return reply(body, budget=body["max_tokens"], thinking=500, shown=lambda text: {"reasoning": text})


def ollama(body, context=10**6):
    """It ignores `max_completion_tokens`, and drops the first parts of a message that does not fit."""
    body["messages"][0]["content"] = body["messages"][0]["content"][-context:]
    shown = lambda text: {"content": "", "reasoning": text}  # noqa: E731
    return reply(body, budget=body["max_tokens"], thinking=400, shown=shown, system_fingerprint="fp_ollama")


def gemini(body):
    return reply(body, budget=body["max_tokens"], thinking=900)


def mistral(body):
    if unknown := set(body) & {"max_completion_tokens", "stream_options"}:
        detail = [{"type": "extra_forbidden", "loc": ["body", name], "msg": "Extra inputs"} for name in unknown]
        return 422, {"object": "error", "message": {"detail": detail}}
    return reply(
        body,
        budget=body["max_tokens"],
        thinking=300,
        shown=lambda text: {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": text}]}]},
        words=[[{"type": "text", "text": word}] for word in WORDS],
    )


def vllm_with_a_short_context(body):
    if body["max_tokens"] > 2000:
        message = f"'max_tokens' or 'max_completion_tokens' is too large: {body['max_tokens']}."
        return 400, {"object": "error", "message": message}
    return reply(body, budget=body["max_tokens"], words=["<th", "ink>", *["Hm. "] * 400, "</thi", "nk>\n\n", *WORDS])


PROVIDERS = [
    openai_reasoning,
    openai_unverified,
    claude,
    claude_behind_openrouter,
    ollama,
    gemini,
    mistral,
    vllm_with_a_short_context,
]
