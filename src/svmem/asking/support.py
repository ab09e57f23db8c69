from svmem.asking.ranking import Matches


def is_supported(matches: Matches) -> bool:
    return True
