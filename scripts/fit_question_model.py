"""Print the two regressions of svmem/lab/training/evidence.py: which frames hold a question, and which are asked about.

python scripts/fit_question_model.py FOOTAGE
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression, PoissonRegressor

from svmem.common.cache import Cache
from svmem.lab.data.dataset import Dataset
from svmem.lab.training.evidence import Frames
from svmem.models.encoder import load_encoder


def main(footage):
    terms, holds, weights, asking, asked = [], [], [], [], []
    for clip, questions in Dataset(footage / "questions-train.jsonl", footage, Cache()).questions.items():
        frames = Frames(clip.observations(load_encoder()))
        rows, shares = np.arange(len(frames.times)), np.zeros(len(frames.times))
        for question in questions:
            for group in question.evidence:
                within = np.any([(first <= frames.times) & (frames.times <= last) for first, last in group], axis=0)
                shares += within / within.sum() / len(question.evidence)
                moments = rows[within][:: 1 + within.sum() // 8]
                others = moments[:, None] != rows
                terms.append(frames.holding_terms(moments, rows)[others])
                holds.append(np.broadcast_to(within, others.shape)[others])
                weights.append(np.full(others.sum(), 1 / others.sum()))
        asking.append(frames.asking_terms(rows, clip.length))
        asked.append(shares)
    holding = LogisticRegression(C=1e4, fit_intercept=False).fit(*map(np.concatenate, (terms, holds, weights)))
    rates = PoissonRegressor(alpha=1e-4, fit_intercept=False, max_iter=1000).fit(*map(np.concatenate, (asking, asked)))
    print("HOLDING =", tuple(holding.coef_[0].round(2).tolist()))
    print("ASKING =", tuple(rates.coef_.round(2).tolist()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
