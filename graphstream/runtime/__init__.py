"""The event loop, with its schedule, outputs and interrupts."""
