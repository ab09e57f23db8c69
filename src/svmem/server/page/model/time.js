// A stream's seconds, its clock times, and both as people read them.

const DAY = 86400;
const STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200].concat(
  [1, 2, 7, 14, 28, 91, 364].map((days) => days * DAY),
);
const DATE = new Intl.DateTimeFormat([], { weekday: "short", day: "numeric", month: "short" });
const SHORT_DATE = new Intl.DateTimeFormat([], { day: "numeric", month: "short" });

const twoDigits = (number) => String(number).padStart(2, "0");
const dateOf = (clock) => new Date(clock * 1000);
const timeOfDay = (date) => [date.getHours(), date.getMinutes(), date.getSeconds()].map(twoDigits).join(":");
export const zoneAt = (clock) => -60 * dateOf(clock).getTimezoneOffset();

export function countBelow(sorted, limit, valueOf = (one) => one) {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (valueOf(sorted[middle]) < limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function clockAt(clocks, time) {
  const [then, clock] = clocks[Math.max(0, countBelow(clocks, time + 1e-6, ([when]) => when) - 1)] ?? [0, null];
  return clock === null ? null : clock + time - then;
}

export function elapsed(seconds) {
  const parts = [Math.floor(seconds / 60) % 60, Math.floor(seconds) % 60].map(twoDigits);
  return (seconds >= 3600 ? [Math.floor(seconds / 3600), ...parts] : parts).join(":");
}

export function label({ time, clock }, withToday = false) {
  if (clock === null) return elapsed(time);
  const date = dateOf(clock);
  if (withToday) return `${DATE.format(date)} ${timeOfDay(date)}`;
  return (date.toDateString() === new Date().toDateString() ? "" : `${SHORT_DATE.format(date)} `) + timeOfDay(date);
}

export function spanLabel(clocks, span) {
  return span.map((time) => label({ time, clock: clockAt(clocks, time) })).join(" to ");
}

export function fileLabel({ time, clock }) {
  const moment =
    clock === null
      ? elapsed(time)
      : dateOf(clock + zoneAt(clock))
          .toISOString()
          .slice(0, 19);
  return moment.replace(/[:T]/g, "-");
}

// At most so many, at round times of the local clock where that keeps pace with the stream.
export function ticks(clocks, [from, to], most) {
  const step = STEPS.find((one) => one * most >= to - from) ?? (to - from) / most;
  const multiples = (start, end, size = step) => {
    const first = Math.ceil(start / size);
    return Array.from(
      { length: Math.max(0, Math.floor(end / size) - first + 1) },
      (_, number) => (first + number) * size,
    );
  };
  const [start, end] = [clockAt(clocks, from), clockAt(clocks, to)];
  if (start === null && end === null) return multiples(from, to).map((time) => ({ time, text: elapsed(time) }));
  if (start === null || end === null || Math.abs(end - start - (to - from)) > step / 20) {
    return multiples(from, to, 2 * step).map((time) => ({ time, text: label({ time, clock: clockAt(clocks, time) }) }));
  }
  return multiples(start + zoneAt(start), end + zoneAt(end)).map((local) => {
    const clock = local - zoneAt(local - zoneAt(start));
    const text = local % DAY ? timeOfDay(dateOf(clock)).slice(0, step < 60 ? 8 : 5) : DATE.format(dateOf(clock));
    return { time: from + clock - start, text };
  });
}
