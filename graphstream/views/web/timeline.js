// Connectedness over time, with the warm-up, the alerts and the source's annotations.

const MARK_ROW = 13 // pixels; alerts have one row above the chart, and annotations another
const MARK_LETTERS = 24
const MOST_NAMED_MARKS = 40 // of one kind; a few names among more would seem to be all there is
const WARM_UP_FILL = "#eceef2"

function keyItem(shape, text) {
  return html("span", {}, svg("svg", { width: 22, height: 12, "aria-hidden": true }, shape), text)
}

const keyLine = (tone, more = {}) =>
  svg("path", { d: "M1,6H21", stroke: `var(--${tone})`, "stroke-width": 2, ...more })

const pennant = (x, y, tone) =>
  svg("path", { d: `M${x - 4},${y - 4}h8l-4,8z`, fill: `var(--${tone})` })

function showTimeline({ frame }) {
  const { frames, head } = data
  const { clientWidth: width, clientHeight: height } = byId("timeline")
  const shares = frames.map(({ x, connectedness }) => ({ x, y: connectedness }))
  const indices = frames.map(({ x, spilloverIndex: index }) => ({ x, y: index && index / 100 }))
  const known = [...shares, ...indices].map((point) => point.y).filter((y) => y != null)
  const kinds = [
    { marks: head.annotations, tone: "mark", name: "Annotation" },
    { marks: head.alerts, tone: "alert", name: "Alert" },
  ].filter((kind) => kind.marks.length)
  const top = MARGIN.top + MARK_ROW * kinds.length
  const drawn = chart("Connectedness over time", width, height, timeAxis(), numberAxis(known), top)

  const warmUp = frames.findLast((each) => each.warmingUp)
  if (warmUp) {
    const size = { width: Math.max(drawn.x(warmUp.x) - MARGIN.left, 3), height: drawn.bottom - top }
    const box = { class: "warm-up", x: MARGIN.left, y: top, ...size, fill: WARM_UP_FILL }
    drawn.element.prepend(svg("rect", box))
  }
  kinds.forEach((kind, row) => drawMarks(drawn, kind, MARK_ROW * (row + 0.5), width))
  drawn.line(shares)
  drawn.line(indices, "unsigned")
  drawn.cursor(frame.x)
  if (frame.connectedness != null) {
    drawn.add(svg("circle", { cx: drawn.x(frame.x), cy: drawn.y(frame.connectedness), r: 3 }))
  }
  const goToNearest = (event) => {
    const { x } = pointOf(event)
    goTo(leastBy(frames, (each) => Math.abs(drawn.x(each.x) - x)).number)
  }
  fill("timeline", filled(drawn.element, { class: "pick", click: goToNearest }, []))

  const isMissing = shares.every((point) => point.y == null)
  fill(
    "timeline-key",
    keyItem(keyLine("accent"), isMissing ? "Connectedness (missing)" : "Connectedness"),
    frame.kind === "spillovers" && keyItem(keyLine("unsigned"), "Spillover index"),
    kinds.map((kind) => keyItem(pennant(11, 6, kind.tone), kind.name)),
    warmUp && keyItem(svg("rect", { width: 22, height: 12, fill: WARM_UP_FILL }), "Warm-up"),
    head.unit && html("span", {}, `Time in ${head.unit}`),
  )
}

/** A pennant for each mark, and its words where they have room. */
function drawMarks(drawn, { marks, tone }, y, width) {
  const room = new Room(width, Infinity)
  const places = marks.map((mark) => Math.max(drawn.x(mark.x), MARGIN.left))
  const areFew = marks.length <= MOST_NAMED_MARKS
  for (const x of places) room.take(x, y, 8, 1)
  marks.forEach((mark, at) => {
    const x = places[at]
    const click = (event) => {
      event.stopPropagation()
      goTo(mark.number, mark)
    }
    const element = svg("g", { class: tone, click }, tooltip(`${mark.time}: ${mark.text}`))
    const sliver = { x: x - 1, y: y - 4, width: 2, height: 8, fill: `var(--${tone})` }
    element.append(areFew ? pennant(x, y, tone) : svg("rect", sliver))
    if (areFew) {
      const stroke = { stroke: `var(--${tone})`, "stroke-dasharray": "2 3", opacity: 0.7 }
      drawn.add(svg("path", { d: `M${x},${drawn.top}V${drawn.bottom}`, ...stroke }))
      const label = cut(mark.label, MARK_LETTERS)
      const size = widthOf(label)
      const sides = [x + 6 + size / 2, x - 6 - size / 2]
      const middle = sides.find((side) => room.claim(side, y, size + 2, 1))
      const style = { "text-anchor": "middle", style: `fill: var(--${tone})` }
      if (middle) element.append(svg("text", { x: middle, y: y + 4, ...style }, label))
    }
    drawn.add(element)
  })
}
