"""The colours that every picture shares."""

INK = "#1c2433"
MUTED = "#667085"
RULE = "#e4e7ec"
ACCENT = "#1f5fbf"
ALERT = "#c8372d"
MARK = "#b7791f"
SHARED = "#858fa1"  # what has no direction
FONT = "Inter, Segoe UI, Helvetica Neue, Helvetica, Arial, sans-serif"
GROUPS = (
    *("#3b74c4", "#e8833a", "#3a9d6e", "#c9474f", "#8a63bf", "#2aa5b8"),
    *("#d36fae", "#a9a032", "#8c6249", "#35456b", "#84b94e", "#e2b53e"),
)
