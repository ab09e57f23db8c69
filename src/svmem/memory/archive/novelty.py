"""Whether a frame shows something that a moment does not. docs/archive.md says how the constants were chosen."""

from svmem.memory.archive.look import Look

SAME_SCENE, _SAME_PICTURE = 0.16, 0.04
_NOISE_MARKS, _TELLING_MARKS, _MARKS_OF_A_PAGE = 2, 6, 120
_NEW_TEXT, _A_PAGE_OF_TEXT, _STEADY = 0.8, 2.0, 0.85


def is_a_page(text: float) -> bool:
    return text >= _A_PAGE_OF_TEXT


def is_same_scene(look: Look, known: Look) -> bool:
    """For where things keep moving, so that detail is always new. It still counts on a steady page of text."""
    if is_a_page(look.text) and look.steadiness >= _STEADY and look.lacking_in(known) > _MARKS_OF_A_PAGE:
        return False
    return look.distance(known) <= SAME_SCENE and look.text - known.text <= _NEW_TEXT


def is_same_view(look: Look, known: Look) -> bool:
    """In every detail, though the light may have drifted. Detail tells slides apart, and finds a small visitor."""
    return look.distance(known) <= SAME_SCENE and max(look.lacking_in(known), known.lacking_in(look)) <= _TELLING_MARKS


def is_same_picture(look: Look, known: Look) -> bool:
    """Also in its shades, as a diagram's boxes light up in turn."""
    return look.distance(known) <= _SAME_PICTURE and is_same_view(look, known)


def adds_to(look: Look, known: Look) -> bool:
    """As the next word or bullet does."""
    return known.lacking_in(look) <= _NOISE_MARKS < look.lacking_in(known) and look.distance(known) <= SAME_SCENE
