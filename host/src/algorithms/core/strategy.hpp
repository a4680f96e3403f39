#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "algorithms/core/array_length.hpp"
#include "algorithms/core/descriptor.hpp"
#include "algorithms/core/program_text.hpp"
#include "compiler/preprocess/source.hpp"
#include "support/intern_table.hpp"

namespace wavecl::detail {

/// A macro that a call's kernels get. Its name is a literal, and it borrows its text.
struct Constant {
  template <std::integral T>
  Constant(std::string_view macro, T value) : name(macro), number(static_cast<std::int64_t>(value)) {}
  Constant(std::string_view macro, std::string_view replacement) : name(macro), text(replacement) {}

  std::string_view name;
  std::int64_t number = 0;
  std::string_view text;  ///< Unless it is empty, it stands in place of the number.
};
using ConstantList = ShortList<Constant, 8>;

/// What one call asks to be built.
struct Recipe {
  std::string_view call;  ///< The public function, for messages.
  const Descriptor& algorithm;
  ArrayLength length;  ///< Of the input. It chooses among the algorithm's tunings.
  Ports ports;
  ShortList<TypeName, 4> types;  ///< The first is `T`.
  ConstantList defines{};
  /// The local memory of a group of this size with this many items each. The other members must determine it.
  std::function<std::size_t(std::size_t, std::size_t)> local_bytes{};
  /// Whether it folds its items as it loads them. Then the size of its input, not of `T`, sets how many it takes.
  bool streams = false;
  DeviceCount other_count{};  ///< Of another length that its kernels take.
};

/// What tiles share within one launch. Among a launch's arguments it stands for `global ulong* state, uint stamp`.
struct TileState {
  AnyBuffer buffer{};
  Access access = Access::read_write;
  bool is_queue_scratch =
      false;  ///< The kernel gets its queue's queue scratch instead: see kernels/wavecl/algorithms/queue_scratch.cl.
};
inline const TileState queue_scratch{.is_queue_scratch = true};

/// The name of a kernel or of a knob, as a number that the compiler works out.
struct NameCode {
  consteval NameCode(const char* name) : text(name), code(code_of(name)) {}
  static constexpr std::uint64_t code_of(std::string_view name) {
    std::uint64_t code = 0;
    for (const char c : name) code = (code ^ static_cast<unsigned char>(c)) * 0x100000001B3;
    return code;
  }

  const char* text;
  std::uint64_t code;
};

/// A recipe's kernels, fitted to a device and ready for any length of the recipe's class.
struct PreparedCall {
  std::size_t group = 1;
  std::size_t items = 1;
  std::vector<std::pair<std::uint64_t, std::size_t>> knobs{};  ///< These two go by `NameCode::code`.
  std::vector<std::pair<std::uint64_t, OwnKernel>> kernels{};
  bool runs_callers_code = false;               ///< More than expressions, which have no loops.
  std::optional<Program> with_callers_files{};  ///< The program, if it may have included any.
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
  bool is_counted = false;  ///< Each call makes the program that it would for a counted input.
  std::vector<Program> programs{};
};

/// A context's prepared calls. Any thread may use it.
struct Strategies {
  InternTable<PreparedCall, 256> known;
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

  std::size_t group() const { return prepared_->group; }
  std::size_t items() const { return prepared_->items; }
  bool on_cpu() const { return group() == 1; }
  std::size_t tile() const { return group() * items(); }
  std::size_t tiles(std::size_t n) const;
  /// The groups to launch for at most so many tasks: see kernels/wavecl/algorithms/tasks.cl.
  std::size_t groups(std::size_t tasks) const { return std::min(tasks, most_groups_); }
  std::size_t groups_for_tiles(const ArrayLength& n) const { return groups(tiles(n.most)); }
  bool is_counted() const { return most_groups_ != SIZE_MAX; }
  std::size_t parameter(NameCode knob) const;
  /// Null in a rehearsal.
  const OwnKernel* kernel(NameCode name) const;
  /// Makes later launches wait for a check of the call's input: see `Command::gate`.
  void set_gate(Event check) { gate_ = std::move(check); }

  /// The arguments are numbers, `nullptr`, and memory with its access. A port among them stands for its fields, as does
  /// anything else with `add_arguments`. An `After` may be the last.
  template <class... Args>
  Event launch(NameCode name, std::size_t groups, const Args&... args) const {
    Arguments arguments(kernel(name));
    arguments.launch.takes_offsets = takes_offsets_;
    arguments.launch.is_counted = is_counted();
    (arguments.add(args), ...);
    return submit(groups, arguments);
  }

 private:
  struct Arguments {
    explicit Arguments(const OwnKernel* own) : kernel(own), launch(own) {}

    const OwnKernel* kernel;
    OwnLaunch launch;
    const After* order = nullptr;
    std::optional<std::size_t> queue_scratch;

    void add(const Ports& ports) {
      for (const Port* port : ports) port->add_arguments(launch);
    }
    void add(const TileState& state);
    void add(const After& events) { order = &events; }
    void add(std::nullptr_t) { launch.add_memory({}, Access::read); }
    void add(const HostValue& value) { launch.add_value(value.bytes); }
    void add(const cl_uint2& pair) { launch.add_value({reinterpret_cast<const char*>(&pair), sizeof pair}); }
    template <class Memory, Access Mode>
    void add(const Accessed<Memory, Mode>& accessed) {
      launch.add_memory(accessed.part ? *accessed.part : accessed.memory, Mode, interval_of(accessed.memory));
    }
    template <class T>
    void add(const T& argument) {
      if constexpr (std::is_scalar_v<T>) {
        launch.add_number(argument);
      } else {
        argument.add_arguments(launch);
      }
    }
  };
  Event submit(std::size_t groups, Arguments& arguments) const;

  const Context& ctx_;
  std::shared_ptr<const PreparedCall> prepared_;
  bool is_brief_;  ///< See `Request::brief`.
  bool takes_offsets_ = true;
  std::size_t most_groups_ = SIZE_MAX;
  Event gate_;
};

}  // namespace wavecl::detail
