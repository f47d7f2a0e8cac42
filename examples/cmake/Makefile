# RSA signature verification, built with CMake and tried on a signature by OpenSSL.
MONTGEN ?= montgen

check: drop
	cmake -S . -B build -DCMAKE_BUILD_TYPE=Release
	cmake --build build
	openssl genrsa -out key.pem 2048
	openssl rsa -in key.pem -RSAPublicKey_out -outform DER | tail -c +10 | head -c 256 > modulus.bin
	openssl dgst -sha256 -sign key.pem -out signature.bin verify.c
	openssl dgst -sha256 -binary -out digest.bin verify.c
	openssl dgst -sha256 -binary -out other.bin Makefile
	build/verify modulus.bin signature.bin digest.bin
	! build/verify modulus.bin signature.bin other.bin
	@echo 'agrees with OpenSSL'

drop:
	$(MONTGEN) gen --bits 2048 --unroll loop --target $(shell uname -m) --out drop

.PHONY: check
