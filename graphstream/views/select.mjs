// Picks out of the packed frames the rows for the chosen time, filter and edge. Bokeh draws them.

const NAMED = 90 // a larger network names only its leading nodes
const STEPS = [0, 0.25, 0.5, 0.75, 1] // along an edge, for the mouse to find it
const state = {frame: null, chosen: null, last: null, timer: null, pending: null}

const safe = (text) => String(text).replace(/[&<>"']/g, (c) => `&#${c.charCodeAt(0)};`)
const thousands = (count) => count.toLocaleString("en")
const range = (n) => Array.from({length: n}, (_, i) => i)
const short = (x) => (Number.isFinite(x) ? String(Number(x.toPrecision(3))) : "–")
const tiny = (q) => (q < 2e-16 ? "under 1e-15" : q < 1e-3 ? q.toExponential(1) : short(q))

// A scale for sizes and shades that a few huge values, such as twin shares, do not set.
function ceiling(values) {
  const sorted = values.filter((value) => value > 0).sort()
  return sorted[Math.floor(0.97 * sorted.length)] ?? 1
}

function fill(source, rows) {
  source.data = Object.fromEntries(
    source.columns().map((name) => [name, rows.map((row) => row[name])]),
  )
}

function frameAt(data, at) {
  return Object.fromEntries(data.frames.columns().map((name) => [name, data.frames.data[name][at]]))
}

// A frame's edges are in the order of this key, which leaves out the lag and an
// instantaneous edge's direction.
function keyOf(frame, edge) {
  const [source, target, lagged] = [frame.source[edge], frame.target[edge], frame.lag[edge] > 0]
  const [first, second] = lagged || source < target ? [source, target] : [target, source]
  return first * 2 ** 32 + second * 2 + lagged
}

function find(frame, key) {
  let [low, high] = [0, frame.source.length]
  while (low < high) {
    const middle = (low + high) >> 1
    if (keyOf(frame, middle) < key) low = middle + 1
    else high = middle
  }
  return low < frame.source.length && keyOf(frame, low) == key ? low : -1
}

function about(frame, places, edge) {
  const [source, target, directed] = [frame.source[edge], frame.target[edge], frame.directed[edge]]
  const [weight, q_value] = [frame.weight[edge], frame.q_value[edge] ?? NaN]
  const name = `${places.name[source]} ${directed ? "→" : "–"} ${places.name[target]}`
  return {
    edge,
    source,
    target,
    directed,
    name,
    lag: frame.lag[edge],
    weight,
    q_value,
    shown: short(weight),
    q: tiny(q_value),
  }
}

// An edge bows to its right, a lagged one further, so that the links of one pair do not hide
// each other.
function line({source, target, lag, directed}, places, head) {
  const [x0, y0, x1, y1] = [places.x[source], places.y[source], places.x[target], places.y[target]]
  const [dx, dy, bow] = [x1 - x0, y1 - y0, lag ? 0.14 : 0.04]
  const x = (t) => x0 + t * dx + 2 * t * (1 - t) * bow * dy
  const y = (t) => y0 + t * dy - 2 * t * (1 - t) * bow * dx
  const t = Math.max(0.55, 1 - 0.13 / Math.hypot(dx, dy))
  const angle = Math.atan2(y(t + 0.01) - y(t), x(t + 0.01) - x(t)) - Math.PI / 2
  const path = {
    xs: STEPS.map(x),
    ys: STEPS.map(y),
    cx: (x0 + x1) / 2 + bow * dy,
    cy: (y0 + y1) / 2 - bow * dx,
  }
  return {x0, y0, x1, y1, ...path, head_x: x(t), head_y: y(t), angle, head: directed ? head : 0}
}

function showEdges({data, parts, colors}, frame, places) {
  const focus = parts.focus.value === "" ? null : Number(parts.focus.value)
  const wanted = (e) =>
    [true, frame.lag[e] > 0, frame.lag[e] == 0][parts.kind.active] &&
    (focus === null || frame.source[e] == focus || frame.target[e] == focus)
  const edges = range(frame.source.length)
    .filter(wanted)
    .map((edge) => about(frame, places, edge))
  edges.sort((a, b) => b.directed - a.directed || b.weight - a.weight)
  const heaviest = ceiling(frame.weight)
  const strength = (edge) => Math.sqrt(Math.min(edge.weight / heaviest, 1))
  const drawn = edges.slice(0, Math.min(700, 60 + 3 * places.name.length)).reverse()
  const room = Math.min(1, Math.max(0.55, Math.sqrt(100 / drawn.length)))
  fill(
    data.edges,
    drawn.map((edge) => ({
      ...edge,
      ...line(edge, places, room * (8 + 6 * strength(edge))),
      color: edge.directed ? places.color[edge.source] : colors.shared,
      alpha: (edge.directed ? 0.55 : 0.3) + 0.45 * strength(edge),
      width: room * (0.5 + 3 * strength(edge) ** 2 + 0.6 * edge.directed),
    })),
  )
  const count = places.name.length
  const cell = (edge, row, column) => ({
    ...edge,
    x: (places.rank[column] + 0.5) / count,
    y: (places.rank[row] + 0.5) / count,
    side: Math.max(0.92 / count, 0.003),
    color: edge.directed ? colors.accent : "#475467",
    alpha: 0.15 + 0.85 * strength(edge),
  })
  fill(
    data.cells,
    edges
      .toReversed()
      .flatMap((e) =>
        e.directed
          ? [cell(e, e.source, e.target)]
          : [cell(e, e.source, e.target), cell(e, e.target, e.source)],
      ),
  )
  fill(data.rows, edges)
  const arrows = frame.directed.includes(1)
  parts.matrix.title.text = arrows ? "Matrix: in blue, the row drives the column" : "Matrix"
  const partial = drawn.length < edges.length || frame.source.length < frame.count
  const share = `${thousands(drawn.length)} of ${thousands(frame.count)}`
  parts.network.title.text = partial
    ? `Network: ${share} edges, ${arrows ? "arrows first, then " : ""}the strongest`
    : `Network: ${arrows ? "arrows run from driver to driven; " : ""}grey lines have no direction`
  return {
    edges,
    near: focus === null ? null : new Set([focus, ...edges.flatMap((e) => [e.source, e.target])]),
  }
}

function showNodes({data, parts}, frame, places, near) {
  const directed = frame.drives.some((weight) => weight > 0)
  const outward = directed ? frame.drives : frame.shared
  const present = range(outward.length).filter((node) => !Number.isNaN(outward[node]))
  present.sort((a, b) => outward[b] - outward[a])
  const [most, base] = [
    ceiling(outward),
    Math.min(13, Math.max(3, 100 / Math.sqrt(places.name.length))),
  ]
  const nodes = present.map((node) => ({
    ...Object.fromEntries(
      ["name", "group", "x", "y", "color"].map((name) => [name, places[name][node]]),
    ),
    ...Object.fromEntries(
      ["drives", "driven", "shared"].map((name) => [name, short(frame[name][node])]),
    ),
    node,
    size: base * (1 + 1.1 * Math.min(outward[node] / most, 1)),
    alpha: !near || near.has(node) ? 1 : 0.2,
  }))
  fill(data.nodes, nodes)
  const lit = nodes.filter((node) => node.alpha == 1)
  const named = []
  for (const node of lit.length <= NAMED ? lit : lit.slice(0, 60)) {
    const crowded =
      nodes.length > NAMED &&
      named.some((o) => Math.abs(o.x - node.x) < 0.16 && Math.abs(o.y - node.y) < 0.09)
    if (!crowded) named.push({...node, label: node.name.slice(0, 24), drop: node.size / 2 + 1})
  }
  fill(data.labels, named)
  const top = nodes.slice(0, 10).filter(({node}) => outward[node] > 0)
  fill(
    data.drivers,
    top.map(({node, name, color}, rank) => ({
      node,
      rank,
      color,
      name: name.slice(0, 11),
      length: outward[node] / outward[top[0].node],
      shown: short(outward[node]),
    })),
  )
  parts.drivers.title.text =
    directed || !top.length ? "Top drivers, by weight to others" : "Most connected"
}

function showWords({data, parts}, frame, at) {
  const figure = (value, name) => `<p><b>${safe(value)}</b>${name}</p>`
  const arrows = frame.directed.reduce((a, b) => a + b, 0)
  const figures = [
    figure(frame.label, "Time"),
    figure(short(frame.connectedness), "Connectedness"),
    figure(thousands(frame.count), arrows ? "Edges, lags merged" : "Edges"),
  ]
  if (arrows && frame.source.length == frame.count) {
    figures.push(figure(thousands(arrows), "With a direction"))
  }
  parts.figures.text = `<div class=figures>${figures.join("")}</div>`
  parts.note.text = frame.note ? `<p class=note>${safe(frame.note)}</p>` : ""
  const {label, kinds, changes, changed} = data.frames.data
  const items = []
  for (let i = at; i >= 0 && items.length < 12; i--) {
    const shown = changes[i].slice(0, 12 - items.length)
    for (const [j, words] of shown.entries()) {
      const time = j == 0 ? `<time>${safe(label[i])}</time>` : ""
      items.push(`<li class=${kinds[i][j]}>${time}${safe(words)}</li>`)
    }
    if (changed[i] > shown.length)
      items.push(`<li class=more>and ${changed[i] - shown.length} more</li>`)
  }
  const list = items.join("") || "<li class=more>None so far.</li>"
  parts.changes.text = `<h2>Latest changes</h2><ul>${list}</ul>`
}

function showChosen({data, parts}, at, places, key) {
  const frames = range(data.frames.data.x.length).map((i) => frameAt(data, i))
  const found = frames.map((frame) => (key === null ? -1 : find(frame, key)))
  const nearest = (test) => [...range(at + 1).reverse(), ...range(frames.length)].find(test)
  const seen = nearest((i) => found[i] >= 0)
  const edge = seen === undefined ? null : about(frames[seen], places, found[seen])
  fill(data.chosen, seen === at ? [line(edge, places, 16)] : [])
  fill(
    data.past,
    !edge
      ? []
      : frames.map((frame, i) => {
          const unasserted = {
            weight: frame.source.length < frame.count ? NaN : 0,
            q_value: NaN,
            shown: "–",
            q: "–",
          }
          return {
            x: frame.x,
            label: frame.label,
            ...(found[i] < 0 ? unasserted : about(frame, places, found[i])),
          }
        }),
  )
  const held = edge
    ? nearest((i) => found[i] >= 0 && frames[i].curved.includes(found[i]))
    : undefined
  if (held !== undefined) {
    const {grid, curved, curves, heights, label} = frames[held]
    const row = curved.indexOf(found[held])
    fill(
      data.curve,
      Array.from(grid, (x, i) => ({x, y: (curves[row * grid.length + i] * heights[row]) / 127})),
    )
    parts.response.title.text = held === at ? "Response curve" : `Response curve at ${label}`
  }
  parts.response.visible = held !== undefined
  parts.weights.visible = edge !== null
  parts.q_values.visible = edge !== null && !Number.isNaN(edge.q_value)
  parts.weights.height = parts.q_values.visible || parts.response.visible ? 165 : 300
  const facts = []
  if (seen === at) {
    facts.push(edge.lag ? `Lag ${edge.lag}` : "Instantaneous", `weight ${edge.shown}`)
    if (!Number.isNaN(edge.q_value)) facts.push(`q-value ${edge.q}`)
    if (frames[at].nonlinear[found[at]]) facts.push(`${frames[at].nonlinear[found[at]]}% nonlinear`)
  }
  const absent =
    frames[at].source.length < frames[at].count ? "Not among the edges kept for" : "Not asserted at"
  const detail = facts.join(" · ") || `${absent} this time.`
  parts.detail.text = edge
    ? `<p>Selected edge</p><h3>${safe(edge.name)}</h3><p>${detail}</p>`
    : "<p>Click an edge, a cell or a row to see its history.</p>"
}

// Keep the controls in step with the frames that have arrived. The slider follows new ones if it
// stood at the end.
function extend({data, parts: {slider, play, focus}}, places) {
  const [first, last] = [data.frames.data.number[0], data.frames.data.number.at(-1)]
  if (last !== state.last) {
    const value =
      state.last === null || slider.value >= state.last ? last : Math.max(slider.value, first)
    slider.setv({start: Math.min(first, last - 1), end: last, value})
    slider.disabled = play.disabled = first == last
    state.last = last
  }
  if (focus.options.length != places.name.length + 1) {
    const options = places.name
      .map((name, node) => [String(node), name])
      .sort((a, b) => a[1].localeCompare(b[1]))
    focus.options = [["", "All series"], ...options]
  }
  return Math.max(slider.value - first, 0)
}

function togglePlay({slider, play}) {
  clearInterval(state.timer)
  play.label = play.active ? "Pause" : "Play"
  if (!play.active) return
  if (slider.value == slider.end) slider.value = slider.start
  const step = () => (slider.value < slider.end ? (slider.value += 1) : (play.active = false))
  state.timer = setInterval(step, Math.max(80, Math.min(400, 30000 / (slider.end - slider.start))))
}

// A click on a node shows only its edges, or all again. A click on an edge chooses it.
function takeClicks({data, parts: {focus}}) {
  const clicked = (names, column) =>
    names
      .flatMap((name) => [...data[name].selected.indices].map((i) => data[name].data[column][i]))
      .at(-1)
  const [node, edge] = [
    clicked(["nodes", "drivers"], "node"),
    clicked(["edges", "cells", "rows"], "edge"),
  ]
  if (node !== undefined) focus.value = focus.value === String(node) ? "" : String(node)
  else if (edge !== undefined) state.chosen = keyOf(state.frame, edge)
  for (const name of ["nodes", "drivers", "edges", "cells", "rows"])
    data[name].selected.indices = []
}

function show(page) {
  const places = page.data.places.data
  takeClicks(page)
  const at = extend(page, places)
  const frame = (state.frame = frameAt(page.data, at))
  const {edges, near} = showEdges(page, frame, places)
  showNodes(page, frame, places, near)
  showWords(page, frame, at)
  fill(page.data.now, [{x: frame.x, y: frame.connectedness}])
  showChosen(page, at, places, state.chosen ?? (edges.length ? keyOf(frame, edges[0].edge) : null))
  page.parts.body.visible = true
}

// Bokeh calls this on each change. Changes that come together are shown once.
export default function (page, cause) {
  const {x, number} = page.data.frames.data
  if (!x.length) return
  if (cause === page.parts.play) togglePlay(page.parts)
  if (cause.event_name == "tap") {
    const away = (i) => Math.abs(x[i] - cause.x)
    page.parts.slider.value = number[range(x.length).reduce((a, b) => (away(b) < away(a) ? b : a))]
  }
  if (cause.indices?.length === 0) return
  clearTimeout(state.pending)
  state.pending = setTimeout(show, 0, page)
}
