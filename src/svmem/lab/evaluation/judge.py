"""A text model's verdict on an open answer."""

import re

from svmem.common.cache import Cache
from svmem.lab.data.question import LabelledQuestion

_PROMPT = """Decide whether a predicted answer to a question about a video agrees in meaning with the right answer. \
Synonyms and paraphrase count as agreement.

Question: {question}
Right answer: {answer}
Predicted answer: {prediction}

Reply with only a Python dictionary. Its key 'pred' is 'yes' or 'no', \
and its key 'score' rates the agreement from 0 to 5."""


class Judge:
    def __init__(self, url: str, name: str | None, timeout: float) -> None:
        from svmem.models.vlm.remote import RemoteModel

        self._model = RemoteModel(url, name, timeout, key_variable="SVMEM_JUDGE_API_KEY")

    def agrees(self, question: LabelledQuestion, prediction: str, cache: Cache) -> bool | None:
        """None if its reply holds no verdict."""
        prompt = _PROMPT.format(question=question.text, answer=question.answer, prediction=prediction)
        model = self._model
        key = [model.base_url, model.name, prompt]
        return read_verdict(
            cache.remember_json("rulings", key, lambda: model.reply([prompt], 64).checked(model.name).text)
        )


def read_verdict(reply: str) -> bool | None:
    found = re.findall(r"""(?:pred['"]?\s*[:=]\s*['"]?|^\W*)(yes|no)\b""", reply.lower())
    return found[0] == "yes" if len(set(found)) == 1 else None
