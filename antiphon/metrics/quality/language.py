"""Replies as language models see them. Each score is a mean over replies."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import torch
import transformers

from antiphon.errors import ModelError, describe
from antiphon.metrics.quality.turns import Exchange


def perplexity(name: str, exchanges: Sequence[Exchange]) -> float:
    tokenizer, model = _load(name, transformers.AutoModelForCausalLM)
    return fmean(_perplexity(model, [tokenizer.bos_token_id], _tokens(tokenizer, each.reply)) for each in exchanges)


def dialogue_perplexity(name: str, exchanges: Sequence[Exchange]) -> float:
    tokenizer, model = _load(name, transformers.AutoModelForCausalLM)

    def turn(text: str) -> list[int]:
        return [*_tokens(tokenizer, text), tokenizer.eos_token_id]

    return fmean(_perplexity(model, turn(each.prompt), turn(each.reply)) for each in exchanges)


def bert_similarity(name: str, exchanges: Sequence[Exchange]) -> float:
    tokenizer, model = _load(name, transformers.AutoModel)
    window = model.config.max_position_embeddings

    def embed(text: str, cut_from: str) -> Any:
        tokenizer.truncation_side = cut_from
        return model(**tokenizer(text, truncation=True, max_length=window, return_tensors="pt"))[0].mean(1)

    def similarity(exchange: Exchange) -> float:
        history = " ".join(exchange.history[-window:])
        return float(torch.cosine_similarity(embed(history, "left"), embed(exchange.reply, "right")))

    return 100 * fmean(map(similarity, exchanges))


def _load(name: str, kind: Any) -> tuple[Any, Any]:
    torch.set_grad_enabled(False)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return transformers.AutoTokenizer.from_pretrained(name), kind.from_pretrained(name, dtype="float32").eval()
    except Exception as error:
        raise ModelError(f"cannot load the model {name}: {describe(error)}") from error


def _tokens(tokenizer: Any, text: str) -> list[int]:
    return list(tokenizer.encode(text, add_special_tokens=False))


def _perplexity(model: Any, given: list[int], scored: list[int]) -> float:
    """Of `scored` alone. What does not fit the model goes from the start of `given` first."""
    window = model.config.max_position_embeddings
    scored = scored[: window - 1]
    logits = model(torch.tensor([(given + scored)[-window:]])).logits[0, -len(scored) - 1 : -1]
    return math.exp(torch.nn.functional.cross_entropy(logits, torch.tensor(scored)))
