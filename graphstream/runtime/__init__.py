"""The event loop, with its schedule and its interrupts."""
