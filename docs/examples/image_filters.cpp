// image_filters IN.png OUT.png: blurs a picture, finds its edges and inks them in.
// No event appears here. The images' access qualifiers order the kernels.

#include <png.h>

#include <iostream>

#include <wavecl/wavecl.hpp>

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("usage: image_filters IN.png OUT.png");
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  const auto require = [&](int done) { done ? void() : throw std::runtime_error(std::string("PNG: ") + png.message); };
  require(png_image_begin_read_from_file(&png, argv[1]));
  png.format = PNG_FORMAT_RGBA;
  std::vector<png_byte> pixels(std::size_t{4} * png.width * png.height);
  require(png_image_finish_read(&png, nullptr, pixels.data(), 0, nullptr));

  const wavecl::Context ctx;
  const auto filters = ctx.load(KERNELS "/image_filters.cl");
  const auto image = [&] {
    return cl::Image2D(ctx.native(), CL_MEM_READ_WRITE, {CL_RGBA, CL_UNORM_INT8}, png.width, png.height);
  };
  const cl::Image2D picture = image();
  const cl::Image2D first = image();
  const cl::Image2D second = image();
  const wavecl::Range all{png.width, png.height};
  ctx.write_image(picture, pixels);
  ctx.launch(filters.kernel("blur"), all, picture, first, 1, 0);
  ctx.launch(filters.kernel("blur"), all, first, second, 0, 1);
  ctx.launch(filters.kernel("edges"), all, second, first);
  ctx.launch(filters.kernel("ink"), all, picture, first, second);

  const auto result = ctx.read_image<png_byte>(second);
  require(png_image_write_to_file(&png, argv[2], 0, result.data(), 0, nullptr));
  std::size_t inked = 0;
  for (std::size_t i = 0; i < result.size(); i += 4) inked += result[i] < pixels[i] ? 1 : 0;
  std::cout << inked << " of " << result.size() / 4 << " pixels inked\n";
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
