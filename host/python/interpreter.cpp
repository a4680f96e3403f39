#include "interpreter.hpp"

#include <atomic>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

#include <wavecl/error.hpp>

namespace wavecl::python {
namespace {

namespace nb = nanobind;
using namespace std::chrono_literals;

/// It is never destroyed, since WaveCL's threads outlast the interpreter.
struct Shared {
  unsigned long main_thread = 0;
  std::mutex mutex;
  std::vector<std::string> warnings;
  std::atomic<bool> has_warnings{false};
  /// What the commands of interrupted waits still borrow. The GIL guards it.
  std::vector<std::pair<Event, nb::object>> abandoned;
};
Shared& shared() {
  static auto* const state = new Shared;
  return *state;
}

/// Only the main thread gets signals.
bool gets_signals() { return PyThread_get_thread_ident() == shared().main_thread; }

void raise_as(const char* name, const Error& error) {
  const std::string_view text = error.what();
  // A file's name, or a line of its source, need not be UTF-8.
  const nb::object message = nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace"));
  PyErr_SetObject(nb::module_::import_("wavecl._errors").attr(name).ptr(), message.ptr());
}

void translate(const std::exception_ptr& thrown, void*) {
  try {
    std::rethrow_exception(thrown);
  } catch (const DeviceError& error) {
    raise_as("DeviceError", error);
  } catch (const BuildError& error) {
    raise_as("BuildError", error);
  } catch (const ArgumentError& error) {
    raise_as("ArgumentError", error);
  } catch (const OutOfMemoryError& error) {
    raise_as("OutOfMemoryError", error);
  } catch (const DriverError& error) {
    raise_as("DriverError", error);
  } catch (const CommandError& error) {
    raise_as("CommandError", error);
  } catch (const Error& error) {
    raise_as("Error", error);
  }
}

}  // namespace

WithoutGil::~WithoutGil() {
  try {
    PyEval_RestoreThread(state_);
  } catch (...) {
    // An interpreter that has ended unwinds its daemon threads here, which would abort the process.
    for (;;) std::this_thread::sleep_for(1h);
  }
}

void pass_warnings_on() {
  Shared& state = shared();
  if (!state.has_warnings.load(std::memory_order_relaxed)) return;
  std::vector<std::string> texts;
  {
    const std::lock_guard lock(state.mutex);
    texts.swap(state.warnings);
    state.has_warnings = false;
  }
  for (const std::string& text : texts)
    nb::module_::import_("wavecl._errors").attr("warn")(nb::bytes(text.data(), text.size()));
}

void interruptibly(std::function<void()> wait) {
  if (!gets_signals()) {
    released([&] { return wait(), 0; });
    return;
  }
  std::packaged_task<void()> task(std::move(wait));
  std::future<void> end = task.get_future();
  std::thread(std::move(task)).detach();
  while (released([&] { return end.wait_for(50ms) != std::future_status::ready; })) {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  }
  end.get();
}

void wait_for(const Event& event, nb::handle borrowed) {
  auto& abandoned = shared().abandoned;
  std::erase_if(abandoned, [](const auto& command) { return command.first.done(); });
  try {
    // Handing a wait to another thread takes longer than a short command does.
    const auto patience = std::chrono::steady_clock::now() + (gets_signals() ? 300us : 0us);
    const bool has_ended = released([&] {
      while (!event.done()) {
        if (std::chrono::steady_clock::now() > patience) return false;
        std::this_thread::yield();
      }
      return event.wait(), true;
    });
    if (!has_ended) interruptibly([event] { event.wait(); });
  } catch (const nb::python_error&) {
    if (borrowed) abandoned.emplace_back(event, nb::borrow(borrowed));
    throw;
  }
}

void join_interpreter() {
  shared().main_thread = nb::cast<unsigned long>(nb::module_::import_("threading").attr("main_thread")().attr("ident"));
  nb::register_exception_translator(translate);
  // A sink may not wait for the GIL, since the thread that has it may be waiting for the one that warns.
  set_warning_sink([](std::string_view text) {
    const std::lock_guard lock(shared().mutex);
    shared().warnings.emplace_back(text);
    shared().has_warnings = true;
  });
  nb::module_::import_("atexit").attr("register")(nb::cpp_function([] {
    set_warning_sink({});
    pass_warnings_on();
  }));
}

}  // namespace wavecl::python
