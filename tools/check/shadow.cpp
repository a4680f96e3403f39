#include "check/shadow.hpp"

namespace wavecl::check {
namespace {

bool unordered(const Touch& earlier, const Touch& now) {
  if (earlier.group == 0 || (earlier.atomic && now.atomic)) return false;
  return earlier.group != now.group || (earlier.item != now.item && earlier.epoch == now.epoch);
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

Shadow::Outcome Shadow::read(std::size_t address, std::size_t size, const Touch& touch) {
  Outcome outcome;
  bool any_written = false;
  each_cell(address, size, [&](Cell& cell) {
    if (unordered(cell.write, touch)) outcome.race = cell.write;
    any_written = any_written || cell.write.group != 0;
    const bool other_reader = cell.read.group != touch.group || cell.read.item != touch.item;
    if (other_reader && (cell.earlier_read.group == 0 || cell.earlier_read.group == touch.group))
      cell.earlier_read = cell.read;
    cell.read = touch;
  });
  // A struct or a vector of three has padding that nothing ever writes.
  outcome.unwritten = !any_written;
  return outcome;
}

Shadow::Outcome Shadow::write(std::size_t address, std::size_t size, const Touch& touch, bool changes_value) {
  Outcome outcome;
  each_cell(address, size, [&](Cell& cell) {
    if (changes_value && unordered(cell.write, touch)) outcome.race = cell.write;
    for (const Touch& reader : {cell.read, cell.earlier_read}) {
      if (unordered(reader, touch)) outcome.race = reader;
    }
    cell.write = touch;
  });
  return outcome;
}

}  // namespace wavecl::check
