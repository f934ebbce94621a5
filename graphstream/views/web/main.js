// What the controls do, and the one function that brings the page up to date with them.

const PLAY_MS = 400 // for each snapshot, unless the whole would then take too long
const LONGEST_PLAY_MS = 40_000
const ZOOM_STEP = 1.6

let player = null

function choose(changes) {
  Object.assign(choice, changes)
  show()
}

function goTo(number, mark = null) {
  const isLatest = number >= data.frames.at(-1).number
  choose({ number: isLatest ? null : number, mark })
}

function chooseNode(node) {
  byId("search").value = node == null ? "" : nodeAt(node).name
  choose({ ...FRESH, node })
  reveal("network")
}

function chooseGroup(group) {
  byId("search").value = ""
  choose({ ...FRESH, group, zoom: NO_ZOOM })
  reveal("network")
}

function chooseEdge(edge) {
  choose({ edge })
  reveal("detail")
}

/** "clusters", "series", or the number of a cluster to zoom in on. */
function chooseView(name) {
  const cluster = data.head.clusters[name]
  if (!cluster) return choose({ view: name, zoom: NO_ZOOM })
  const zoom = { factor: Math.max(0.85 / cluster.radius, 1.2), x: cluster.x, y: cluster.y, name }
  choose({ view: "series", zoom })
}

const reveal = (id) => byId(id).scrollIntoView({ block: "nearest" })

/** Choose the series with the name that was typed or, `loosely`, one whose name holds it. */
function search(loosely) {
  const text = byId("search").value.trim().toLowerCase()
  if (!text) return chooseNode(null)
  const names = data.head.nodes.map((node) => node.name.toLowerCase())
  const exact = (name) => name === text
  const tests = [exact, (name) => name.startsWith(text), (name) => name.includes(text)]
  const found = (loosely ? tests : [exact])
    .map((test) => names.findIndex(test))
    .find((at) => at >= 0)
  if (found != null) chooseNode(found)
  else if (loosely) fill("caption", html("b", {}, `No series is named “${byId("search").value}”.`))
}

function pause() {
  clearInterval(player)
  player = null
  byId("play").textContent = "Play"
}

function play() {
  if (choice.number == null) goTo(data.frames[0].number)
  const step = () => {
    if (isClicking()) return
    goTo(data.frames[chosenPlace() + 1]?.number ?? Infinity)
    if (choice.number == null) pause()
  }
  player = setInterval(step, Math.min(PLAY_MS, LONGEST_PLAY_MS / data.frames.length))
  byId("play").textContent = "Pause"
}

/** The chosen frame, its edges as filtered, and the selected one among them. */
function current() {
  const place = chosenPlace()
  const frame = data.frames[place]
  const spectrum = data.spectra.findLast((each) => each.number <= frame.number)
  if (!spectrum) choice.measure = ""
  const group = choice.group && groupIn(frame, choice.group)
  const all = choice.measure ? flowsOf(spectrum) : edgesOf(frame)
  const edges = all.filter(
    (edge) =>
      (choice.kind === "all" || Boolean(edge.lag) === (choice.kind === "lagged")) &&
      (choice.node == null || touches(edge, choice.node)) &&
      (!choice.group || (group && edge.group === group)),
  )
  const same = choice.edge && all.filter((edge) => isSameEdge(edge, choice.edge))
  const selected = same
    ? (same.find((edge) => edge.group === choice.edge.group) ?? same[0])
    : edges[0]
  const source = choice.measure && `${choice.measure}, ${choice.band}, at ${spectrum.label}. `
  return { place, frame, edges, selected, group, source }
}

function showControls({ place, frame }) {
  const { frames, head, spectra } = data
  const view = viewName()
  const isChosen = choice.node != null || Boolean(choice.group)
  Object.assign(byId("slider"), {
    max: frames.length - 1,
    value: place,
    ariaValueText: frame.label,
  })
  byId("slider").disabled = byId("play").disabled = frames.length < 2
  byId("slider-time").value = frame.label
  byId("past").hidden = byId("latest").hidden = place === frames.length - 1

  const clusters = head.clusters.map((cluster, at) => [at, cluster.name])
  const views = [["clusters", `By ${clusterNoun()}`], ["series", "All series"], ...clusters]
  offer("view", views, view === "series" ? (choice.zoom.name ?? view) : view)
  const flows = spectra.at(-1)?.flows ?? []
  const distinct = (name) =>
    [...new Set(flows.map((flow) => flow[name]))].map((text) => [text, text])
  offer("measure", [["", "Spillovers"], ...distinct("measure")], choice.measure)
  offer("band", distinct("band"), choice.band)
  byId("view").hidden = isChosen || !hasClusters()
  byId("kind").hidden = frame.kind !== "leads"
  byId("measure").hidden = !flows.length
  byId("band").hidden = !choice.measure
  byId("everyone").hidden = !isChosen
  byId("zoom").hidden = view !== "series"
}

function show() {
  const now = current()
  const parts = [showControls, showSummary, showTimeline, showNetwork, showSide, showDetail]
  for (const part of [...parts, showEdges, showChanges, showMatrix]) part(now)
}

function showHistory() {
  const { title, about, nodes } = data.head
  fill("about", title && [html("b", {}, title), " · "], about.join(" · "))
  if (byId("names").children.length !== nodes.length) {
    fill(
      "names",
      nodes.map((node) => html("option", { value: node.name })),
    )
  }
  document.querySelector("main").hidden = false
  show()
}

/** A run has no snapshot yet, so none of an earlier run at this address may stay. */
function showNoHistory(title) {
  pause()
  fill("about", html("b", {}, title))
  document.querySelector("main").hidden = true
}

function listen() {
  const on = (id, name, listener) => byId(id).addEventListener(name, listener)
  on("slider", "input", ({ target }) => goTo(data.frames[target.value].number))
  on("play", "click", () => (player ? pause() : play()))
  on("latest", "click", () => {
    pause()
    goTo(Infinity)
    byId("slider").focus()
  })
  // Typing "A" on the way to "AAPL" chooses nothing. To pick from the list, or to clear, does.
  on("search", "input", ({ inputType, target }) => {
    const isTyping = inputType && inputType !== "insertReplacementText"
    if (!isTyping || !target.value) search(false)
  })
  on("search", "keydown", ({ key }) => key === "Enter" && search(true))
  on("everyone", "click", () => {
    chooseNode(null)
    byId("search").focus()
  })
  on("view", "change", ({ target }) => chooseView(target.value))
  on("kind", "change", ({ target }) => choose({ kind: target.value, edge: null }))
  on("measure", "change", ({ target }) => {
    const bands = [...byId("band").options].map((option) => option.value)
    const band = choice.band || (bands.find((each) => each.startsWith("alpha")) ?? bands[0])
    choose({ measure: target.value, band })
  })
  on("band", "change", ({ target }) => choose({ band: target.value }))
  on("zoom-in", "click", () => zoomBy(ZOOM_STEP))
  on("zoom-out", "click", () => zoomBy(1 / ZOOM_STEP))
  listenToNetwork()
  addEventListener("resize", () => document.querySelector("main").hidden || show())
}

listen()
const content = JSON.parse(byId("content").textContent)
if (content) showFeed(content)
else connect()
if (content?.head) receive(content.head, content.pieces, true).then(showHistory)
