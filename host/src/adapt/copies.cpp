#include "adapt/copies.hpp"

#include <algorithm>
#include <bit>

#include "memory/images.hpp"

namespace wavecl::detail {
namespace {

constexpr std::string_view copying = "copy a kernel's arguments";
constexpr Size3 first_pixel{0, 0, 0};

Bound bound_copy(const DeviceMemory& memory) {
  // The layer numbers the program's buffers by a count of its own.
  return bound_word(std::bit_cast<std::uint64_t>(memory.handle.get()), ~memory.serial);
}

}  // namespace

bool may_be_written(const KernelInfo& kernel, std::size_t parameter) {
  return kernel.parameters[parameter].access != Access::read || kernel.facts.parameters[parameter].use.written;
}

std::optional<std::vector<Written>> written_by(const KernelInfo& kernel, const Passed& passed) {
  const auto handle_of = [&](const Region& region) {
    const Bound& value = passed.values[region.parameter];
    return value.form == Bound::Form::svm ? std::pair(Written::Kind::shared, std::uint64_t{region.begin})
                                          : std::pair(Written::Kind::buffer, value.word);
  };
  std::vector<Written> all;
  for (const Region& region : passed.regions) {
    if (!may_be_written(kernel, region.parameter)) continue;
    const auto [kind, handle] = handle_of(region);
    Written memory{kind, handle, region.whole_bytes};
    for (const Region& other : passed.regions) {
      if (handle_of(other) == handle_of(region)) {
        memory.parts.push_back({other.parameter, other.start, std::min(other.end - other.begin, other.whole_bytes)});
      } else if (other.owner == region.owner && other.begin < region.end && region.begin < other.end) {
        return std::nullopt;
      }
    }
    if (std::ranges::count(all, memory.handle, &Written::handle) == 0) all.push_back(std::move(memory));
  }
  for (std::size_t p = 0; p < kernel.parameters.size(); ++p) {
    if (kernel.parameters[p].kind != ParameterKind::image || kernel.parameters[p].access == Access::read) continue;
    const std::size_t bytes = image_bytes(std::bit_cast<cl_mem>(passed.values[p].word));
    all.push_back({Written::Kind::image, passed.values[p].word, bytes, {{p, 0, bytes}}});
  }
  return all;
}

Copies::Copies(const OpenDevice& device, std::span<const Written> written, Issue issue)
    : written_(written), issue_(std::move(issue)) {
  cl_context context = device.context.get();
  for (const Written& memory : written_) {
    // Whole words, and room for the small overruns that a driver's own rounding lets pass.
    const std::size_t bytes = std::min(round_up(memory.bytes, 8) + 256, device.profile.max_buffer_bytes);
    Copy& copy = copies_.emplace_back();
    if (memory.kind == Written::Kind::shared) {
      void* start = clSVMAlloc(context, CL_MEM_READ_WRITE, bytes, 0);
      if (!start) throw_driver_error(CL_MEM_OBJECT_ALLOCATION_FAILURE, copying);
      copy.shared = {start, [owner = device.context](void* pointer) {
                       if (!forked) clSVMFree(owner.get(), pointer);
                     }};
      continue;
    }
    copy.buffer =
        DeviceMemory(MemoryHandle::create(copying, clCreateBuffer, context, CL_MEM_READ_WRITE, bytes, nullptr));
    if (memory.kind == Written::Kind::image)
      copy.image = DeviceMemory(image_like(copying, context, std::bit_cast<cl_mem>(memory.handle)));
  }
}

std::vector<Bound> Copies::arguments(const Passed& passed) const {
  std::vector<Bound> values(passed.values.begin(), passed.values.end());
  for (std::size_t i = 0; i < copies_.size(); ++i) {
    for (const Written::Part& part : written_[i].parts) {
      Bound own = copies_[i].image.handle ? bound_copy(copies_[i].image) : bytes(i);
      if (copies_[i].shared) own.word += passed.values[part.parameter].word - written_[i].handle;
      values[part.parameter] = own;
    }
  }
  return values;
}

Bound Copies::bytes(std::size_t index) const {
  const Copy& copy = copies_[index];
  if (!copy.shared) return bound_copy(copy.buffer);
  return {Bound::Form::svm, sizeof(void*), std::bit_cast<std::uint64_t>(copy.shared.get()),
          DeviceMemory(MemoryHandle()).serial};
}

void Copies::load() const {
  for (std::size_t i = 0; i < copies_.size(); ++i) {
    const Written& from = written_[i];
    const Copy& to = copies_[i];
    auto* const original = std::bit_cast<cl_mem>(from.handle);
    issue_([&](const Slot& at) {
      check(
          to.shared
              ? clEnqueueSVMMemcpy(at.queue, CL_FALSE, to.shared.get(), original, from.bytes, 0, nullptr, at.event)
          : to.image.handle
              ? clEnqueueCopyImage(at.queue, original, to.image.handle.get(), first_pixel.data(), first_pixel.data(),
                                   image_region(original).data(), 0, nullptr, at.event)
              : clEnqueueCopyBuffer(at.queue, original, to.buffer.handle.get(), 0, 0, from.bytes, 0, nullptr, at.event),
          copying);
    });
  }
}

void Copies::update_bytes() const {
  for (const Copy& copy : copies_) {
    cl_mem image = copy.image.handle.get();
    if (!image) continue;
    issue_([&](const Slot& at) {
      check(clEnqueueCopyImageToBuffer(at.queue, image, copy.buffer.handle.get(), first_pixel.data(),
                                       image_region(image).data(), 0, 0, nullptr, at.event),
            copying);
    });
  }
}

void Copies::apply_bytes(std::size_t index) const {
  cl_mem image = copies_[index].image.handle.get();
  if (!image) return;
  issue_([&](const Slot& at) {
    check(clEnqueueCopyBufferToImage(at.queue, copies_[index].buffer.handle.get(), image, 0, first_pixel.data(),
                                     image_region(image).data(), 0, nullptr, at.event),
          copying);
  });
}

std::vector<std::shared_ptr<void>> Copies::shared_memory() const {
  std::vector<std::shared_ptr<void>> owners;
  for (const Copy& copy : copies_) {
    if (copy.shared) owners.push_back(copy.shared);
  }
  return owners;
}

}  // namespace wavecl::detail
