"""The rules that take a finished run to its contract. Heuristics choose; they never justify."""
