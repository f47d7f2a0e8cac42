"""P-192 and P-224 in eight limbs on two vector lanes, after Pabbuleti et al."""
