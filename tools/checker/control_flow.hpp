#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

namespace llvm {
class BasicBlock;
class Function;
class Instruction;
class Loop;
}  // namespace llvm

namespace wavecl::check {

/// Where one work-item is: its calls, and the iteration of each loop around it. Work-items at the same instruction
/// with the same path run it together on a GPU, however they diverged and met again before.
class Path {
 public:
  std::uint64_t identity(const void* instruction) const;

  void call(const llvm::Instruction* call) { push(call, nullptr, 0); }
  void leave_call();
  /// `loop` is the innermost one around the block, or null.
  void enter(const llvm::BasicBlock* block, const llvm::Loop* loop);

 private:
  struct Level {
    const llvm::Loop* loop;  ///< Null for a call.
    std::uint64_t iteration;
    std::uint64_t hash;
  };
  void push(const void* place, const llvm::Loop* loop, std::uint64_t iteration);

  std::vector<Level> levels_;
};

/// The loops of the functions that a launch runs.
class Loops {
 public:
  Loops();
  ~Loops();
  const llvm::Loop* around(const llvm::BasicBlock* block);

 private:
  struct Analysis;
  std::map<const llvm::Function*, std::unique_ptr<Analysis>> functions_;
};

}  // namespace wavecl::check
