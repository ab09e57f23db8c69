"""Fit the constants of src/svmem/asking/speech_ranking.py on the training split, and print what they give.

python -m benchmarks.fit_speech TRACKS

Passages and frames share one softmax, in which the frames' weights stay as they are. speech-train.jsonl adds
model-written questions, each on a piece of a transcript that was drawn at random.
"""

from collections import defaultdict

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from benchmarks.archive_holdings import replays, share
from benchmarks.common import parser
from svmem.asking.ranking import Matches, typical
from svmem.asking.speech_ranking import SUPPORT, WEIGHTS, SpeechMatches

SHARE_OF_HOPELESS_QUESTIONS = 0.02
# The questions avoid the speaker's words, which users do not. This holds the words' weights near those of frames.
PRIOR = {"words": (0.16, 0.05), "all_words": (9.6, 1)}
ABSENT_THINGS_LET_THROUGH = 0.1


def fit_ranking(cases):
    """Questions on what was said weigh as much in all as those on what was shown."""
    is_shown = [is_right[: len(frames)].any() for frames, _, is_right in cases]
    weights = [len(cases) / 2 / is_shown.count(kind) for kind in is_shown]

    def loss(parameters):
        named = dict(zip(WEIGHTS, parameters, strict=True))
        total = sum(((named[name] - mean) / spread) ** 2 / 2 for name, (mean, spread) in PRIOR.items())
        for weight, (frames, terms, is_right) in zip(weights, cases, strict=True):
            chances = softmax(np.concatenate([frames - typical(frames), terms @ parameters]))
            total -= weight * np.log(chances[is_right].sum() + SHARE_OF_HOPELESS_QUESTIONS * is_right.mean())
        return total

    return dict(zip(WEIGHTS, minimize(loss, list(WEIGHTS.values())).x.round(2).tolist(), strict=True))


def fit_support(signs):
    said, absent = (np.array(signs[kind])[:, 1:] for kind in ("speech", "absent"))
    (slopes,) = LogisticRegression(C=300).fit([*said, *absent], [1] * len(said) + [0] * len(absent)).coef_
    bias = -np.quantile(absent @ slopes, 1 - ABSENT_THINGS_LET_THROUGH)
    return dict(zip(SUPPORT, np.append(bias, slopes).round(2).tolist(), strict=True))


def gather(played):
    cases, signs, outcomes = [], defaultdict(list), defaultdict(list)
    for scenario, replay in played:
        (state,), passages = replay.states.values(), replay.passages
        for ask in (ask for ask in scenario.asks if passages and ask.question.kind != "slide"):
            evidence, kind = replay.evidence(ask, [0], 16), ask.question.kind
            replay.describe(state.moments, passages)
            matches = SpeechMatches.of(ask.question.text, passages)
            signs[kind].append(matches.signs)
            kind = kind if kind in ("speech", "absent") else "other"
            outcomes[f"{kind}: speech is supportive"].append(evidence.spoken.is_supportive)
            outcomes[f"{kind}: speech leads"].append(evidence.spoken.leads)
            outcomes[f"{kind}: over 200 words are sent"].append(
                sum(len(one.text.split()) for one in evidence.spoken.passages) > 200
            )
            if ask.spoken:
                outcomes["speech: the passages hold the evidence"].append(ask.is_said_in(evidence.spoken.passages))
            elif ask.evidence:
                outcomes["other: the frames do"].append(ask.is_held_by(one.time for one in evidence.frames))
            is_right = [bool(ask.evidence) and ask.is_held_by([moment.time]) for moment in state.moments]
            is_right += [bool(ask.spoken) and ask.is_said_in([passage]) for passage in passages]
            if any(is_right):
                terms = np.stack(np.broadcast_arrays(*(getattr(matches, name) for name in WEIGHTS)), axis=1)
                cases.append((Matches.of(ask.question.text, state.moments).scores, terms, np.array(is_right)))
    return cases, signs, outcomes


def main(tracks):
    played = list(replays(tracks, "train", ["lectures", "real"], hears=True))
    WEIGHTS.update(fit_ranking(gather(played)[0]))
    SUPPORT.update(fit_support(gather(played)[1]))
    print(f"WEIGHTS = {WEIGHTS}\nSUPPORT = {SUPPORT}")
    for name, values in sorted(gather(played)[2].items()):
        print(f"{name}: {share(values)}")


if __name__ == "__main__":
    main(**vars(parser(__doc__, "tracks").parse_args()))
