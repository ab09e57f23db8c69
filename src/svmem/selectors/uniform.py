"""Even spacing, which takes knowing the length and so is no online rule."""


def evenly_spaced(count: int, capacity: int) -> list[int]:
    """The centres of `capacity` equal bins over `count` frames, or all of them if they are fewer."""
    if count <= capacity:
        return list(range(count))
    return [(2 * index + 1) * count // (2 * capacity) for index in range(capacity)]
