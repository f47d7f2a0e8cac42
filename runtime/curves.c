/* The calls on curves that leave the method to the library. ec/ has the rest. */
#include "internal.h"

int mg_ec_mul(mg_curve curve, uint8_t *rx, uint8_t *ry, const uint8_t *k, const uint8_t *x,
              const uint8_t *y)
{
    return mg_ec_mul_with(curve, rx, ry, k, x, y, NULL);
}

int mg_ec_mul_batch(mg_curve curve, size_t count, uint8_t *const rx[], uint8_t *const ry[],
                    const uint8_t *const k[], const uint8_t *const x[], const uint8_t *const y[],
                    int status[])
{
    return mg_ec_mul_batch_with(curve, count, rx, ry, k, x, y, status, NULL);
}
