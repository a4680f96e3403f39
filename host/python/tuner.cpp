#include <fmt/format.h>
#include <fmt/ranges.h>

#include "binding.hpp"

namespace wavecl::python {
namespace {

using Given = std::tuple<Range, nb::typed<nb::tuple, nb::any, nb::ellipsis>>;
using Progress = std::function<void(Trial, std::size_t, std::size_t)>;

/// Between trials, a search yields to signals.
void watch(TuneOptions& options, const std::optional<Progress>& progress) {
  options.progress = [&](const Trial& trial, std::size_t made, std::size_t most) {
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    if (progress) (*progress)(trial, made, most);
  };
}

TuneResult tune_kernel(const HeldContext& ctx, const Kernel& kernel,
                       const std::function<Given(Configuration)>& launch_for, TuneOptions options,
                       const std::optional<Progress>& progress) {
  const auto converted = [&](const Configuration& configuration) {
    const nb::gil_scoped_acquire gil;
    const auto [range, given] = launch_for(configuration);
    Launch launch{range, {}};
    for (const nb::handle each : given) launch.arguments.push_back(to_argument(each).value());
    return launch;
  };
  watch(options, progress);
  return released([&] { return tune(*ctx, kernel, converted, options); });
}

std::string text_of(const Trial& trial) {
  return fmt::format("{} in groups of {}: {}", trial.parameters, fmt::join(trial.group, "x"),
                     trial.outcome == Trial::Outcome::correct ? fmt::format("{:.3g} s", trial.seconds())
                                                              : std::string(to_string(trial.outcome)));
}

}  // namespace

void bind_tuner(nb::module_& module) {
  nb::class_<Trial>(module, "Trial", "One candidate of a search, and how it fared.")
      .def_ro("parameters", &Trial::parameters, "Its defines.")
      .def_ro("group", &Trial::group, "Its group's shape, or zeros if the launch fixes that.")
      .def_prop_ro(
          "outcome", [](const Trial& self) { return to_string(self.outcome); }, "'correct', or why it was dropped.")
      .def_ro("note", &Trial::note, "More on why it was dropped.")
      .def_prop_ro("seconds", &Trial::seconds, "The median time, or infinity if it was dropped.")
      .def("__repr__", [](const Trial& self) { return fmt::format("<wavecl.Trial {}>", text_of(self)); });
  nb::class_<TuneResult>(module, "TuneResult", "What a search has found.")
      .def_ro("trials", &TuneResult::trials, "The winner first, then the rest by speed, and dropped ones last.")
      .def_prop_ro("best", &TuneResult::best, "The winner.")
      .def_ro("default_seconds", &TuneResult::default_seconds, "The time before tuning.")
      .def("__repr__", [](const TuneResult& self) {
        return fmt::format("<wavecl.TuneResult: best of {} is {}>", self.trials.size(), text_of(self.best()));
      });
  nb::class_<TuneOptions>(module, "TuneOptions")
      .def(
          "__init__",
          [](TuneOptions* self, double budget, std::optional<std::size_t> max_trials, bool store) {
            new (self)
                TuneOptions{.budget = std::chrono::duration<double>(budget), .max_trials = max_trials, .store = store};
          },
          "budget"_a, "max_trials"_a.none(), "store"_a)
      .def_rw("parameters", &TuneOptions::parameters)
      .def_rw("constraint", &TuneOptions::constraint)
      .def_rw("tolerance", &TuneOptions::tolerance);

  module.def("tune", tune_kernel, "context"_a, "kernel"_a, "launch_for"_a, "options"_a, "progress"_a.none());
  module.def("tune_algorithms", [](const HeldContext& ctx, const std::vector<std::string>& names, TuneOptions options) {
    const std::optional<Progress> silent;
    watch(options, silent);
    return released([&] { return tune_algorithms(*ctx, names, options); });
  });
  module.def("tuned_parameters", [](const HeldContext& ctx, const Kernel& kernel, const Range& range) {
    return tuned_parameters(*ctx, kernel, range);
  });
  module.def("save_tunings",
             [](const HeldContext& ctx, const std::filesystem::path& file) { save_tunings(*ctx, file); });
  module.def("load_tunings",
             [](const HeldContext& ctx, const std::filesystem::path& file) { load_tunings(*ctx, file); });
}

}  // namespace wavecl::python
