#pragma once

#include <wavecl/context.hpp>

namespace wavecl::detail {

/// The library's one way into the private parts of the public handles.
struct Internals {
  static Program program(std::shared_ptr<ProgramState> state, std::size_t device) {
    Program result;
    result.state_ = std::move(state);
    result.device_ = device;
    return result;
  }
  static const ProgramState& state(const Program& program) { return program.state(); }
  static std::size_t device(const Program& program) { return program.device_; }
  static std::size_t index(const Kernel& kernel) { return kernel.index_; }

  static Event event(std::shared_ptr<Engine> engine, std::shared_ptr<Command> command) {
    Event result;
    result.engine_ = std::move(engine);
    result.command_ = std::move(command);
    return result;
  }
  static const std::shared_ptr<Engine>& engine(const Event& event) { return event.engine_; }
  static const std::shared_ptr<Command>& command(const Event& event) { return event.command_; }

  static AnyBuffer buffer(std::shared_ptr<Storage> storage, std::size_t offset, std::size_t bytes, Type type = {}) {
    AnyBuffer result;
    result.storage_ = std::move(storage);
    result.offset_ = offset;
    result.bytes_ = bytes;
    result.type_ = type;
    return result;
  }
  static Storage* storage(const AnyBuffer& buffer) { return buffer.storage_.get(); }
  static std::size_t offset(const AnyBuffer& buffer) { return buffer.offset_; }
  /// Other bytes of a view's buffer.
  static AnyBuffer beside(const AnyBuffer& view, std::size_t begin, std::size_t end) {
    return buffer(view.storage_, begin, end - begin);
  }
  /// The bytes of a view and `bytes` more in front of it, which its buffer has.
  static AnyBuffer extended_back(const AnyBuffer& view, std::size_t bytes) {
    return buffer(view.storage_, view.offset_ - bytes, view.bytes_ + bytes);
  }

  /// Makes an argument stand for a view that outlives it, with `before` more bytes in front. It owns nothing.
  static void borrow(Argument& argument, const AnyBuffer& view, Access access, std::size_t before = 0) {
    AnyBuffer& passed = argument.value_.emplace<AnyBuffer>(view.borrowed());
    passed.offset_ -= before;
    passed.bytes_ += before;
    argument.access_ = access;
    if (before != 0) argument.part_ = {std::shared_ptr<void>(), &view};
  }
  static void erase_type(Argument& argument) { std::get<AnyBuffer>(argument.value_).type_ = {}; }

  using Value = Argument::Value;
  static const Value& value(const Argument& argument) { return argument.value_; }
  /// The access that the caller declared, if any.
  static std::optional<Access> access(const Argument& argument) { return argument.access_; }
  static Scalar scalar(const Argument& argument) { return argument.scalar_; }
  static const StructLayout* layout(const Argument& argument) { return argument.layout_; }
  /// What `Accessed::only` named, or null.
  static const AnyBuffer* part(const Argument& argument) { return argument.part_.get(); }

  static Context context(std::shared_ptr<Runtime> runtime) { return {std::move(runtime), 0}; }
  static Runtime& runtime(const Context& context) { return *context.runtime_; }
  static std::size_t device(const Context& context) { return context.device_; }
};

}  // namespace wavecl::detail
