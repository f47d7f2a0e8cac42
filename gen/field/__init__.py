"""Kernels for one modulus, which is folded into their code.

primes.py, value.py   the named primes and curves, and moduli as people paste them
scalar/               Montgomery arithmetic in general registers, for any odd modulus
multiplicand/         P-192 and P-224 without Montgomery form, on NEON and SSE2
lanes/                several products at once, for the curves
methods.py            the catalogue of all these, and selection.py what a request takes of it
"""
