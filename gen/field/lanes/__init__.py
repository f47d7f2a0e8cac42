"""Several Montgomery products at once, a lane each, in a radix B that leaves room for lazy sums."""
