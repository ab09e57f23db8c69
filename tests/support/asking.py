"""The one path to an answer, in one call."""

from svmem.asking import Evidence, Question, answer


def put(model, frames, text, on_text=None, **options):
    return answer(Question(text, **options), Evidence(frames), model, on_text)
