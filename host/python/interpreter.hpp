#pragma once

// How WaveCL's waits, errors and warnings meet the interpreter.

#include <nanobind/nanobind.h>

#include <wavecl/context.hpp>

namespace wavecl::python {

/// While it lasts, other threads run Python.
class WithoutGil {
 public:
  WithoutGil() : state_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil();

 private:
  PyThreadState* state_;
};

/// Gives what WaveCL has warned of, on any thread, to the module `warnings`.
void pass_warnings_on();

/// Calls WaveCL while other threads run.
template <class Call>
auto released(const Call& call) {
  auto result = [&] {
    const WithoutGil others_run;
    return call();
  }();
  pass_warnings_on();
  return result;
}

/// These also yield to signals, such as that of Ctrl-C. The work then goes on.
void wait_for(const Event& event);
void wait_for_all(const Context& ctx);

/// Runs once, when the module is imported.
void join_interpreter();

}  // namespace wavecl::python
