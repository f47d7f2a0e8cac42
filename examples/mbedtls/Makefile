# Mbed TLS 2.28 on montgen's exponentiation. It must be static, for the linker to reach inside it.
MONTGEN ?= montgen
CFLAGS ?= -O2

check: main
	./main

main: main.c exp_mod.c drop
	$(CC) $(CFLAGS) -I drop main.c exp_mod.c drop/montgen.c drop/*/*.S \
	    -Wl,--wrap=mbedtls_mpi_exp_mod -l:libmbedcrypto.a -pthread -o $@

drop:
	$(MONTGEN) gen --bits 1024,2048 --unroll loop --target $(shell uname -m) --out drop

.PHONY: check
