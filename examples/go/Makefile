# Diffie-Hellman in Go, with cgo.
MONTGEN ?= montgen

check: montgen/montgen.c
	go run .

# cgo wants one flat folder. Targets share file names, so each gets its target's in front.
montgen/montgen.c:
	$(MONTGEN) gen --bits 2048 --unroll loop --target $(shell uname -m) --out drop
	for file in drop/*/*.S; do cp "$$file" "montgen/$$(echo "$${file#drop/}" | tr / -)"; done
	cp drop/montgen.h drop/montgen.c montgen/

.PHONY: check
