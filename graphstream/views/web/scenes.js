// Views of the network: all its series, or one with its partners. clusters.js has a third.
// A scene has `dots` and `strokes` between them, in pixels, a `backdrop` and a `caption`.

const MOST_SERIES_AT_FIRST = 48 // a larger network opens on its clusters
const MOST_PARTNERS = 20 // around a chosen series; the table has the rest
const FELLOWS = 6 // members of its group, shown beside its own partners
const FULL_SCALE_QUANTILE = 0.95 // so that a few huge weights, as of twin shares, set no scale
const MOST_LINES = 900
const MOST_STRETCH = 1.6 // of the discs, to use the width of a wide drawing
const HEAD_REACH = 1.1 // takes in the nose, and the channels below the head
const NOSE = [
  [-0.1, 0.925],
  [0, 1.05],
  [0.1, 0.925],
]
const GROUP_COLOR = "var(--ink)"

const hasClusters = () => data.head.clusters.length > 1 && !data.head.onHead

function viewName() {
  if (choice.node != null && !data.head.onHead) return "partners"
  if (!hasClusters() || choice.group) return "series"
  return choice.view ?? (data.head.nodes.length > MOST_SERIES_AT_FIRST ? "clusters" : "series")
}

/** A function from a size to its share, from 0 to 1, of the largest usual one. */
function scaleOf(sizes) {
  const sorted = sizes.map(Math.abs).sort((a, b) => a - b)
  const full = sorted[Math.floor(FULL_SCALE_QUANTILE * sorted.length)] || 1
  return (size) => Math.min(Math.abs(size) / full, 1)
}

/** Points round an ellipse that leaves room for labels, clockwise from the top. */
function ring(length, width, height, inset) {
  return Array.from({ length }, (_, at) => {
    const angle = (2 * Math.PI * (at + 0.5)) / length
    const across = Math.min(width / 2 - inset.x, 0.8 * height)
    const up = height / 2 - inset.y
    return { x: width / 2 + across * Math.sin(angle), y: height / 2 - up * Math.cos(angle) }
  })
}

function nodeDot(node, radius, place) {
  const { name, short, color } = nodeAt(node)
  const click = () => chooseNode(node === choice.node ? null : node)
  return { ...place, radius, color, label: short, title: name, click }
}

function groupDot(group, place) {
  const title = `Group ${group.label}`
  const click = () => chooseGroup(group)
  return {
    ...place,
    radius: 9,
    color: GROUP_COLOR,
    label: group.short,
    title,
    click,
    isGroup: true,
  }
}

/** Leads are scaled apart from the others, which are often far heavier. */
function edgeStrokes(edges, dots, selected) {
  const weights = (isLagged) =>
    edges.filter((edge) => Boolean(edge.lag) === isLagged).map((edge) => edge.weight)
  const arrowShare = scaleOf(weights(true))
  const lineShare = scaleOf(weights(false))
  const boldness = clamp(7 / Math.sqrt(edges.length), 0.7, 1.6)
  const widthFor = ({ lag, weight }) =>
    lag ? 0.8 + 1.8 * arrowShare(weight) : 0.6 + 1.5 * lineShare(weight)
  return edges.map((edge) => ({
    from: dots.get(edge.group ?? edge.source),
    to: dots.get(edge.target),
    type: edge.type,
    tone: toneOf(edge),
    width: boldness * widthFor(edge),
    directed: edge.directed,
    flags: edge.flags,
    title: `${edgeName(edge)}\n${edgeFacts(edge)}`,
    selected: edge === selected,
    click: () => chooseEdge(edge),
  }))
}

const tally = (drawn, all) =>
  drawn < all ? `the strongest ${whole(drawn)} of ${count(all, "edge")}` : count(all, "edge")

/** From places to pixels. Unzoomed, the discs or the head just fill the drawing. */
function projection(width, height) {
  const { clusters, onHead } = data.head
  const { zoom } = choice
  const extent = (axis) => {
    if (onHead) return { middle: 0, half: HEAD_REACH }
    const low = smallest(clusters.map((disc) => disc[axis] - disc.radius))
    const high = largest(clusters.map((disc) => disc[axis] + disc.radius))
    return { middle: (low + high) / 2, half: (high - low) / 2 }
  }
  const wide = extent("x")
  const tall = extent("y")
  const fitAcross = (width / 2 - 4) / wide.half
  const fitUp = (height / 2 - (onHead ? 4 : 18)) / tall.half
  const stretch = onHead ? 1 : MOST_STRETCH
  const across = zoom.factor * Math.min(fitAcross, stretch * fitUp)
  const up = zoom.factor * Math.min(fitUp, stretch * fitAcross)
  const centre = zoom.factor > 1 ? zoom : { x: wide.middle, y: tall.middle }
  const project = ({ x, y }) => ({
    x: width / 2 + across * (x - centre.x),
    y: height / 2 - up * (y - centre.y),
  })
  return { across, up, project }
}

/** As many of the strongest edges as can be told apart among so many nodes. Leads have priority. */
function legible(edges, nodes) {
  const mostArrows = Math.min(16 + Math.round(0.75 * nodes), MOST_LINES / 3)
  const arrows = edges.filter((edge) => edge.lag).slice(0, mostArrows)
  const mostLines = clamp(30 + 3 * nodes - 3 * arrows.length, 0, MOST_LINES)
  return [...edges.filter((edge) => !edge.lag).slice(0, mostLines), ...arrows]
}

function seriesScene({ frame, edges, selected, group }, width, height) {
  const { clusters, onHead } = data.head
  const scale = projection(width, height)
  const { across, up, project } = scale
  const radius = clamp((0.16 * up) / Math.sqrt(frame.present.length), 2.5, 6.5)
  const marked = new Set(group?.members ?? [choice.node])
  const dots = new Map()
  const inView = new Set()
  for (const node of frame.present) {
    const dot = { ...nodeDot(node, radius, project(nodeAt(node))), isMarked: marked.has(node) }
    dots.set(node, dot)
    if (dot.x >= 0 && dot.x <= width && dot.y >= 0 && dot.y <= height) inView.add(node)
  }

  const isVisible = ({ type, lag, source, target }) => {
    if (type === "member") return false
    return lag ? inView.has(source) || inView.has(target) : inView.has(source) && inView.has(target)
  }
  const visible = edges.filter(isVisible)
  const drawn = legible(visible, inView.size)
  if (visible.includes(selected) && !drawn.includes(selected)) drawn.push(selected)
  for (const leader of new Set(drawn.map((edge) => edge.group).filter(Boolean))) {
    const members = [...leader.members].map((node) => project(nodeAt(node)))
    dots.set(leader, groupDot(leader, freePlace(members, [...dots.values()])))
  }
  const strokes = edgeStrokes(drawn, dots, selected)

  const discs = onHead ? [] : clusters.filter((cluster) => cluster.name)
  const backdrop = discs.map((disc) => {
    const { x, y } = project(disc)
    const shape = { cx: x, cy: y, rx: across * disc.radius, ry: up * disc.radius }
    return svg("ellipse", { ...shape, fill: disc.color, opacity: 0.08 })
  })
  if (onHead) backdrop.push(headOutline(project({ x: 0, y: 0 }), up))
  const titles = discs.map(({ x, label_y: y, short, color }) => ({
    ...project({ x, y }),
    text: short,
    color,
  }))
  const hint = choice.zoom.factor > 1 ? " in this part. Drag to move" : ""
  const caption = `Showing ${tally(drawn.length, visible.length)}${hint}.`
  return { dots: [...dots.values()], strokes, backdrop, titles, caption, scale }
}

/** A place near the middle of some points that is clear of the dots. */
function freePlace(points, dots) {
  const [x, y] = ["x", "y"].map((axis) => sum(points.map((point) => point[axis])) / points.length)
  const spiral = Array.from({ length: 40 }, (_, step) => ({
    x: x + 5 * Math.sqrt(step) * Math.cos(2.4 * step),
    y: y + 5 * Math.sqrt(step) * Math.sin(2.4 * step),
  }))
  const clearance = (place) => smallest(dots.map((dot) => distance(dot, place) - dot.radius))
  return leastBy(spiral, (place) => -Math.min(clearance(place), 16))
}

function headOutline({ x, y }, scale) {
  const outline = { fill: "none", stroke: "var(--shared)", "stroke-width": 1.5 }
  const side = (sign, text) => [
    svg("ellipse", {
      cx: x + sign * 0.97 * scale,
      cy: y,
      rx: 0.04 * scale,
      ry: 0.14 * scale,
      ...outline,
    }),
    svg("text", { x: x + sign * 0.9 * scale, y: y - 0.62 * scale, "text-anchor": "middle" }, text),
  ]
  const corners = NOSE.map(([across, up]) => [x + across * scale, y - up * scale])
  const nose = `M${corners.join("L")}`
  return svg(
    "g",
    { class: "head" },
    svg("circle", { cx: x, cy: y, r: 0.93 * scale, ...outline }),
    svg("path", { d: nose, ...outline }, tooltip("Nose")),
    side(-1, "Left"),
    side(1, "Right"),
  )
}

function partnersScene({ edges, selected }, width, height) {
  const { node } = choice
  const own = edges.filter((edge) => edge.source === node || edge.target === node)
  const memberships = own.filter((edge) => edge.type === "member")
  const partnerOf = (edge) => edge.group ?? (edge.source === node ? edge.target : edge.source)
  const partners = [...new Set([...memberships, ...own].map(partnerOf))].slice(0, MOST_PARTNERS)
  const drawn = own.filter((edge) => partners.includes(partnerOf(edge)))

  // Its group stands for most of what it moves with, so the group's central members are named too.
  const group = memberships[0]?.group
  const fellows = [...(group?.members ?? [])]
    .filter((member) => member !== node && !partners.includes(member))
    .slice(0, Math.min(FELLOWS, MOST_PARTNERS - partners.length))
  const around = [...fellows, ...partners.filter((partner) => partner !== group)]
  const places = ring(around.length, width, height, { x: 56, y: 30 })
  const centre = { x: width / 2, y: height / 2 }
  const dots = new Map([[node, { ...nodeDot(node, 12, centre), isMarked: true }]])
  around.forEach((partner, at) => {
    const isGroup = typeof partner === "object"
    dots.set(partner, isGroup ? groupDot(partner, places[at]) : nodeDot(partner, 7, places[at]))
  })
  if (group) {
    const beside = places[Math.floor(fellows.length / 2)] ?? { x: centre.x, y: 0 }
    const halfway = { x: (centre.x + beside.x) / 2, y: (centre.y + beside.y) / 2 }
    dots.set(group, groupDot(group, halfway))
  }
  const strokes = fellows.map((fellow) => ({
    from: dots.get(group),
    to: dots.get(fellow),
    type: "member",
    tone: "shared",
    width: 1,
    title: `${nodeAt(fellow).name} is in the group ${group.label}`,
  }))
  strokes.push(...edgeStrokes(drawn.toReversed(), dots, selected))
  const caption = `${nodeAt(node).name} and its partners: ${tally(drawn.length, own.length)}.`
  return { dots: [...dots.values()], strokes, caption }
}
