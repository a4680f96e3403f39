#pragma once

#include <deque>

#include "layer/as_written.hpp"

namespace wavecl::layer {

/// The launches of one kernel of a program, on one device, through the library's adapting.
/// The caller holds `mutex`.
class AdaptedKernel {
 public:
  /// The launches of one range.
  struct Shape {
    Range given;
    std::shared_ptr<tooling::VariantSelector> selector{};  ///< Null if they pass through.
    std::string refusal{};
    std::size_t launches = 0;
    Row* row = nullptr;
    std::string reported{};
  };

  /// The study must be complete, and outlive it.
  AdaptedKernel(const Study& study, std::string name);

  /// Null if there are too many. Counts a launch.
  Shape* shape_for(const Range& given, const SeenKernel& kernel);
  const tooling::KernelInfo& info() const { return built_->info; }
  /// Comes before the selector's `enqueue`, and may compile.
  void prepare(Shape& shape, cl_kernel kernel, const tooling::Passed& passed);
  /// Brings the ledger up to date.
  void report();
  void report(Shape& shape);

  std::mutex mutex;

 private:
  /// Throws `Error`, with the reason, if such launches are to pass through.
  void plan(Shape& shape, const SeenKernel& kernel);

  const Study& study_;
  const std::string name_;
  const tooling::BuiltKernel* built_ = nullptr;
  std::optional<AsWritten> as_written_;
  std::deque<Shape> shapes_;
};

/// The ledger's row for launches that ran in one way. Its label says `how`.
Row& adapted_row(const std::string& kernel, const std::string& device, const std::string& range,
                 const std::string& how);

}  // namespace wavecl::layer
