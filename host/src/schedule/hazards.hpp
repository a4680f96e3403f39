#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <vector>

#include <wavecl/program.hpp>

namespace wavecl::detail {

/// Who last wrote each byte of one allocation, and who has read it since. It calls no OpenCL and takes no lock.
/// A `Token` stands for a command, and is false when empty.
template <class Token>
class HazardMap {
 public:
  /// Calls `found(token, supplies_data)` for each command that an access to [begin, end) must follow.
  /// `supplies_data` is true for a writer whose result the access needs.
  template <class Found>
  void find(std::size_t begin, std::size_t end, Access access, const Found& found) const {
    for (std::size_t i = begin == 0 ? 0 : first_after(begin); i < segments_.size() && segments_[i].begin < end; ++i) {
      const Segment& segment = segments_[i];
      if (segment.writer) found(segment.writer, access != Access::write);
      if (access == Access::read) continue;
      for (const Token& reader : segment.readers) found(reader, false);
    }
  }

  /// Records a write, which replaces all that was known of those bytes.
  void write(std::size_t begin, std::size_t end, const Token& writer) {
    const auto [first, last] = isolate(begin, end);
    if (last > first + 1) segments_.erase(at(first + 1), at(last));
    Segment& segment = segments_[first];
    segment.end = end;
    segment.writer = writer;
    segment.readers.clear();
  }

  /// Records a read. `redundant(earlier)` tells whether following `reader` makes following `earlier` needless;
  /// those are dropped, so that endless reads take bounded memory.
  template <class Redundant>
  void read(std::size_t begin, std::size_t end, const Token& reader, const Redundant& redundant) {
    const auto [first, last] = isolate(begin, end);
    for (std::size_t i = first; i < last; ++i) {
      std::vector<Token>& readers = segments_[i].readers;
      if (readers.size() == 1 && redundant(readers[0])) {
        readers[0] = reader;
        continue;
      }
      // The last few hold the latest reader of each queue.
      const auto recent = readers.end() - std::min<std::ptrdiff_t>(std::ssize(readers), 8);
      readers.erase(std::remove_if(recent, readers.end(),
                                   [&](const Token& other) { return other == reader || redundant(other); }),
                    readers.end());
      if (readers.size() == readers.capacity()) {
        std::erase_if(readers, redundant);
        readers.reserve(2 * readers.size() + 2);
      }
      readers.push_back(reader);
    }
  }

  /// Forgets the commands that are `past`, once there are twice as many segments as the last time. So the map's size
  /// follows the commands in flight, and not the views that there have been.
  template <class Past>
  void compact(const Past& past) {
    if (segments_.size() < crowded_) return;
    std::erase_if(segments_, [&](Segment& segment) {
      std::erase_if(segment.readers, past);
      if (segment.writer && past(segment.writer)) segment.writer = {};
      return segment.readers.empty() && !segment.writer;
    });
    std::size_t kept = 0;
    for (Segment& segment : segments_) {
      Segment* last = kept > 0 ? &segments_[kept - 1] : nullptr;
      if (last && last->end == segment.begin && last->writer == segment.writer && last->readers == segment.readers) {
        last->end = segment.end;
      } else {
        std::swap(segments_[kept++], segment);
      }
    }
    segments_.erase(at(kept), segments_.end());
    crowded_ = 2 * kept + 32;
  }
  std::size_t size() const { return segments_.size(); }

  /// Every command that is still recorded.
  std::vector<Token> tokens() const {
    std::vector<Token> all;
    find(0, SIZE_MAX, Access::write, [&](const Token& token, bool) { all.push_back(token); });
    return all;
  }

 private:
  struct Segment {
    std::size_t begin;
    std::size_t end;
    Token writer;
    std::vector<Token> readers;
  };

  auto at(std::size_t index) { return segments_.begin() + static_cast<std::ptrdiff_t>(index); }

  std::size_t first_after(std::size_t position) const {
    return static_cast<std::size_t>(std::ranges::upper_bound(segments_, position, {}, &Segment::end) -
                                    segments_.begin());
  }

  /// Makes segments tile [begin, end) exactly, and returns their positions.
  std::pair<std::size_t, std::size_t> isolate(std::size_t begin, std::size_t end) {
    if (segments_.size() == 1 && segments_[0].begin == begin && segments_[0].end == end) return {0, 1};
    return cut_out(begin, end);
  }

  std::pair<std::size_t, std::size_t> cut_out(std::size_t begin, std::size_t end) {
    std::size_t first = first_after(begin);
    if (first < segments_.size() && segments_[first].begin < begin) split(first++, begin);
    std::size_t i = first;
    for (std::size_t position = begin; position < end; position = segments_[i++].end) {
      if (i == segments_.size() || segments_[i].begin > position) {
        segments_.insert(at(i), {position, i == segments_.size() ? end : std::min(end, segments_[i].begin), {}, {}});
      } else if (segments_[i].end > end) {
        split(i, end);
      }
    }
    return {first, i};
  }

  void split(std::size_t index, std::size_t position) {
    segments_.insert(at(index), Segment(segments_[index]));
    segments_[index].end = position;
    segments_[index + 1].begin = position;
  }

  std::vector<Segment> segments_;  ///< Sorted and disjoint.
  std::size_t crowded_ = 32;
};

}  // namespace wavecl::detail
