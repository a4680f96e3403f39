#pragma once

// The calls that put a command on a queue.

#include "layer/core/hooks.hpp"

namespace wavecl::layer {

template <auto Call>
struct CallTag {
  static constexpr auto call = Call;
  template <auto Other>
  static constexpr bool is = std::is_same_v<CallTag, CallTag<Other>>;
};

/// Calls `visit(CallTag<call>{})` for each that has an event, but for the launch of a range. Its first parameter is
/// the queue.
template <class Visit>
void each_other_command(const Visit& visit) {
  const auto each = [&]<auto... Calls>(CallTag<Calls>...) { (visit(CallTag<Calls>{}), ...); };
#define WAVECL_TAG(name) CallTag<WAVECL_CALL(clEnqueue##name)>()
  each(WAVECL_TAG(ReadBuffer), WAVECL_TAG(WriteBuffer), WAVECL_TAG(CopyBuffer), WAVECL_TAG(FillBuffer),
       WAVECL_TAG(ReadBufferRect), WAVECL_TAG(WriteBufferRect), WAVECL_TAG(CopyBufferRect), WAVECL_TAG(ReadImage),
       WAVECL_TAG(WriteImage), WAVECL_TAG(CopyImage), WAVECL_TAG(FillImage), WAVECL_TAG(CopyImageToBuffer),
       WAVECL_TAG(CopyBufferToImage), WAVECL_TAG(MapBuffer), WAVECL_TAG(MapImage), WAVECL_TAG(UnmapMemObject),
       WAVECL_TAG(MigrateMemObjects), WAVECL_TAG(SVMMemcpy), WAVECL_TAG(SVMMemFill), WAVECL_TAG(SVMMap),
       WAVECL_TAG(SVMUnmap), WAVECL_TAG(SVMMigrateMem), WAVECL_TAG(SVMFree), WAVECL_TAG(Task), WAVECL_TAG(NativeKernel),
       WAVECL_TAG(Marker), WAVECL_TAG(MarkerWithWaitList), WAVECL_TAG(BarrierWithWaitList));
#undef WAVECL_TAG
}

}  // namespace wavecl::layer
