"""Passes over whole videos, a clip to each job. What they find goes to the cache."""

from collections.abc import Iterable
from functools import partial
from operator import attrgetter

from svmem.common.progress import activity
from svmem.errors import InputError, listing
from svmem.lab.data.clip import Clip
from svmem.lab.workers import Failure, Workers
from svmem.models.encoder import load_encoder


def measure(clips: Iterable[Clip], workers: Workers) -> dict[Clip, str]:
    """Find each clip's length. Returns what is wrong with those that cannot be decoded."""
    unique, unreadable = list(dict.fromkeys(clips)), {}
    with activity("Measuring videos") as update:
        for done, (index, outcome) in enumerate(workers.attempts(attrgetter("length"), unique), 1):
            update(f"{done:,} of {len(unique):,}")
            if isinstance(outcome, Failure):
                unreadable[unique[index]] = outcome.message
    return unreadable


def check_readable(clips: Iterable[Clip], workers: Workers) -> None:
    if unreadable := measure(clips, workers):
        raise InputError(listing(sorted(unreadable.values())))


def cache_features(clips: Iterable[Clip], encoder: str, device: str, workers: Workers) -> set[str]:
    """Returns the runtimes that the workers encode with."""
    with activity(f"Encoding videos with {encoder}") as update:
        return set(workers.map(partial(_encode, encoder, device), list(dict.fromkeys(clips)), update))


def _encode(name: str, device: str, clip: Clip) -> str:
    encoder = load_encoder(name, device)
    clip.observations(encoder)
    return encoder.runtime
