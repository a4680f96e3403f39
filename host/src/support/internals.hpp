#pragma once

#include <wavecl/context.hpp>

namespace wavecl::detail {

/// The library's one way into the private parts of the public handles.
struct Internals {
  static const AnyBuffer& count(const Range& range) { return *range.count_; }
  /// For a plan that is kept, and must not keep a buffer alive.
  static Range without_count(Range range) {
    range.count_.reset();
    return range;
  }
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

  /// As `Accessed` gives, with an access that is known only at run time.
  static Argument argument(const AnyBuffer& buffer, Access access, const AnyBuffer& part) {
    Argument result(buffer);
    result.access_ = access;
    result.part_ = std::make_shared<const AnyBuffer>(part);
    return result;
  }

  /// With what the templates would have learnt from its type.
  static Argument described(Argument argument, std::optional<Access> access, const StructLayout* layout) {
    argument.access_ = access;
    argument.layout_ = layout;
    return argument;
  }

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
