#include "interpreter.hpp"

#include <atomic>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

#include "memory/memory.hpp"
#include "support/internals.hpp"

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
};
Shared& shared() {
  static auto* const state = new Shared;
  return *state;
}

/// Only the main thread gets signals.
bool gets_signals() { return PyThread_get_thread_ident() == shared().main_thread; }

void raise_as(const char* name, const Error& error) {
  const std::string text = error.what();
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

/// A driver's wait cannot be interrupted, so another thread makes a long one. `wait` must own all that it uses.
template <class HasEnded, class Wait>
void wait_interruptibly(const detail::Engine& engine, const HasEnded& has_ended, Wait wait) {
  // Handing a wait over takes longer than a short command does. On a CPU, polling takes a core from the command.
  const auto patience = engine.device(0).profile.kind == DeviceKind::cpu ? 60us : 2000us;
  const auto end_of_patience = std::chrono::steady_clock::now() + patience;
  const bool may_block = !gets_signals();
  const bool is_over = released([&] {
    while (!may_block && !has_ended()) {
      if (std::chrono::steady_clock::now() > end_of_patience) return false;
      std::this_thread::yield();
    }
    return wait(), true;
  });
  if (is_over) return;
  std::packaged_task<void()> task(std::move(wait));
  std::future<void> end = task.get_future();
  std::thread(std::move(task)).detach();
  while (released([&] { return end.wait_for(50ms) != std::future_status::ready; })) {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  }
  end.get();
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

void wait_for(const Event& event) {
  if (!detail::Internals::command(event)) return;
  wait_interruptibly(
      *detail::Internals::engine(event), [&] { return event.done(); }, [event] { event.wait(); });
}

void wait_for_all(const Context& ctx) {
  detail::Engine& engine = detail::memory_of(ctx).engine();
  wait_interruptibly(
      engine, [&] { return engine.poll_all(); }, [ctx] { ctx.finish(); });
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
