"""How often `found` is false with the default model: for things that a video lacks, and for the other questions.

python -m benchmarks.support TRACKS [--split train]

On the training split it fits the weights of src/svmem/asking/support.py, without speech. That takes
short questions alone, as a long one describes what it asks about and so is easy.
support-train.jsonl adds model-written ones, `absent` and `brief`.
"""

from collections import Counter, defaultdict
from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold
from sklearn.preprocessing import StandardScaler

from benchmarks.archive_holdings import replays, share
from benchmarks.common import parser
from svmem.asking.support import WEIGHTS
from svmem.lab.data.scores import CachedModel
from svmem.models.vlm import load_model
from svmem.models.vlm.scoring import Query

SHORT_CHARACTERS = 60
TRUE_QUESTIONS_GIVEN_UP = 0.13


def assents(scenario, evidence, cached):
    """What `Lead.assents` gives, by way of the cache."""
    best, lead = evidence.best[0], evidence.lead
    if not best.look.visitor:
        scores = cached.log_probabilities(scenario, [best.time], [Query(check, ("Yes", "No")) for check in lead.checks])
        return [yes - no for yes, no in scores]
    key = [cached.version, scenario.frames_key([best.time]), best.look.visitor, lead.checks]
    closer = scenario.pictures([best.time])[0].close_up(best.look.visitor)
    return scenario.clips[0].cache.remember_json("scores", key, partial(lead.assents, closer, cached.model))


def cases_of(tracks, split, names):
    cached = CachedModel(load_model())
    for scenario, replay in replays(tracks, split, names, hears=split == "test"):
        asks = [ask for ask in scenario.asks if ask.question.kind != "slide"]
        if split == "train":
            asks = [ask for ask in asks if len(ask.question.text) < SHORT_CHARACTERS and ask.question.kind != "speech"]
        found = [(ask.question.kind, replay.evidence(ask, [0], cached.model.frames_at_ease)) for ask in asks]
        cached.prepare(scenario, {one.best[0].time for _, one in found if one.lead and not one.best[0].look.visitor})
        for kind, evidence in found:
            lead = None if evidence.spoken.is_supportive else evidence.lead
            yield scenario, kind, lead, lead and assents(scenario, evidence, cached)


def fit(cases):
    """Each track weighs the same, and so do its absent questions and its others."""
    scenarios, kinds, leads, leanings = zip(*(case for case in cases if case[2]), strict=True)
    signs = np.array([list(lead.signs(odds).values())[1:] for lead, odds in zip(leads, leanings, strict=True)])
    is_there = np.array(kinds) != "absent"
    cells = [(scenario.track, there) for scenario, there in zip(scenarios, is_there, strict=True)]
    weights, scaler = np.array([50 / Counter(cells)[cell] for cell in cells]), StandardScaler().fit(signs)

    def fitted(rows):
        model = LogisticRegression().fit(scaler.transform(signs[rows]), is_there[rows], weights[rows])
        slopes = model.coef_[0] / scaler.scale_
        return np.append(-np.quantile((signs[rows] @ slopes)[is_there[rows]], TRUE_QUESTIONS_GIVEN_UP), slopes)

    refused = np.zeros(len(signs), bool)
    for inside, outside in GroupKFold(7).split(signs, groups=[scenario.id for scenario in scenarios]):
        bias, *slopes = fitted(inside)
        refused[outside] = signs[outside] @ slopes + bias < 0
    print("WEIGHTS =", dict(zip(WEIGHTS, fitted(slice(None)).round(2).tolist(), strict=True)))
    print(f"not found, in cross-validation: absent {share(refused[~is_there])}, others {share(refused[is_there])}")


def main(tracks, split, names):
    cases, refused = list(cases_of(tracks, split, names.split(","))), defaultdict(list)
    if split == "train":
        fit(cases)
    for scenario, kind, lead, odds in cases:
        refused[kind if kind in ("absent", "speech") else scenario.track].append(bool(lead and not lead.holds(odds)))
    for name, outcomes in refused.items():
        print(f"not found, {name}: {share(outcomes)}")


if __name__ == "__main__":
    options = parser(__doc__, "tracks")
    options.add_argument("--split", default="test", choices=["train", "test"])
    options.add_argument("--tracks", dest="names", default="single,lectures,doors,real")
    main(**vars(options.parse_args()))
