#pragma once

/// @file
/// The context, through which programs are built and commands are given.

#include <array>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <wavecl/argument.hpp>
#include <wavecl/graph.hpp>

namespace wavecl {

namespace detail {
struct Runtime;

/// Calls `body(order, leading...)`, where `order` is the last argument if that is an `After`.
template <class Body, class... Args>
auto split_order(const Body& body, const Args&... args) {
  constexpr std::size_t count = sizeof...(Args);
  if constexpr (std::is_same_v<std::tuple_element_t<count, std::tuple<void, Args...>>, After>) {
    const auto all = std::tie(args...);
    return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      return body(std::get<count - 1>(all), std::get<Index>(all)...);
    }
    (std::make_index_sequence<count - 1>{});
  } else {
    return body(After{}, args...);
  }
}

/// The span through which a host task sees a buffer.
template <class T, Access Mode>
auto host_span(const Accessed<Buffer<T>, Mode>&) -> std::span<std::conditional_t<Mode == Access::read, const T, T>>;
}  // namespace detail

/// What is left unset comes from the environment: see docs/settings.md.
struct ContextOptions {
  std::string device{};                              ///< A selector, as for `select_devices`.
  std::optional<std::string> emulate{};              ///< As WAVECL_EMULATE; empty for none.
  std::optional<std::filesystem::path> cache_dir{};  ///< As WAVECL_CACHE_DIR; empty for no cache on disk.
  std::optional<std::filesystem::path> trace{};      ///< As WAVECL_TRACE. Turns on profiling and the graph.
  std::optional<std::string> tune{};                 ///< As WAVECL_TUNE: "stored", "on" or "off".
  bool profiling = false;                            ///< For `Event::duration`.
  bool record_graph = false;                         ///< For `Context::graph`. Memory then grows with each command.
  std::optional<std::string> adapt{};                ///< As WAVECL_ADAPT: "auto", "eager" or "off".
};

/// A box within an image, in pixels. The layers of an array count as its last dimension.
struct ImageRegion {
  Size3 origin{0, 0, 0};  ///< The column, row and slice of its first pixel.
  RectSize size{};        ///< Its columns, rows and slices.
};

/// Devices, and the programs, data and commands on them. Copies share everything, and any thread may use one.
/// Commands return at once, and give the results that they would give run one at a time in the order of the calls.
/// The last copy waits for pending commands; buffers, kernels and events stay usable after it.
class WAVECL_API Context {
 public:
  /// The device that WAVECL_DEVICE names, or else the best one.
  Context() : Context(ContextOptions{}) {}
  /// The devices that `select_devices(selector)` gives.
  explicit Context(std::string_view selector) : Context(ContextOptions{.device = std::string(selector)}) {}
  /// Throws `DeviceError`, listing what there is, if no device matches.
  explicit Context(const ContextOptions& options);
  /// Shares an existing OpenCL context, with all its devices.
  explicit Context(const cl::Context& existing, const ContextOptions& options = {});

  // Devices

  /// The device on which this handle runs commands.
  const Device& device() const;
  /// What is known of that device.
  const Profile& profile() const { return device().profile; }
  /// More than one only if the selector, or the adopted OpenCL context, named several.
  std::size_t device_count() const;
  /// The same context, running commands on its device number `index`.
  Context on(std::size_t index) const;
  /// The OpenCL context of this handle's device. Buffers and images for that device are made in it.
  cl::Context native() const;

  // Programs

  /// Compiles a file, or takes it from the cache. One that `wavecl_embed` has put into the program is found first.
  /// Throws `BuildError`.
  Program load(const std::filesystem::path& file, const BuildOptions& options = {}) const;
  /// As `load`, from text. Quoted includes are looked for in the working folder first.
  Program compile(std::string_view source, const BuildOptions& options = {}) const;
  /// Rebuilds an OpenCL program from its source and options, since WaveCL must read a kernel to size its groups. One
  /// from a binary or a link, or with program-scope variables, runs as it is.
  Program adopt(const cl::Program& program) const;
  /// As above, for its program. Arguments that were set on it are not taken over.
  Kernel adopt(const cl::Kernel& kernel) const;

  // Memory

  /// `count` elements, which read as zeros until they are written. Nothing is allocated until a command needs it.
  AnyBuffer buffer(const Type& type, std::size_t count) const;
  /// The same, for elements of `T`.
  template <Element T>
  Buffer<T> buffer(std::size_t count) const {
    return Buffer<T>(buffer(type_of<T>(), count));
  }
  /// A copy of `data`, which stays on the host until a command needs it.
  template <std::ranges::contiguous_range R>
  auto buffer(const R& data) const {
    using T = std::ranges::range_value_t<R>;
    return Buffer<T>(capture_bytes(std::ranges::data(data), std::ranges::size(data) * sizeof(T)));
  }
  /// A buffer over the caller's memory, which a CPU device uses in place. The memory must outlive the buffer. It is
  /// current during host access and once the last copy of the buffer is destroyed, which waits.
  template <std::ranges::contiguous_range R>
  auto wrap(R&& memory) const requires std::ranges::borrowed_range<R> {
    using T = std::ranges::range_value_t<R>;
    return Buffer<T>(wrap_bytes(std::ranges::data(memory), std::ranges::size(memory) * sizeof(T)));
  }
  /// Tracks an OpenCL buffer of this context by its handle. Its contents stay in that object.
  template <Element T>
  Buffer<T> adopt(const cl::Buffer& existing) const;
  /// Untracked memory on this handle's device.
  template <Element T>
  DevicePtr<T> malloc_device(std::size_t count) const {
    return DevicePtr<T>(allocate_untracked(type_of<T>(), count));
  }
  /// Host memory that the device transfers at full speed, beside kernels.
  template <Element T>
  HostMemory<T> pinned(std::size_t count) const {
    return {allocate_pinned(type_of<T>(), count), count};
  }
  /// Gives the pool's unused memory back to the driver and the system.
  void release_pool() const;
  /// The bytes that this context holds on this handle's device, the pool included.
  std::size_t allocated_bytes() const;

  // Commands. Each takes `after(...)` as its last argument.

  /// Checks the arguments against the signature, sizes the groups and runs the kernel. Throws `ArgumentError`.
  template <class... Args>
  Event launch(const Kernel& kernel, const Range& range, const Args&... args) const {
    return detail::split_order(
        [&](const After& order, const auto&... leading) {
          const std::array<Argument, sizeof...(leading)> list{Argument(Argument::Borrowed{}, leading)...};
          return launch_list(kernel, range, list, order);
        },
        args...);
  }
  /// `launch` with a list made at run time.
  Event launch_list(const Kernel& kernel, const Range& range, std::span<const Argument> arguments,
                    const After& order = {}) const;

  /// The sizes that `launch` would use with these local arguments, and why.
  template <std::same_as<Local>... Locals>
  Plan plan(const Kernel& kernel, const Range& range, const Locals&... locals) const {
    return plan(kernel, range, std::vector<Local>{locals...});
  }
  /// As above, with a list made at run time.
  Plan plan(const Kernel& kernel, const Range& range, const std::vector<Local>& locals) const;

  /// Sets every element to `value`.
  template <Element T>
  Event fill(const Buffer<T>& target, const std::type_identity_t<T>& value, const After& order = {}) const {
    return fill_bytes(target, &value, order);
  }
  /// Sets `count` elements of untracked memory to `value`.
  template <Element T>
  Event fill(const DevicePtr<T>& target, const std::type_identity_t<T>& value, std::size_t count,
             const After& order = {}) const {
    return fill_bytes(target.rest_.view(0, count), &value, order);
  }

  /// Copies all of `source` to the start of `target`. They have the same element type and do not overlap.
  Event copy(const AnyBuffer& target, const AnyBuffer& source, const After& order = {}) const;
  /// Copies `count` elements. Each side is a `Buffer`, a `DevicePtr` or a host pointer, borrowed until the event.
  template <class Target, class Source>
  Event copy(const Target& target, const Source& source, std::size_t count, const After& order = {}) const {
    return copy_sides(side(target, count), side(source, count), order);
  }

  /// Copies a box of two or three dimensions between pitched buffers of one element type, which may overlap.
  Event copy_rect(const AnyBuffer& target, const RectLayout& target_layout, const AnyBuffer& source,
                  const RectLayout& source_layout, const RectSize& box, const After& order = {}) const;

  /// Runs `task` on another thread, ordered like a kernel: `host_task(read(a), write(b), task)`. The task gets a
  /// `std::span` for each buffer. It must not issue or wait for commands of this context.
  template <class... Args>
  Event host_task(const Args&... args) const {
    return with_callable(args..., [this](const After& order, auto task, const auto&... uses) {
      const std::array<Argument, sizeof...(uses)> list{Argument(uses)...};
      auto call = [task = std::move(task)](std::span<const std::span<std::byte>> memory) mutable {
        [[maybe_unused]] auto next = memory.begin();
        std::apply(task, std::tuple{retype<decltype(detail::host_span(uses))>(*next++)...});
      };
      return submit_host(list, std::move(call), order);
    });
  }

  /// Lets another OpenCL library enqueue work, ordered like a kernel: `external(read(a), read_write(c), call)`.
  /// `call` gets an in-order `cl::CommandQueue`, then a `cl::Buffer` for each buffer, or the CLHPP object that was
  /// passed. It may run later on another thread. It should only enqueue, and must not call this context.
  template <class... Args>
  Event external(const Args&... args) const;

  /// An event that follows an OpenCL event of any context.
  Event adopt(const cl::Event& event) const;

  /// Writes a whole image from tightly packed rows, which it has captured when it returns.
  template <std::ranges::contiguous_range R>
  Event write_image(const cl::Image& image, const R& pixels, const After& order = {}) const;
  /// Waits, and returns the whole image in tightly packed rows. `T` is its pixel or its channel type.
  template <Element T>
  std::vector<T> read_image(const cl::Image& image, const After& order = {}) const;
  /// Copies a whole image to one of the same size and format.
  Event copy_image(const cl::Image& target, const cl::Image& source, const After& order = {}) const;

  // These take a region of an image, and leave the rest of both sides as it is. The other side's elements are pixels,
  // channels or bytes, and its layout counts them.

  /// As `write_image`, from the box that lies at `layout` in `pixels`.
  template <std::ranges::contiguous_range R>
  Event write_image(const cl::Image& image, const ImageRegion& region, const R& pixels, const RectLayout& layout,
                    const After& order = {}) const;
  /// Waits, and reads the region into the box that lies at `layout` in `pixels`.
  template <std::ranges::contiguous_range R>
  void read_image(const cl::Image& image, const ImageRegion& region, R&& pixels, const RectLayout& layout,
                  const After& order = {}) const;
  /// Copies the box that lies at `layout` in a buffer to the region.
  Event copy_image(const cl::Image& target, const ImageRegion& region, const AnyBuffer& source,
                   const RectLayout& layout, const After& order = {}) const;
  /// Copies the region to the box that lies at `layout` in a buffer.
  Event copy_image(const AnyBuffer& target, const RectLayout& layout, const cl::Image& source,
                   const ImageRegion& region, const After& order = {}) const;

  /// Waits for every command submitted so far, then throws the first failure that no wait has reported yet.
  void finish() const;

  /// The commands so far. Needs `ContextOptions::record_graph`; with profiling, it waits for them.
  Graph graph() const;

 private:
  friend struct detail::Internals;
  using HostCall = std::function<void(std::span<const std::span<std::byte>>)>;
  using ExternalCall = std::function<void(cl_command_queue, std::span<const cl_mem>)>;

  Context(cl_context existing, const ContextOptions& options);
  Context(std::shared_ptr<detail::Runtime> runtime, std::size_t device)
      : runtime_(std::move(runtime)), device_(device) {}

  /// Calls the last argument as `body(order, callable, uses...)`; the others are `uses..., callable[, order]`.
  template <class... Args>
  static Event with_callable(const Args&... args) {
    const auto all = std::tie(args...);
    const auto rotate = [&](const After& order, const auto&... rest) {
      const auto parts = std::tie(rest...);
      return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
        return std::get<sizeof...(Args) - 1>(all)(order, std::get<sizeof...(Index)>(parts), std::get<Index>(parts)...);
      }
      (std::make_index_sequence<sizeof...(rest) - 1>{});
    };
    return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      return detail::split_order(rotate, std::get<Index>(all)...);
    }
    (std::make_index_sequence<sizeof...(Args) - 1>{});
  }
  template <class Span>
  static Span retype(std::span<std::byte> bytes) {
    return {reinterpret_cast<typename Span::pointer>(bytes.data()), bytes.size() / sizeof(typename Span::value_type)};
  }

  template <Element T>
  static Buffer<T> side(const Buffer<T>& buffer, std::size_t count) {
    return buffer.view(0, count);
  }
  template <Element T>
  static Buffer<T> side(const DevicePtr<T>& pointer, std::size_t count) {
    return Buffer<T>(pointer.rest_.view(0, count));
  }
  template <class T>
  static std::span<T> side(T* pointer, std::size_t count) {
    return {pointer, count};
  }
  template <class Target, class Source>
  Event copy_sides(const Target& target, const Source& source, const After& order) const {
    if constexpr (!std::is_base_of_v<AnyBuffer, Target>) {
      return source.read_async(target, order);
    } else if constexpr (!std::is_base_of_v<AnyBuffer, Source>) {
      return target.write_async(source, order);
    } else {
      return copy(target, source, order);
    }
  }

  cl_context handle() const;
  AnyBuffer capture_bytes(const void* data, std::size_t bytes) const;
  AnyBuffer wrap_bytes(void* memory, std::size_t bytes) const;
  AnyBuffer adopt_memory(cl_mem memory) const;
  Program adopt_program(cl_program program) const;
  Kernel adopt_kernel(cl_kernel kernel) const;
  Event adopt_event(cl_event event) const;
  AnyBuffer allocate_untracked(const Type& type, std::size_t count) const;
  std::shared_ptr<void> allocate_pinned(const Type& type, std::size_t count) const;
  Event fill_bytes(const AnyBuffer& target, const void* value, const After& order) const;
  Event submit_host(std::span<const Argument> uses, HostCall call, const After& order) const;
  Event submit_external(std::span<const Argument> uses, ExternalCall call, const After& order) const;
  static std::size_t image_elements(cl_mem image, const Type& type);
  Event write_pixels(cl_mem image, std::span<const std::byte> pixels, const After& order) const;
  void read_pixels(cl_mem image, void* pixels, const After& order) const;
  Event copy_pixels(cl_mem target, cl_mem source, const After& order) const;
  /// `element` is the size of what `layout` counts.
  Event write_region(cl_mem image, const ImageRegion& region, std::span<const std::byte> pixels, std::size_t element,
                     const RectLayout& layout, const After& order) const;
  void read_region(cl_mem image, const ImageRegion& region, std::span<std::byte> pixels, std::size_t element,
                   const RectLayout& layout, const After& order) const;
  /// `access` is that of the image.
  Event copy_region(cl_mem image, const ImageRegion& region, Access access, const AnyBuffer& buffer,
                    const RectLayout& layout, const After& order) const;

  std::shared_ptr<detail::Runtime> runtime_;
  std::size_t device_ = 0;
};

}  // namespace wavecl
