#include "memory/images.hpp"

#include <fmt/format.h>

#include "device/simulator.hpp"
#include "memory/rectangles.hpp"
#include "support/internals.hpp"
#include "support/math.hpp"
#include "transfer/host_memory.hpp"

namespace wavecl::detail {
namespace {

constexpr Size3 image_origin{0, 0, 0};

std::size_t home_of(const AnyBuffer& tracked) { return Internals::storage(tracked)->home; }

ImagePart whole_image(std::string_view call, cl_mem image) {
  const auto [width, height, depth] = image_region(image);
  return {call, image, {.size = {width, height, depth}}, 1};
}

/// What lies outside a region must stay, so a failure to write that is inherited too.
Access access_to_write(const ImagePart& part) {
  return part.size == image_region(part.image) ? Access::write : Access::read_write;
}

/// Between an image and a buffer that holds just the region's pixels.
Event copy_packed(Memory& memory, const ImagePart& part, Access access, const AnyBuffer& packed, const After& events) {
  const AnyBuffer tracked = memory.adopt(part.image);
  const bool fills_image = access == Access::write;
  Submission submission(memory, "image", CommandKind::copy, home_of(tracked), events);
  submission.request.bytes = part.bytes();
  submission.use(tracked, fills_image ? access_to_write(part) : Access::read);
  cl_mem buffer = submission.use_on_device(packed, fills_image ? Access::read : Access::write);
  return submission.on_device([=, image = MemoryHandle::share(part.image), origin = part.origin, size = part.size,
                               offset = Internals::offset(packed)](const Slot& slot) {
    check(fills_image ? clEnqueueCopyBufferToImage(slot.queue, buffer, image.get(), offset, origin.data(), size.data(),
                                                   slot.wait_count, slot.waits, slot.event)
                      : clEnqueueCopyImageToBuffer(slot.queue, image.get(), buffer, origin.data(), size.data(), offset,
                                                   slot.wait_count, slot.waits, slot.event),
          "copy between an image and a buffer");
  });
}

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

ImagePart::ImagePart(std::string_view call_name, cl_mem handle, const ImageRegion& region, std::size_t element_bytes)
    : call(call_name),
      image(handle),
      origin(region.origin),
      size{region.size.width, region.size.height, region.size.depth},
      element(element_bytes),
      box(region.size) {
  const Size3 whole = image_region(image);
  for (std::size_t d = 0; d < 3; ++d) {
    if (saturating_sum(origin[d], size[d]) <= whole[d]) continue;
    throw ArgumentError(fmt::format("{}: {} pixels from ({}) reach past the image's {}. Correct the region.", call,
                                    fmt::join(size, "x"), fmt::join(origin, ", "), fmt::join(whole, "x")));
  }
  const auto pixel = query<std::size_t>(clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE);
  if (pixel % element != 0) {
    throw ArgumentError(fmt::format(
        "{}: a pixel has {} bytes, which are not a whole number of elements of {}. Pass pixels, channels or bytes.",
        call, pixel, element));
  }
  box.width *= pixel / element;
}

Event write_image(Memory& memory, const ImagePart& part, std::span<const std::byte> pixels, const RectLayout& layout,
                  const After& events) {
  const std::size_t bytes = part.bytes();
  if (bytes == 0) return nothing_after(events);
  const Placed from = place_box(part.call, layout, part.box, pixels.size() / part.element, part.element);
  const std::shared_ptr<std::byte> captured = memory.pool().take_host(bytes);
  copy_rows(captured.get(), packed_box(part.box, part.element), pixels.data(), from, part.box, part.element);
  const AnyBuffer tracked = memory.adopt(part.image);
  Submission submission(memory, "image", CommandKind::upload, home_of(tracked), events);
  submission.request.bytes = bytes;
  submission.request.traffic = Traffic::upload;
  submission.use(tracked, access_to_write(part));
  submission.keep(captured, bytes);
  return submission.on_device([image = MemoryHandle::share(part.image), origin = part.origin, size = part.size,
                               data = captured.get()](const Slot& slot) {
    check(clEnqueueWriteImage(slot.queue, image.get(), CL_FALSE, origin.data(), size.data(), 0, 0, data,
                              slot.wait_count, slot.waits, slot.event),
          "write an image");
  });
}

void read_image(Memory& memory, const ImagePart& part, std::span<std::byte> pixels, const RectLayout& layout,
                const After& events) {
  const std::size_t bytes = part.bytes();
  if (bytes == 0) return nothing_after(events).wait();
  const Placed to = place_box(part.call, layout, part.box, pixels.size() / part.element, part.element);
  const std::shared_ptr<std::byte> packed = to.has_gaps(bytes) ? memory.pool().take_host(bytes) : nullptr;
  const AnyBuffer tracked = memory.adopt(part.image);
  const OpenDevice& device = memory.engine().device(home_of(tracked));
  Submission submission(memory, "image", CommandKind::download, home_of(tracked), events);
  submission.request.bytes = bytes;
  submission.use(tracked, Access::read);
  submission.here([&] {
    const auto exclusive = lock_simulator(device.quirks);
    const auto queue = QueueHandle::create("read an image", clCreateCommandQueue, device.context.get(), device.id, 0);
    check(clEnqueueReadImage(queue.get(), part.image, CL_TRUE, part.origin.data(), part.size.data(), 0, 0,
                             packed ? packed.get() : &pixels[to.first], 0, nullptr, nullptr),
          "read an image");
  });
  if (packed) copy_rows(pixels.data(), to, packed.get(), packed_box(part.box, part.element), part.box, part.element);
}

Event copy_with_buffer(Memory& memory, const ImagePart& part, Access access, const AnyBuffer& buffer,
                       const RectLayout& layout, const After& events) {
  const std::size_t bytes = part.bytes();
  if (bytes == 0) return nothing_after(events);
  const Placed placed = place_box(part.call, layout, part.box, buffer.size(), part.element);
  const AnyBuffer tracked = memory.adopt(part.image);
  const AnyBuffer span = placed.span_of(buffer);
  // A driver copies only packed pixels, and an image that was made over the buffer shares its bytes.
  const std::size_t pixel = bytes / volume(part.size);
  if (!placed.has_gaps(bytes) && Internals::offset(span) % pixel == 0 && !span.overlaps(tracked))
    return copy_packed(memory, part, access, span, events);
  const std::size_t device = home_of(tracked);
  const AnyBuffer relay = memory.create_scratch(device, {}, bytes);
  const Placed packed = packed_box(part.box, part.element);
  if (access == Access::write) {
    copy_placed(memory, device, relay, packed, buffer, placed, part.box, part.element, events);
    return copy_packed(memory, part, access, relay, {});
  }
  copy_packed(memory, part, access, relay, events);
  return copy_placed(memory, device, buffer, placed, relay, packed, part.box, part.element, {});
}

Event write_image(Memory& memory, cl_mem image, std::span<const std::byte> pixels, const After& events) {
  if (pixels.size() != image_bytes(image)) {
    throw ArgumentError(
        fmt::format("write_image: the image has {} bytes and the pixels {}. Pass whole, tightly packed rows.",
                    image_bytes(image), pixels.size()));
  }
  return write_image(memory, whole_image("write_image", image), pixels, {}, events);
}

void read_image(Memory& memory, cl_mem image, void* pixels, const After& events) {
  read_image(memory, whole_image("read_image", image), {static_cast<std::byte*>(pixels), image_bytes(image)}, {},
             events);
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

MemoryHandle image_like(std::string_view action, cl_context context, cl_mem image) {
  const auto size = [image](cl_image_info what) { return query<std::size_t>(clGetImageInfo, image, what); };
  const auto format = query<cl_image_format>(clGetImageInfo, image, CL_IMAGE_FORMAT);
  cl_image_desc shape{};
  shape.image_type = query<cl_mem_object_type>(clGetMemObjectInfo, image, CL_MEM_TYPE);
  shape.image_width = size(CL_IMAGE_WIDTH);
  shape.image_height = size(CL_IMAGE_HEIGHT);
  shape.image_depth = size(CL_IMAGE_DEPTH);
  shape.image_array_size = size(CL_IMAGE_ARRAY_SIZE);
  return MemoryHandle::create(action, clCreateImage, context, CL_MEM_READ_WRITE, &format, &shape, nullptr);
}

}  // namespace wavecl::detail
