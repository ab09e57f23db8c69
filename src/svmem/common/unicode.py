"""Text that can be written out."""


def well_formed(text: str) -> str:
    """JSON and file names can hold half a character, which UTF-8 cannot."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
