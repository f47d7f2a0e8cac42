"""One scale for dispatch, from cycle counts fitted on a Zen 4. Only their order must be right."""

ADX = 2.6
"""How many times faster `adx` exponentiates than the library's plain C."""


def speed(bits: int, cycles: float) -> float:
    """Of a method whose average product in an exponentiation takes `cycles`."""
    return ADX * (35 + 2.4 * (bits // 64) ** 2) / cycles
