#include "checker/control_flow.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

namespace wavecl::check {
namespace {

std::uint64_t mixed(std::uint64_t hash, std::uint64_t value) {
  hash = (hash ^ value) * 0x9E3779B97F4A7C15;
  return hash ^ hash >> 29;
}

}  // namespace

std::uint64_t Path::identity(const void* instruction) const {
  return mixed(levels_.empty() ? 1 : levels_.back().hash, reinterpret_cast<std::uintptr_t>(instruction));
}

void Path::push(const void* place, const llvm::Loop* loop, std::uint64_t iteration) {
  levels_.push_back({loop, iteration, mixed(identity(place), iteration)});
}

void Path::leave_call() {
  while (!levels_.empty() && levels_.back().loop) levels_.pop_back();
  if (!levels_.empty()) levels_.pop_back();
}

void Path::enter(const llvm::BasicBlock* block, const llvm::Loop* loop) {
  while (!levels_.empty() && levels_.back().loop && !levels_.back().loop->contains(loop)) levels_.pop_back();
  if (!loop || loop->getHeader() != block) return;
  std::uint64_t iteration = 0;
  if (!levels_.empty() && levels_.back().loop == loop) {
    iteration = levels_.back().iteration + 1;
    levels_.pop_back();
  }
  push(loop, loop, iteration);
}

struct Loops::Analysis {
  llvm::DominatorTree dominators;
  llvm::LoopInfo loops;

  explicit Analysis(llvm::Function& function) : dominators(function), loops(dominators) {}
};

Loops::Loops() = default;
Loops::~Loops() = default;

const llvm::Loop* Loops::around(const llvm::BasicBlock* block) {
  std::unique_ptr<Analysis>& analysis = functions_[block->getParent()];
  // The analysis only reads the function.
  if (!analysis) analysis = std::make_unique<Analysis>(const_cast<llvm::Function&>(*block->getParent()));
  return analysis->loops.getLoopFor(block);
}

}  // namespace wavecl::check
