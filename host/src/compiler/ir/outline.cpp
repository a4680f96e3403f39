#include "compiler/ir/outline.hpp"

#include <numeric>
#include <unordered_set>

#include "support/text.hpp"

namespace wavecl::detail {

Outline::Outline(const Tokens& tokens) : tokens_(tokens) {
  match_brackets();
  if (!reliable_) return;
  std::size_t start = 0;
  for (std::size_t i = 0; i < tokens_.size(); ++i) {
    if (text(i) == ";") {
      declarations_.push_back({start, i + 1});
      start = i + 1;
    } else if (opens(i)) {
      const std::size_t brace = i;
      std::size_t close = i - 1;
      while (text(close) == ")" && is_attribute(text(partner(close) - 1))) close = partner(close) - 2;
      i = partner(brace);
      if (text(brace) != "{" || text(close) != ")" || !is_identifier(text(partner(close) - 1))) continue;
      functions_.push_back({partner(close) - 1, {start, i + 1}, {brace + 1, i}, {partner(close) + 1, close}, {}});
      start = i + 1;
    }
  }
  link_functions();
  std::string declared;
  for (const Extent declaration : declarations_) declared += spell(declaration);
  if (!declared.empty()) declarations_digest_ = digest(declared);
}

void Outline::match_brackets() {
  partners_.resize(tokens_.size());
  std::iota(partners_.begin(), partners_.end(), 0);
  std::vector<std::size_t> open;
  for (std::size_t i = 0; i < tokens_.size() && reliable_; ++i) {
    const std::string_view token = text(i);
    if (token == "(" || token == "[" || token == "{") open.push_back(i);
    if (token != ")" && token != "]" && token != "}") continue;
    reliable_ = !open.empty() && std::string_view("([{").find(text(open.back())) == std::string_view(")]}").find(token);
    if (!reliable_) break;
    std::swap(partners_[i], partners_[open.back()]);
    open.pop_back();
  }
  reliable_ = reliable_ && open.empty();
}

void Outline::link_functions() {
  for (const Definition& function : functions_) by_name_[text(function.name)].push_back(&function);
  for (Definition& function : functions_) {
    std::unordered_set<std::string_view> seen;
    for (std::size_t i = function.body.begin; i < function.body.end; ++i) {
      if (tokens_[i].kind != Token::Kind::name) continue;
      if (const auto named = functions(text(i)); !named.empty() && seen.insert(text(i)).second)
        function.named.insert(function.named.end(), named.begin(), named.end());
    }
  }
}

std::span<const Definition* const> Outline::functions(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? std::span<const Definition* const>{} : found->second;
}

std::vector<const Definition*> Outline::reachable(const Definition& root) const {
  std::vector<const Definition*> found{&root};
  std::unordered_set<const Definition*> seen{&root};
  for (std::size_t next = 0; next < found.size(); ++next) {
    for (const Definition* callee : found[next]->named) {
      if (seen.insert(callee).second) found.push_back(callee);
    }
  }
  return found;
}

std::string Outline::digest_of(const Definition& kernel) const {
  std::string code;
  for (const Definition* function : reachable(kernel)) code += spell(function->whole);
  return digest(code + declarations_digest_);
}

std::string Outline::spell(Extent extent) const {
  std::string result;
  for (std::size_t i = extent.begin; i < extent.end; ++i) result.append(text(i)).push_back(' ');
  return result;
}

}  // namespace wavecl::detail
