"""How well gaze lands on a target, and whether that is good enough."""
