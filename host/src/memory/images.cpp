#include <fmt/core.h>

#include <cstring>

#include "device/simulator.hpp"
#include "memory/transfers.hpp"
#include "support/internals.hpp"
#include "support/math.hpp"
#include "transfer/host_memory.hpp"

namespace wavecl::detail {
namespace {

constexpr Size3 image_origin{0, 0, 0};

std::size_t home_of(const AnyBuffer& tracked) { return Internals::storage(tracked)->home; }

}  // namespace

Size3 image_region(cl_mem image) {
  if (!image) throw ArgumentError("The image is empty. Create it in ctx.native() first.");
  const auto size = [image](cl_image_info what) { return query<std::size_t>(clGetImageInfo, image, what); };
  Size3 region{1, 1, 1};
  std::size_t dimensions = 0;
  for (const cl_image_info what : {CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH, CL_IMAGE_ARRAY_SIZE}) {
    if (const std::size_t extent = size(what); extent != 0 && dimensions < 3) region[dimensions++] = extent;
  }
  return region;
}

std::size_t image_bytes(cl_mem image) {
  const std::size_t pixels = volume(image_region(image));
  return pixels * query<std::size_t>(clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE);
}

Event write_image(Memory& memory, cl_mem image, std::span<const std::byte> pixels, const After& events) {
  if (pixels.size() != image_bytes(image)) {
    throw ArgumentError(
        fmt::format("write_image: the image has {} bytes and the pixels {}. Pass whole, tightly packed rows.",
                    image_bytes(image), pixels.size()));
  }
  const std::shared_ptr<std::byte> captured = memory.pool().take_host(pixels.size());
  parallel_copy(captured.get(), pixels.data(), pixels.size());
  const AnyBuffer tracked = memory.adopt(image);
  Submission submission(memory, "image", CommandKind::upload, home_of(tracked), events);
  submission.request.bytes = pixels.size();
  submission.request.traffic = Traffic::upload;
  submission.use(tracked, Access::write);
  submission.keep(captured, pixels.size());
  return submission.on_device(
      [handle = MemoryHandle::share(image), region = image_region(image), data = captured.get()](const Slot& slot) {
        check(clEnqueueWriteImage(slot.queue, handle.get(), CL_FALSE, image_origin.data(), region.data(), 0, 0, data,
                                  slot.wait_count, slot.waits, slot.event),
              "write an image");
      });
}

void read_image(Memory& memory, cl_mem image, void* pixels, const After& events) {
  const Size3 region = image_region(image);
  const AnyBuffer tracked = memory.adopt(image);
  const OpenDevice& device = memory.engine().device(home_of(tracked));
  Submission submission(memory, "image", CommandKind::download, home_of(tracked), events);
  submission.request.bytes = image_bytes(image);
  submission.use(tracked, Access::read);
  submission.here([&] {
    const auto exclusive = lock_simulator(device.quirks);
    const auto queue = QueueHandle::create("read an image", clCreateCommandQueue, device.context.get(), device.id, 0);
    check(clEnqueueReadImage(queue.get(), image, CL_TRUE, image_origin.data(), region.data(), 0, 0, pixels, 0, nullptr,
                             nullptr),
          "read an image");
  });
}

Event copy_image(Memory& memory, cl_mem target, cl_mem source, const After& events) {
  const Size3 region = image_region(source);
  const auto format = [](cl_mem image) {
    const auto value = query<cl_image_format>(clGetImageInfo, image, CL_IMAGE_FORMAT);
    return std::pair(value.image_channel_order, value.image_channel_data_type);
  };
  const AnyBuffer from = memory.adopt(source);
  const AnyBuffer to = memory.adopt(target);
  if (image_region(target) != region || format(target) != format(source) || home_of(from) != home_of(to)) {
    throw ArgumentError(
        "copy_image: the images differ in size, format or device. Convert with a kernel, or through the host.");
  }
  if (target == source) return nothing_after(events);
  Submission submission(memory, "image", CommandKind::copy, home_of(to), events);
  submission.use(from, Access::read);
  submission.use(to, Access::write);
  return submission.on_device(
      [in = MemoryHandle::share(source), out = MemoryHandle::share(target), region](const Slot& slot) {
        check(clEnqueueCopyImage(slot.queue, in.get(), out.get(), image_origin.data(), image_origin.data(),
                                 region.data(), slot.wait_count, slot.waits, slot.event),
              "copy an image");
      });
}

}  // namespace wavecl::detail
