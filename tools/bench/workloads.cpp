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
Bytes noise(int bytes) { return bytes_of(random_words(static_cast<std::size_t>(bytes) / 4)); }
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

Range line(int size) { return Range{size}.local(256); }
Range plane(int width, int height) { return Range{width, height}.local(32, 8); }

Range without_group(const Kernel& kernel, const Range& range) {
  const Size3& size = range.size();
  if (kernel.signature().kernel_class == KernelClass::cooperative) return range;
  return range.dimensions() == 1   ? Range{size[0]}
         : range.dimensions() == 2 ? Range{size[0], size[1]}
                                   : Range{size[0], size[1], size[2]};
}

}  // namespace

std::vector<Workload> workloads(bool for_cpu) {
  const int n = for_cpu ? 192 : 1024;      // The side of a matrix that is multiplied by another.
  const int side = for_cpu ? 1024 : 4096;  // Of any other matrix, and of an image.
  const int cube = for_cpu ? 128 : 256;
  const int count = for_cpu ? 1 << 17 : 1 << 21;
  const int points = for_cpu ? 1 << 15 : 1 << 20;
  const int bodies = for_cpu ? 1024 : 32768;
  const int area = side * side;
  const int groups = for_cpu ? 64 : 1024;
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
      {"plain_product", plane(n, n),
       [=] {
         return Values{reals(n * n), reals(n * n), reals(n * n), n};
       }},
      {"convolve_3x3", plane(side, side),
       [=] {
         return Values{reals(area), reals(area), side, side};
       }},
      {"convolve", plane(side, side / 2),
       [=] { return Values{reals(area / 2), reals(25), reals(area / 2), side, side / 2, 2}; }},
      {"diffuse_3d", Range{cube, cube, cube}.local(32, 8, 1),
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
      {"tiled_product", Range{n, n}.local(16, 16),
       [=] {
         return Values{reals(n * n), reals(n * n), reals(n * n), n};
       }},
      {"group_sums", line(256 * groups),
       [=] {
         return Values{reals(area), reals(groups), area};
       }},
      {"wide_triad", line(area / 4),
       [=] {
         return Values{reals(area), reals(area), reals(area), 0.3F};
       }},
  };
}

OurLaunch::OurLaunch(const Context& ctx, const Workload& workload, const Values& values)
    : kernel(ctx.compile(*kernel_file("ordinary.cl")).kernel(workload.name)),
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
