"""What speech adds on the test split: whether the passages sent hold the evidence, and the default model's accuracy.

python -m benchmarks.speech TRACKS [--recall-only] [--speech-model NAME]

Both runs have the default archive, and the four frames that this model gets.
One has subtitles or Whisper's transcript, and the other neither.
"""

from dataclasses import replace

from benchmarks.archive_holdings import share
from benchmarks.common import parser, scenarios_of
from svmem.lab.evaluation.metrics import differences, estimate, grouped, outcomes
from svmem.lab.evaluation.plan import ARCHIVE, NO_FRAMES, Plan
from svmem.lab.evaluation.run import evaluate
from svmem.lab.evaluation.table import format_lead
from svmem.memory import Settings
from svmem.models.vlm import DEFAULT_MODEL
from svmem.models.vlm.built_in import BuiltInModel


def print_recall(records):
    for track, rows in grouped(records, lambda record: record.track).items():
        spoken = [row for row in rows if row.heard is not None]
        print(f"{track}, speech: {share([row.heard for row in spoken])}")
        for wording, same in grouped(spoken, lambda record: record.wording).items():
            print(f"  {wording}: {share([row.heard for row in same])}")
        for stream, same in grouped(spoken, lambda record: record.stream).items():
            print(f"  {stream}: {sum(row.heard for row in same)} of {len(same)}")
        print(f"{track}, frames: {share([row.held for row in rows if row.held is not None])}")
    print("most words sent:", max(record.words or 0 for record in records), flush=True)


def print_accuracy(name, is_counted, hearing, deaf, blind):
    ours, theirs, guessed = (outcomes(filter(is_counted, records), "accuracy") for records in (hearing, deaf, blind))
    figures = ", ".join(f"{100 * estimate(one)[0]:.1f}" for one in (ours, theirs, guessed))
    lead = format_lead(*estimate(differences(ours, theirs)))
    print(f"{name}, {len(ours)} questions: with speech, without, and with no frames {figures}; lead {lead}")


def main(tracks, recall_only, speech_model):
    scenarios, settings = scenarios_of(tracks, "test", ["lectures", "real"]), Settings.of(speech_model=speech_model)
    plan = Plan(
        (ARCHIVE, NO_FRAMES),
        (BuiltInModel.frames_at_ease,),
        archive=settings.archive,
        speech_model=settings.speech_model,
    )

    def rows(plan, *names):
        by_selector = grouped(evaluate(scenarios, plan), lambda record: record.selector)
        return [by_selector[name] for name in names]

    print_recall(*rows(plan, ARCHIVE))
    if not recall_only:
        plan = replace(plan, model=DEFAULT_MODEL)
        runs = rows(plan, ARCHIVE) + rows(replace(plan, subtitles=False, speech=False), ARCHIVE, NO_FRAMES)
        for where in (("lectures", "real"), ("lectures",), ("real",)):
            for kind in ("speech", "others"):

                def is_counted(record, where=where, kind=kind):
                    return record.track in where and (record.kind == "speech") == (kind == "speech")

                print_accuracy(f"{' and '.join(where)}, {kind}", is_counted, *runs)


if __name__ == "__main__":
    options = parser(__doc__, "tracks")
    options.add_argument("--recall-only", action="store_true")
    options.add_argument("--speech-model")
    main(**vars(options.parse_args()))
