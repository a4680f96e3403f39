#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "algorithms/core/descriptor.hpp"
#include "algorithms/core/program_text.hpp"
#include "compiler/preprocess/source.hpp"

namespace wavecl::detail {

/// A macro that a call's kernels get.
struct Constant {
  template <std::integral T>
  Constant(std::string_view macro, T value) : name(macro), number(static_cast<std::int64_t>(value)) {}
  Constant(std::string_view macro, std::string_view replacement) : name(macro), text(replacement) {}

  std::string_view name;
  std::int64_t number = 0;
  std::string text;  ///< Unless it is empty, it stands in place of the number.
};
using ConstantList = ShortList<Constant, 8>;

/// What one call asks to be built.
struct Recipe {
  std::string_view call;  ///< The public function, for messages.
  const Descriptor& algorithm;
  std::size_t length;  ///< Of the input. It chooses among the algorithm's tunings.
  Ports ports;
  ShortList<TypeName, 4> types;  ///< The first is `T`.
  ConstantList defines{};
  /// The local memory of a group of this size with this many items each. The other members must determine it.
  std::function<std::size_t(std::size_t, std::size_t)> local_bytes{};
  /// Whether it folds its items as it loads them. Then the size of its input, not of `T`, sets how many it takes.
  bool streams = false;
};

/// What tiles share within one launch. Among a launch's arguments it stands for `global ulong* state, uint stamp`.
struct TileState {
  AnyBuffer buffer{};
  Access access = Access::read_write;
  bool is_queue_scratch =
      false;  ///< The kernel gets its queue's queue scratch instead: see kernels/wavecl/algorithms/queue_scratch.cl.
};
inline const TileState queue_scratch{.is_queue_scratch = true};

/// A recipe's kernels, fitted to a device.
struct Fitted {
  std::size_t group = 1;
  std::size_t items = 1;
  Configuration parameters;
  bool runs_callers_code = false;  ///< More than expressions, which have no loops.
  bool reads_callers_files = false;
  std::map<std::string, Kernel, std::less<>> kernels{};
};

/// While a context has one, its algorithms fit themselves to another device, and note their programs. They build and
/// launch none.
struct Rehearsal {
  struct Program {
    std::string_view algorithm;
    std::size_t group;
    SourceSpec spec;
  };
  Profile profile;
  std::vector<Program> programs{};
};

/// A context's recent strategies. Any thread may use it.
struct Strategies {
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  std::mutex mutex;
  std::unordered_map<std::string, std::shared_ptr<const Fitted>, Hash, std::equal_to<>> known;
  Rehearsal* rehearsal = nullptr;
};
Strategies& strategies_of(const Context& ctx);

/// The device that algorithms plan for.
const Profile& target_of(const Context& ctx);

/// The kernels of one call. With groups of one work-item it is the CPU strategy, which also serves any device whose
/// limits the GPU strategy cannot meet.
class Strategy {
 public:
  /// Makes every check that a launch could fail, so that no step fails after an earlier one has changed the data.
  Strategy(const Context& ctx, const Recipe& recipe);

  std::size_t group() const { return fitted_->group; }
  std::size_t items() const { return fitted_->items; }
  bool on_cpu() const { return group() == 1; }
  std::size_t tile() const { return group() * items(); }
  std::size_t tiles(std::size_t n) const;
  std::size_t parameter(const std::string& name) const {
    return static_cast<std::size_t>(fitted_->parameters.at(name));
  }
  const Kernel& kernel(std::string_view name) const;
  /// Makes later launches wait for a check of the call's input: see `Command::gate`.
  void set_gate(Event check) { gate_ = std::move(check); }

  /// A port among the arguments stands for its fields, as does anything else with `add_arguments`. An `After` may be
  /// the last.
  template <class... Args>
  Event launch(std::string_view name, std::size_t groups, const Args&... args) const {
    Arguments arguments;
    (arguments.add(args), ...);
    return launch_list(name, groups, arguments);
  }

 private:
  struct Arguments {
    ArgumentList list;
    const After* order = nullptr;
    std::optional<std::size_t> queue_scratch;

    void add(const Ports& ports) {
      for (const Port* port : ports) list.add(*port);
    }
    void add(const TileState& state);
    void add(const After& events) { order = &events; }
    template <class T>
    void add(const T& argument) {
      list.add(argument);
    }
  };
  Event launch_list(std::string_view name, std::size_t groups, const Arguments& arguments) const;

  const Context& ctx_;
  std::shared_ptr<const Fitted> fitted_;
  bool is_brief_;  ///< See `Request::brief`.
  Event gate_;
};

}  // namespace wavecl::detail
