"""A Whisper model, from its publisher's files: what it makes of one window of sound."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from svmem.errors import ModelError
from svmem.models.graphs.runtime import IN_FLOAT32, compile_once, openvino
from svmem.models.graphs.whisper import build_decoder, build_encoder
from svmem.models.hub import loading, model_file, model_version
from svmem.models.speech.spectrogram import log_mel
from svmem.models.weights import StoredWeights
from svmem.sound import Wave

Logits = NDArray[np.float32]
Decode = Callable[[int], Logits]
"""Takes the next token, and gives the logits of the one after."""

MOST_TOKENS = 232
# Part of the key of the compiled graphs. Raise it whenever they change.
_GRAPH_VERSION = 3
_loading = threading.Lock()


class Whisper:
    def __init__(self, name: str, on_one_core: bool) -> None:
        config = json.loads(model_file(name, "config.json").read_bytes())
        if config.get("model_type") != "whisper":
            raise ModelError(f"{name} is not a Whisper model")
        generation = json.loads(model_file(name, "generation_config.json").read_bytes())
        self.tokenizer = Tokenizer.from_file(str(model_file(name, "tokenizer.json")))
        self.start, self.end = generation["decoder_start_token_id"], generation["eos_token_id"]
        self.no_speech, self.time_zero = (generation["no_timestamps_token_id"] + step for step in (-1, 1))
        self.languages: list[int] = sorted(generation.get("lang_to_id", {}).values())
        """Empty for a model of English alone."""
        self.transcribe: int | None = generation.get("task_to_id", {}).get("transcribe")
        self.never = [*generation["suppress_tokens"], *range(self.end + 1, self.time_zero)]

        weights = StoredWeights(name, "model.")
        key, cores = [model_version(name), _GRAPH_VERSION], {"INFERENCE_NUM_THREADS": 1} if on_one_core else {}
        encoder = compile_once([key, "encoder"], lambda: build_encoder(config, weights), options=cores)
        # In bfloat16, all the keys and values would be converted again for each token.
        exact = cores | IN_FLOAT32
        decoder = compile_once([key, "decoder"], lambda: build_decoder(config, weights, MOST_TOKENS), options=exact)
        self._encoder, self._decoder = encoder.create_infer_request(), decoder.create_infer_request()
        self._bands, self._lock = config["num_mel_bins"], threading.Lock()

        count = len(encoder.outputs)
        self._past = np.zeros((count, *decoder.inputs[-1].shape), np.float32)
        for number, past in enumerate(self._past):
            self._decoder.set_input_tensor(2 + count + number, openvino.Tensor(past, shared_memory=True))

    @contextmanager
    def hearing(self, wave: Wave) -> Iterator[Decode]:
        """Other threads wait meanwhile."""
        place = 0

        def decode(token: int) -> Logits:
            nonlocal place
            inputs = [np.full((1, 1), number, np.int32) for number in (token, place)]
            logits, own = self._decoder.infer(inputs, share_outputs=True).to_tuple()
            self._past[:, 0, :, place] = own[:, :, 0]
            place += 1
            return logits.flatten()

        with self._lock:
            self._encoder.infer([log_mel(wave, self._bands)[None]], share_outputs=True)
            for number, tensor in enumerate(self._encoder.output_tensors):
                self._decoder.set_input_tensor(2 + number, tensor)
            yield decode


def load_whisper(name: str, on_one_core: bool = False) -> Whisper:
    """One core leaves the others to a live picture."""
    with _loading:
        return _loaded(name, on_one_core)


@cache
def _loaded(name: str, on_one_core: bool) -> Whisper:
    with loading("speech model", name):
        return Whisper(name, on_one_core)
