"""What the words of a question tell: which of them name its subject, and what sort of answer it wants."""

import re
import unicodedata

_FUNCTION_WORDS = """
a about after again all also am an and any are as at be been before being but by called can color colour could d did do
does doing done down during each ever for from had has have he her here hers him his how i if in into is it its just
kind ll m many may me might much must my name named no not of off on one or other our out over please re s she should so
some sort such t than that the their them then there these they this those through to too under up us use used ve very
was we were what whats when where which while who whom whose why will with would you your
"""
# They speak of the video as a whole, or of whatever is in it, and so match no frame better than another.
_GENERAL_WORDS = """
activities activity anybody anyone anything appear appeared appears briefly came camera change changed changes clip come
comes content contents cover covered covers current currently describe description detail details event events
everything explain far first footage frame frames gist give go goes going happen happened happening happens idea image
images important interesting key last lately latest lecture list look looking looks main meeting moment new now outline
overall overview picture pictures point points present presentation recap recent recently recording right saw scene
scenes screen see seen sentence sentences short show showed showing shown shows slide slides somebody someone something
still stream subject summarise summarize summary talk tell theme thing things time topic topics unusual video view
visible watch watched went whole words
"""
_UNTELLING = frozenset((_FUNCTION_WORDS + _GENERAL_WORDS).split())

# They make it a question, and no caption has them.
_ASKING = re.compile(
    r"(?i)\b(?:wh(?:at|ich|o|om|ose|en|ere|y)(?:'s)?|how|did|does|do|is|are|was|were|has|have|had|many|much|colou?r|kind"
    r"|sort|type|come|came|by|shown?|appears?|he|she|they|his|her|their|him)(?![\w'-])|[?,:\"]|\.(?!\w)"
)

# Scripts that put no spaces between words are matched by pairs of characters.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"(?P<unspaced>[{_UNSPACED}]+)|\d+(?:[.,]\d+)*(?![^\W_{_UNSPACED}])|[^\W_{_UNSPACED}]+")
_ENDING = re.compile(r"(?<=\w{4})(?:ations?|ings?|ied|ies|ed|es|ly|[sey])$|(?<=\w\w[^s])s$")

_MOST_ALTERNATIVES = 4
_NOW = re.compile(r"\b(?:now|currently|at (?:the moment|present)|this (?:moment|instant)|just happened|just now)\b")
_PRESENT = re.compile(r"\b(?:is|are|am|do|does|can|\w+'s)\b")
_PAST = re.compile(r"\b(?:was|were|did|had|has|have|happened|came)\b")
_WHOLE = re.compile(
    r"\b(?:summari[sz]e|an? (?:\w+ ){0,2}(?:summary|overview|recap)|gist"
    r"|main (?:topic|point|idea|theme|subject)s?|most of the (?:time|video|talk)"
    r"|(?:video|clip|lecture|talk|recording|film|meeting) (?:\w+ )?about\W*$)"
)
_THE_VIDEO = re.compile(r"\b(?:video|clip|lecture|talk|recording|film|meeting|footage|stream|happens|so far)\b")
_WHEN = re.compile(
    r"(?:^|[,.;:] |\b(?:and|me|so) )(?:when|(?:at )?what (?:time|point)(?: in the \w+)?)"
    r" (?:did|was|were|does|do|is|are|has|have|had|will|can)\b(?! it\W*$)|^when\W*$"
)
_SIGHTING = re.compile(
    r"\b(?:appear\w*|arriv\w+|came|comes?|discuss\w*|enter\w*|mention\w*|pass\w*|seen?|show\w*|talk\w*|visible|visit\w*)\b"
)

_ANYONE = r"(?:any|some)(?:one|body|thing)|(?:any )?(?:people|persons|visitors?|visits?|guests|callers|events|activity)"
_THE_DOOR = r"(?:the|my|our)(?: \w+)? door"
_THERE = rf"(?: (?:by|in|here|there|round|around|past|up|over|at all|so far|yet|today|(?:to|at|by) {_THE_DOOR}))*"
_COMING = rf"(?:come|came|been|visit(?:ed)?|arrived?|pass(?:ed)?|(?:stop|drop)(?:ped)?|(?:show|turn)(?:ed)? up){_THERE}"
_VISITS = re.compile(
    rf"(?:and |so )?(?:(?:did|has|have) (?:{_ANYONE}) {_COMING}|(?:was|were) (?:there )?(?:{_ANYONE}){_THERE}"
    rf"|(?:did|have) (?:we|i) (?:have|get|had) (?:{_ANYONE})|ha(?:s|ve) there been (?:{_ANYONE}){_THERE}"
    rf"|any (?:visitors|visits|events|activity)|how (?:many times|often) (?:did|has) (?:{_ANYONE}) {_COMING}"
    rf"|how many (?:(?:people|persons) (?:have )?{_COMING}|(?:visitors|visits|events|callers)(?: (?:(?:have )?{_COMING}"
    rf"|were there|have there been|there were|(?:did|have) (?:we|i) (?:have|get|had)))?){_THERE}(?: in (?:all|total))?)"
)
_WHO_CAME = re.compile(rf"(?:and |so )?who (?:has |have )?(?:{_COMING}|was(?: here| there| at {_THE_DOOR}))")

_SAYING = re.compile(
    r"(?i)\b(?:sa(?:y|ys|id|ying)|mention\w*|t(?:ell|ells|old)|sp(?:eak\w*|oke\w*)|talk\w*|discuss\w*|hear|heard|lecturer"
    r"|presenter|narrator)\b"
)
# A sign says things too.
_WHAT_IS_WRITTEN = re.compile(r"(?i)\b(?:slide|sign|screen|label|text|title|board|written|caption|page|message)s?\b")
_CHARACTERS_OF_A_LONG_WORD = 15


def folded(text: str) -> str:
    """Without case, accents or wide forms, which OCR and people both get wrong."""
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold())).replace("\u2019", "'")


def subject_terms(question: str) -> list[str]:
    """Its telling words, cut to their stems."""
    terms = []
    for match in _WORD.finditer(folded(question)):
        if run := match["unspaced"]:
            terms += [run[start : start + 2] for start in range(max(1, len(run) - 1))]
        elif match[0] not in _UNTELLING:
            terms.append(_ENDING.sub("", match[0]))
    return list(dict.fromkeys(terms))


def word_count(text: str) -> int:
    """Where there are no spaces, two characters make a word."""
    unspaced = 0 if text.isascii() else len(re.findall(f"[{_UNSPACED}]", text))
    return max(1, len(text.split()), unspaced // 2, len(text) // _CHARACTERS_OF_A_LONG_WORD)


def without_saying(question: str) -> str:
    """Those words stand in the question, and not in what was said."""
    return _SAYING.sub(" ", question)


def asks_what_was_said(question: str) -> bool:
    return bool(_SAYING.search(question)) and not _WHAT_IS_WRITTEN.search(question)


def as_a_caption(question: str) -> str:
    return " ".join(_ASKING.sub(" ", question).split()) or question


def alternatives(question: str) -> list[str]:
    """ "Which came first: the bus or the van?" needs a frame of each."""
    listed = re.split(r"(?i): |\b(?:first|last|earlier|later), ", question)[1:]
    parts = re.split(r",? or |, ", listed[-1]) if listed and " or " in listed[-1] else []
    is_a_list = 1 < len(parts) <= _MOST_ALTERNATIVES and all(map(subject_terms, parts))
    return [part.strip() for part in parts] if is_a_list else [question]


def with_people_named(question: str) -> str:
    """So that a search has something to look for."""
    return re.sub(r"(?i)\b(?:any|some)(?:one|body)\b", "a person", question)


def is_about_the_whole(question: str) -> bool:
    return bool(_WHOLE.search(folded(question)))


def is_about_now(question: str) -> bool:
    """It says so, or it asks in the present tense and names nothing, as in "What is on the slide?"."""
    text = folded(question)
    if _WHOLE.search(text) or _WHEN.search(text):
        return False
    if _NOW.search(text):
        return True
    return is_in_the_present(question) and not (subject_terms(question) or _THE_VIDEO.search(text))


def says_now(question: str) -> bool:
    return bool(_NOW.search(folded(question)))


def asks_about_visits(question: str) -> bool:
    """Whether there were any, or how many. "Did anyone come up with a plan?" does not."""
    return bool(_VISITS.fullmatch(_bare(question)))


def asks_who_came(question: str) -> bool:
    return bool(_WHO_CAME.fullmatch(_bare(question)))


def asks_about_any_visit(question: str) -> bool:
    """And not about people alone."""
    return bool(re.search(r"\b(?:visits|events|activity|(?:any|some)thing)\b", folded(question)))


def asks_whether(question: str) -> bool:
    return not re.search(r"\b(?:how|who)\b", folded(question))


def _bare(question: str) -> str:
    return " ".join(re.findall(r"\w+", folded(question)))


def is_about_the_latest(question: str) -> bool:
    return bool(re.search(r"\b(?:just|last|latest)\b", folded(question)))


def is_in_the_present(question: str) -> bool:
    return bool(_PRESENT.search(text := folded(question))) and not _PAST.search(text)


def asks_when(question: str) -> bool:
    return bool(_WHEN.search(folded(question).strip()))


def asks_for_a_sighting(question: str) -> bool:
    """ "When was the deadline shown?", and not "When is the deadline?"."""
    return bool(_SIGHTING.search(folded(question)))
