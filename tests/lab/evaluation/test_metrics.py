import pytest

from svmem.lab.evaluation.judge import read_verdict
from svmem.lab.evaluation.letters import chosen_option
from svmem.lab.evaluation.metrics import estimate, summarise
from svmem.lab.evaluation.run import Record


def record(selector, video, question, held, seed=0):
    return Record(selector, 16, seed, "single", video, 10, f"{video}{question}", video, None, (), held)


@pytest.mark.parametrize(
    ("reply", "letter"),
    [
        ("(C)", "C"),
        ("b", "B"),
        ("D. A book", "D"),
        ("Answer: C", "C"),
        ("Best answer: C", "C"),
        ("The answer is **A**.", "A"),
        ("A man opens it, so C", "C"),
        ("a lamp.", "C"),
        ("Answer: none", None),
        ("A man opens it", None),
        ("The answer is B or C", None),
        ("E", None),
        ("", None),
    ],
)
def test_reading_a_letter(reply, letter):
    assert chosen_option(reply, ["A cup", "A key", "A lamp", "A book"]) == (letter and "ABCD".index(letter))


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [("{'pred': 'yes', 'score': 4.8}", True), ('```{"pred": "No"}```', False), ("Yes.", True), ("Not sure", None)],
)
def test_reading_a_verdict(reply, verdict):
    assert read_verdict(reply) is verdict


def test_intervals_resample_clips_not_questions():
    mean, (low, high) = estimate({(video, "s", 1, str(n)): video < "d" for video in "abcdef" for n in range(500)})
    assert mean == 0.5 and high - low > 0.6
    assert estimate({(video, "s", 1, "q"): 1 for video in "abcd"}) == (1, None)


def test_a_few_long_videos_resample_their_questions():
    mean, (low, high) = estimate(
        {(video, "s", at, str(n)): n % 2 for video in "abc" for n in range(12) for at in (1, 2)}
    )
    assert mean == 0.5 and high - low == pytest.approx(1.96 * 2 * 0.5 / 6, abs=0.04)


def test_leads_are_paired_and_seeds_averaged():
    records = []
    for number, video in enumerate("abcdefgh"):
        for question in range(10):
            records.append(record("uniform", video, question, question < number))
            records += [record("reservoir", video, question, question < number + 2 * seed, seed) for seed in (0, 1)]
    (result,) = summarise(records, ["reservoir"])
    assert (result["recall"], result["questions"], result["seeds"]) == (pytest.approx(0.45), 80, 2)
    assert result["recall_interval"][1] - result["recall_interval"][0] > 0.25
    assert result["recall_lead_interval"] == pytest.approx([0.1, 0.1])
