/* Many exponentiations, shared out over the widest rows that they fill well enough. */
#include "internal.h"

/* The group that begins with operation `first`. */
static mg_group group_at(const mg_group *all, size_t first)
{
    const mg_ctx *const *ctx = all->ctx + first;
    size_t alike = 1;
    while (alike < MAX_WAYS && first + alike < all->count && dispatch_alike(ctx[0], ctx[alike])) {
        alike++;
    }
    const mg_row *row = dispatch_widen(ctx[0], alike);
    const size_t count = alike < row->ways ? alike : row->ways;
    const mg_group group = {
        row, count, all->r + first, all->a + first, all->e + first, all->ebits, ctx,
    };
    return group;
}

INTERNAL void power_all(const mg_group *all, void (*power)(const mg_group *))
{
    for (size_t done = 0; done < all->count;) {
        const mg_group group = group_at(all, done);
        power(&group);
        done += group.count;
    }
}

int mg_modexp_batch(size_t count, mg_word *const r[], const mg_word *const a[],
                    const mg_word *const e[], size_t ebits, const mg_ctx *const ctx[])
{
    const mg_group all = {NULL, count, r, a, e, ebits, ctx};
    for (size_t i = 0; i < count; i++) {
        if (!ctx[i] || !ctx[i]->power) {
            return MG_ERR_CONTEXT;
        }
    }
    power_all(&all, power_secret);
    return MG_OK;
}
