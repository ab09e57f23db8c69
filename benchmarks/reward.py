"""One GRPO group's reward (32 new frame sets, 4 questions, K = 16) against a plain call for each rollout and question.

python -m benchmarks.reward FOOTAGE
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import torch

from benchmarks.common import dataset, parser, report, timed
from svmem.asking.prompt import build_prompt
from svmem.common.cache import Cache
from svmem.lab.training.recipe import Grpo
from svmem.lab.training.reward import load_reward_model, vlm_reward
from svmem.lab.workers import IN_PROCESS
from svmem.models.hardware import resolve_device
from svmem.models.vlm.torch_model import TorchModel

ROLLOUTS, QUESTIONS, CAPACITY, POOL, PLAIN_CALLS = 32, 4, 16, 32, 3


@torch.inference_mode()
def plain_call(model, frames, question):
    parts = build_prompt(frames, question.text)
    inputs = model.chat(f"{model.chat.render(parts)} {question.answer}", parts[1::2])
    model.network(**inputs.to(model.device, model.precision), logits_to_keep=16).logits.log_softmax(-1).cpu()


def main(footage):
    name, random = Grpo().model, np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        scenarios = dataset(footage, "train", Cache(Path(folder))).single_scenarios()
        scenario = next(
            scenario for scenario in scenarios if scenario.length >= POOL and len(scenario.asks) >= QUESTIONS
        )
        memories = np.sort([random.permutation(POOL)[:CAPACITY] for _ in range(ROLLOUTS + 1)]).astype(float)
        reward = partial(vlm_reward, name, "auto", "words", IN_PROCESS, scenario, scenario.asks[:QUESTIONS])
        load_reward_model(name, "auto").prepare(scenario, range(POOL))
        reward(memories[:1])  # both sides are timed warm
        ours = timed(lambda: reward(memories[1:]))

        plain = TorchModel(name, resolve_device())
        frames = scenario.pictures(memories[1].tolist())
        plain_call(plain, frames[:1], scenario.asks[0].question)
        calls = [timed(partial(plain_call, plain, frames, ask.question)) for ask in scenario.asks[:PLAIN_CALLS]]
    report("plain calls / our group", [seconds * ROLLOUTS * QUESTIONS for seconds in calls], [ours] * PLAIN_CALLS)


if __name__ == "__main__":
    main(parser(__doc__).parse_args().footage)
