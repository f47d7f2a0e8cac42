/* Put ahead of every file of a build for memcheck, to which a secret is an undefined value. */
#include <valgrind/memcheck.h>

#define CLASSIFY(address, bytes) (void)VALGRIND_MAKE_MEM_UNDEFINED(address, bytes)
#define DECLASSIFY(address, bytes) (void)VALGRIND_MAKE_MEM_DEFINED(address, bytes)
