#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

namespace wavecl::cli {

/// While it lives, and if standard error is a terminal, the last line there says what is going on and for how long.
class Ticker {
 public:
  explicit Ticker(std::string doing);
  Ticker(const Ticker&) = delete;
  Ticker& operator=(const Ticker&) = delete;
  ~Ticker();

  /// Prints a line above it, terminal or not.
  void print(const std::string& line);

 private:
  void erase();

  std::mutex mutex_;
  std::condition_variable ended_;
  bool has_ended_ = false;
  bool is_shown_ = false;
  std::thread thread_;
};

}  // namespace wavecl::cli
