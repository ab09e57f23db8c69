"""The option that a reply chooses. It never guesses."""

import re
from collections.abc import Sequence
from string import ascii_uppercase


def chosen_option(reply: str, options: Sequence[str]) -> int | None:
    text = re.sub(r"<think>.*?</think>|[*_`]", "", reply, flags=re.DOTALL).strip()
    letter = f"([{ascii_uppercase[: len(options)]}])"
    # "A" and "I" before a word are most likely English, not a choice.
    word = rf"(?<![\w'-])(?![AI] (?!(?:is|or|and|because)\b)[a-z]){letter}(?![\w'-])"
    for pattern in (
        rf"(?i:^\(?{letter}[.)]?$)",
        rf"(?i:answer|option|choice)(?: is)?\W{{1,4}}{word}(?!\s*(?:or|and|/)\s*[A-Z]\b)",
        rf"^\(?{letter}[.):]",
        word,
    ):
        if found := {match.upper() for match in re.findall(pattern, text)}:
            if len(found) == 1:
                return ascii_uppercase.index(found.pop())
            if pattern == word:
                return None

    plain = [option.casefold().rstrip(".") for option in options]
    said = text.casefold().rstrip(".")
    return plain.index(said) if plain.count(said) == 1 else None
