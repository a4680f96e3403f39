// The orders of `wavecl adapt`.

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "command/builder/worker.hpp"
#include "layer/exchange/guest_plan.hpp"
#include "layer/exchange/layout.hpp"
#include "tooling/adapting.hpp"
#include "tooling/driver.hpp"
#include "tooling/stores.hpp"
#include "tooling/text.hpp"

namespace wavecl::cli {
namespace {

namespace fs = std::filesystem;
using layer::Sources;

/// PoCL generates code at a kernel's first launch in each shape, unless its binary has been told to have that shape.
void specialise_binaries(const Size3& group, std::optional<bool> has_offset, bool is_small) {
  std::vector<std::string> shapes;
  for (const bool offset : {false, true}) {
    if (group[0] != 0 && has_offset.value_or(offset) == offset)
      shapes.push_back(
          fmt::format("{}{}{}", fmt::join(group, "-"), offset ? "" : "-goffs0", is_small ? "-smallgrid" : ""));
  }
  setenv("POCL_BINARY_SPECIALIZE_WG", fmt::format("{}", fmt::join(shapes, ",")).c_str(), 1);
}

/// For work that takes a binary. PoCL 3 reads those shapes only once in a process, so there the work gets a copy of
/// this one. It compiles, and needs none of the driver's threads.
void apart(const Workbench& bench, const std::function<void()>& work) {
  if (!bench.device().quirks.compiles_in_forks) return work();
  const pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    try {
      work();
    } catch (const std::exception&) {
      _exit(1);
    }
    _exit(0);
  }
  int status = 1;
  if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0)
    throw Error(fmt::format("the process that builds for WaveCL ended with status {}",
                            WIFSIGNALED(status) ? 128 + WTERMSIG(status) : 1));
}

/// To be called before the variant's binary is taken.
void specialise_for(const Workbench& bench, const tooling::Variant& variant, cl_program built) {
  const Size3& group = variant.group.size;
  const bool is_jammed = variant.jam != decltype(variant.jam){};
  if (variant.range.size[0] == 0 || group[0] == 0) {
    const auto has_offset = is_jammed ? std::optional(false) : std::nullopt;
    // One process makes a shape's code for small grids or for large ones, and takes either for both. A binary has all
    // that is in the driver's cache.
    if (group[0] != 0 && bench.device().quirks.compiles_in_forks) {
      apart(bench, [&] {
        specialise_binaries(group, has_offset, false);
        tooling::binary_of(built, bench.device().id);
      });
    }
    return specialise_binaries(group, has_offset, true);
  }
  constexpr std::size_t least_large = 65535;
  bool is_small = true;
  for (const std::size_t items : variant.jam.items(variant.range.size, group))
    is_small = is_small && items < least_large;
  specialise_binaries(group, !is_jammed && variant.range.origin != Size3{}, is_small);
}

/// It is loaded first, which proves it. A driver that compiles a binary further then has that in its own cache.
void store_binary(const Workbench& bench, const nlohmann::json& order, const std::string& options,
                  const std::string& binary, const std::string& log, const std::string& name) {
  if (binary.empty() || !tooling::Compiler{bench.device(), "<program>", options}.from_binary(binary))
    throw Error("the driver gives no binary");
  tooling::Description logged;
  logged.log = log;
  bench.programs->cache().store(
      order["result"],
      {tooling::format_description(logged, "<program>, " + name, bench.device().profile.name), binary});
}

/// The program of an order, as its guest has it: with the one kernel, and all that comparing its variants needs.
class OrderedKernel {
 public:
  OrderedKernel(const Workbench& bench, const nlohmann::json& order)
      : adapter(tooling::AdaptMode::automatic, bench.task.cache, true) {
    const auto sources = order.at("sources").get<Sources>();
    const fs::path folder = bench.scratch / sources.digest;
    program = build_in(bench, folder, lay_out(sources, options_on(bench.device(), sources), folder));
    const tooling::Description& whole = program->build(0).description;
    for (const auto& [path, digest] : whole.inputs) {
      if (!digest.empty() && fs::path(path).is_absolute())
        throw Error(fmt::format("WaveCL did not expect it to include '{}'", path));
    }
    try {
      kernel = &whole.kernels[program->find_kernel(0, order.at("kernel").get<std::string>())];
    } catch (const ArgumentError&) {
      throw Error("WaveCL did not find it in its source");
    }
    adapter.policy().guest = {.before_storing = std::bind_front(specialise_for, std::cref(bench))};
    if (!kernel->has_variants()) return;
    program->builder(0).store_legality(whole, *kernel, program->builder(0).legality(whole, *kernel));
    if (tooling::Comparer::get(*bench.programs, 0, false, true)) return;
    apart(bench, [&] {
      specialise_binaries({tooling::Comparer::group_on(bench.device().profile), 1, 1}, false, true);
      // The second time loads the binary, as `store_binary` does.
      for (const bool may_build : {true, false}) tooling::Comparer::get(*bench.programs, 0, may_build, true);
    });
  }

  const tooling::Description& description() const { return program->build(0).description; }

  tooling::Adapter adapter;
  std::shared_ptr<tooling::ProgramState> program;
  const tooling::KernelInfo* kernel;
};

void propose(const Workbench& bench, OrderedKernel& ordered, const nlohmann::json& order) {
  const auto launches = order.at("launches").get<std::vector<std::vector<layer::RawArgument>>>();
  std::deque<layer::BoundArguments> bound;
  std::vector<tooling::Passed> seen;
  for (const auto& arguments : launches) seen.push_back(bound.emplace_back(*ordered.kernel, arguments).passed());
  tooling::Tunings tunings(bench.task.cache, tooling::tune_setting.get());
  const auto index = static_cast<std::size_t>(ordered.kernel - ordered.description().kernels.data());
  const layer::GuestPlan plan(*ordered.program, index, tunings, order.at("geometry"), bound.at(0));
  ordered.adapter.propose(plan.launch({}), seen, order.at("ranges_differ"), order.at("seconds"));
}

}  // namespace

void make_study(const Workbench& bench, const nlohmann::json& order) {
  OrderedKernel ordered(bench, order);
  try {
    // A launch that has not been timed is waiting, and orders what it needs by itself.
    if (order.at("seconds") != 0.0) apart(bench, [&] { propose(bench, ordered, order); });
  } catch (const Error&) {
    // The guest comes to the same refusal, and reports it.
  }
  tooling::Description described = ordered.description();
  described.kernels = {*ordered.kernel};
  described.log.clear();
  bench.programs->cache().store(
      order["result"],
      {tooling::format_description(described, "<program>, " + ordered.kernel->name, bench.device().profile.name), {}});
}

void make_variant(const Workbench& bench, const nlohmann::json& order) {
  const OrderedKernel ordered(bench, order);
  const tooling::Variant variant = layer::variant_from_json(order.at("variant"));
  const tooling::BinaryCache& cache = bench.programs->cache();
  if (variant == tooling::Variant{} || cache.load(order["result"])) return;
  apart(bench, [&] {
    const tooling::ProgramHandle built =
        ordered.program->builder(0).compile_variant(ordered.description(), *ordered.kernel, variant);
    specialise_for(bench, variant, built.get());
    store_binary(bench, order, ordered.description().options, tooling::binary_of(built.get(), bench.device().id), {},
                 ordered.kernel->name);
  });
}

void make_binary(const Workbench& bench, const nlohmann::json& order) {
  const auto sources = order.at("sources").get<Sources>();
  const tooling::BinaryCache& cache = bench.programs->cache();
  if (cache.load(order["result"])) return;
  // It is built just as the program does, so that the driver takes it for the same, and finds the code that it has.
  std::error_code gone;
  fs::current_path(sources.folders.at(0), gone);
  if (!sources.is_current()) return;
  apart(bench, [&] {
    specialise_binaries({}, {}, false);
    const tooling::Compiler compiler{bench.device(), "<program>", sources.options};
    const std::string binary =
        tooling::binary_of(compiler.compile(sources.text, "", {}).program.get(), bench.device().id);
    if (sources.is_current()) store_binary(bench, order, sources.options, binary, order.at("log"), "as given");
  });
}

}  // namespace wavecl::cli
