#pragma once

// How the templates turn their optional arguments into `Options`. None of it is for programs to call.

#include <array>
#include <concepts>

#include <wavecl/erased.hpp>

namespace wavecl::detail {

/// `After`, or something that converts to one of `Allowed`.
template <class T, class... Allowed>
concept OptionOf = std::convertible_to<T, After> ||(std::convertible_to<T, Allowed> || ...);
template <class T, class Start>
concept ReduceOption = OptionOf<T, Operation, std::string_view, double, Binding> || std::same_as<T, Start>;
template <class T>
concept ScanOption = OptionOf<T, Operation, std::string_view, Reproducible, Binding>;

template <class T>
concept SegmentedScanOption = ScanOption<T> || std::same_as<T, Segments>;

/// Says what a number or a text means, where it is neither a start value nor an expression.
enum class Meaning { usual, steps, declaration };

/// `Options` with what they borrow.
template <std::size_t Bindings>
class GivenOptions : public Options {
 public:
  template <class... Rest>
  explicit GivenOptions(Meaning meaning, const Rest&... rest) : meaning_(meaning) {
    (add(rest), ...);
  }
  GivenOptions(const GivenOptions&) = delete;
  GivenOptions& operator=(const GivenOptions&) = delete;
  ~GivenOptions() = default;

 private:
  static void require_one(bool clash, const char* what) {
    if (clash) throw ArgumentError(std::string("An algorithm was given two ") + what + ". Pass one of them.");
  }

  void add(Operation value) {
    require_one(operation && *operation != value, "operations");
    operation = value;
  }
  void add(std::string_view value) {
    std::optional<std::string_view>& text = meaning_ == Meaning::declaration ? declaration : expression;
    require_one(text && *text != value, "operations or expressions");
    text = value;
  }
  template <Expressible T>
  void add(const T& value) {
    std::optional<HostValue>& held = meaning_ == Meaning::steps ? steps : start;
    require_one(held.has_value(), Number<T> ? "numbers" : "start values");
    held = host_value(value);
  }
  void add(const Binding& value) {
    bindings_.at(bindings.size()) = value;
    bindings = {bindings_.data(), bindings.size() + 1};
  }
  void add(Rows value) {
    require_one(rows.has_value(), "ranges of rows");
    rows = value;
  }
  void add(const Segments& value) {
    require_one(segments != nullptr, "descriptions of segments");
    segments = &segments_.emplace(value);
  }
  void add(SortOrder value) {
    require_one(sort_order && *sort_order != value, "sort orders");
    sort_order = value;
  }
  void add(Reproducible) { reproducible = true; }
  void add(Unordered) { unordered = true; }
  void add(const After& value) { order.events.insert(order.events.end(), value.events.begin(), value.events.end()); }

  Meaning meaning_;
  std::array<Binding, Bindings> bindings_{};
  std::optional<Segments> segments_;
};

template <Meaning Means = Meaning::usual, class... Rest>
auto options_of(const Rest&... rest) {
  return GivenOptions<(std::size_t{std::convertible_to<Rest, Binding>} + ... + 0)>(Means, rest...);
}

}  // namespace wavecl::detail
