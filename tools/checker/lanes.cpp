#include "checker/lanes.hpp"

#include <llvm/IR/Constants.h>

#include <optional>

namespace wavecl::check {
namespace {

constexpr std::uint64_t all_lanes = UINT64_MAX;

std::uint64_t lane_bit(std::uint64_t lane) { return lane < 64 ? std::uint64_t{1} << lane : 0; }

std::optional<std::uint64_t> constant_lane(const llvm::Value* index) {
  const auto* number = llvm::dyn_cast<llvm::ConstantInt>(index);
  return number ? std::optional(number->getZExtValue()) : std::nullopt;
}

int lane_count(const llvm::Value* vector) {
  return static_cast<int>(llvm::cast<llvm::FixedVectorType>(vector->getType())->getNumElements());
}

/// Whether this lane of a value is the lane of that number as it was loaded from `place`.
bool is_unchanged(const llvm::Value* value, int lane, int original, const llvm::Value* place) {
  if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(value))
    return lane == original && load->getPointerOperand()->stripPointerCasts() == place;
  if (const auto* insert = llvm::dyn_cast<llvm::InsertElementInst>(value)) {
    const auto inserted = constant_lane(insert->getOperand(2));
    return inserted && inserted != lane && is_unchanged(insert->getOperand(0), lane, original, place);
  }
  const auto* shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(value);
  const int from = shuffle ? shuffle->getMaskValue(lane) : -1;
  if (from < 0) return false;
  const int count = lane_count(shuffle->getOperand(0));
  return is_unchanged(shuffle->getOperand(from / count), from % count, original, place);
}

std::uint64_t changed_lanes(const llvm::StoreInst& store) {
  std::uint64_t lanes = 0;
  for (int lane = 0; lane < lane_count(store.getValueOperand()); ++lane) {
    if (!is_unchanged(store.getValueOperand(), lane, lane, store.getPointerOperand()->stripPointerCasts()))
      lanes |= lane_bit(lane);
  }
  return lanes;
}

/// Follows a loaded vector to the lanes of it that the program uses.
class LaneUse {
 public:
  /// Nothing if that cannot be told.
  std::optional<std::uint64_t> of(const llvm::Value& vector) {
    const std::uint64_t lanes = used(vector);
    return is_lost_ ? std::nullopt : std::optional(lanes);
  }

 private:
  std::uint64_t lose() {
    is_lost_ = true;
    return 0;
  }

  /// `value` is a vector, or the address of a variable that holds one.
  std::uint64_t used(const llvm::Value& value) {
    constexpr int most_steps = 200;
    if (++steps_ > most_steps) return lose();
    std::uint64_t lanes = 0;
    for (const llvm::Use& use : value.uses())
      lanes |= value.getType()->isPointerTy() ? used_through(use) : used_by(use);
    return lanes;
  }

  std::uint64_t used_through(const llvm::Use& address) {
    const llvm::User* user = address.getUser();
    if (llvm::isa<llvm::StoreInst>(user) && address.getOperandNo() == 1) return 0;
    const bool is_read = llvm::isa<llvm::LoadInst>(user) && user->getType()->isVectorTy();
    return is_read || llvm::isa<llvm::BitCastInst>(user) ? used(*user) : lose();
  }

  std::uint64_t used_by(const llvm::Use& use) {
    const llvm::User* user = use.getUser();
    if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(user)) return stored_by(*store);
    if (llvm::isa<llvm::ExtractElementInst>(user)) {
      const auto lane = constant_lane(user->getOperand(1));
      return lane ? lane_bit(*lane) : lose();
    }
    if (llvm::isa<llvm::InsertElementInst>(user)) {
      const auto lane = constant_lane(user->getOperand(2));
      return lane ? used(*user) & ~lane_bit(*lane) : lose();
    }
    if (const auto* shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(user)) return picked_by(*shuffle, use);
    if (llvm::isa<llvm::BinaryOperator>(user)) return used(*user);
    const auto* call = llvm::dyn_cast<llvm::CallInst>(user);
    if (!call || !call->getCalledFunction() || !call->getCalledFunction()->isDeclaration()) return lose();
    // A built-in function that gives a vector works lane by lane, or else uses at least those lanes.
    return call->getType() == use->getType() && !call->getCalledFunction()->getName().contains("cross") ? used(*call)
                                                                                                        : all_lanes;
  }

  std::uint64_t stored_by(const llvm::StoreInst& store) {
    const llvm::Value* place = store.getPointerOperand()->stripPointerCasts();
    const std::uint64_t changed = changed_lanes(store);
    if (!llvm::isa<llvm::AllocaInst>(place)) return store.getPointerAddressSpace() == 0 ? lose() : changed;
    // A variable that is assigned again may no longer hold these lanes.
    const auto is_other_store = [&](const llvm::User* user) {
      return user != &store && llvm::isa<llvm::StoreInst>(user);
    };
    return llvm::any_of(place->users(), is_other_store) ? lose() : changed & used(*place);
  }

  std::uint64_t picked_by(const llvm::ShuffleVectorInst& shuffle, const llvm::Use& operand) {
    const std::uint64_t wanted = used(shuffle);
    const int count = lane_count(operand.get());
    std::uint64_t lanes = 0;
    for (int lane = 0; lane < lane_count(&shuffle); ++lane) {
      const int from = shuffle.getMaskValue(lane);
      if ((wanted & lane_bit(lane)) != 0 && from >= 0 && from / count == static_cast<int>(operand.getOperandNo()))
        lanes |= lane_bit(from % count);
    }
    return lanes;
  }

  int steps_ = 0;
  bool is_lost_ = false;
};

}  // namespace

Lanes lanes_of(const llvm::Instruction& access) {
  const auto* store = llvm::dyn_cast<llvm::StoreInst>(&access);
  const llvm::Type* type = store ? store->getValueOperand()->getType() : access.getType();
  // Of the built-in functions, only vloadN gives the lanes as they lie in memory.
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&access);
  const llvm::StringRef callee = call && call->getCalledFunction() ? call->getCalledFunction()->getName() : "";
  if (!llvm::isa<llvm::FixedVectorType>(type) || (call && (!callee.contains("vload") || callee.contains("half"))))
    return {};
  const auto named = store ? changed_lanes(*store) : LaneUse().of(access);
  if (!named) return {};
  return {type->getScalarSizeInBits() / 8,
          *named & (lane_bit(lane_count(store ? store->getValueOperand() : &access)) - 1)};
}

}  // namespace wavecl::check
