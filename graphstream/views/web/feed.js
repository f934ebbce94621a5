// The state of the feed, and the dashboard's connection to the program.

const RETRY_MS = 1000
const SILENT_MS = 4000 // the server speaks several times a second, so by then it is out of reach
const DEAD_MS = 10_000 // a connection that is silent for so long is given up for a new one

let shownFeed = ""

function showFeed({ state, cleanup }) {
  const key = JSON.stringify([state, cleanup])
  if (key === shownFeed) return // or a screen reader would say it again
  shownFeed = key
  const isRunning = state?.level === "fine"
  byId("latest").textContent = isRunning ? "Back to live" : "Back to the latest"
  byId("state").hidden = !state
  if (state) {
    byId("state").className = state.level
    fill("state", html("b", {}, `${state.label}.`), ` ${state.words}`)
  }
  const lines = cleanup.map((line) => html("li", {}, line))
  fill(
    "cleanup",
    lines.length > 0 && [html("h2", {}, "What was done to the data"), html("ul", {}, lines)],
  )
}

/** Follow the server. Each new connection brings the whole history, so nothing is missed. */
function connect(feed = { cleanup: [] }, heardAt = new Date()) {
  const stream = new EventSource("events")
  let pieces = []
  let isFirst = true
  let queue = Promise.resolve() // keeps the updates in order, since unpacking takes time
  let timers = []

  function showLoss() {
    if (feed.isLast) return // the program has said why it went
    const since = heardAt.toLocaleTimeString("en-GB", { timeZoneName: "short" })
    const causes = "the program has stopped, or the connection is cut"
    const words = `No answer since ${since}: ${causes}. This page keeps trying.`
    showFeed({ ...feed, state: { label: "Disconnected", words, level: "failed" } })
  }
  function reconnect() {
    timers.forEach(clearTimeout)
    stream.close()
    showLoss()
    setTimeout(() => connect(feed, heardAt), RETRY_MS)
  }
  function watch() {
    timers.forEach(clearTimeout)
    timers = [setTimeout(showLoss, SILENT_MS), setTimeout(reconnect, DEAD_MS)]
  }
  function on(name, take) {
    stream.addEventListener(name, (event) => {
      heardAt = new Date()
      watch()
      take(JSON.parse(event.data))
    })
  }

  on("piece", (piece) => pieces.push(piece))
  on("head", (head) => {
    const update = [head, pieces, isFirst]
    queue = queue
      .then(afterClick)
      .then(() => receive(...update))
      .then(showHistory)
      .catch(reportError)
    pieces = []
    isFirst = false
  })
  on("feed", (news) => {
    feed = news
    if (isFirst) showNoHistory(feed.title)
    showFeed(feed)
  })
  stream.addEventListener("error", reconnect)
  watch()
}
