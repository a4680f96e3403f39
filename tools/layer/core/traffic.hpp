#pragma once

// What a command moves.

#include "layer/core/commands.hpp"
#include "layer/core/pinned.hpp"

namespace wavecl::layer {

struct Transfer {
  const char* name = nullptr;  ///< Null for a command that moves nothing.
  std::size_t bytes = 0;
  const void* host = nullptr;
  bool blocks = false;
};

inline std::size_t box_bytes(const std::size_t* box, cl_mem image = nullptr) {
  std::size_t element = 1;
  if (image) clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof element, &element, nullptr);
  return box ? element * box[0] * box[1] * box[2] : 0;
}

/// From a call's arguments after the queue.
template <class Tag, class Arguments>
Transfer transfer_of(const Arguments& a) {
  using std::get;
#define WAVECL_IS(name) Tag::template is<WAVECL_CALL(clEnqueue##name)>
  if constexpr (WAVECL_IS(ReadBuffer)) return {"read", get<3>(a), get<4>(a), get<1>(a) != 0};
  if constexpr (WAVECL_IS(WriteBuffer)) return {"write", get<3>(a), get<4>(a), get<1>(a) != 0};
  if constexpr (WAVECL_IS(ReadBufferRect)) return {"read", box_bytes(get<4>(a)), get<9>(a), get<1>(a) != 0};
  if constexpr (WAVECL_IS(WriteBufferRect)) return {"write", box_bytes(get<4>(a)), get<9>(a), get<1>(a) != 0};
  if constexpr (WAVECL_IS(ReadImage)) return {"read", box_bytes(get<3>(a), get<0>(a)), get<6>(a), get<1>(a) != 0};
  if constexpr (WAVECL_IS(WriteImage)) return {"write", box_bytes(get<3>(a), get<0>(a)), get<6>(a), get<1>(a) != 0};
  if constexpr (WAVECL_IS(CopyBuffer)) return {"copy", get<4>(a)};
  if constexpr (WAVECL_IS(CopyBufferRect)) return {"copy", box_bytes(get<4>(a))};
  if constexpr (WAVECL_IS(CopyImage)) return {"copy", box_bytes(get<4>(a), get<0>(a))};
  if constexpr (WAVECL_IS(CopyImageToBuffer)) return {"copy", box_bytes(get<3>(a), get<0>(a))};
  if constexpr (WAVECL_IS(CopyBufferToImage)) return {"copy", box_bytes(get<4>(a), get<1>(a))};
  if constexpr (WAVECL_IS(SVMMemcpy)) return {"copy", get<3>(a), nullptr, get<0>(a) != 0};
  if constexpr (WAVECL_IS(FillBuffer)) return {"fill", get<4>(a)};
  if constexpr (WAVECL_IS(FillImage)) return {"fill", box_bytes(get<3>(a), get<0>(a))};
  if constexpr (WAVECL_IS(SVMMemFill)) return {"fill", get<3>(a)};
  if constexpr (WAVECL_IS(MapBuffer)) return {"map", get<4>(a), nullptr, get<1>(a) != 0};
  if constexpr (WAVECL_IS(MapImage)) return {"map", box_bytes(get<4>(a), get<0>(a)), nullptr, get<1>(a) != 0};
  if constexpr (WAVECL_IS(SVMMap)) return {"map", get<3>(a), nullptr, get<0>(a) != 0};
  if constexpr (WAVECL_IS(UnmapMemObject)) return {"unmap", pinned_bytes(get<1>(a))};
  if constexpr (WAVECL_IS(SVMUnmap)) return {"unmap"};
  if constexpr (WAVECL_IS(MigrateMemObjects)) return {"migrate"};
  if constexpr (WAVECL_IS(SVMMigrateMem)) return {"migrate"};
#undef WAVECL_IS
  return {};
}

}  // namespace wavecl::layer
