"""Algorithms that ARMv7 and AArch64 run alike."""
