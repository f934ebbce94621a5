// Line charts, and the ticks of their axes.

const SECOND = 1000
const MINUTE = 60 * SECOND
const HOUR = 60 * MINUTE
const DAY = 24 * HOUR
const MONTH = 30.44 * DAY
const CLOCK_STEPS = [
  ...[1, 5, 15, 30].map((seconds) => seconds * SECOND),
  ...[1, 5, 15, 30].map((minutes) => minutes * MINUTE),
  ...[1, 3, 6, 12].map((hours) => hours * HOUR),
  ...[1, 2, 7, 14].map((days) => days * DAY),
]
const MONTH_STEPS = [1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200]
const TICK_PIXELS = 62
const YEAR_WIDTH = 0.6 // of that, for a tick that is only a year
const MARGIN = { left: 36, right: 14, top: 6, bottom: 17 }

function multiples(low, high, step) {
  const first = Math.ceil(low / step)
  const length = Math.floor(high / step) - first + 1
  return Array.from({ length }, (_, at) => (first + at) * step)
}

function numberTicks(low, high, most) {
  const least = (high - low) / most
  const power = 10 ** Math.floor(Math.log10(least))
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= least)
  return multiples(low, high, step).map((at) => ({ at, text: digits(at, 12) }))
}

/** Times are by the clock on the wall, so they are read as UTC, whatever the browser's zone. */
function dateTicks(low, high, most) {
  const least = (high - low) / most
  const tick = (at, form) => ({
    at,
    text: new Date(at).toLocaleString("en-GB", { timeZone: "UTC", ...form }),
  })
  const step = CLOCK_STEPS.find((each) => each >= least)
  if (step) {
    const clock = { timeStyle: step < MINUTE ? "medium" : "short" }
    const day = { day: "numeric", month: "short" }
    return multiples(low, high, step).map((at) => tick(at, at % DAY ? clock : day))
  }
  const hasRoom = (months) => months * MONTH >= (months < 12 ? least : YEAR_WIDTH * least)
  const months = MONTH_STEPS.find(hasRoom) ?? MONTH_STEPS.at(-1)
  const form = months < 12 ? { month: "short", year: "numeric" } : { year: "numeric" }
  return multiples(low / MONTH - 1, high / MONTH + 1, months)
    .map((month) => tick(Date.UTC(1970, month), form))
    .filter(({ at }) => low <= at && at <= high)
}

/** The one time axis of all charts. */
function timeAxis() {
  const times = data.frames.map((frame) => frame.x)
  const low = smallest(times)
  const high = largest(times)
  if (low === high) {
    return { low: low - 1, high: low + 1, ticks: () => [{ at: low, text: data.frames[0].label }] }
  }
  const ticks = data.head.dated ? dateTicks : numberTicks
  return { low, high, ticks: (most) => ticks(low, high, most) }
}

function numberAxis(values) {
  const low = Math.min(smallest(values), 0)
  const high = Math.max(largest(values), 0) * 1.08 || (low ? 0 : 1)
  return { low, high, ticks: (most) => numberTicks(low, high, most) }
}

/** An axis of the powers of ten, for the logarithms of q-values. */
function powerAxis(logarithms) {
  const low = Math.min(Math.floor(smallest(logarithms)), -2)
  const ticks = [low, Math.round(low / 2), 0].map((at) => ({ at, text: at ? `1e${at}` : "1" }))
  return { low, high: 0, ticks: () => ticks }
}

/** An empty chart with its axes, and the means to draw on it. */
function chart(label, width, height, across, up, top = MARGIN.top) {
  const right = width - MARGIN.right
  const bottom = height - MARGIN.bottom
  const share = (axis, value) => (value - axis.low) / (axis.high - axis.low)
  const x = (value) => MARGIN.left + (right - MARGIN.left) * share(across, value)
  const y = (value) => bottom - (bottom - top) * share(up, value)
  const element = svg("svg", { width, height, role: "img", "aria-label": label })
  const add = (...children) => filled(element, {}, children)

  for (const { at, text } of up.ticks(3.5)) {
    add(svg("path", { class: "rule", d: `M${MARGIN.left},${y(at)}H${right}` }))
    add(svg("text", { x: MARGIN.left - 4, y: y(at) + 4, "text-anchor": "end" }, text))
  }
  for (const { at, text } of across.ticks(Math.max((right - MARGIN.left) / TICK_PIXELS, 2))) {
    const middle = Math.min(x(at), width - widthOf(text) / 2)
    add(svg("path", { class: "rule", d: `M${x(at)},${bottom}v4` }))
    add(svg("text", { class: "tick", x: middle, y: height - 2, "text-anchor": "middle" }, text))
  }

  /** A line, with a gap where y is null. A point between two gaps shows as a dot. */
  function line(points, tone = "accent") {
    const steps = points.map((point, at) => {
      if (point.y == null) return ""
      const place = `${x(point.x).toFixed(1)},${y(point.y).toFixed(1)}`
      return points[at - 1]?.y == null ? `M${place}h0.1` : `L${place}`
    })
    add(svg("path", { class: "line", stroke: `var(--${tone})`, d: steps.join("") }))
  }

  const cursor = (value) =>
    add(svg("path", { class: "cursor", d: `M${x(value)},${top}V${bottom}` }))
  return { element, x, y, top, bottom, add, line, cursor }
}

/** A small chart of points over time, under its heading. */
function overTime(heading, width, points, frame, axis = numberAxis) {
  const known = points.map((point) => point.y).filter((y) => y != null)
  if (!known.length || data.frames.length < 2) return null
  const drawn = chart(heading, width, 76, timeAxis(), axis(known))
  drawn.line(points)
  drawn.cursor(frame.x)
  return [html("h3", {}, heading), drawn.element]
}
