#pragma once

#include <string_view>
#include <vector>

#include <wavecl/tune.hpp>

namespace wavecl::detail {

class Tunings;

/// One tunable parameter of an algorithm. Tunings store it under its name, and kernels get it as a macro.
struct Knob {
  std::string_view name;
  std::int64_t usual;  ///< Where no tuning says otherwise.
  std::int64_t least;
  std::int64_t most;
  std::vector<std::int64_t> tried{};  ///< By the tuner.
  /// A further limit, for groups of so many work-items with so many items each.
  std::size_t (*most_in_tile)(std::size_t group, std::size_t items) = nullptr;
};

/// The knobs that every algorithm has: on a GPU the work-items of a group and the 4-byte elements that each takes, and
/// on a CPU the elements that a work-item takes.
Knob group_knob(std::vector<std::int64_t> tried = {128, 256, 512});
Knob items_knob(std::int64_t usual, std::vector<std::int64_t> tried);
/// For an algorithm whose `PACK` is worth tuning. It counts elements, and 0 leaves it to their size.
Knob pack_knob(std::vector<std::int64_t> tried);
/// The nanoseconds that a tile on an NVIDIA card lets pass before it looks back.
Knob pause_knob();
Knob chunk_knob(std::int64_t usual = 65536);

/// How an input compares with the device. Long tiles suit a GPU only if there are enough to fill it many times over.
enum class Length : std::uint8_t { any, tiny, brief, medium, great };
/// It is `any` on a CPU.
Length length_of(const Profile& profile, std::size_t elements);

/// What an algorithm's calls build from, and what can be tuned in it.
struct Descriptor {
  std::string_view name;    ///< In tunings, and on the command line.
  std::string_view folder;  ///< Of kernels/wavecl/algorithms, with a gpu.cl and a cpu.cl.
  std::vector<Knob> knobs;
  std::size_t pack = 0;        ///< `PACK`. With 0, as many elements as make an access 16 bytes wide.
  std::size_t least_pack = 4;  ///< Then, of elements of 8 bytes.
  bool whole_packs = true;     ///< `ITEMS` is a multiple of `PACK`.
  bool any_group = false;      ///< Above 256, the group need not be a power of two.
  bool looks_back = false;     ///< It looks back where tiles can wait for each other, or calls a scan that does.

  /// Why its kernels cannot take these parameters; empty if they can.
  std::string objection_to(const Configuration& parameters) const;
  /// The name of the tunings for inputs of this length alone, such as "scan/short".
  std::string name_for(Length length) const;
  /// Those that are in force on a device, for elements of so many bytes. A stored tuning to which there is an objection
  /// is passed over whole.
  Configuration parameters(Tunings& tunings, const Profile& profile, Length length, std::size_t bytes = 4) const;
};

}  // namespace wavecl::detail
