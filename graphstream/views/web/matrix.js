// The edges as a matrix, whose row is the source.

const MOST_NAMED_ROWS = 32 // a larger matrix names its clusters instead
const SHADES = 5 // cells of one colour and shade are one path, which keeps a large matrix quick
const NAME_MARGIN = 96
const MOST_GROUP_CELLS = 30_000

function showMatrix({ frame, edges }) {
  const { nodes, clusters } = data.head
  const width = byId("matrix").clientWidth
  const names =
    nodes.length <= MOST_NAMED_ROWS || !hasClusters()
      ? nodes.map(({ rank, short, name }) => ({ middle: rank + 0.5, short, name }))
      : clusters.map(({ first, size, short, name }) => ({ middle: first + size / 2, short, name }))
  const margin = Math.min(largest(names.map(({ short }) => widthOf(short))) + 6, NAME_MARGIN + 20)
  const cell = (width - margin - 2) / nodes.length
  const at = (rank) => margin + cell * rank

  const cells = cellsOf(edges)
  const scale = scaleOf(edges.map((edge) => edge.weight))
  const shadeOf = (edge) => (edge.group ? 1 : Math.ceil(SHADES * scale(edge.weight)))
  const side = Math.max(0.92 * cell, 1.5).toFixed(1)
  const square = ({ row, column }) =>
    `M${at(column).toFixed(1)},${at(row).toFixed(1)}h${side}v${side}h-${side}z`
  const layers = Map.groupBy(cells, ({ edge }) => `${toneOf(edge)} ${shadeOf(edge)}`)
  const paths = [...layers.values()].map((layer) => {
    const { edge } = layer[0]
    const look = { fill: `var(--${toneOf(edge)})`, opacity: 0.1 + (0.9 * shadeOf(edge)) / SHADES }
    return svg("path", { class: "cells", d: layer.map(square).join(""), ...look })
  })
  const blocks = clusters.map(({ first, size, color }) => {
    const box = { x: at(first), y: at(first), width: cell * size, height: cell * size }
    return svg("rect", { ...box, fill: "none", stroke: color, opacity: 0.6 })
  })

  const room = new Room(width + 6, width + 6)
  const ticks = names.map(({ middle, short, name }) => {
    const place = at(middle)
    if (!room.claim(place, place, 9.5, 9.5)) return null
    const turned = `translate(${place + 4},${margin - 4}) rotate(-90)`
    const row = svg("text", { x: margin - 4, y: place + 4, "text-anchor": "end" }, short)
    return svg("g", {}, tooltip(name), row, svg("text", { transform: turned }, short))
  })

  const hint = tooltip("")
  const edgeUnder = (event) => {
    const { x, y } = pointOf(event)
    const reach = Math.max(cell / 2, 2)
    const isUnder = ({ row, column }) =>
      Math.abs(at(column + 0.5) - x) <= reach && Math.abs(at(row + 0.5) - y) <= reach
    return cells.findLast(isUnder)?.edge
  }
  const listeners = {
    click: (event) => edgeUnder(event) && chooseEdge(edgeUnder(event)),
    pointermove: (event) => {
      const edge = edgeUnder(event)
      hint.textContent = edge ? `${edgeName(edge)}\n${edgeFacts(edge)}` : ""
    },
  }
  const attributes = { width, height: width, role: "img", "aria-label": "Matrix", class: "pick" }
  fill("matrix", svg("svg", { ...attributes, ...listeners }, hint, blocks, paths, ticks))
  const keys = {
    leads: "The row leads the column, and a group's lead is pale. Same-row links stand both ways.",
    links: "Each link stands both ways: neither end drives the other.",
    spillovers: "The row is the source, and the column is the target.",
  }
  fill("matrix-key", keys[frame.kind])
}

/** A cell for each pair that an edge joins, in the order to paint them: the most important last. */
function cellsOf(edges) {
  const cell = (edge, source, target) => ({
    edge,
    row: nodeAt(source).rank,
    column: nodeAt(target).rank,
  })
  const ofGroups = []
  const ofPairs = []
  for (const edge of edges) {
    if (!edge.group) {
      ofPairs.push(cell(edge, edge.source, edge.target))
      if (!edge.directed) ofPairs.push(cell(edge, edge.target, edge.source))
    } else if (edge.lag && ofGroups.length < MOST_GROUP_CELLS) {
      for (const member of edge.group.members) ofGroups.push(cell(edge, member, edge.target))
    }
  }
  return [...ofPairs, ...ofGroups].reverse()
}
