// Heat spreading over a square plate whose edge is held cold, on any number of MPI ranks.

#include <png.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csetjmp>
#include <cstdio>
#include <memory>

#include <wavecl/mpi.hpp>

namespace {

/// Two hot discs. Each rank makes only its own rows.
constexpr const char* start_source = R"(
kernel void start(global float* field, long size, long first_row) {
  long x = get_global_id(0), y = get_global_id(1) + first_row;
  long ax = 20 * x - 7 * size, ay = 20 * y - 8 * size, bx = 20 * x - 14 * size, by = 20 * y - 13 * size;
  bool edge = x == 0 || y == 0 || x == size - 1 || y == size - 1;
  bool hot = ax * ax + ay * ay < 16 * size * size || bx * bx + by * by < 4 * size * size;
  field[get_global_id(1) * size + x] = hot && !edge ? 1 : 0;
})";

/// Takes the field a block at a time, so that no rank ever holds all of it.
class Output {
 public:
  Output(const std::string& name, std::size_t size) : name_(name), size_(size), file_(std::fopen(name.c_str(), "wb")) {
    require(file_ != nullptr);
    if (name.ends_with(".png")) {
      png_ = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
      info_ = png_create_info_struct(png_);
      with_png([&] {
        const auto side = static_cast<png_uint_32>(size);
        png_init_io(png_, file_.get());
        png_set_IHDR(png_, info_, side, side, 8, PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                     PNG_FILTER_TYPE_DEFAULT);
        png_write_info(png_, info_);
      });
      return;
    }
    const std::string side = std::to_string(size);
    std::string header("\x93NUMPY\x01\x00\x76\x00", 10);
    header += "{'descr': '<f4', 'fortran_order': False, 'shape': (" + side + ", " + side + "), }";
    header.resize(127, ' ');
    header += '\n';
    require(std::fwrite(header.data(), header.size(), 1, file_.get()) == 1);
  }
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output() { png_destroy_write_struct(&png_, &info_); }

  void add(std::span<const float> cells) {
    if (!png_) return require(cells.empty() || std::fwrite(cells.data(), cells.size_bytes(), 1, file_.get()) == 1);
    std::vector<png_byte> row(3 * size_);
    for (; !cells.empty(); cells = cells.subspan(size_)) {
      // From black through red and yellow to white.
      for (std::size_t i = 0; i < row.size(); ++i)
        row[i] = static_cast<png_byte>(255 * std::clamp(3 * cells[i / 3] - static_cast<float>(i % 3), 0.0F, 1.0F));
      with_png([&] { png_write_row(png_, row.data()); });
    }
  }

  void finish() {
    if (png_) with_png([&] { png_write_end(png_, nullptr); });
    require(std::fflush(file_.get()) == 0);
  }

 private:
  struct Closer {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  void require(bool written) const {
    if (!written) throw std::runtime_error("Cannot write '" + name_ + "'. Check the path and the free space.");
  }
  template <class Call>
  void with_png(const Call& call) {
    if (setjmp(png_jmpbuf(png_)) != 0) return require(false);
    call();
  }

  std::string name_;
  std::size_t size_;
  std::unique_ptr<std::FILE, Closer> file_;
  png_structp png_ = nullptr;
  png_infop info_ = nullptr;
};

void simulate(const wavecl::mpi::Communicator& ranks, std::size_t size, std::size_t steps, const std::string& file) {
  const wavecl::Context& ctx = ranks.context();
  std::optional<Output> output;
  if (ranks.rank() == 0) output.emplace(file, size);

  const wavecl::mpi::Block rows = ranks.block(size);
  const auto start = ctx.buffer<float>(rows.count * size);
  const auto field = ctx.buffer<float>(rows.count * size);
  ctx.launch(ctx.compile(start_source).kernel("start"), {size, rows.count}, start, size, rows.first);
  wavecl::mpi::stencil(ranks, start, field, {size, rows.count}, wavecl::Weights::five_point_mean(),
                       wavecl::Boundary::keep, steps);

  if (!output) return ranks.send(field, 0).wait();
  for (int rank = 0; rank < ranks.size(); ++rank) {
    const auto block = field.view(0, ranks.block(size, rank).count * size);
    if (rank != 0) ranks.receive(block, rank);
    output->add(block.host_read());
  }
  output->finish();
}

int run(int argc, char** argv) {
  CLI::App app{"Heat spreading over a square plate, on any number of MPI ranks.", "wavecl-heat"};
  app.footer("Example:\n  mpirun -n 2 wavecl-heat --size 512 --steps 2000 --output heat.png");
  std::size_t size = 512;
  std::size_t steps = 1000;
  std::string file;
  app.add_option("--size", size, "Cells along a side")->check(CLI::Range(1, 1'000'000))->capture_default_str();
  app.add_option("--steps", steps, "Steps in time")->check(CLI::NonNegativeNumber)->capture_default_str();
  app.add_option("--output", file, "FILE.npy or FILE.png")->required()->check([](const std::string& name) {
    return name.ends_with(".npy") || name.ends_with(".png") ? "" : "name the file .npy or .png";
  });
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  const wavecl::mpi::Environment environment;
  const wavecl::mpi::Communicator ranks;
  ranks.run([&] { simulate(ranks, size, steps, file); });
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "wavecl-heat: %s\n", error.what());
    return 1;
  }
}
