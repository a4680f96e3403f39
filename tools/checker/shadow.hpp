#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

namespace wavecl::check {

/// Who touched memory, and when. Barriers that fence this memory separate a group's epochs.
struct Touch {
  std::uint32_t group = 0;  ///< From 1, in the order of running; 0 is nobody.
  std::uint32_t epoch = 0;
  std::uint32_t line = 0;
  std::uint16_t item = 0;
  bool atomic = false;

  /// An asynchronous copy counts as a work-item of its own, with a number from here up. Its `epoch` counts all
  /// barriers.
  static constexpr std::uint16_t first_copy = 0xFF00;
};

/// When an asynchronous copy began. From then until it is waited for, it may touch its memory at any time.
struct Start {
  std::uint32_t epoch = 0;
  std::uint32_t barriers = 0;
};

/// Finds races in one address space. Oclgrind's own detector keeps two records for every byte of every buffer; this
/// one keeps them only for what is touched, so a sampled launch over large buffers stays small.
class Shadow {
 public:
  struct Outcome {
    std::optional<Touch> race;
    bool unwritten = false;  ///< It read something that nothing has written since `clear`.
  };

  Outcome read(std::size_t address, std::size_t size, const Touch& touch, Start start = {});
  /// Stores that leave the value as it was do not race with each other.
  Outcome write(std::size_t address, std::size_t size, const Touch& touch, bool changes_value, Start start = {});
  void clear() { pages_.clear(); }

 private:
  struct Cell {
    Touch write;
    Touch read;
    Touch earlier_read;  ///< By another work-item than `read`, and preferably by another group.
  };
  static constexpr std::size_t page_bytes = 256;

  /// Calls `visit` for each cell. A page has one for each word, until something touches part of a word.
  template <class Visit>
  void each_cell(std::size_t address, std::size_t size, const Visit& visit);

  std::unordered_map<std::size_t, std::vector<Cell>> pages_;
};

}  // namespace wavecl::check
