"""`/metrics`, for Prometheus."""

from collections.abc import Callable, Iterator

from prometheus_client import CollectorRegistry, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from svmem.service.registry import Registry
from svmem.service.stream import Stream

_PER_STREAM: list[tuple[type[CounterMetricFamily | GaugeMetricFamily], str, str, Callable[[Stream], float]]] = [
    (CounterMetricFamily, "frames_seen", "Samples that the selector saw.", lambda stream: stream.memory.seen),
    (CounterMetricFamily, "frames_dropped", "Samples dropped to keep up.", lambda stream: stream.memory.health.dropped),
    (CounterMetricFamily, "outages", "Times that the source was lost.", lambda stream: stream.memory.health.outages),
    (
        CounterMetricFamily,
        "speech_skipped_seconds",
        "Live sound that went unheard.",
        lambda stream: stream.memory.health.speech_skipped,
    ),
    (GaugeMetricFamily, "frames_kept", "Frames in the memory.", lambda stream: len(stream.memory.frames)),
    (
        GaugeMetricFamily,
        "lag_seconds",
        "From a decoded frame to its decision.",
        lambda stream: stream.memory.health.lag,
    ),
    (GaugeMetricFamily, "stream_up", "1 while frames arrive.", lambda stream: stream.state == "watching"),
]


class _Measures(Collector):
    def __init__(self, registry: Registry) -> None:
        self._registry, self._answerer = registry, registry.answerer

    def collect(self) -> Iterator[Metric]:
        for kind, name, meaning, read in _PER_STREAM:
            family = kind(f"svmem_{name}", meaning, labels=["stream"])
            for stream in self._registry:
                family.add_metric([stream.name], float(read(stream)))
            yield family
        questions = CounterMetricFamily("svmem_questions", "Questions, by outcome.", labels=["outcome"])
        for outcome, count in self._answerer.outcomes.items():
            questions.add_metric([outcome], count)
        yield questions
        yield GaugeMetricFamily("svmem_questions_waiting", "Questions in the queue.", self._answerer.waiting)


def create_metrics(registry: Registry) -> CollectorRegistry:
    metrics = CollectorRegistry()
    metrics.register(_Measures(registry))
    ProcessCollector(registry=metrics)
    return metrics
