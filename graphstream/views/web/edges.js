// Edges as objects, and in words. An edge has a `source` or a `group`, and a `type`:
// "lead" at a lag, "instant" within a row, "member" of a group within a row, or "flow" for the
// dense tables of a RollingVAR, which test nothing.

const TYPE_ORDER = { lead: 0, flow: 0, instant: 1, member: 2 }
const LAST_LAG_BIT = 31
const CURVE_STEPS = 127
const SMALLEST_Q = 1e-16 // smaller ones are sent as this
const Q_VALUE = "The q-value is the share of false finds to expect among edges this convincing."

function edgeAt(frame, table, row) {
  const fromGroup = table === frame.groupEdges
  const lag = table.lag[row]
  let type = fromGroup ? "member" : "instant"
  if (lag) type = frame.kind === "spillovers" ? "flow" : "lead"
  return {
    type,
    row,
    lag,
    source: fromGroup ? null : table.source[row],
    group: fromGroup ? frame.groups[table.source[row]] : null,
    target: table.target[row],
    lags: table.lags[row],
    directed: Boolean(table.directed[row]),
    weight: table.weight[row],
    unit: type === "flow" ? "%" : "",
    sign: table.sign?.[row],
    q: table.q?.[row],
    nonlinear: table.nonlinear?.[row],
    flags: frame.flags.filter((_, bit) => (table.flags?.[row] >> bit) & 1),
  }
}

const byImportance = (a, b) =>
  TYPE_ORDER[a.type] - TYPE_ORDER[b.type] || Math.abs(b.weight) - Math.abs(a.weight)

/** A frame's edges: leads first, then by weight. */
function edgesOf(frame) {
  const all = (table) => Array.from(table.weight, (_, row) => edgeAt(frame, table, row))
  return [...all(frame.edges), ...all(frame.groupEdges)].sort(byImportance)
}

const chosenFlow = (spectrum) =>
  spectrum.flows.find((flow) => flow.measure === choice.measure && flow.band === choice.band)

/** The chosen measure and band of a spectrum, as edges. */
function flowsOf(spectrum) {
  const { present } = spectrum
  const edges = []
  chosenFlow(spectrum)?.hundredths.forEach((hundredths, cell) => {
    const source = present[Math.floor(cell / present.length)]
    const target = present[cell % present.length]
    if (source === target || !hundredths) return
    const constant = { type: "flow", group: null, lag: 1, directed: true, unit: "", flags: [] }
    edges.push({ source, target, weight: hundredths / 100, ...constant })
  })
  return edges.sort(byImportance)
}

/** Whether an edge is the given one, perhaps at another time. A change of lag is no new edge. */
function isSameEdge(edge, other) {
  if (edge.type !== other.type || Boolean(edge.group) !== Boolean(other.group)) return false
  if (edge.group) return edge.target === other.target && isSameGroup(edge.group, other.group)
  const isReversed = edge.source === other.target && edge.target === other.source
  return (edge.source === other.source && edge.target === other.target) || (!edge.lag && isReversed)
}

/** An edge as a frame has it, or null. */
function edgeIn(frame, edge) {
  const table = edge.group ? frame.groupEdges : frame.edges
  for (const end of [edge.target, edge.source]) {
    for (let row = -1; (row = table.target.indexOf(end, row + 1)) >= 0;) {
      const found = edgeAt(frame, table, row)
      if (isSameEdge(found, edge)) return found
    }
  }
  return null
}

/** An edge's x, weight and q-value at each time. The weight is null where it is not known. */
function pastOf(edge) {
  if (choice.measure) {
    return data.spectra.map((spectrum) => {
      const [row, column] = [edge.source, edge.target].map((end) => spectrum.present.indexOf(end))
      const hundredths = chosenFlow(spectrum)?.hundredths[row * spectrum.present.length + column]
      const isKnown = row >= 0 && column >= 0 && hundredths != null
      return { x: spectrum.x, weight: isKnown ? hundredths / 100 : null }
    })
  }
  return data.frames.map((frame) => {
    const found = edgeIn(frame, edge)
    const isKnown = isWhole(frame) && frame.present.includes(edge.target)
    return { x: frame.x, weight: found?.weight ?? (isKnown ? 0 : null), q: found?.q }
  })
}

const isWhole = (frame) => frame.edges.weight.length === frame.count

/** Words for a frame that has lost its weaker edges to the page's size. */
function keptOf(frame) {
  if (isWhole(frame) || choice.measure) return ""
  const kept = whole(frame.edges.weight.length)
  return `The page keeps the strongest ${kept} of this time's ${whole(frame.count)} edges. `
}

/** The latest response curve of an edge, up to a place among the frames. */
function curveOf(edge, place) {
  if (edge.group) return null
  for (const frame of data.frames.slice(0, place + 1).reverse()) {
    const { curved, curves, heights } = frame.edges
    const found = curved && edgeIn(frame, edge)
    const at = found ? curved.indexOf(found.row) : -1
    if (at < 0) continue
    const height = (point) => (curves[at * frame.grid.length + point] * heights[at]) / CURVE_STEPS
    const points = Array.from(frame.grid, (x, point) => ({ x, y: height(point) }))
    return { frame, points, lag: found.lag }
  }
  return null
}

/** Whether a node is an end of an edge, or in the group that leads through it. */
const touches = (edge, node) =>
  edge.source === node ||
  edge.target === node ||
  (edge.type === "lead" && Boolean(edge.group?.members.includes(node)))

function edgeName(edge, form = "name") {
  const target = nodeAt(edge.target)[form]
  if (edge.type === "member") return `${target} moves with ${edge.group.label}`
  const source = edge.group ? `Group ${edge.group.label}` : nodeAt(edge.source)[form]
  return `${source} ${edge.directed ? "→" : "–"} ${target}`
}

function lagsOf(edge) {
  const lags = []
  for (let bit = 1; bit <= LAST_LAG_BIT; bit++) {
    if ((edge.lags >>> bit) & 1) lags.push(bit < LAST_LAG_BIT ? bit : `over ${bit - 1}`)
  }
  return lags.length > 1 ? lags : [edge.lag]
}

function chance(q) {
  if (q <= Math.fround(SMALLEST_Q)) return `≤${SMALLEST_Q}`
  return q < 0.001 ? q.toExponential(1) : digits(q, 2)
}

const weightOf = (edge) => digits(edge.weight) + edge.unit

function edgeFacts(edge) {
  const lags = lagsOf(edge)
  let when = edge.lag ? `Lag ${edge.lag}` : "Same row"
  if (lags.length > 1) when = `Lags ${lags.join(", ")} summed; strongest at lag ${edge.lag}`
  const signs = { 1: "positive", 0: "no one sign", "-1": "negative" }
  const facts = [
    edge.type !== "flow" && when,
    edge.unit
      ? `${weightOf(edge)} of the target's variance`
      : `${choice.measure || "weight"} ${weightOf(edge)}`,
    !choice.measure && (signs[edge.sign] ?? "sign not recorded"),
    edge.q != null && `q-value ${chance(edge.q)}`,
    edge.nonlinear > 0 && `${edge.nonlinear}% nonlinear`,
    ...edge.flags,
  ]
  return facts.filter(Boolean).join(" · ")
}

/** The style sheet's name for the colour of an edge. */
function toneOf(edge) {
  if (edge.type === "flow") return "accent"
  if (edge.sign < 0) return "negative"
  if (edge.type !== "lead") return "shared"
  return edge.sign > 0 ? "positive" : "unsigned"
}
