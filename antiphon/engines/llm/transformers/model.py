"""A network of the transformers library, and each call's cache in it."""

import inspect
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers

from antiphon.engines.kind import Machine
from antiphon.engines.llm.stepwise import MAX_CONTEXT
from antiphon.engines.llm.stepwise.chat import Model
from antiphon.engines.llm.stepwise.prompt import Template
from antiphon.engines.llm.stepwise.steps import Cache, Logits
from antiphon.engines.models.torch_setup import prepare_torch
from antiphon.errors import ModelError

_SAFELY = {"local_files_only": True, "trust_remote_code": False}
_REWINDABLE = {"full_attention", "sliding_attention", "chunked_attention"}
_RECURRENT = "it has layers whose state cannot be rewound; run it in a server, and give --llm its URL"


def load(folder: Path, machine: Machine) -> Model:
    place = prepare_torch(machine.device, machine.threads)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    precision = torch.float32 if place == "cpu" else "auto"
    network = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=precision, **_SAFELY).to(place)
    config = network.config.get_text_config()
    if not _REWINDABLE.issuperset(getattr(config, "layer_types", None) or ()):
        raise ModelError(_RECURRENT)
    with tempfile.TemporaryDirectory() as saved:  # in one form, whichever it was published in
        transformers.AutoTokenizer.from_pretrained(folder, **_SAFELY).save_pretrained(saved)
        template = Template(Path(saved), network.generation_config.eos_token_id)
    context = getattr(config, "max_position_embeddings", MAX_CONTEXT)
    return Model(template, lambda _: GrowingCache(network), context, machine.history_tokens)


class GrowingCache(Cache):
    def __init__(self, network: Any) -> None:
        super().__init__()
        self._network = network
        # The library is renaming this model by model, and passes over a keyword that it does not know.
        self._keyword = "cache" if "cache" in inspect.signature(network.forward).parameters else "past_key_values"
        self._past = transformers.DynamicCache()  # given no configuration, it keeps even what has left a sliding window

    def run(self, new: Sequence[int]) -> Logits:
        for layer in self._past.layers:  # each by itself, since a pass that failed leaves them uneven
            if surplus := layer.get_seq_length() - len(self.tokens):
                layer.crop(-surplus)
        tokens = torch.tensor([new], device=self._network.device)
        output = self._network(input_ids=tokens, use_cache=True, **{self._keyword: self._past})
        if self._past.get_seq_length() != len(self.tokens) + len(new):  # it keeps a state of another kind
            raise ModelError(_RECURRENT)
        logits: Logits = output.logits[0, -1].float().cpu().numpy()
        return logits
