"""What integers cost the default model: its accuracy against its own in float32, from the same frames and words.

python -m benchmarks.integers TRACKS [--split train] [--tracks single,real]

Each question gets up to four frames, at the end of its video. It can be stopped and run again.
"""

from dataclasses import replace
from functools import partial

from benchmarks.common import parser, scenarios_of
from svmem.lab.data.scores import CachedModel, letter_query
from svmem.lab.evaluation.metrics import differences, estimate, grouped, outcomes
from svmem.lab.evaluation.plan import ARCHIVE, Plan
from svmem.lab.evaluation.run import evaluate, narrow
from svmem.lab.evaluation.table import format_lead
from svmem.memory import Settings
from svmem.models.vlm import DEFAULT_MODEL
from svmem.models.vlm.built_in import BuiltInModel


def graded(model, scenario, record):
    question = next(ask.question for ask in scenario.asks if ask.question.id == record.question).after(record.briefing)
    (scores,) = model.log_probabilities(scenario, record.frames, [letter_query(question)])
    choice = scores.index(max(scores))
    return replace(record, reply=question.letters[choice], correct=choice == question.right_option)


def main(tracks, split, names):
    plan = Plan((ARCHIVE,), (BuiltInModel.frames_at_ease,), archive=Settings().archive)
    runs = {CachedModel(BuiltInModel(DEFAULT_MODEL, in_floats, in_float32=True)): [] for in_floats in (False, True)}
    for scenario in narrow(scenarios_of(tracks, split, names.split(",")), (), at_end=True):
        records = [record for record in evaluate([scenario], plan) if record.selector == ARCHIVE]
        for model, results in runs.items():
            model.prepare(scenario, {time for record in records for time in record.frames})
            results += map(partial(graded, model, scenario), records)

    by_track = [{"all": records, **grouped(records, lambda record: record.track)} for records in runs.values()]
    for track in by_track[0]:
        pair = [records[track] for records in by_track]
        ours, exact = (outcomes(records, "accuracy") for records in pair)
        changed = sum(one.reply != other.reply for one, other in zip(*pair, strict=True))
        figures = f"integers {100 * estimate(ours)[0]:.1f}, floats {100 * estimate(exact)[0]:.1f}"
        lead = format_lead(*estimate(differences(ours, exact)))
        print(f"{track}, {len(ours)} questions: {figures}; lead {lead} (target: within 1.5); {changed} answers differ")


if __name__ == "__main__":
    options = parser(__doc__, "tracks")
    options.add_argument("--split", default="test", choices=["train", "test"])
    options.add_argument("--tracks", dest="names", default="single,lectures,real")
    main(**vars(options.parse_args()))
