"""montgen: a generator of Montgomery-arithmetic assembly."""
