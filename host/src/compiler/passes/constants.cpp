#include "compiler/passes/constants.hpp"

#include "compiler/passes/rewriting.hpp"
#include "support/math.hpp"

namespace wavecl::detail {

std::string Constants::refusal(const Study& study) { return study.against_telling(true); }

void Constants::apply(Rewriting& work) const {
  const KernelSurvey& survey = work.study.survey();
  for (const auto& [mention, p] : survey.mentions) {
    const auto value = values.find(p);
    if (value != values.end() && (!has_bit(survey.divisors, p) || is_safe_divisor(value->second)))
      *mention = *work.make.number(value->second, mention->type);
  }
}

}  // namespace wavecl::detail
