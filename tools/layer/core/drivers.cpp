#include "layer/core/drivers.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <mutex>

#include "layer/core/hooks.hpp"
#include "layer/core/ledger.hpp"

namespace wavecl::layer {
namespace {

struct Driver {
  const cl_icd_dispatch* table;
  cl_icd_dispatch own;
  std::string file;
  std::size_t number;
};

constexpr std::size_t most_drivers = 32;
std::array<Driver*, most_drivers> drivers{};
std::atomic<std::size_t> driver_count{0};
thread_local std::size_t called_driver = 0;

cl_icd_dispatch* table_of(const void* object) { return *static_cast<cl_icd_dispatch* const*>(object); }

/// The first one answers for a null object, with its error.
Driver& driver_of(const void* object) {
  for (std::size_t i = driver_count.load(std::memory_order_acquire); object && i > 1; --i) {
    if (drivers[i - 1]->table == table_of(object)) return *drivers[i - 1];
  }
  return *drivers[0];
}

template <class First = void*, class... Rest>
const cl_icd_dispatch& table_for(First first = {}, Rest... rest) {
  if constexpr (std::is_same_v<std::tuple<First, Rest...>, std::tuple<cl_uint, const cl_event*>>) {
    return driver_of((first != 0 && (rest && ...)) ? (*rest, ...) : nullptr).own;
  } else if constexpr (std::is_pointer_v<First> && std::is_class_v<std::remove_pointer_t<First>>) {
    return driver_of(first).own;
  } else {
    return drivers[called_driver]->own;
  }
}

template <auto Call, class Result, class... Args>
auto entry_that_notes(std::size_t driver, Result (*)(Args...)) {
  static constexpr auto entries = []<std::size_t... I>(std::index_sequence<I...>) {
    return std::array{+[](Args... args) {
      called_driver = I;
      return (hooked.*Call)(args...);
    }...};
  }
  (std::make_index_sequence<most_drivers>());
  return entries.at(driver);
}

/// What stands in a driver's table for a call that is hooked. The arguments that create a context need not tell whose
/// it is, so there each driver has an entry of its own.
template <auto Call>
auto entry_for(std::size_t driver) {
  if constexpr (std::is_same_v<decltype(Call), decltype(WAVECL_CALL(clCreateContext))> ||
                std::is_same_v<decltype(Call), decltype(WAVECL_CALL(clCreateContextFromType))>) {
    return entry_that_notes<Call>(driver, hooked.*Call);
  } else {
    return hooked.*Call;
  }
}

/// A table ends with the functions of its driver's version.
std::size_t table_bytes(cl_platform_id platform) {
  std::array<char, 1024> text{};
  table_of(platform)->clGetPlatformInfo(platform, CL_PLATFORM_VERSION, text.size() - 1, text.data(), nullptr);
  const std::string_view version(text.data());
  return version < "OpenCL 1.2"   ? 0
         : version < "OpenCL 2.0" ? offsetof(cl_icd_dispatch, clCreateCommandQueueWithProperties)
         : version < "OpenCL 2.1" ? offsetof(cl_icd_dispatch, clCloneKernel)
         : version < "OpenCL 2.2" ? offsetof(cl_icd_dispatch, clSetProgramReleaseCallback)
         : version < "OpenCL 3.0" ? offsetof(cl_icd_dispatch, clCreateBufferWithProperties)
                                  : sizeof(cl_icd_dispatch);
}

bool make_writable(void* start, std::size_t bytes) {
  const std::size_t before = reinterpret_cast<std::uintptr_t>(start) % static_cast<std::size_t>(getpagesize());
  return mprotect(static_cast<char*>(start) - before, before + bytes, PROT_READ | PROT_WRITE) == 0;
}

}  // namespace

cl_icd_dispatch onward_table() {
  cl_icd_dispatch table{};
#define WAVECL_ENTER(f, count) table.f = f;
  WAVECL_CALLS(WAVECL_ENTER)
  return table;
}

void attach(cl_platform_id platform, const void* inside) {
  const std::lock_guard lock(lasting<std::mutex>());
  cl_icd_dispatch* table = table_of(platform);
  if (driver_count == most_drivers || (driver_count != 0 && driver_of(platform).table == table)) return;
  Dl_info library{};
  if (!table || !table->clGetPlatformInfo || dladdr(inside, &library) == 0) return;
  const std::size_t bytes = table_bytes(platform);
  if (bytes == 0 || !make_writable(table, bytes))
    return note(std::string("The calls to this driver cannot be followed: ") + library.dli_fname);
  // A loader may close it, while the layer still has its objects.
  dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  auto* const driver = new Driver{table, {}, std::filesystem::absolute(library.dli_fname), driver_count};
  std::memcpy(&driver->own, table, bytes);
  drivers[driver_count] = driver;
  ++driver_count;
#define WAVECL_ATTACH(f, count) \
  if (driver->own.f && hooked.f != (f)) table->f = entry_for<WAVECL_CALL(f)>(driver->number);
  WAVECL_CALLS(WAVECL_ATTACH)
}

void* attach_function(cl_platform_id platform, std::string_view name, void* function) {
  if (!function || driver_count == 0 || driver_of(platform).table != table_of(platform)) return function;
  cl_icd_dispatch& own = driver_of(platform).own;
#define WAVECL_ANSWER(f, count)                                        \
  if (name == #f) own.f = reinterpret_cast<decltype(own.f)>(function); \
  if (name == #f && hooked.f != (f))                                   \
    return reinterpret_cast<void*>(entry_for<WAVECL_CALL(f)>(driver_of(platform).number));
  WAVECL_CALLS(WAVECL_ANSWER)
  return function;
}

const std::string& driver_file(const void* object) { return driver_of(object).file; }

}  // namespace wavecl::layer

WAVECL_CALLS(WAVECL_FORWARD)
