#include "bench/workloads.hpp"

#include <algorithm>

#include "tooling/driver.hpp"

namespace wavecl::bench {
namespace {

using Bytes = Workload::Bytes;
using Values = std::vector<Workload::Value>;

template <class T>
Bytes bytes_of(const std::vector<T>& items) {
  const auto bytes = std::as_bytes(std::span(items));
  return {bytes.begin(), bytes.end()};
}
Bytes reals(int count) { return bytes_of(random_reals(static_cast<std::size_t>(count))); }
Bytes noise(int bytes) { return bytes_of(random_words((static_cast<std::size_t>(bytes) + 3) / 4)); }
Bytes below(int limit, int count) {
  Words words = random_words(static_cast<std::size_t>(count));
  for (std::uint32_t& word : words) word %= static_cast<std::uint32_t>(limit);
  return bytes_of(words);
}

/// The starts and the targets of a graph in which each node has 1 to 15 edges, to nodes not far from it.
std::pair<Bytes, std::vector<int>> sparse_rows(int rows) {
  const Words words = random_words(static_cast<std::size_t>(rows) * 16);
  std::vector<int> starts{0};
  std::vector<int> targets;
  for (int row = 0; row < rows; ++row) {
    const auto* own = &words[static_cast<std::size_t>(row) * 16];
    for (std::uint32_t e = 0; e <= own[15] % 15; ++e) targets.push_back((row + static_cast<int>(own[e] % 4096)) % rows);
    starts.push_back(static_cast<int>(targets.size()));
  }
  return {bytes_of(starts), targets};
}

Bytes doubles(int count) {
  const std::vector<float> values = random_reals(static_cast<std::size_t>(count));
  return bytes_of(std::vector<double>(values.begin(), values.end()));
}

int multiple(int size, int of) { return (size + of - 1) / of * of; }
// A range is rounded up to whole groups, and the kernel tests its ids.
Range line(int size) { return Range{multiple(size, 256)}.local(256); }
Range plane(int width, int height) { return Range{multiple(width, 32), multiple(height, 8)}.local(32, 8); }

/// An odd number about a twelfth below the size.
int sized(int size, Sizes sizes) { return sizes == Sizes::round ? size : (size - size / 12) | 1; }

Range without_group(const Kernel& kernel, const Range& range) {
  const Size3& size = range.size();
  if (kernel.signature().kernel_class == KernelClass::cooperative) return range;
  return range.dimensions() == 1   ? Range{size[0]}
         : range.dimensions() == 2 ? Range{size[0], size[1]}
                                   : Range{size[0], size[1], size[2]};
}

}  // namespace

std::vector<Workload> workloads(bool for_cpu, Sizes sizes) {
  const int n = sized(for_cpu ? 192 : 1024, sizes);      // The side of a matrix that is multiplied by another.
  const int m = n / 32 * 32;                             // The same, for a kernel that does not test its ids.
  const int side = sized(for_cpu ? 1024 : 4096, sizes);  // Of any other matrix, and of an image.
  const int cube = sized(for_cpu ? 128 : 256, sizes);
  const int count = sized(for_cpu ? 1 << 17 : 1 << 21, sizes);
  const int points = sized(for_cpu ? 1 << 15 : 1 << 20, sizes);
  const int bodies = sized(for_cpu ? 1024 : 32768, sizes) / 256 * 256;
  const int area = side * side;
  const int quads = multiple(area / 4, 256);
  const int groups = sized(for_cpu ? 64 : 1024, sizes);
  return {
      {"matrix_product", plane(n, n),
       [=] { return Values{reals(n * n), reals(n * n), reals(n * n), 1.5F, 0.5F, n, n, n}; }, true},
      {"rank_update", plane(n, n), [=] { return Values{reals(n * n), reals(n * n), 1.5F, 0.5F, n, n}; }, true},
      {"matrix_vector", line(side),
       [=] {
         return Values{reals(area), reals(side), reals(side), side, side};
       },
       true},
      {"vector_matrix", line(side),
       [=] {
         return Values{reals(area), reals(side), reals(side), side, side};
       },
       true},
      {"column_means", line(side),
       [=] {
         return Values{reals(area), reals(side), side, side};
       },
       true},
      {"column_deviations", line(side),
       [=] {
         return Values{reals(area), reals(side), reals(side), side, side};
       },
       true},
      {"plain_product", plane(m, m),
       [=] {
         return Values{reals(m * m), reals(m * m), reals(m * m), m};
       }},
      {"convolve_3x3", plane(side, side),
       [=] {
         return Values{reals(area), reals(area), side, side};
       }},
      {"convolve", plane(side, side / 2),
       [=] { return Values{reals(area / 2), reals(25), reals(area / 2), side, side / 2, 2}; }},
      {"diffuse_3d", Range{multiple(cube, 32), multiple(cube, 8), cube}.local(32, 8, 1),
       [=] {
         return Values{reals(cube * cube * cube), reals(cube * cube * cube), 0.1F, cube};
       }},
      {"nearest_centre", line(points),
       [=] { return Values{reals(points * 12), reals(10 * 12), noise(4 * points), points, 10, 12}; }},
      {"attract", line(bodies),
       [=] {
         return Values{reals(4 * bodies), reals(4 * bodies), 0.01F, bodies};
       }},
      {"visit_neighbours", line(count),
       [=] {
         const auto [starts, targets] = sparse_rows(count);
         return Values{starts, bytes_of(targets), below(6, count), Bytes(static_cast<std::size_t>(count)), 2, count};
       }},
      {"sparse_product", line(count),
       [=] {
         const auto [starts, targets] = sparse_rows(count);
         return Values{starts,       bytes_of(targets), reals(static_cast<int>(targets.size())),
                       reals(count), reals(count),      count};
       }},
      {"to_grey", line(area),
       [=] {
         return Values{noise(3 * area), noise(area), area, 3};
       }},
      {"find_edges", plane(side, side),
       [=] {
         return Values{noise(area), noise(area), side, side};
       }},
      {"tiled_product", Range{m, m}.local(16, 16),
       [=] {
         return Values{reals(m * m), reals(m * m), reals(m * m), m};
       }},
      {"group_sums", line(256 * groups),
       [=] {
         return Values{reals(area), reals(groups), area};
       }},
      {"wide_triad", line(quads),
       [=] {
         return Values{reals(4 * quads), reals(4 * quads), reals(4 * quads), 0.3F};
       }},
  };
}

std::vector<Workload> varied_workloads(bool for_cpu, Sizes sizes, bool has_doubles) {
  const int view = sized(for_cpu ? 256 : 2048, sizes);   // The side of an image whose every pixel is much work.
  const int side = sized(for_cpu ? 1024 : 4096, sizes);  // Of any other.
  const int count = sized(for_cpu ? 1 << 16 : 1 << 22, sizes);
  const int area = side * side;
  const float pitch = 1.0F / static_cast<float>(view);
  std::vector<Workload> all{
      {"escape_times", plane(view, view),
       [=] { return Values{noise(4 * view * view), -2.0F, -1.5F, 3 * pitch, view, view, 200}; }},
      {"option_prices", line(count),
       [=] { return Values{reals(count), reals(count), reals(count), reals(count), 0.02F, 0.3F, count}; }},
      {"step_life", line(area),
       [=] {
         return Values{noise(area), noise(area), side, side};
       }},
      {"push_particles", line(count),
       [=] {
         return Values{reals(4 * count), 0.01F, 20, count};
       }},
      {"shade_spheres", plane(view, view),
       [=] { return Values{reals(4 * 24), reals(4 * view * view), pitch, 24, view, view}; }},
      {"relax_doubles", plane(side, side),
       [=] {
         return Values{doubles(area), doubles(area), doubles(area), side, side};
       }},
      {"median_3x3", plane(side, side),
       [=] {
         return Values{noise(area), noise(area), side, side};
       }},
      {"filter_signal", line(count / 8),
       [=] {
         return Values{reals(count), reals(31), reals(count), 31, count};
       }},
      {"scan_groups", line(4 * count),
       [=] {
         return Values{below(1000, 4 * count), noise(16 * count), 4 * count};
       }},
      {"count_hits", line(count / 4),
       [=] {
         return Values{noise(count), noise(count), 100, count / 4};
       }},
      {"match_lengths", line(area),
       [=] {
         return Values{noise(area), noise(16), noise(area), 16, area};
       }},
  };
  std::erase_if(all, [&](const Workload& each) { return !has_doubles && each.name == "relax_doubles"; });
  for (Workload& each : all) each.file = "varied.cl";
  return all;
}

OurLaunch::OurLaunch(const Context& ctx, const Workload& workload, const Values& values)
    : kernel(ctx.compile(*kernel_file(workload.file)).kernel(workload.name)),
      range(without_group(kernel, workload.range)),
      ctx_(ctx) {
  for (const Workload::Value& value : values) {
    if (const auto* bytes = std::get_if<Bytes>(&value)) {
      arguments_.emplace_back(buffers_.emplace_back(ctx.buffer(*bytes)));
    } else if (const int* number = std::get_if<int>(&value)) {
      arguments_.emplace_back(*number);
    } else {
      arguments_.emplace_back(std::get<float>(value));
    }
  }
}

std::vector<Bytes> OurLaunch::results(const Values& values) const {
  auto buffer = buffers_.begin();
  for (const Workload::Value& value : values) {
    if (const auto* bytes = std::get_if<Bytes>(&value)) (buffer++)->write(*bytes);
  }
  run();
  std::vector<Bytes> contents(buffers_.size());
  std::ranges::transform(buffers_, contents.begin(), [](const Buffer<std::byte>& each) { return each.read(); });
  return contents;
}

PlainLaunch::PlainLaunch(const Context& ctx, const cl::Program& program, const Workload& workload, const Values& values)
    : range_(workload.range), queue_(ctx.native(), ctx.device().native()), kernel_(program, workload.name.c_str()) {
  for (cl_uint i = 0; i < values.size(); ++i) {
    if (const auto* bytes = std::get_if<Bytes>(&values[i])) {
      tooling::check(kernel_.setArg(i, buffers_.emplace_back(ctx.native(), CL_MEM_READ_WRITE, bytes->size())),
                     "set an argument");
    } else {
      tooling::check(values[i].index() == 0 ? kernel_.setArg(i, std::get<int>(values[i]))
                                            : kernel_.setArg(i, std::get<float>(values[i])),
                     "set an argument");
    }
  }
}

void PlainLaunch::run() const {
  tooling::check(clEnqueueNDRangeKernel(queue_(), kernel_(), static_cast<cl_uint>(range_.dimensions()), nullptr,
                                        range_.size().data(), range_.group().data(), 0, nullptr, nullptr),
                 "launch");
}

std::vector<Bytes> PlainLaunch::results(const Values& values) const {
  std::vector<Bytes> contents;
  for (const Workload::Value& value : values) {
    if (const auto* bytes = std::get_if<Bytes>(&value)) contents.push_back(*bytes);
  }
  for (std::size_t i = 0; i < contents.size(); ++i)
    tooling::check(queue_.enqueueWriteBuffer(buffers_[i], CL_TRUE, 0, contents[i].size(), contents[i].data()), "write");
  run();
  for (std::size_t i = 0; i < contents.size(); ++i)
    tooling::check(queue_.enqueueReadBuffer(buffers_[i], CL_TRUE, 0, contents[i].size(), contents[i].data()), "read");
  return contents;
}

}  // namespace wavecl::bench
