#include "bench/harness.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <thread>

#include "command/process.hpp"
#include "tooling/measuring.hpp"
#include "tooling/text.hpp"

namespace wavecl::bench {
namespace {

double seconds_for(const Contender& contender, std::size_t runs) {
  if (contender.finish) contender.finish();
  const auto start = std::chrono::steady_clock::now();
  for (std::size_t run = 0; run < runs; ++run) contender.run();
  if (contender.finish) contender.finish();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

Bench::Bench(const std::string& device, bool json) : ctx({.device = device}), json_(json) {
  if (!json)
    fmt::print("{}, driver {}. A ratio above 1 means that WaveCL is faster.\n", ctx.profile().name,
               ctx.profile().driver);
}

std::vector<double> Bench::race(const std::vector<Contender>& contenders, std::size_t batch, std::size_t rounds,
                                double enough_seconds) {
  std::vector<Trial> samples(contenders.size());
  std::vector<double> spent(contenders.size());
  for (std::size_t round = 0; round <= rounds; ++round) {
    for (std::size_t i = 0; i < contenders.size(); ++i) {
      if (round > 3 && spent[i] > enough_seconds) continue;
      const Contender& contender = contenders[i];
      if (contender.reset) contender.reset();
      std::size_t runs = contender.reset ? 1 : batch;
      if (runs > 1) {
        // A card takes long to turn from one driver's work to another's, so the first run after that does not count.
        const bool is_slow = !samples[i].times.empty() && samples[i].times.back() > enough_seconds / 20;
        runs = is_slow || seconds_for(contender, 1) > enough_seconds / 20 ? 1 : runs;
      }
      const double seconds = seconds_for(contender, runs);
      if (round == 0) continue;
      samples[i].times.push_back(seconds / static_cast<double>(runs));
      spent[i] += seconds;
    }
  }
  std::vector<double> medians;
  medians.reserve(samples.size());
  for (const Trial& sample : samples) medians.push_back(sample.seconds());
  return medians;
}

Contender Bench::ours(std::function<void()> run, std::string name) const {
  return {std::move(name), std::move(run), [this] { ctx.finish(); }};
}

std::size_t Bench::scratch_of(const Contender& contender) const {
  if (contender.reset) contender.reset();
  ctx.finish();
  ctx.release_pool();
  const std::size_t before = ctx.allocated_bytes();
  contender.run();
  return ctx.allocated_bytes() - before;
}

void Bench::compare(Row row, const std::vector<Contender>& contenders, std::size_t batch, std::size_t per) {
  const std::vector<double> seconds = race(contenders, batch, on_cpu() ? 101 : 15);
  const double scale = (row.unit == "us" ? 1e6 : 1e3) / static_cast<double>(per);
  row.value = seconds[0] * scale;
  for (std::size_t i = 1; i < contenders.size(); ++i) row.peers.emplace_back(contenders[i].name, seconds[i] * scale);
  add(std::move(row));
}

void Bench::add(Row row) {
  std::string line = fmt::format("{:<32} {:>10} {:>10.4g} {:<7}", row.name, row.size ? std::to_string(row.size) : "",
                                 row.value, row.unit);
  if (row.share_of_copy) line += fmt::format(" {:>4.0f}% of copy", 100 * *row.share_of_copy);
  for (const auto& [peer, value] : row.peers)
    line += fmt::format("  {:.2f}x {} ({:.4g})", value / row.value, peer, value);
  std::FILE* stream = json_ ? stderr : stdout;
  fmt::print(stream, "{}{}{}\n", line, row.note.empty() ? "" : "  ", row.note);
  std::fflush(stream);
  rows.push_back(std::move(row));
}

Program Bench::program(std::string_view file, const BuildOptions& options) const {
  return ctx.compile(kernel_file(file).value_or(""), options);
}

Contender Bench::copier(std::size_t words) const {
  if (on_cpu()) {
    const std::size_t bytes = 4 * words;
    const auto from = tooling::allocate_host(bytes);
    const auto to = tooling::allocate_host(bytes);
    std::memset(from.get(), 0x5A, bytes);
    return {"memcpy", [=, threads = std::clamp<std::size_t>(bytes >> 20, 1, ctx.profile().compute_units)] {
              std::vector<std::jthread> others;
              const auto part = [&](std::size_t t) {
                const std::size_t first = bytes * t / threads;
                std::memcpy(to.get() + first, from.get() + first, bytes * (t + 1) / threads - first);
              };
              for (std::size_t t = 1; t < threads; ++t) others.emplace_back(part, t);
              part(0);
              others.clear();
            }};
  }
  const Kernel copy = ctx.compile(
                             "kernel void copy(global const uint4* restrict in, global uint4* restrict out) {"
                             "  out[get_global_id(0)] = in[get_global_id(0)]; }")
                          .kernel("copy");
  const std::size_t packs = tooling::divide_up(words, 4);
  const auto from = ctx.buffer<cl_uint4>(packs);
  const auto to = ctx.buffer<cl_uint4>(packs);
  ctx.fill(from.as<std::uint32_t>(), 0x9E3779B9U);
  inclusive_scan(ctx, from.as<std::uint32_t>(), from.as<std::uint32_t>());
  return ours([=, this] { ctx.launch(copy, Range{packs}.local(256), from, write(to)); }, "copy");
}

std::string run_apart(const Bench& bench, const std::string& name, std::size_t size,
                      const std::filesystem::path& caches, std::map<std::string, std::string> variables,
                      const std::string& under) {
  variables.insert({{"WAVECL_CACHE_DIR", caches / "wavecl"},
                    {"POCL_CACHE_DIR", caches / "pocl"},
                    {"CUDA_CACHE_PATH", caches / "cuda"},
                    {"AMD_COMGR_CACHE_DIR", caches / "comgr"}});
  cli::Spawn spawn{{std::filesystem::read_symlink("/proc/self/exe"), name, "--size", std::to_string(size), "--json",
                    "--device", bench.ctx.device().index},
                   variables,
                   caches / "report",
                   caches / "errors"};
  if (!under.empty()) spawn.command.insert(spawn.command.begin(), {cli::sibling_program("wavecl"), under, "--"});
  if (cli::run_process(spawn) != 0)
    throw Error("A process of the benchmark failed: " + tooling::read_file(spawn.errors, SIZE_MAX));
  return tooling::read_file(spawn.output, SIZE_MAX);
}

void* find_peer(const std::string& peer, const char* function) {
  const auto module = cli::find_module("peer-" + peer);
  void* library = module ? dlopen(module->c_str(), RTLD_NOW | RTLD_NODELETE) : nullptr;
  return library ? dlsym(library, function) : nullptr;
}

void verify(bool right, std::string_view what) {
  if (!right) throw Error(fmt::format("The output of {} is wrong, so its time is not reported.", what));
}

Words random_words(std::size_t n) {
  Words words(n);
  tooling::in_parallel(4 * n, [&](std::size_t part, std::size_t parts) {
    std::mt19937 engine(static_cast<unsigned>(part));
    for (std::size_t i = n * part / parts; i < n * (part + 1) / parts; ++i)
      words[i] = static_cast<std::uint32_t>(engine());
  });
  return words;
}

std::vector<float> random_reals(std::size_t n) {
  std::vector<float> reals(n);
  std::ranges::transform(random_words(n), reals.begin(),
                         [](std::uint32_t x) { return static_cast<float>(x >> 8) * 0x1p-24F; });
  return reals;
}

}  // namespace wavecl::bench
