#include "tune/sandbox.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "launch/launcher.hpp"
#include "memory/images.hpp"
#include "memory/transfers.hpp"
#include "support/internals.hpp"
#include "support/types.hpp"
#include "tune/fields.hpp"

namespace wavecl::detail {
namespace {

constexpr std::size_t guard_bytes = 64 << 10;
constexpr std::byte guard_pattern{0xA5};

MemoryHandle clone_image(cl_mem image) {
  return image_like("copy an image", query<cl_context>(clGetMemObjectInfo, image, CL_MEM_CONTEXT), image);
}

/// Stands for a CLHPP object in an `Argument`.
struct ImageArgument {
  cl_mem image;
  cl_mem get() const { return image; }
};

}  // namespace

Sandbox::Copy& Sandbox::copy_of(const Launch& launch, const AnyBuffer& buffer) {
  // Views of the same data stay views of the same copy.
  Storage* storage = Internals::storage(buffer);
  Interval hull = interval_of(buffer);
  for (const Argument& argument : launch.arguments) {
    const auto* other = std::get_if<AnyBuffer>(&Internals::value(argument));
    if (!other || other->empty() || Internals::storage(*other) != storage) continue;
    hull = {std::min(hull.begin, interval_of(*other).begin), std::max(hull.end, interval_of(*other).end)};
  }
  hull.begin -= hull.begin % context_.profile().view_alignment;
  const auto [entry, fresh] = copies_.try_emplace({storage, hull.begin, hull.end}, Copy{buffer, hull.begin});
  Copy& copy = entry->second;
  if (!fresh) return copy;
  copy.bytes = Internals::buffer(storage->shared_from_this(), hull.begin, hull.end - hull.begin).as<std::byte>().read();
  std::vector<std::byte> guarded(copy.bytes.size() + 2 * guard_bytes, guard_pattern);
  std::ranges::copy(copy.bytes, guarded.begin() + guard_bytes);
  copy.pristine = context_.buffer(guarded);
  copy.working = context_.buffer<std::byte>(guarded.size());
  return copy;
}

Sandbox::Copy& Sandbox::copy_of(const Argument& argument, cl_mem object) {
  const auto [entry, fresh] = copies_.try_emplace({object, 0, 0}, Copy{argument});
  Copy& copy = entry->second;
  if (!fresh) return copy;
  copy.bytes.resize(image_bytes(object));
  read_image(source_, object, copy.bytes.data(), {});
  copy.image = clone_image(object);
  return copy;
}

double Sandbox::run(const Kernel& kernel, const Launch& given, bool driver_sizes) {
  const std::vector<Parameter>& parameters = kernel.signature().parameters;
  Launch launch = given;
  for (std::size_t i = 0; i < std::min(parameters.size(), launch.arguments.size()); ++i) {
    const bool native = std::holds_alternative<NativeMemory>(Internals::value(launch.arguments[i]));
    if (native && parameters[i].kind != ParameterKind::image)
      launch.arguments[i] = buffer_of(source_, launch.arguments[i]);
  }
  std::vector<Argument> arguments = launch.arguments;
  std::vector<Event> restored;
  outputs_.clear();
  for (std::size_t i = 0; i < std::min(parameters.size(), arguments.size()); ++i) {
    const Argument& argument = launch.arguments[i];
    Output output{parameters[i].name, parameters[i].type, nullptr, 0, 0, i};
    if (const auto* native = std::get_if<NativeMemory>(&Internals::value(argument))) {
      Copy& copy = copy_of(argument, native->handle);
      restored.push_back(write_image(memory_of(context_), copy.image.get(), copy.bytes, {}));
      arguments[i] = ImageArgument{copy.image.get()};
      const auto format = query<cl_image_format>(clGetImageInfo, native->handle, CL_IMAGE_FORMAT);
      output = {output.name,
                format.image_channel_data_type == CL_FLOAT ? type_of<float>() : Type{},
                &copy,
                0,
                copy.bytes.size(),
                i};
    } else if (const auto* buffer = std::get_if<AnyBuffer>(&Internals::value(argument)); buffer && !buffer->empty()) {
      Copy& copy = copy_of(launch, *buffer);
      if (parameters[i].access != Access::read || !std::exchange(copy.ready, true))
        restored.push_back(context_.copy(copy.working, copy.pristine));
      output = {output.name, output.type, &copy, Internals::offset(*buffer) - copy.first, buffer->size_bytes(), i};
      // A tuned define may set the width of the kernel's vectors.
      const bool retypes = buffer->type().scalar == output.type.scalar && output.type.scalar != Scalar::record &&
                           output.size % output.type.size == 0;
      arguments[i] =
          copy.working.view(guard_bytes + output.offset, output.size).as(retypes ? output.type : buffer->type());
    }
    if (output.copy && parameters[i].access != Access::read) outputs_.push_back(output);
  }
  for (const Event& event : restored) event.wait();
  return launcher_of(context_).launch(kernel, 0, launch.range, arguments, {}, {driver_sizes, false}).duration().count();
}

std::span<const std::byte> Sandbox::contents(const Output& output) {
  fetched_.resize(std::max(fetched_.size(), output.size));
  const std::span bytes = std::span(fetched_).first(output.size);
  if (output.copy->image) {
    read_image(memory_of(context_), output.copy->image.get(), bytes.data(), {});
  } else {
    output.copy->working.view(guard_bytes + output.offset, output.size).read(bytes);
  }
  return bytes;
}

std::string Sandbox::check() {
  for (const Output& output : outputs_) {
    for (const std::size_t start : {std::size_t{0}, guard_bytes + output.copy->bytes.size()}) {
      if (output.copy->image ||
          std::ranges::count(output.copy->working.view(start, guard_bytes).read(), guard_pattern) == guard_bytes)
        continue;
      return fmt::format("It wrote {} of '{}'.", start == 0 ? "before the start" : "past the end", output.name);
    }
    const auto expected = expected_.find(output.name);
    if (expected == expected_.end()) continue;
    if (const auto at = expected->second.first_difference(contents(output))) {
      return fmt::format("Element {} of '{}' differs from the reference.", *at / output.type.size, output.name);
    }
  }
  return {};
}

void Sandbox::set_reference(const Kernel& kernel, const Launch& launch) {
  run(kernel, launch);
  for (const Output& output : outputs_) {
    const Reals reals = output.copy->image ? output.type.scalar : reals_of(context_, kernel, output.parameter);
    expected_.try_emplace(output.name, contents(output), reals, tolerance_);
  }
  // An output that already held its result would let a candidate that writes nothing pass. So it starts from zeros
  // instead, if the reference then still gives the same.
  for (const Output& output : std::vector(outputs_)) {
    const auto before = std::span(output.copy->bytes).subspan(output.offset, output.size);
    if (output.copy->image || !std::ranges::equal(before, expected_.at(output.name).bytes())) continue;
    const Buffer<std::byte> start = output.copy->pristine.view(guard_bytes + output.offset, output.size);
    start.write(std::vector<std::byte>(output.size));
    run(kernel, launch);
    if (!check().empty()) start.write(before);
  }
}

}  // namespace wavecl::detail
