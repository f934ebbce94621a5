// Elements, numbers and words. Text only ever enters the page as text nodes and attributes.

const byId = (id) => document.getElementById(id)

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value)
    else if (value != null) element.setAttribute(name, value)
  }
  element.append(...children.flat(Infinity).filter(Boolean))
  return element
}

const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children)

const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children)

const tooltip = (text) => svg("title", {}, text)
const quiet = (...children) => html("p", { class: "quiet" }, children)
const link = (text, click, title = text) => html("button", { class: "link", click, title }, text)

/** Replace an element's content, and leave the keyboard on the button that it was on. */
function fill(id, ...children) {
  const parent = byId(id)
  const buttons = () => [...parent.querySelectorAll("button")]
  const place = buttons().indexOf(document.activeElement)
  const { title } = document.activeElement
  parent.replaceChildren()
  filled(parent, {}, children)
  if (place < 0) return
  const same = buttons().filter((button) => button.title === title)
  const heir = same.length === 1 ? same[0] : (buttons()[place] ?? buttons().at(-1))
  heir?.focus({ preventScroll: true })
}

/** Give a select these [value, text] options. An open one is not disturbed if they are the same. */
function offer(id, options, chosen) {
  const select = byId(id)
  const key = JSON.stringify(options)
  if (select.dataset.options !== key) {
    select.dataset.options = key
    select.replaceChildren(...options.map(([value, text]) => html("option", { value }, text)))
  }
  select.value = chosen
}

/** Where a pointer is within the element that listens. */
function pointOf(event) {
  const box = event.currentTarget.getBoundingClientRect()
  return { x: event.clientX - box.left, y: event.clientY - box.top }
}

const CLICK_MS = 350 // a page that is redrawn between a press and its release loses the click
let pressedAt = -Infinity
addEventListener("pointerdown", () => (pressedAt = performance.now()))
const isClicking = () => performance.now() < pressedAt + CLICK_MS
const afterClick = () => isClicking() && new Promise((done) => setTimeout(done, CLICK_MS))

const clamp = (value, low, high) => Math.min(Math.max(value, low), high)
const sum = (values) => values.reduce((total, value) => total + value, 0)
const largest = (values) => values.reduce((most, value) => Math.max(most, value), -Infinity)
const smallest = (values) => values.reduce((least, value) => Math.min(least, value), Infinity)
const leastBy = (items, cost) =>
  items.reduce((best, item) => (cost(item) < cost(best) ? item : best))
const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y)

const whole = (number) => number.toLocaleString("en")
const count = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`
const digits = (value, most = 3) => String(Number(value.toPrecision(most)))
const cut = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text)

const ruler = document.createElement("canvas").getContext("2d")
ruler.font = `11px ${getComputedStyle(document.body).fontFamily}`
const widthOf = (text) => ruler.measureText(text).width

/** The boxes that are in use within a drawing, so that no two labels overprint. */
class Room {
  boxes = []

  constructor(width, height) {
    this.width = width
    this.height = height
  }

  take(x, y, width, height) {
    this.boxes.push({ x, y, width, height })
  }

  /** Take the box with this centre and size, if it is free and within the drawing. */
  claim(x, y, width, height) {
    const inside =
      Math.min(x, this.width - x) >= width / 2 && Math.min(y, this.height - y) >= height / 2
    const overlaps = (box) =>
      Math.abs(box.x - x) < (box.width + width) / 2 &&
      Math.abs(box.y - y) < (box.height + height) / 2
    if (!inside || this.boxes.some(overlaps)) return false
    this.take(x, y, width, height)
    return true
  }
}
