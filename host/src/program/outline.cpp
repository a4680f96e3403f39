#include "program/outline.hpp"

#include <numeric>

#include "support/text.hpp"

namespace wavecl::detail {

Outline::Outline(const TokenStream& stream) : tokens_(stream.tokens), reliable_(stream.complete) {
  match_brackets();
  if (!reliable_) return;
  std::size_t start = 0;
  for (std::size_t i = 0; i < tokens_.size(); ++i) {
    if (text(i) == ";") {
      declarations_.push_back({start, i + 1});
      start = i + 1;
    } else if (opens(i)) {
      std::size_t head_end = i;
      while (text(head_end - 1) == ")" && is_attribute(text(partner(head_end - 1) - 1)))
        head_end = partner(head_end - 1) - 1;
      const bool is_body =
          text(i) == "{" && text(head_end - 1) == ")" && is_identifier(text(partner(head_end - 1) - 1));
      i = partner(i);
      if (!is_body) continue;
      add_function({start, head_end}, i + 1);
      start = i + 1;
    }
  }
  note_arrays();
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
    reliable_ = !open.empty();
    if (!reliable_) break;
    std::swap(partners_[i], partners_[open.back()]);
    open.pop_back();
  }
  reliable_ = reliable_ && open.empty();
}

void Outline::add_function(Extent head, std::size_t end) {
  const std::size_t close = head.end - 1;
  Function function{partner(close) - 1, {head.begin, end}, {partner(end - 1) + 1, end - 1}, {}};
  std::size_t start = partner(close) + 1;
  for (std::size_t i = start; i <= close; ++i) {
    if (i < close && opens(i)) {
      i = partner(i);
    } else if (i == close || text(i) == ",") {
      if (i > start && !(i == start + 1 && text(start) == "void")) function.parameters.push_back({start, i});
      start = i + 1;
    }
  }
  functions_[text(function.name)].push_back(std::move(function));
}

void Outline::note_arrays() {
  // A name may be an array through a typedef too, so ranks add up in the order of the declarations.
  for (const Extent declaration : declarations_) {
    std::size_t inherited = 0;
    for (std::size_t i = declaration.begin; i < declaration.end; ++i) {
      if (text(i) == ";" || text(i) == "{") inherited = 0;
      if (text(i) == "(" || text(i) == "[") i = partner(i);
      if (!is_identifier(text(i))) continue;
      if (is_identifier(text(i + 1))) {
        inherited = std::max(inherited, array_rank(text(i)));
        continue;
      }
      std::size_t rank = inherited;
      for (std::size_t next = i + 1; text(next) == "["; next = partner(next) + 1) ++rank;
      if (rank > array_rank(text(i))) ranks_[text(i)] = rank;
    }
  }
}

std::span<const Function> Outline::functions(std::string_view name) const {
  const auto found = functions_.find(name);
  return found == functions_.end() ? std::span<const Function>{} : found->second;
}

std::vector<const Function*> Outline::reachable(const Function& root) const {
  std::vector<const Function*> found{&root};
  std::set<const Function*> seen{&root};
  for (std::size_t next = 0; next < found.size(); ++next) {
    const Extent body = found[next]->body;
    for (std::size_t i = body.begin; i < body.end; ++i) {
      for (const Function& callee : functions(text(i))) {
        if (seen.insert(&callee).second) found.push_back(&callee);
      }
    }
  }
  return found;
}

std::size_t Outline::parameter_name(Extent parameter) const {
  std::size_t name = parameter.begin;
  for (std::size_t i = parameter.begin; i < parameter.end; ++i) {
    if (is_attribute(text(i)) && opens(i + 1)) {
      i = partner(i + 1);
    } else if (text(i) == "[") {
      i = partner(i);
    } else if (is_identifier(text(i))) {
      name = i;
    }
  }
  return name;
}

std::size_t Outline::array_rank(std::string_view name) const {
  const auto found = ranks_.find(name);
  return found == ranks_.end() ? 0 : found->second;
}

std::string Outline::spell(Extent extent) const {
  std::string result;
  for (std::size_t i = extent.begin; i < extent.end; ++i) result.append(text(i)).push_back(' ');
  return result;
}

}  // namespace wavecl::detail
