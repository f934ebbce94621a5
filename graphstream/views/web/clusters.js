// The scene of a large network: its clusters, and the edges between them in bundles.

const TYPICAL = 2 / 3 // a group counts as a cluster's when this share of its members is in it
const FULL_BUNDLE = 10 // fewer edges are never drawn at full width, even if they are the most

/** The cluster that an edge comes from, or −1 for a group that spans several. */
function clusterOfSource(edge) {
  if (!edge.group) return nodeAt(edge.source).cluster
  const members = Map.groupBy(edge.group.members, (node) => nodeAt(node).cluster)
  const isTypical = (cluster) => members.get(cluster).length >= TYPICAL * edge.group.members.length
  return [...members.keys()].find(isTypical) ?? -1
}

/** The edges between each two clusters, in a bundle for each type and colour. */
function bundlesOf(edges) {
  const bundles = new Map()
  for (const edge of edges.filter((each) => each.type !== "member")) {
    const ends = [clusterOfSource(edge), nodeAt(edge.target).cluster]
    const [source, target] = edge.lag ? ends : ends.sort()
    const tone = edge.lag ? toneOf(edge) : "shared"
    const key = [source, target, tone].join()
    if (!bundles.has(key)) bundles.set(key, { source, target, tone, type: edge.type, edges: [] })
    bundles.get(key).edges.push(edge)
  }
  return [...bundles.values()]
}

/** A bundle's count of edges or, for flows, what an average series of its target receives. */
function amountOf({ type, target, edges }) {
  if (type !== "flow") {
    const size = edges.length
    return {
      size,
      label: whole(size),
      words: count(size, type === "lead" ? "lead" : "same-row link"),
    }
  }
  const size = sum(edges.map((edge) => edge.weight)) / data.head.clusters[target].size
  const label = digits(size, 2) + edges[0].unit
  return { size, label, words: `${label} for an average series` }
}

function clustersScene({ frame, edges }, width, height) {
  const { clusters } = data.head
  const noun = clusterNoun()
  const places = ring(clusters.length, width, height, { x: 62, y: 48 })
  const fullSize = largest(clusters.map((cluster) => cluster.size))
  const fullRadius = clamp(Math.min(width, height) / clusters.length / 1.6, 12, 30)
  const dots = clusters.map(({ name, short, color, size }, at) => ({
    ...places[at],
    radius: Math.max(fullRadius * Math.sqrt(size / fullSize), 10),
    color,
    label: widthOf(name) < width / 4 ? name : short,
    inscription: whole(size),
    title: `${name}: ${whole(size)} series`,
    click: () => chooseView(String(at)),
  }))
  const label = `Groups across ${noun}s`
  const centre = { x: width / 2, y: height / 2 }
  const spanning = { ...centre, radius: 9, color: GROUP_COLOR, isGroup: true, label, title: label }

  const strokes = []
  let inside = 0
  for (const bundle of bundlesOf(edges)) {
    const { type, tone } = bundle
    const from = dots[bundle.source] ?? spanning
    const to = dots[bundle.target]
    const { size, label, words } = amountOf(bundle)
    if (from === to) {
      to.title += `\nWithin it: ${words}`
      inside += bundle.edges.length
      continue
    }
    const directed = type !== "instant"
    const title = `${from.label} ${directed ? "→" : "–"} ${to.label}: ${words}`
    const flags = [...new Set(bundle.edges.flatMap((edge) => edge.flags))]
    const click = () => chooseEdge(bundle.edges[0])
    strokes.push({
      from,
      to,
      type,
      tone,
      size,
      directed,
      title,
      flags,
      click,
      label: directed && label,
    })
  }
  const isFlow = frame.kind === "spillovers"
  for (const same of Map.groupBy(strokes, (stroke) => stroke.type).values()) {
    const full = Math.max(largest(same.map((stroke) => stroke.size)), isFlow ? 0 : FULL_BUNDLE)
    for (const stroke of same) stroke.width = 0.6 + (stroke.directed ? 6 : 4) * (stroke.size / full)
  }
  if (strokes.some((stroke) => stroke.from === spanning)) dots.push(spanning)
  strokes.sort((a, b) => a.directed - b.directed || a.size - b.size)
  const numbers = isFlow
    ? "An arrow gives what an average series receives."
    : `Lines count the edges between ${noun}s; ${whole(inside)} more lie within one.`
  const caption = `A circle is a ${noun}, with its number of series: click to open it. ${numbers}`
  return { dots, strokes, caption, isBundled: true }
}
