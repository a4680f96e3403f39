#pragma once

#include <sys/types.h>

#include <csignal>

namespace wavecl::cli {

/// A signal does not say whether it was sent to one process or to its whole group. This is a second process in the
/// group, which nobody knows of: a signal that it gets too was sent to all.
class SignalWitness {
 public:
  /// The signals must be blocked.
  explicit SignalWitness(const sigset_t& watched);
  SignalWitness(const SignalWitness&) = delete;
  SignalWitness& operator=(const SignalWitness&) = delete;
  ~SignalWitness();

  /// Whether it has just got this signal, or gets it in a moment.
  bool has_seen(int number) const;

 private:
  pid_t process_ = -1;
  int reports_ = -1;
};

}  // namespace wavecl::cli
