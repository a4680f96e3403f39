constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

#define HERE (int2)(get_global_id(0), get_global_id(1))
#define AT(image, dx, dy) read_imagef(image, nearest, HERE + (int2)(dx, dy))

// One direction of a Gaussian blur.
kernel void blur(read_only image2d_t in, write_only image2d_t out, int dx, int dy) {
  write_imagef(out, HERE, (AT(in, -dx, -dy) + 2 * AT(in, 0, 0) + AT(in, dx, dy)) / 4);
}

kernel void edges(read_only image2d_t in, write_only image2d_t out) {
  float4 across = AT(in, 1, 0) - AT(in, -1, 0), down = AT(in, 0, 1) - AT(in, 0, -1);
  write_imagef(out, HERE, (float4)(2 * hypot(across, down).xyz, 1));
}

// Draws the edges in black over the picture.
kernel void ink(read_only image2d_t picture, read_only image2d_t lines, write_only image2d_t out) {
  float4 line = AT(lines, 0, 0), colour = AT(picture, 0, 0);
  write_imagef(out, HERE, (float4)(colour.xyz * (1 - fmax(line.x, fmax(line.y, line.z))), colour.w));
}
