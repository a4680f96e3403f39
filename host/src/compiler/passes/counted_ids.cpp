#include "compiler/passes/counted_ids.hpp"

#include "compiler/passes/rewriting.hpp"

namespace wavecl::detail {
namespace {

class IdLoop {
 public:
  explicit IdLoop(Rewriting& work) : work_(work), make_(work.make) {
    const CType* counts = make_.pointer_to(make_.qualified(word_, {.space = Space::global, .is_const = true}));
    Expr* first = make_.mention(work.kernel.parameters.emplace_back(make_.variable("wavecl_counts", counts)));
    Expr* own = make_.subscript(first, make_.mention(work.add_parameter("wavecl_place")));
    count_ = local("wavecl_count", make_.call("min", {own, make_.mention(work.add_parameter("wavecl_most"))}));
  }

  void mask() {
    front_.push_back(make_.return_if(make_.binary(">=", work_.global_id(0), make_.mention(count_))));
    work_.prepend(front_);
  }

  void in_turns() {
    Variable* group = make_.variable("wavecl_group", word_, query("get_group_id"));
    const auto start = [&] { return make_.binary("*", make_.mention(group), query("get_local_size")); };
    Variable* id = make_.variable("wavecl_id", word_, make_.binary("+", start(), query("get_local_id")));
    Stmt* inside = make_.statement({.kind = Stmt::Kind::branch,
                                    .expressions = {make_.binary("<", make_.mention(id), make_.mention(count_))},
                                    .children = {one_id(id, group)}});
    finish(group, make_.binary("<", start(), make_.mention(count_)), query("get_num_groups"),
           make_.block({make_.declare(id), inside}), "#pragma nounroll");
  }

  void in_runs() {
    // Whole vectors, and whole lines of the cache.
    constexpr std::uint64_t grain = 64;
    Expr* even = make_.binary("/", make_.mention(count_), query("get_num_groups"));
    Variable* run = local("wavecl_run", make_.binary("+", make_.binary("|", even, number(grain - 1)), number(1)));
    Variable* first = local("wavecl_first", make_.binary("*", make_.mention(run), query("get_group_id")));
    Expr* next = make_.binary("+", make_.mention(first), make_.mention(run));
    Variable* end = local("wavecl_end", make_.call("min", {next, make_.mention(count_)}));
    Variable* id = make_.variable("wavecl_id", word_, make_.mention(first));
    finish(id, make_.binary("<", make_.mention(id), make_.mention(end)), number(1), one_id(id, id), {});
  }

 private:
  Expr* number(std::uint64_t value) { return make_.number(value, word_); }
  Expr* query(std::string_view function) {
    return make_.cast(word_, make_.call(function, {make_.number(0, number_type(Scalar::i32))}));
  }
  Variable* local(std::string_view name, Expr* value) {
    Variable* made = make_.variable(name, word_, value);
    front_.push_back(make_.declare(made));
    return made;
  }

  /// The kernel's body, which leaves its parameters as they were for the next id.
  Stmt* one_id(Variable* id, Variable* group) {
    constexpr std::string_view done = "wavecl_done";
    Stmt* body = make_.block(work_.kernel.body->children);
    walk(
        *body,
        [&](Stmt& s) {
          if (!s.is(Stmt::Kind::result)) return;
          std::vector<Stmt*> steps;
          if (!s.expressions.empty()) steps.push_back(make_.evaluate(s.expressions[0]));
          steps.push_back(make_.statement({.kind = Stmt::Kind::jump, .text = "goto", .target = done}));
          s.kind = Stmt::Kind::block;
          s.expressions.clear();
          s.children = std::move(steps);
        },
        [&](Expr& e) {
          if ((e.calls("get_global_id") || e.calls("get_group_id")) && e.dimension() == 0)
            e = *make_.cast(e.type, make_.mention(e.calls("get_group_id") ? group : id));
        });
    std::vector<Stmt*> turn;
    for (std::size_t p = 0; p < work_.study.info.parameters.size(); ++p) {
      if (const Variable& given = *work_.kernel.parameters[p]; given.writes == 0 && !given.is_exposed) continue;
      Variable* own = work_.displace_parameter(p, "wavecl_given");
      own->initial = make_.mention(work_.kernel.parameters[p]);
      turn.push_back(make_.declare(own));
    }
    turn.insert(turn.end(), {body, make_.statement({.kind = Stmt::Kind::label, .text = done})});
    return make_.block(std::move(turn));
  }

  void finish(Variable* counter, Expr* test, Expr* step, Stmt* body, std::string_view pragma) {
    front_.push_back(make_.statement({.kind = Stmt::Kind::loop,
                                      .text = "for",
                                      .expressions = {test, make_.update("+", make_.mention(counter), step)},
                                      .children = {make_.declare(counter), body},
                                      .pragma = pragma}));
    work_.kernel.body->children = front_;
  }

  Rewriting& work_;
  Maker& make_;
  const CType* word_ = number_type(Scalar::u64);
  std::vector<Stmt*> front_;
  Variable* count_;
};

}  // namespace

std::string CountedIds::refusal(const Study& study) {
  return study.info.facts.kernel_class() == KernelClass::free ? "" : "it can tell its group, or the size of its range";
}

void CountedIds::apply(Rewriting& work) const {
  IdLoop loop(work);
  *this == of(Form::masked) ? loop.mask() : *this == of(Form::in_turns) ? loop.in_turns() : loop.in_runs();
}

}  // namespace wavecl::detail
