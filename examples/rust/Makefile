# Paillier in Rust. build.rs compiles the drop with the cc crate.
MONTGEN ?= montgen

check: drop
	cargo run

# The primes have 1024 bits, and n squared has 4096.
drop:
	$(MONTGEN) gen --bits 1024,4096 --unroll loop --target $(shell uname -m) --out drop

.PHONY: check
