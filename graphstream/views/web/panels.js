// The parts of the page that are words and tables.

const MORE_ROWS = 200
const RANKED = 10
const MOST_CLUSTERS = 12
const NO_CAUSE = " To lead is to predict, which is no proof of cause."
const CLOCKS = " Among daily prices, a market that closes later leads for that reason alone."
const NAMED_MEMBERS = 8
const MEASURES = {
  "Partial directed coherence": "Flows run from 0 to 1, along direct links only.",
  "Directed transfer function": "Flows run from 0 to 1, along direct and indirect paths.",
}

const sentence = (topic, text) => html("p", {}, html("b", {}, `${topic}: `), `${text}.`)
const nodeLink = (node) => link(nodeAt(node).short, () => chooseNode(node), nodeAt(node).name)
const groupLink = (group) => link(`◆ ${group.label}`, () => chooseGroup(group))
const edgeLink = (edge) => link(edgeName(edge, "short"), () => chooseEdge(edge), edgeName(edge))
const listed = (items) => items.map((item, at) => [at > 0 && ", ", item])

function showSummary({ frame }) {
  const { mark } = choice
  const topics = { leads: "Who leads", links: "No leads", spillovers: "Spillovers" }
  const meaning = " (the share of a series' variance that the others explain): "
  const rows = count(frame.rows ?? 0, "row")
  const warmUp = `Only ${rows} so far, so edges are missed and connectedness reads low`
  fill("time", frame.label)
  fill(
    "summary",
    mark && sentence(`Marked at ${mark.time}`, mark.text),
    frame.warmingUp && sentence("Warm-up", warmUp),
    html("p", {}, html("b", {}, "Connectedness"), meaning, `${frame.standing}.`),
    sentence("Latest alert", frame.alert),
    sentence(topics[frame.kind], frame.verdict),
  )
}

function showSide(now) {
  const notes = now.frame.notes.map((note) => html("p", { class: "note" }, note))
  if (choice.node != null) fill("side", nodePanel(now), notes)
  else if (choice.group) fill("side", groupPanel(now), notes)
  else fill("side", notes, rankingPanel(now) ?? clusterRanking(now.frame), groupsPanel(now.frame))
}

/** The sources that send the most in the chosen band. It is the squares that are shares. */
function flowRanking({ edges }) {
  const ranks = [...Map.groupBy(edges, (edge) => edge.source)].map(([node, flows]) => {
    const sent = sum(flows.map((edge) => edge.weight ** 2))
    return [node, false, Number(sent.toFixed(2))]
  })
  ranks.sort((a, b) => b.at(-1) - a.at(-1))
  const unit = `The sum of its squared flows. ${MEASURES[choice.measure]} They are not tested`
  return { title: `Top sources: ${choice.band}`, unit, ranks: ranks.slice(0, RANKED) }
}

function rankingPanel(now) {
  const { frame } = now
  const { title, unit, ranks } = choice.measure ? flowRanking(now) : frame.ranking
  if (!ranks.length) return null
  const rows = ranks.map(([number, isGroup, value]) => {
    if (isGroup) return { name: groupLink(frame.groups[number]), color: GROUP_COLOR, value }
    return { name: nodeLink(number), color: nodeAt(number).color, value }
  })
  const [, isLedByGroup] = ranks[0]
  const caution = frame.kind === "leads" && [NO_CAUSE, isLedByGroup && data.head.dated && CLOCKS]
  return [html("h2", {}, title), quiet(`${unit}.`, caution), bars(rows)]
}

/** What stands in for the drivers while there are none. */
function clusterRanking(frame) {
  if (!hasClusters()) return null
  const known = [...frame.present.keys()].filter((at) => frame.shares[at] >= 0)
  const members = Map.groupBy(known, (at) => nodeAt(frame.present[at]).cluster)
  const rows = [...members].map(([cluster, places]) => {
    const { name, color } = data.head.clusters[cluster]
    const value = sum(places.map((at) => frame.shares[at])) / places.length / 100
    return { name: link(name, () => chooseView(String(cluster))), color, value }
  })
  rows.sort((a, b) => b.value - a.value)
  return (
    rows.length > 0 && [
      html("h2", {}, `Connectedness by ${clusterNoun()}`),
      bars(rows.slice(0, MOST_CLUSTERS)),
    ]
  )
}

function bars(rows) {
  const full = rows[0].value || 1
  return rows.map(({ name, color, value }) => {
    const bar = html("i", { style: `width: ${(100 * value) / full}%; background: ${color}` })
    return html(
      "div",
      { class: "rank" },
      name,
      bar,
      value < 1 ? value.toFixed(2) : digits(value, 4),
    )
  })
}

function groupsPanel({ groups }) {
  if (!groups.length) return null
  const bySize = groups.toSorted((a, b) => b.members.length - a.members.length)
  const shown = choice.allGroups ? bySize : bySize.slice(0, NAMED_MEMBERS)
  const rest = groups.length - shown.length
  return [
    html("h3", {}, "Groups that move as one"),
    shown.map((group) => html("p", {}, groupLink(group))),
    rest > 0 && link(`and ${whole(rest)} more`, () => choose({ allGroups: true })),
  ]
}

function groupPanel({ group, edges }) {
  const heading = html("h2", {}, `Group ${(group ?? choice.group).label}`)
  if (!group) return [heading, quiet("There is no such group at this time.")]
  const targets = (type) => edges.filter((edge) => edge.type === type).map((edge) => edge.target)
  const part = (title, nodes) =>
    nodes.length > 0 && [html("h3", {}, title), html("p", {}, listed(nodes.map(nodeLink)))]
  return [
    heading,
    quiet(
      "Its members move so much as one that the data cannot tell which of them has the effect.",
    ),
    part("Members, ringed in the network", [...group.members]),
    part("It leads", targets("lead")),
    part("Moving with it in the same row", targets("member")),
  ]
}

function nodePanel({ frame, edges }) {
  const { node } = choice
  const { name, cluster } = nodeAt(node)
  const heading = [html("h2", {}, name), quiet(data.head.clusters[cluster].name)]
  if (!frame.present.includes(node)) return [heading, html("p", {}, "It has no data at this time.")]

  const partnerLink = (edge) => {
    const partner = edge.source === node ? edge.target : edge.source
    const text = edge.group ? `◆ ${edge.group.label}` : nodeAt(partner).short
    return link(text, () => chooseEdge(edge), edgeName(edge))
  }
  const part = (title, test, otherwise) => {
    const found = edges.filter(test)
    const rest = found.length - NAMED_MEMBERS
    const partners = listed(found.slice(0, NAMED_MEMBERS).map(partnerLink))
    const more = rest > 0 && [" ", link(`and ${whole(rest)} more`, showAllEdges)]
    if (!found.length && !otherwise) return null
    return html("p", {}, html("b", {}, `${title}: `), found.length ? [partners, more] : otherwise)
  }
  const isFlow = frame.kind === "spillovers"
  const none = frame.kind === "leads" && choice.kind !== "instant" && "none found"
  const throughGroups = edges.filter(
    (edge) => edge.type === "lead" && edge.group && edge.target !== node,
  )
  const leading = [...new Set(throughGroups.map((edge) => edge.group))]
  const width = byId("side").clientWidth
  const shares = data.frames.map((each) => ({ x: each.x, y: shareOf(each, node) }))
  const share = shareOf(frame, node)
  return [
    heading,
    part(isFlow ? "Sends to" : "Leads", (edge) => edge.lag && edge.source === node, none),
    leading.length > 0 &&
      html("p", {}, html("b", {}, "Leads as part of: "), listed(leading.map(groupLink))),
    part(isFlow ? "Receives from" : "Follows", (edge) => edge.lag && edge.target === node, none),
    part("Moves with the group", (edge) => edge.type === "member"),
    part("Linked in the same row to", (edge) => edge.type === "instant"),
    overTime(`Its connectedness: ${share?.toFixed(2) ?? "missing"}`, width, shares, frame),
    !isFlow && partnersOverTime(node, width, frame),
  ]
}

/** A strip for each of a node's commonest partners, filled while an edge joins the two. */
function partnersOverTime(node, width, frame) {
  const places = new Map()
  data.frames.forEach(({ edges: { source, target } }, place) => {
    for (const [own, other] of [
      [source, target],
      [target, source],
    ]) {
      for (let row = -1; (row = own.indexOf(node, row + 1)) >= 0;) {
        places.set(other[row], (places.get(other[row]) ?? new Set()).add(place))
      }
    }
  })
  const partners = [...places].sort((a, b) => b[1].size - a[1].size).slice(0, NAMED_MEMBERS)
  if (!partners.length || data.frames.length < 2) return null
  const heading = "When it was linked to its main partners"
  const rows = { low: partners.length, high: 0, ticks: () => [] }
  const drawn = chart(heading, width, 24 + 14 * partners.length, timeAxis(), rows)
  const edgeOf = (place) => drawn.x(data.frames[Math.max(place, 0)].x)
  partners.forEach(([partner, linked], row) => {
    const { short, name, color } = nodeAt(partner)
    const y = drawn.y(row + 0.5)
    const d = [...linked].map((place) => `M${edgeOf(place - 1)},${y}H${edgeOf(place)}`).join("")
    const strip = svg("path", { d, stroke: color, "stroke-width": 10, opacity: 0.45 })
    const label = svg("text", { class: "name", x: 0, y: y + 4 }, short)
    drawn.add(
      svg("g", { class: "pick", click: () => chooseNode(partner) }, tooltip(name), strip, label),
    )
  })
  drawn.cursor(frame.x)
  return [html("h3", {}, heading), drawn.element]
}

function showAllEdges() {
  choose({ edgeRows: MORE_ROWS })
  byId("edges").scrollIntoView()
}

/** A table of the first rows, and a button for more. `limit` names the choice that counts them. */
function table(header, items, row, limit) {
  const rest = items.length - choice[limit]
  const more = () => choose({ [limit]: choice[limit] + MORE_ROWS })
  return [
    html(
      "table",
      {},
      html(
        "thead",
        {},
        html(
          "tr",
          {},
          header.filter(Boolean).map((name) => html("th", {}, name)),
        ),
      ),
      html("tbody", {}, items.slice(0, choice[limit]).map(row)),
    ),
    rest > 0 && link(`and ${whole(rest)} more`, more),
  ]
}

const cells = (...contents) => contents.filter(Boolean).map((content) => html("td", {}, content))
const ofChoice = () => (choice.node == null ? "" : ` of ${nodeAt(choice.node).name}`)

function showEdges({ frame, edges, selected }) {
  const heading = html("h2", {}, `Edges${ofChoice()} at this time`)
  if (!edges.length) return fill("edges", heading, quiet("None."))
  const hasLags = frame.kind === "leads"
  const hasSigns = !choice.measure
  const hasTests = edges.some((edge) => edge.q != null)
  const signs = { 1: "+", 0: "none", "-1": "−" }
  const row = (edge) =>
    html(
      "tr",
      { class: edge === selected ? "selected" : null },
      cells(
        [edgeLink(edge), edge.flags.map((flag) => ` (${flag})`)],
        hasLags && lagsOf(edge).join(", "),
        hasSigns && (signs[edge.sign] ?? "missing"),
        weightOf(edge),
        hasTests && (edge.q == null ? "missing" : chance(edge.q)),
      ),
    )
  const header = ["Edge", hasLags && "Lags", hasSigns && "Sign", "Weight", hasTests && "q-value"]
  fill(
    "edges",
    heading,
    hasLags &&
      quiet("Leads come first. A lag is in rows, and 0 is the same row. ", hasTests && Q_VALUE),
    quiet(keptOf(frame)),
    table(header, edges, row, "edgeRows"),
  )
}

function showChanges({ frame }) {
  const { node } = choice
  const { changesSince } = data.head
  const isWanted = (change) =>
    change.number <= frame.number && (node == null || change.nodes.includes(node))
  const changes = data.changes.filter(isWanted).reverse()
  const row = ({ kind, words, time, number }) =>
    html(
      "tr",
      { class: kind },
      cells(
        words,
        link(time, () => goTo(number)),
      ),
    )
  fill(
    "changes",
    html("h2", {}, `Latest changes${ofChoice()}`),
    changes.length
      ? table(["Change", "Time"], changes, row, "changeRows")
      : quiet("None up to this time."),
    changesSince && quiet(`Changes before ${changesSince} are not kept.`),
  )
}
