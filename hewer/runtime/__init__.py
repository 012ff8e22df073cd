"""The process that a run lives in: its stopwatch, its interrupts, its faults and its installed extras."""
