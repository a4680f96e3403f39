kernel void negate(global int* x) { x[get_global_id(0)] *= -1; }
