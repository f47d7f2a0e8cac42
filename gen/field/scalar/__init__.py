"""Montgomery arithmetic modulo a constant, in general registers. W is 2^32 or 2^64."""
