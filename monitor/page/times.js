// Times are Unix seconds, and are shown in the browser's zone. A span is { fromS, toS }.

const DAY_S = 86400;
const TICK_STEPS_S = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 10800, 21600, 43200, DAY_S, 2 * DAY_S, 5 * DAY_S, 10 * DAY_S];

const dateOf = (unixS) => new Date(Math.round(1000 * unixS));
const formatter = (options) => {
  const format = new Intl.DateTimeFormat(undefined, options);
  return (unixS) => format.format(dateOf(unixS));
};

const offsetS = (unixS) => -60 * dateOf(unixS).getTimezoneOffset();

// The moments at which the clocks show a time: two where they go back, and none where they go forward.
function readingsOf(wallS) {
  const offsetsS = new Set([wallS - DAY_S, wallS + DAY_S].map(offsetS));
  return [...offsetsS].map((one) => wallS - one).filter((unixS) => unixS + offsetS(unixS) === wallS);
}

export function offsetText(unixS) {
  const minutes = Math.abs(offsetS(unixS)) / 60;
  const rest = minutes % 60 ? `:${`${minutes % 60}`.padStart(2, "0")}` : "";
  return minutes ? `UTC${offsetS(unixS) < 0 ? "−" : "+"}${Math.floor(minutes / 60)}${rest}` : "UTC";
}

// A time that the clocks show twice is told from its twin by its offset.
const unambiguous = (format) => (unixS) =>
  format(unixS) + (readingsOf(Math.floor(unixS) + offsetS(unixS)).length > 1 ? ` ${offsetText(unixS)}` : "");

export const clockText = unambiguous(formatter({ timeStyle: "medium", hourCycle: "h23" }));
export const minuteText = unambiguous(formatter({ timeStyle: "short", hourCycle: "h23" }));
export const dateText = formatter({ dateStyle: "medium" });
export const monthText = formatter({ year: "numeric", month: "long" });
const dayText = formatter({ month: "short", day: "numeric" });

export const lengthOf = (span) => span.toS - span.fromS;
export const middleOf = (span) => (span.fromS + span.toS) / 2;
export const isSame = (a, b) => a.fromS === b.fromS && a.toS === b.toS;
export const contains = (span, unixS) => unixS >= span.fromS && unixS < span.toS;
export const encloses = (span, inner) => span.fromS <= inner.fromS && inner.toS <= span.toS;
export const shareOfDay = (unixS) => ((unixS + offsetS(unixS)) % DAY_S) / DAY_S; // by the clocks

// With its date, unless that is today's.
export const momentText = (unixS) => (contains(dayOf(Date.now() / 1000), unixS) ? clockText(unixS) : `${dayText(unixS)}, ${minuteText(unixS)}`);

// A day is not always 24 hours long, so the calendar is left to Date.
export function dayOf(unixS, daysLater = 0) {
  const date = dateOf(unixS);
  const midnightS = (days) => new Date(date.getFullYear(), date.getMonth(), date.getDate() + days) / 1000;
  return { fromS: midnightS(daysLater), toS: midnightS(daysLater + 1) };
}

export function monthOf(unixS) {
  const date = dateOf(unixS);
  const firstS = (months) => new Date(date.getFullYear(), date.getMonth() + months) / 1000;
  return { fromS: firstS(0), toS: firstS(1) };
}

export function daysOf(span) {
  const days = [];
  for (let day = dayOf(span.fromS); day.fromS < span.toS; day = dayOf(day.fromS, 1)) days.push(day);
  return days;
}

export function spanText(span) {
  const { fromS, toS } = span;
  if (isSame(span, monthOf(fromS))) return monthText(fromS);
  if (isSame(span, dayOf(fromS))) return dateText(fromS);
  const timeText = lengthOf(span) < 1800 ? clockText : minuteText;
  const endDate = contains(dayOf(fromS), toS) ? "" : `${dateText(toS)}, `;
  return `${dateText(fromS)}, ${timeText(fromS)} – ${endDate}${timeText(toS)}`;
}

// Return at most about `most` of { atS, text }, at round local times.
export function ticksOf(span, most) {
  const stepS = TICK_STEPS_S.find((step) => lengthOf(span) / step <= most) ?? TICK_STEPS_S.at(-1);
  if (stepS >= DAY_S) {
    const isRound = ({ fromS }) => (dateOf(fromS).getDate() - 1) % (stepS / DAY_S) === 0 && (stepS === DAY_S || dateOf(fromS).getDate() < 31);
    return daysOf(span).filter(isRound).map(({ fromS }) => ({ atS: fromS, text: dayText(fromS) }));
  }
  const ticks = [];
  const gridS = Math.min(stepS, 300); // divides every step above it, and every zone's offset
  for (let atS = Math.ceil(span.fromS / gridS) * gridS; atS < span.toS; atS += gridS) {
    const localS = atS + offsetS(atS);
    if (localS % stepS) continue;
    ticks.push({ atS, text: (localS % DAY_S ? (stepS < 60 ? clockText : minuteText) : dayText)(atS) });
  }
  return ticks;
}

// The part of the archive page's address that holds its view.
export function addressOf({ node, stream }, view) {
  const times = view ? `&from=${dateOf(view.fromS).toISOString()}&to=${dateOf(view.toS).toISOString()}` : "";
  return `#node=${encodeURIComponent(node)}${stream ? `&stream=${encodeURIComponent(stream)}` : ""}${times}`;
}

// For an input of the type datetime-local.
export const toField = (unixS) => dateOf(Math.round(unixS) + offsetS(Math.round(unixS))).toISOString().slice(0, 19);
export const fromField = (text) => readingsOf(Date.parse(`${text}Z`) / 1000);
