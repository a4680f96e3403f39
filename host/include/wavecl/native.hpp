#pragma once

/// @file
/// The members that take or give CLHPP objects. To configure the bindings, define their macros, or include
/// <CL/opencl.hpp>, before any WaveCL header.

#include <wavecl/context.hpp>

#ifndef CL_HPP_TARGET_OPENCL_VERSION
#define CL_HPP_TARGET_OPENCL_VERSION CL_TARGET_OPENCL_VERSION
#endif
#ifndef CL_HPP_MINIMUM_OPENCL_VERSION
// With a minimum of 120 and a later target, the bindings of February 2023 do not compile.
#define CL_HPP_MINIMUM_OPENCL_VERSION 110
#endif
// Xlib has a macro of the same name as one of the bindings' enumerators.
#pragma push_macro("None")
#undef None
#include <CL/opencl.hpp>
#pragma pop_macro("None")

namespace wavecl {

inline cl::Device Device::native() const { return cl::Device(id, true); }
inline cl::Program Program::native() const { return cl::Program(handle(), true); }
inline cl::Kernel Kernel::native() const { return cl::Kernel(create_handle()); }
inline cl::Event Event::native() const { return cl::Event(create_handle()); }
inline cl::Buffer AnyBuffer::native() const { return cl::Buffer(create_handle()); }
inline cl::Context Context::native() const { return cl::Context(handle(), true); }

inline Context::Context(const cl::Context& existing, const ContextOptions& options) : Context(existing(), options) {}
inline Program Context::adopt(const cl::Program& program) const { return adopt_program(program()); }
inline Kernel Context::adopt(const cl::Kernel& kernel) const { return adopt_kernel(kernel()); }
inline Event Context::adopt(const cl::Event& event) const { return adopt_event(event()); }

template <Element T>
Buffer<T> Context::adopt(const cl::Buffer& existing) const {
  return Buffer<T>(adopt_memory(existing()));
}

template <class... Args>
Event Context::external(const Args&... args) const {
  return with_callable(args..., [this]<class... Uses>(const After& order, auto callable, const Uses&... uses) {
    const std::array<Argument, sizeof...(uses)> list{Argument(uses)...};
    auto call = [callable](cl_command_queue queue, std::span<const cl_mem> memory) mutable {
      [[maybe_unused]] auto next = memory.begin();
      std::tuple objects{
          cl::CommandQueue(queue, true),
          std::conditional_t<std::is_base_of_v<cl::Memory, decltype(Uses::memory)>, decltype(Uses::memory), cl::Buffer>(
              *next++, true)...};
      std::apply(callable, objects);
    };
    return submit_external(list, std::move(call), order);
  });
}

template <std::ranges::contiguous_range R>
Event Context::write_image(const cl::Image& image, const R& pixels, const After& order) const {
  return write_pixels(image(), std::as_bytes(std::span(pixels)), order);
}

template <Element T>
std::vector<T> Context::read_image(const cl::Image& image, const After& order) const {
  std::vector<T> pixels(image_elements(image(), type_of<T>()));
  read_pixels(image(), pixels.data(), order);
  return pixels;
}

inline Event Context::copy_image(const cl::Image& target, const cl::Image& source, const After& order) const {
  return copy_pixels(target(), source(), order);
}

template <std::ranges::contiguous_range R>
Event Context::write_image(const cl::Image& image, const ImageRegion& region, const R& pixels, const RectLayout& layout,
                           const After& order) const {
  return write_region(image(), region, std::as_bytes(std::span(pixels)), sizeof(std::ranges::range_value_t<R>), layout,
                      order);
}

template <std::ranges::contiguous_range R>
void Context::read_image(const cl::Image& image, const ImageRegion& region, R&& pixels, const RectLayout& layout,
                         const After& order) const {
  read_region(image(), region, std::as_writable_bytes(std::span(pixels)), sizeof(std::ranges::range_value_t<R>), layout,
              order);
}

inline Event Context::copy_image(const cl::Image& target, const ImageRegion& region, const AnyBuffer& source,
                                 const RectLayout& layout, const After& order) const {
  return copy_region(target(), region, Access::write, source, layout, order);
}

inline Event Context::copy_image(const AnyBuffer& target, const RectLayout& layout, const cl::Image& source,
                                 const ImageRegion& region, const After& order) const {
  return copy_region(source(), region, Access::read, target, layout, order);
}

}  // namespace wavecl
