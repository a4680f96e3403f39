// The Oclgrind plug-in behind `wavecl check`. It sees every instruction and access of every work-item.

#include <fmt/core.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Support/CommandLine.h>
#include <oclgrind/Context.h>
#include <oclgrind/Kernel.h>
#include <oclgrind/KernelInvocation.h>
#include <oclgrind/Memory.h>
#include <oclgrind/Plugin.h>
#include <oclgrind/Program.h>
#include <oclgrind/WorkGroup.h>
#include <oclgrind/WorkItem.h>

#include <bit>

#include "checker/control_flow.hpp"
#include "checker/lanes.hpp"
#include "checker/memory_watch.hpp"
#include "checker/output.hpp"
#include "checker/protocol.hpp"
#include "checker/waves.hpp"
#include "tooling/text.hpp"

namespace wavecl::check {

// Oclgrind can run all groups, or the first and the last. To sample, the plug-in edits its private list of them, which
// an explicit instantiation may name.
using GroupList = std::vector<oclgrind::Size3>;
GroupList& groups_of(oclgrind::KernelInvocation& launch);
template <GroupList oclgrind::KernelInvocation::*Member>
struct GroupListAccess {
  friend GroupList& groups_of(oclgrind::KernelInvocation& launch) { return launch.*Member; }
};
template struct GroupListAccess<&oclgrind::KernelInvocation::m_workGroups>;

namespace {

using oclgrind::Memory;
using oclgrind::WorkGroup;
using oclgrind::WorkItem;

/// A sampled launch starts no group once it has used this many instructions, counting each work-item's start-up.
constexpr std::size_t sample_steps = 20'000'000;
constexpr std::size_t steps_per_start = 100;

/// The ends first, where bounds are broken; then neighbouring pairs, spread ever more finely over the range.
GroupList spread(const GroupList& groups) {
  const std::size_t count = groups.size();
  const std::size_t span = std::bit_ceil(count);
  std::vector<bool> taken(count);
  GroupList order;
  const auto take = [&](std::size_t i) {
    if (i >= count || taken[i]) return;
    taken[i] = true;
    order.push_back(groups[i]);
  };
  for (const std::size_t i : {std::size_t{0}, count - 1, std::size_t{1}, count - 2}) take(i);
  for (std::size_t stride = span; stride >= 2; stride /= 2) {
    for (std::size_t i = stride / 2; i < count; i += stride) {
      take(i);
      take(i + 1);
    }
  }
  return order;
}

Site site_of(const llvm::Instruction* instruction) {
  const llvm::DILocation* location = instruction ? instruction->getDebugLoc().get() : nullptr;
  return location ? Site{instruction->getDebugLoc().getLine(), instruction->getDebugLoc().getCol()} : Site{};
}

/// Arithmetic as a peak figure counts it: on floats, and a multiply-add as two. Integer work is mostly addressing.
std::size_t operations_in(const llvm::Instruction* instruction) {
  const llvm::Type* type = instruction->getType();
  if (!type->isFPOrFPVectorTy()) return 0;
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
  const std::size_t lanes = vector ? vector->getNumElements() : 1;
  if (instruction->isBinaryOp()) return lanes;
  const auto* call = llvm::dyn_cast<llvm::CallInst>(instruction);
  const llvm::Function* callee = call ? call->getCalledFunction() : nullptr;
  if (!callee || !callee->isDeclaration() || callee->getName().contains("vload") ||
      callee->getName().contains("convert_"))
    return 0;
  return call->arg_size() == 3 ? 2 * lanes : lanes;
}

MemoryWatch::Place place_of(const Memory* memory, std::size_t address, std::size_t size) {
  return {memory->getAddressSpace() == oclgrind::AddrSpaceLocal, address, size};
}

bool changes(const Memory* memory, std::size_t address, std::size_t size, const uint8_t* data) {
  return std::memcmp(data, memory->getPointer(address), size) != 0;
}

class Checker : public oclgrind::Plugin {
 public:
  using Plugin::memoryLoad;
  using Plugin::memoryStore;
  using Plugin::Plugin;

  bool isThreadSafe() const override { return false; }

  void kernelBegin(const oclgrind::KernelInvocation* invocation) override {
    launch_ = std::make_unique<Launch>(const_cast<oclgrind::KernelInvocation&>(*invocation));
    if (!sampling.get().empty()) groups_of(launch_->invocation) = spread(groups_of(launch_->invocation));
  }

  void kernelEnd(const oclgrind::KernelInvocation*) override {
    report();
    launch_.reset();
  }

  void workGroupBegin(const WorkGroup* group) override {
    Launch& l = *launch_;
    l.shape = group->getGroupSize();
    l.paths.assign(l.shape.x * l.shape.y * l.shape.z, {});
    l.memory.begin_group();
    l.steps = 0;
    l.item = nullptr;
    ++l.groups_run;
  }

  void workGroupBarrier(const WorkGroup*, uint32_t flags) override {
    launch_->waves.flush();
    launch_->memory.barrier(flags & CLK_LOCAL_MEM_FENCE, flags & CLK_GLOBAL_MEM_FENCE);
  }

  void workGroupComplete(const WorkGroup*) override {
    Launch& l = *launch_;
    l.waves.flush();
    l.memory.settle();
    l.total_steps += l.steps + steps_per_start * l.paths.size();
    if (l.total_steps > sample_steps && !sampling.get().empty()) groups_of(l.invocation).resize(l.groups_run);
  }

  void instructionExecuted(const WorkItem* item, const llvm::Instruction* instruction,
                           const oclgrind::TypedValue&) override {
    Launch& l = *launch_;
    Path& path = follow(item);
    if (++l.steps > l.most_steps) stop(instruction);
    if (const auto* branch = llvm::dyn_cast<llvm::BranchInst>(instruction)) {
      const bool first = branch->isUnconditional() || item->getOperand(branch->getCondition()).getUInt() != 0;
      jump(path, instruction, branch->getSuccessor(first ? 0 : 1), branch->isConditional());
    } else if (const auto* choice = llvm::dyn_cast<llvm::SwitchInst>(instruction)) {
      const llvm::BasicBlock* target = choice->getDefaultDest();
      for (const auto& option : choice->cases()) {
        if (option.getCaseValue()->getZExtValue() == item->getOperand(choice->getCondition()).getUInt())
          target = option.getCaseSuccessor();
      }
      jump(path, instruction, target, true);
    } else if (llvm::isa<llvm::ReturnInst>(instruction)) {
      path.leave_call();
    } else if (const auto* call = llvm::dyn_cast<llvm::CallInst>(instruction);
               call && call->getCalledFunction() && !call->getCalledFunction()->isDeclaration()) {
      path.call(call);
    } else if (l.index == 0 && call && call->getCalledFunction() &&
               call->getCalledFunction()->getName().contains("async_work_group_")) {
      const llvm::Value* source = call->getArgOperand(1);
      l.memory.begin_copy({source->getType()->getPointerAddressSpace() == oclgrind::AddrSpaceLocal,
                           item->getOperand(source).getPointer()},
                          site_of(call));
    } else {
      l.findings.operations += operations_in(instruction);
    }
  }

  void memoryLoad(const Memory* memory, const WorkItem* item, size_t address, size_t size) override {
    if (const auto site = access(memory, item, Waves::Kind::load, address, size))
      each_part(item, place_of(memory, address, size), [&](const auto& part) { launch_->memory.load(part, *site); });
  }
  void memoryStore(const Memory* memory, const WorkItem* item, size_t address, size_t size,
                   const uint8_t* data) override {
    const auto site = access(memory, item, Waves::Kind::store, address, size);
    if (!site) return;
    each_part(item, place_of(memory, address, size), [&](const MemoryWatch::Place& part) {
      launch_->memory.store(part, *site, changes(memory, part.address, part.size, data + (part.address - address)));
    });
  }
  void memoryAtomicLoad(const Memory* memory, const WorkItem* item, oclgrind::AtomicOp operation, size_t address,
                        size_t size) override {
    if (const auto site = access(memory, item, Waves::Kind::atomic, address, size))
      launch_->memory.atomic(place_of(memory, address, size), *site, operation == oclgrind::AtomicCmpXchg);
  }
  // A group's own accesses are those of its asynchronous copies.
  void memoryLoad(const Memory* memory, const WorkGroup*, size_t address, size_t size) override {
    if (memory->isAddressValid(address, size)) launch_->memory.copy_load(place_of(memory, address, size));
  }
  void memoryStore(const Memory* memory, const WorkGroup*, size_t address, size_t size, const uint8_t* data) override {
    if (memory->isAddressValid(address, size))
      launch_->memory.copy_store(place_of(memory, address, size), changes(memory, address, size, data));
  }

  /// The faults that Oclgrind finds by itself.
  void log(oclgrind::MessageType type, const char* message) override {
    if (!launch_ || (type != oclgrind::ERROR && type != oclgrind::WARNING)) return;
    const std::string_view text = message;
    const std::string headline(tooling::trim(tooling::split(tooling::trim(text), '\n')[0]));
    Site site;
    if (const std::size_t at = text.rfind("At line "); at != std::string_view::npos) {
      std::from_chars(text.data() + at + 8, text.data() + text.size(), site.line);
    }
    if (tooling::contains(headline, "divergence")) {
      launch_->findings.add({"barrier_divergence",
                             site,
                             {},
                             "Only some work-items of the group reach this barrier. Move it out of the branch or loop "
                             "that differs between them."});
    } else if (tooling::contains(headline, "Invalid read of") || tooling::contains(headline, "Invalid write of") ||
               tooling::contains(headline, "exceeds static array")) {
      const bool write = tooling::contains(headline, "write");
      launch_->findings.add({"out_of_bounds",
                             site,
                             {},
                             fmt::format("{} out of bounds, by work-item {}. Check the index, or pass a longer buffer.",
                                         write                                 ? "A write"
                                         : tooling::contains(headline, "read") ? "A read"
                                                                               : "An index",
                                         current_id())});
    } else if (type == oclgrind::ERROR) {
      launch_->findings.add({tooling::contains(text, "FATAL") ? "not_simulated" : "invalid_operation",
                             site,
                             {},
                             std::string(tooling::trim(text.substr(0, text.find("Kernel:"))))});
    }
  }

 private:
  struct Launch {
    explicit Launch(oclgrind::KernelInvocation& running) : invocation(running), groups(groups_of(running).size()) {
      findings.is_silenced = silencer_for(source());
    }
    const std::string& source() const { return invocation.getKernel()->getProgram()->getSource(); }

    oclgrind::KernelInvocation& invocation;
    std::size_t groups;
    std::size_t most_steps = tooling::parse_number<std::size_t>(step_limit.get()).value_or(SIZE_MAX);
    Findings findings;
    Waves waves{findings};
    Loops loops;
    std::unordered_map<const llvm::Instruction*, Site> sites;
    std::unordered_map<const llvm::Instruction*, Lanes> lanes;
    std::map<Site, unsigned> parts;
    MemoryWatch memory{findings, tooling::contains(source(), "cmpxchg")};
    std::uint32_t groups_run = 0;
    std::size_t total_steps = 0;
    // The running group.
    oclgrind::Size3 shape;
    std::vector<Path> paths;
    std::size_t steps = 0;
    const WorkItem* item = nullptr;
    std::size_t index = 0;
  };

  Path& follow(const WorkItem* item) {
    Launch& l = *launch_;
    if (item != l.item) {
      const oclgrind::Size3 id = item->getLocalID();
      const std::size_t index = (id.z * l.shape.y + id.y) * l.shape.x + id.x;
      if (index / 64 != l.index / 64) l.waves.flush();
      l.memory.switch_to(index, [this, global = item->getGlobalID()] { return id_text(global); });
      l.item = item;
      l.index = index;
    }
    return l.paths[l.index];
  }

  Site distinct_site(const llvm::Instruction* instruction) {
    const auto [known, fresh] = launch_->sites.try_emplace(instruction, site_of(instruction));
    if (fresh) known->second.part = launch_->parts[known->second]++;
    return known->second;
  }

  /// Calls `visit` for the whole of an access, or for each lane that counts of a vector in local memory.
  template <class Visit>
  void each_part(const WorkItem* item, const MemoryWatch::Place& place, const Visit& visit) {
    if (!place.local) return visit(place);
    const auto [known, fresh] = launch_->lanes.try_emplace(item->getCurrentInstruction());
    if (fresh) known->second = lanes_of(*known->first);
    const auto [bytes, named] = known->second;
    if (bytes == 0) return visit(place);
    for (std::size_t lane = 0; lane < place.size / bytes; ++lane) {
      if ((named >> lane & 1) != 0) visit(MemoryWatch::Place{true, place.address + lane * bytes, bytes});
    }
  }

  std::string current_id() const {
    const WorkItem* item = launch_->invocation.getCurrentWorkItem();
    return item ? id_text(item->getGlobalID()) : "?";
  }

  std::string id_text(const oclgrind::Size3& id) const {
    return launch_->invocation.getWorkDim() == 1 ? fmt::format("{}", id.x)
                                                 : fmt::format("({}, {}, {})", id.x, id.y, id.z);
  }

  void jump(Path& path, const llvm::Instruction* instruction, const llvm::BasicBlock* target, bool conditional) {
    Launch& l = *launch_;
    if (conditional)
      l.waves.record(path.identity(instruction), {distinct_site(instruction)}, l.index % 64,
                     reinterpret_cast<std::uintptr_t>(target));
    path.enter(target, l.loops.around(target));
  }

  /// Counts an access to shared memory, and returns its place in the source.
  std::optional<Site> access(const Memory* memory, const WorkItem* item, Waves::Kind kind, std::size_t address,
                             std::size_t size) {
    if (memory->getAddressSpace() == oclgrind::AddrSpacePrivate || size == 0 || !memory->isAddressValid(address, size))
      return std::nullopt;
    Launch& l = *launch_;
    const bool local = memory->getAddressSpace() == oclgrind::AddrSpaceLocal;
    const llvm::Instruction* instruction = item->getCurrentInstruction();
    const Site site = distinct_site(instruction);
    const std::uint64_t identity = follow(item).identity(instruction) + static_cast<unsigned>(kind);
    l.waves.record(identity, {site, kind, local, size}, l.index % 64, address);
    l.findings.bytes += local ? 0 : size;
    return site;
  }

  void report() {
    Launch& l = *launch_;
    const oclgrind::Kernel& kernel = *l.invocation.getKernel();
    const std::string& name = kernel.getName();
    if (name == "wavecl_macros") return;
    // A read that came too early is already reported as its race.
    std::erase_if(l.findings.faults, [&](const auto& entry) {
      return entry.second.kind == "uninitialized_read" && std::ranges::any_of(l.findings.faults, [&](const auto& race) {
               return race.second.kind == "data_race" && (race.second.site.line == entry.second.site.line ||
                                                          race.second.other.line == entry.second.site.line);
             });
    });
    write_report(name, l.source(), l.groups, l.groups_run, l.findings);
  }

  /// The simulator cannot abandon a launch, so this ends the process that the command started.
  [[noreturn]] void stop(const llvm::Instruction* instruction) {
    launch_->findings.add({"step_limit",
                           site_of(instruction),
                           {},
                           fmt::format("One group ran {} instructions and was stopped here. If the kernel does end, "
                                       "use a smaller input or raise --max-steps.",
                                       tooling::grouped(launch_->most_steps))});
    report();
    std::fflush(nullptr);
    std::_Exit(1);
  }

  std::unique_ptr<Launch> launch_;
};

std::map<const oclgrind::Context*, Checker>& checkers() {
  static auto* const all = new std::map<const oclgrind::Context*, Checker>;
  return *all;
}

/// Where LLVM inlines a function that returns a struct or takes a `restrict` pointer, it leaves a hint for its
/// optimiser. Oclgrind takes that for an undefined function, and refuses the kernel.
void leave_out_aliasing_hints() {
  llvm::cl::Option* hints = llvm::cl::getRegisteredOptions().lookup("use-noalias-intrinsic-during-inlining");
  if (hints) static_cast<llvm::cl::opt<bool>*>(hints)->setValue(false);
}

}  // namespace
}  // namespace wavecl::check

// NOLINTBEGIN(readability-identifier-naming): Oclgrind looks for these names.
extern "C" void initializePlugins(oclgrind::Context* context) {
  wavecl::check::leave_out_aliasing_hints();
  context->registerPlugin(&wavecl::check::checkers().try_emplace(context, context).first->second);
}

extern "C" void releasePlugins(oclgrind::Context* context) {
  context->unregisterPlugin(&wavecl::check::checkers().at(context));
  wavecl::check::checkers().erase(context);
}
// NOLINTEND(readability-identifier-naming)
