#ifndef EXP_MOD_H
#define EXP_MOD_H

#include <mbedtls/bignum.h>

/* How many exponentiations montgen has done. For the demonstration only: it is not atomic. */
extern unsigned long exp_mod_calls;

/* NOLINTBEGIN: the linker chose these reserved names */
int __real_mbedtls_mpi_exp_mod(mbedtls_mpi *r, const mbedtls_mpi *a, const mbedtls_mpi *e,
                               const mbedtls_mpi *m, mbedtls_mpi *cache);
int __wrap_mbedtls_mpi_exp_mod(mbedtls_mpi *r, const mbedtls_mpi *a, const mbedtls_mpi *e,
                               const mbedtls_mpi *m, mbedtls_mpi *cache);
/* NOLINTEND */

#endif
