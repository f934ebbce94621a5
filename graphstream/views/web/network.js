// Paints a scene of the network, with its legend.

const SCENES = { clusters: clustersScene, series: seriesScene, partners: partnersScene }
const BENDS = [0.1, 0.2, -0.1, 0.3, -0.2] // of a stroke's length, in order of preference
const CLEARANCE = 9 // pixels between an arrow and a dot that is not its end
const LABEL_HEIGHT = 12
const DRAG_PIXELS = 4 // a pointer that moves less is clicking

let zoomScale = null // pixels for a unit of the placement, in the scene that is shown

function showNetwork(now) {
  const { clientWidth: width, clientHeight: height } = byId("network")
  const scene = SCENES[viewName()](now, width, height)
  const dots = scene.dots.filter(({ x, y }) => x >= 0 && x <= width && y >= 0 && y <= height)
  const room = new Room(width, height)
  for (const dot of dots) room.take(dot.x, dot.y, 1.6 * dot.radius, 1.6 * dot.radius)

  const taken = new Set()
  const routes = scene.strokes.map((stroke) => route(stroke, dots, taken))
  const titles = (scene.titles ?? []).map((title) => paintTitle(title, room))
  const arrows = scene.strokes.filter((stroke) => stroke.directed)
  const arrowsAt = Map.groupBy(
    arrows.flatMap(({ from, to }) => [from, from, to]),
    (dot) => dot,
  )
  const fame = (dot) => (dot.isMarked ? Number.MAX_VALUE : (arrowsAt.get(dot)?.length ?? 0))
  const ranked = dots.toSorted((a, b) => fame(b) - fame(a))
  const isCrowded = dots.length > (width * height) / 1500 // a name needs about so many pixels
  const named = isCrowded ? ranked.filter(fame) : ranked
  const necks = routes.map((each) => each.neck).filter(Boolean)
  const labels = named.map((dot) => paintLabel(dot, room, necks))
  const widestFirst = [...scene.strokes.keys()].reverse()
  const amounts = widestFirst.map((at) => paintAmount(scene.strokes[at], routes[at], room))

  zoomScale = scene.scale
  const attributes = { width, height, role: "img", "aria-label": `Network. ${scene.caption}` }
  const drawing = svg(
    "svg",
    { ...attributes, class: scene.scale && choice.zoom.factor > 1 ? "zoomed" : null },
    scene.backdrop,
    scene.strokes.map((stroke, at) => paintStroke(stroke, routes[at])),
    dots.map(paintDot),
    titles,
    labels,
    amounts,
  )
  fill("network", drawing)
  const lacksNames = scene.scale && (isCrowded || !labels.every(Boolean))
  const hint = lacksNames && " Zoom in for more names."
  fill("caption", now.source, keptOf(now.frame), scene.caption, hint)
  fill("legend", legendOf(scene, now.frame))
}

const between = (a, b, share) => ({ x: a.x + (b.x - a.x) * share, y: a.y + (b.y - a.y) * share })
const toward = (from, to, pixels) => between(from, to, pixels / (distance(from, to) || 1))
const along = ({ start, bend, end }, share) =>
  between(between(start, bend, share), between(bend, end, share), share)

/** A stroke's curve. An arrow bends clear of other dots, and its tip touches its target. */
function route({ from, to, directed, width }, dots, taken) {
  const curve = (bow) => {
    const middle = between(from, to, 0.5)
    const bend = { x: middle.x + bow * (to.y - from.y), y: middle.y - bow * (to.x - from.x) }
    return { start: from, bend, end: to, bow }
  }
  if (!directed) return curve(0)

  const span = distance(from, to)
  const others = dots.filter(
    (dot) =>
      dot !== from && dot !== to && distance(dot, from) + distance(dot, to) < 1.3 * span + 20,
  )
  const keyOf = (bow) => [from.x, from.y, to.x, to.y, bow].join()
  const clearance = (candidate) => {
    const points = Array.from({ length: 12 }, (_, step) => along(candidate, (step + 0.5) / 12))
    const gaps = others.flatMap((dot) => points.map((point) => distance(point, dot) - dot.radius))
    return Math.min(smallest(gaps), CLEARANCE)
  }
  const free = BENDS.filter((bow) => !taken.has(keyOf(bow))) // two arrows may join the same dots
  const candidates = (free.length ? free : BENDS).map(curve)
  for (const candidate of candidates) candidate.clearance = clearance(candidate)
  const { bend, bow } = leastBy(candidates, (candidate) => -candidate.clearance)
  taken.add(keyOf(bow))
  const tip = toward(to, bend, to.radius + 0.5)
  const neck = toward(to, bend, to.radius + 6 + 1.8 * width)
  return { start: from, bend, end: neck, tip, neck }
}

function arrowhead(tip, neck, color) {
  const wing = { x: 0.42 * (tip.y - neck.y), y: -0.42 * (tip.x - neck.x) }
  const corners = [tip.x, tip.y, neck.x + wing.x, neck.y + wing.y, neck.x - wing.x, neck.y - wing.y]
  return svg("polygon", { points: corners.join(), fill: color })
}

function paintStroke(stroke, { start, bend, end, tip, neck }) {
  const color = `var(--${stroke.tone})`
  const d = `M${start.x},${start.y}Q${bend.x},${bend.y} ${end.x},${end.y}`
  let dashes = stroke.flags?.length ? "7 4" : null
  if (stroke.type === "member") dashes = "2 3"
  const isFaint = stroke.type === "instant"
  const look = { stroke: color, "stroke-width": stroke.width, "stroke-dasharray": dashes }
  return svg(
    "g",
    { class: `edge ${stroke.type} pick ${stroke.selected ? "selected" : ""}`, click: stroke.click },
    tooltip(stroke.title),
    svg("path", { class: "reach", d }),
    svg("path", { d, fill: "none", opacity: isFaint ? 0.55 : 0.85, ...look }),
    neck && arrowhead(tip, neck, color),
  )
}

const diamond = (x, y, radius, more) =>
  svg("path", {
    d: `M${x},${y - radius}l${radius},${radius}l${-radius},${radius}l${-radius},${-radius}z`,
    ...more,
  })

function paintDot({ x, y, radius, color, title, click, isGroup, isMarked, inscription }) {
  const look = {
    fill: color,
    stroke: isMarked ? "var(--ink)" : "white",
    "stroke-width": isMarked ? 2 : 1,
  }
  const centred = { x, y: y + 4, "text-anchor": "middle", style: "fill: white" }
  return svg(
    "g",
    { class: `${isGroup ? "group" : "dot"} pick`, click },
    tooltip(title),
    isGroup ? diamond(x, y, radius, look) : svg("circle", { cx: x, cy: y, r: radius, ...look }),
    inscription && svg("text", centred, inscription),
  )
}

const centredText = (text, { x, y }, more, ...children) =>
  svg("text", { x, y: y + 4, "text-anchor": "middle", ...more }, text, children)

function paintTitle({ x, y, text, color }, room) {
  const isFree = room.claim(x, y, 1.15 * widthOf(text), LABEL_HEIGHT)
  return isFree && centredText(text, { x, y }, { class: "name title", style: `fill: ${color}` })
}

/** A dot's name on a free side of it, if any is, and there clear of arrowheads if it can be. */
function paintLabel(dot, room, necks) {
  const size = widthOf(dot.label) + 2
  const outward = (dot.y < room.height / 2 ? -1 : 1) * (dot.radius + 7)
  const reach = dot.radius + 2 + size / 2
  const x = clamp(dot.x, size / 2, room.width - size / 2)
  const covered = (side) =>
    necks.filter(
      (neck) => Math.abs(neck.x - side.x) < size / 2 + 3 && Math.abs(neck.y - side.y) < 9,
    ).length
  const sides = [
    { x, y: dot.y + outward },
    { x, y: dot.y - outward },
    { x: dot.x + reach, y: dot.y },
    { x: dot.x - reach, y: dot.y },
  ].sort((a, b) => covered(a) - covered(b))
  let place = sides.find((side) => room.claim(side.x, side.y, size, LABEL_HEIGHT))
  if (!place && choice.node != null && dot.isMarked) place = sides[0]
  if (!place) return null
  const label = centredText(dot.label, place, { class: "name pick", click: dot.click })
  return svg("g", {}, tooltip(dot.title), label)
}

function paintAmount({ label, tone }, curve, room) {
  if (!label) return null
  const places = [0.5, 0.65, 0.35].map((share) => along(curve, share))
  const place = places.find(({ x, y }) => room.claim(x, y, widthOf(label) + 4, LABEL_HEIGHT))
  return (
    place &&
    centredText(label, place, { class: "name title amount", style: `fill: var(--${tone})` })
  )
}

/** A key for each kind of mark that the scene holds. */
function legendOf({ strokes, dots, isBundled }, frame) {
  const keys = []
  const explain = (isUsed, shape, text) => strokes.some(isUsed) && keys.push(keyItem(shape, text))
  const is = (type, tone) => (stroke) => stroke.type === type && stroke.tone === tone
  const arrow = (tone) => [
    keyLine(tone, { d: "M1,6H14" }),
    arrowhead({ x: 22, y: 6 }, { x: 13, y: 6 }, `var(--${tone})`),
  ]
  const dashed = (tone, dashes) => keyLine(tone, { "stroke-dasharray": dashes })
  const hasSigns = Boolean(frame.edges.sign)
  const unsigned = hasSigns ? "Leads, with no one sign" : "Leads; sign not recorded"
  const flow = choice.measure
    ? "Flow, source to target"
    : "Spillover: a share of the target's variance"
  const together = hasSigns && !isBundled ? "Move together, all else equal," : "Linked"
  const flags = [...new Set(strokes.flatMap((stroke) => stroke.flags ?? []))]
  const isOriented = (stroke) => stroke.type === "instant" && stroke.directed
  const rhombus = diamond(11, 6, 6, { fill: GROUP_COLOR })

  explain(is("lead", "positive"), arrow("positive"), "Leads: a rise predicts a later rise")
  explain(is("lead", "negative"), arrow("negative"), "Leads: a rise predicts a later fall")
  explain(is("lead", "unsigned"), arrow("unsigned"), unsigned)
  explain(is("flow", "accent"), arrow("accent"), flow)
  explain(is("instant", "shared"), keyLine("shared"), `${together} in the same row`)
  explain(
    is("instant", "negative"),
    keyLine("negative", { opacity: 0.55 }),
    "Move oppositely, all else equal",
  )
  explain(isOriented, arrow("shared"), "Same row, with a direction")
  explain(() => dots.some((dot) => dot.isGroup), rhombus, "A group of series that move as one")
  explain((stroke) => stroke.type === "member", dashed("shared", "2 3"), "Moves with the group")
  explain((stroke) => stroke.flags?.length, dashed("ink", "7 4"), `Flagged: ${flags.join(", ")}`)
  return [
    keys,
    keys.length > 0 && html("span", {}, `Thicker is ${isBundled ? "more" : "stronger"}.`),
  ]
}

/** Drag to move a zoomed network, and pinch or turn the wheel with Ctrl to zoom it. */
function listenToNetwork() {
  const network = byId("network")
  let grip = null
  network.addEventListener(
    "pointerdown",
    (event) => (grip = { ...pointOf(event), zoom: choice.zoom }),
  )
  network.addEventListener("pointermove", (event) => {
    if (!event.buttons || !grip || !zoomScale || choice.zoom.factor === 1) return
    const point = pointOf(event)
    if (distance(point, grip) < DRAG_PIXELS) return
    network.setPointerCapture(event.pointerId)
    const x = clamp(grip.zoom.x - (point.x - grip.x) / zoomScale.across, -1, 1)
    const y = clamp(grip.zoom.y + (point.y - grip.y) / zoomScale.up, -1, 1)
    choose({ zoom: { ...grip.zoom, x, y } })
  })
  const onWheel = (event) => {
    if (!event.ctrlKey || !zoomScale) return
    event.preventDefault()
    zoomBy(Math.exp(-clamp(event.deltaY, -30, 30) / 100))
  }
  network.addEventListener("wheel", onWheel, { passive: false })
}

function zoomBy(ratio) {
  const factor = clamp(choice.zoom.factor * ratio, 1, Math.sqrt(data.head.nodes.length))
  choose({ zoom: factor > 1.01 ? { ...choice.zoom, factor } : NO_ZOOM })
}
