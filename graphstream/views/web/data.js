// The history, as packing.py sends it, and what the user has chosen of it.

const ARRAYS = {
  int8: Int8Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  float32: Float32Array,
}
const NEWLINE = 10
const FIRST_ROWS = 12 // of a table, until the user asks for more
const NO_ZOOM = { factor: 1, x: 0, y: 0 }
const FRESH = { node: null, group: null, edge: null, edgeRows: FIRST_ROWS, changeRows: FIRST_ROWS }

const data = { head: null, frames: [], spectra: [], changes: [] }

const choice = {
  number: null, // of a snapshot; null follows the latest
  mark: null, // the alert or annotation that led there
  node: null,
  group: null,
  edge: null, // null follows the strongest
  kind: "all",
  view: null, // "clusters" or "series"; null goes by the number of series
  zoom: NO_ZOOM,
  measure: "", // of a spectrum; empty for the learner's own edges
  band: "",
  allGroups: false,
  edgeRows: FIRST_ROWS,
  changeRows: FIRST_ROWS,
}

async function unpack(piece) {
  const text = atob(piece)
  const packed = new Uint8Array(text.length)
  for (let at = 0; at < text.length; at++) packed[at] = text.charCodeAt(at)
  const stream = new Response(packed).body.pipeThrough(new DecompressionStream("deflate"))
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer())
  const end = bytes.indexOf(NEWLINE)
  const arrays = bytes.slice(end + 1).buffer
  return JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)), (_, value) =>
    value?.dtype ? new ARRAYS[value.dtype](arrays, value.start, value.length) : value,
  )
}

/** Take a new head, and the pieces that came with it. The first of a run replaces all. */
async function receive(head, packed, isFirst) {
  const pieces = await Promise.all(packed.map(unpack))
  const ofType = (type) => pieces.filter((piece) => piece.type === type)
  const listed = (numbers, items) => {
    const byNumber = new Map(items.map((item) => [item.number, item]))
    return numbers.map((number) => byNumber.get(number))
  }
  const isOtherData = data.head?.nodes.some((node, at) => node.name !== head.nodes[at]?.name)
  if (isOtherData) Object.assign(choice, FRESH, { number: null, mark: null, zoom: NO_ZOOM })
  data.head = head
  data.frames = listed(head.frames, [...data.frames, ...ofType("frame")])
  data.spectra = listed(head.spectra, [...data.spectra, ...ofType("spectrum")])
  const changes = ofType("changes").flatMap((piece) => piece.changes)
  data.changes = (isFirst ? changes : data.changes.concat(changes)).slice(-head.changes)
}

/** The place, among the frames, of the first that is at or after the chosen snapshot. */
function chosenPlace() {
  const place = data.frames.findIndex((frame) => frame.number >= (choice.number ?? Infinity))
  return place < 0 ? data.frames.length - 1 : place
}

const nodeAt = (number) => data.head.nodes[number]
const clusterNoun = () => (data.head.bySector ? "sector" : "cluster")

/** A node's connectedness in a frame, or null. */
function shareOf(frame, node) {
  const hundredths = frame.shares[frame.present.indexOf(node)]
  return hundredths >= 0 ? hundredths / 100 : null
}

/** Whether two groups are one: as for events, half of the smaller is in the other. */
function isSameGroup(one, other) {
  const members = new Set(one.members)
  const shared = other.members.filter((node) => members.has(node)).length
  return 2 * shared >= Math.min(one.members.length, other.members.length)
}

/** The group of a frame that is most like one from another time, if any is the same. */
function groupIn(frame, group) {
  if (frame.groups.includes(group)) return group
  const same = frame.groups.filter((other) => isSameGroup(group, other))
  const sizeGap = (other) => Math.abs(other.members.length - group.members.length)
  return same.length ? leastBy(same, sizeGap) : null
}
