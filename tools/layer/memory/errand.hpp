#pragma once

namespace wavecl::layer {

/// Work that a thread of the layer's does with the driver. The process's end waits for it, since a driver crashes if
/// its static objects are destroyed under a call.
class Errand {
 public:
  Errand();
  Errand(const Errand&) = delete;
  Errand& operator=(const Errand&) = delete;
  ~Errand();

  /// False once the process is ending. The work is then not to begin.
  explicit operator bool() const { return is_allowed_; }

 private:
  bool is_allowed_;
};

}  // namespace wavecl::layer
