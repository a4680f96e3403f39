#include "checker/shadow.hpp"

namespace wavecl::check {
namespace {

bool unordered(const Touch& earlier, const Touch& now, Start start) {
  if (earlier.group == 0 || (earlier.atomic && now.atomic)) return false;
  if (earlier.group != now.group) return true;
  if (earlier.item == now.item) return false;
  const bool was_copy = earlier.item >= Touch::first_copy;
  // The simulator makes a copy when the group waits for it, so all that work-items do later follows it.
  if (now.item < Touch::first_copy) return !was_copy && earlier.epoch == now.epoch;
  return earlier.epoch >= (was_copy ? start.barriers : start.epoch);
}

}  // namespace

template <class Visit>
void Shadow::each_cell(std::size_t address, std::size_t size, const Visit& visit) {
  const bool whole_words = address % 4 == 0 && size % 4 == 0;
  for (const std::size_t end = address + size; address < end;) {
    std::vector<Cell>& page = pages_[address / page_bytes];
    if (page.empty()) page.resize(page_bytes / 4);
    if (!whole_words && page.size() < page_bytes) {
      page.resize(page_bytes);
      for (std::size_t i = page_bytes; i-- > 0;) page[i] = page[i / 4];
    }
    const std::size_t step = page_bytes / page.size();
    visit(page[address % page_bytes / step]);
    address += step;
  }
}

Shadow::Outcome Shadow::read(std::size_t address, std::size_t size, const Touch& touch, Start start) {
  Outcome outcome;
  bool any_written = false;
  each_cell(address, size, [&](Cell& cell) {
    if (unordered(cell.write, touch, start)) outcome.race = cell.write;
    any_written = any_written || cell.write.group != 0;
    const bool other_reader = cell.read.group != touch.group || cell.read.item != touch.item;
    if (other_reader && (cell.earlier_read.group == 0 || cell.earlier_read.group == touch.group))
      cell.earlier_read = cell.read;
    cell.read = touch;
  });
  // A struct has padding that nothing ever writes.
  outcome.unwritten = !any_written;
  return outcome;
}

Shadow::Outcome Shadow::write(std::size_t address, std::size_t size, const Touch& touch, bool changes_value,
                              Start start) {
  Outcome outcome;
  each_cell(address, size, [&](Cell& cell) {
    if (changes_value && unordered(cell.write, touch, start)) outcome.race = cell.write;
    for (const Touch& reader : {cell.read, cell.earlier_read}) {
      if (unordered(reader, touch, start)) outcome.race = reader;
    }
    cell.write = touch;
  });
  return outcome;
}

}  // namespace wavecl::check
