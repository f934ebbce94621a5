// The selected edge: its facts, its history and its response curve.

/** Each fact in an element of its own, so that no line breaks within a number. */
const unbroken = (facts) =>
  facts.split(" · ").map((fact, at) => [at > 0 && " · ", html("span", {}, fact)])

function showDetail({ frame, place, selected }) {
  const edge = selected ?? choice.edge
  if (!edge) return fill("detail")
  const width = byId("detail").clientWidth
  const past = pastOf(edge)
  const weights = past.map(({ x, weight }) => ({ x, y: weight }))
  const tests = past.map(({ x, q }) => ({ x, y: q == null ? null : Math.log10(q) }))
  const absence = isWhole(frame)
    ? "Not found at this time"
    : "Not among the edges kept for this time"
  const weightHeading = edge.type === "flow" ? "Weight" : "Weight, zero while not found"
  fill(
    "detail",
    quiet(
      choice.edge
        ? "Selected edge"
        : `Strongest ${edge.type === "lead" ? "lead" : "edge"}; click another to select it`,
    ),
    html("h2", {}, edgeName(edge)),
    html("p", { class: "facts" }, selected ? unbroken(edgeFacts(selected)) : absence),
    edge.q != null && quiet(Q_VALUE),
    overTime(weightHeading, width, weights, frame),
    overTime("q-value, while found; lower is surer", width, tests, frame, powerAxis),
    responseChart(curveOf(edge, place), width, frame),
  )
}

function responseChart(curve, width, frame) {
  if (!curve) return null
  const { points, lag } = curve
  const when = curve.frame === frame ? "" : `, as of ${curve.frame.label}`
  const heading = `Response ${lag ? `at lag ${lag}` : "in the same row"}${when}`
  const axis = (name) => numberAxis(points.map((point) => point[name]))
  const drawn = chart(heading, width, 96, axis("x"), axis("y"))
  drawn.line(points)
  const axes =
    "The target's move (up) for each move of the source (across), in standard deviations."
  return [html("h3", {}, heading), drawn.element, quiet(axes)]
}
