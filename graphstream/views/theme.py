"""The colours that every picture shares."""

INK = "#1c2433"
MUTED = "#5d6779"
RULE = "#e4e7ec"
ACCENT = "#1f5fbf"
ALERT = "#c8372d"
MARK = "#96610f"
POSITIVE = "#17419c"
NEGATIVE = "#d1402f"
UNSIGNED = "#8e44ad"  # an effect with no one direction, or whose sign was not recorded
SHARED = "#9aa3b2"  # what happens within a row
COLORS = {
    "ink": INK,
    "muted": MUTED,
    "rule": RULE,
    "accent": ACCENT,
    "alert": ALERT,
    "mark": MARK,
    "positive": POSITIVE,
    "negative": NEGATIVE,
    "unsigned": UNSIGNED,
    "shared": SHARED,
}
"""By the names that the page's style sheet uses."""

CLUSTERS = (
    *("#3b74c4", "#d9772b", "#3a9d6e", "#2aa5b8", "#c9609f", "#8c6249"),
    *("#8a63bf", "#99902a", "#c9474f", "#35456b", "#6fa63a", "#c99a1e"),
)
