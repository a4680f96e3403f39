#pragma once

#include <fmt/core.h>

#include <random>
#include <string>
#include <vector>

namespace testing {

/// Writes random kernels that have no race however their first three pointers overlap: a work-item owns `slots`
/// elements of each, uses the first half, and a view is shifted by less than the other half.
class KernelGenerator {
 public:
  static constexpr std::size_t slots = 16;
  static constexpr std::size_t table_size = 64;
  /// Ids in dimension 0 are below this.
  static constexpr std::size_t widest = 128;
  static constexpr const char* helpers =
      "float square(float x) { return x * x; }\n"
      "float soften(float x, int k) { if (k > 2) return x; return 0.25f * x + 0.125f; }\n"
      "void bump(global float* p, float x) { *p += x; }\n";

  enum class Style : std::uint8_t { free, indexed, cooperative, atomic };

  explicit KernelGenerator(std::uint64_t seed) : engine_(seed) {}

  std::size_t below(std::size_t limit) { return engine_() % limit; }
  template <class T>
  T one_of(std::initializer_list<T> items) {
    return items.begin()[below(items.size())];
  }

  /// `daring` is the chance in a hundred, at each step, of something that a compiler could round in two ways.
  /// The kernel gets `open` statements whose result C leaves open for some data.
  std::string kernel(const std::string& name, Style style, std::size_t daring, std::size_t open = 0) {
    daring_ = daring;
    reals_ = {"s"};
    integers_ = {"n", "m", "step"};
    variables_ = 0;
    std::string body = style == Style::indexed
                           ? "int x = get_group_id(0) * get_local_size(0) + get_local_id(0);\n"
                           : one_of({"int x = get_global_id(0);\n", "size_t x = get_global_id(0);\n"});
    body += fmt::format("int y = get_global_id(1);\nint at = (y * {} + x) * {};\n", widest, slots);
    if (style == Style::indexed) body += "marks[at + 7] = get_global_size(0) + 100 * get_global_size(1);\n";
    if (style == Style::atomic) body += "atomic_add(&marks[15], (int)x + n);\n";
    if (style == Style::cooperative) {
      body += fmt::format(
          "int first = at - (get_local_id(1) * {} + get_local_id(0)) * {};\nfloat before = out[first + 7];\n"
          "barrier(CLK_GLOBAL_MEM_FENCE);\nif (at == first) out[at + 7] = a[at] + s;\nbarrier(CLK_GLOBAL_MEM_FENCE);\n"
          "float after = out[first + 7];\nbarrier(CLK_GLOBAL_MEM_FENCE);\nb[at + 6] = after - before;\n"
          "marks[at + 7] = get_local_size(0) + 100 * get_num_groups(0);\n",
          widest, slots);
    }
    for (std::size_t i = 0; i < open; ++i) body += open_statement(i);
    body += block(open != 0 ? 1 + below(2) : 3 + below(4), 0, false);
    body +=
        fmt::format("float old = a[at] - b[at];\nout[at] += {};\nb[at + 1] = a[at] - b[at] + old;\n", reals_.back());
    return fmt::format(
        "kernel void {}(global float* a, global float* b, global float* out, global const float* table, global int* "
        "marks, "
        "int n, int m, uint step, float s, int wild) {{\n{}}}\n",
        name, body);
  }

 private:
  bool dares() { return below(100) < daring_; }
  const std::string& any(const std::vector<std::string>& names) { return names[below(names.size())]; }
  std::string literal() { return one_of({"0.37f", "1.3f", "0.5f", "1.0f", "2.0f", "0.0f", "3.0f"}); }

  std::string integer(int depth = 0) {
    if (depth > 1 || below(2) == 0) return below(4) == 0 ? one_of({"1", "2", "5", "(int)x", "y"}) : any(integers_);
    const std::string left = integer(depth + 1);
    const std::string mark = one_of({"+", "-", "*", "&", "==", "<"});
    return fmt::format("({} {} {})", left, mark, integer(depth + 1));
  }

  std::string place() {
    const std::string buffer = one_of({"a", "b", "out", "out"});
    return fmt::format("{}[at + {}]", buffer,
                       below(2) == 0 ? std::to_string(below(3)) : fmt::format("({} & 3)", integer()));
  }

  std::string leaf() {
    if (dares()) return below(2) == 0 ? literal() : fmt::format("(float){}", integer());
    const std::size_t kind = below(5);
    return kind < 2 ? place() : kind < 4 ? any(reals_) : fmt::format("table[{} & {}]", integer(), table_size - 1);
  }

  /// Operands are drawn one statement at a time, so that a seed gives the same text with every compiler.
  std::string real(int depth = 0) {
    if (depth > 1 || below(4) == 0) return leaf();
    const std::string p = real(depth + 1);
    const std::string q = real(depth + 1);
    const std::string r = leaf();
    const std::string k = integer(1);
    const char* form =
        dares() ? one_of({"({0} * {1})", "({0} * {1})", "({0} / (fabs({1}) + 1.5f))", "({0} / {2})", "exp(-fabs({0}))",
                          "square({0})", "(-({0} * {1}) + {2})", "(float)({0} * {1} + 0.7 * {2})", "soften({0}, {3})",
                          "sin({0})", "({0} / (({3} & 7) + 1))", "pown({0}, {3} & 3)",
                          "dot((float2)({0}, {1}), (float2)({2}, s))", "((float4)({0}) * {1} + {2}).y"})
                : one_of({"({0} + {1})", "({0} - {1})", "({0} * {1} + {2})", "({2} - {0} * {1})",
                          "({0} * 0.3f + {1} * {2})", "fmin({0}, {1})", "sqrt(fabs({0}))", "mad({0}, {1}, {2})",
                          "({3} > 2 ? {0} : {1})"});
    return fmt::format(fmt::runtime(form), p, q, r, k);
  }

  /// It reads `marks[at + 8]` and the next three, and writes from `marks[at + 12]` on. `wild` may be huge or zero.
  std::string open_statement(std::size_t number) {
    const std::string whole =
        one_of({"marks[at + 8]", "(marks[at + 9] & 0xffff)", "((int)x & 0xff)", "marks[at + 8 + (k & 3)]", "(k + 1)"});
    const std::string factor = one_of({"wild", "wild", "wild", "(wild + n)", "668265261"});
    const std::string divisor = one_of({"wild", "wild", "n", "(n - 2)", "(m & 2)", "marks[at + 10]"});
    const std::string narrow = one_of({"uchar", "char", "short", "ushort", "int", "uint"});
    // NOLINTBEGIN(bugprone-suspicious-missing-comma)
    const char* form = one_of(
        {// Overflow.
         "int h = {0} * {1}; if (h < 0) h = -h; {4} = h % 251;",
         "int h = {0} * {1} + m; {4} = h < 0 ? h % 1000 + 1000 : h % 1000;",
         "{4} = ({0} + {1} > {0}) + ({0} * {1}) / 4;", "{4} = (long)({0} * {1}) >> 32;",
         // Zero divisors. OpenCL leaves the quotient open, so it is not used.
         "{4} = 100 + ({0} / {2}) * ({2} != 0);", "{4} = 7; if ({0} % {2} == 0) {4} |= 1;",
         "{4} = marks[at + 8 + (k / {2} & 3)] * ({2} != 0) + 1;",
         // Conversions out of range.
         "{4} = ({3})(a[at + (k & 3)] * s * 100);", "{4} = ({3})({0} * s);", "{4} = convert_{3}(table[k & 63] * 100);",
         "{4} = convert_{3}_sat(table[k & 63] * 100);",
         // Punning.
         "uint w[4] = {{1, 2, 3, 4}}; ushort* v = (ushort*)w; for (int j = 0; j < n; j++) v[j & 7] = {0} + j; {4} = "
         "w[0] + w[m & 3];",
         "float f = a[at]; *(int*)&f &= 0x7fff0000; {4} = f > 0.5f;",
         "union {{ uint word; ushort halves[2]; }} u; u.word = 0x11111111; u.halves[n & 1] = {0}; {4} = u.word;"});
    // NOLINTEND(bugprone-suspicious-missing-comma)
    return fmt::format("for (int k = 0; k < n; k++) {{ {} }}\n",
                       fmt::format(fmt::runtime(form), whole, factor, divisor, narrow,
                                   fmt::format("marks[at + {}]", 12 + number % 3)));
  }

  std::string statement(int depth, bool in_loop) {
    const std::string name = fmt::format("v{}", variables_++);
    switch (below(depth < 2 ? 12 : 8)) {
      case 0:
      case 1: {
        const std::string value = real();
        return fmt::format("float {} = {};\n", reals_.emplace_back(name), value);
      }
      case 2: {
        const std::string value = integer();
        return fmt::format("int {} = {};\nmarks[at + 1] += {};\n", name, value, integers_.emplace_back(name));
      }
      case 3:
      case 4:
      case 5: {
        const std::string target = below(3) == 0 ? any(reals_) : place();
        const std::string mark = dares() ? "*=" : one_of({"=", "+=", "+=", "-="});
        return fmt::format("{} {} {};\n", target, mark, real());
      }
      case 6: return fmt::format("bump(out + at + 2, {});\n", real());
      case 7:
        if (below(2) == 0 && !in_loop) return "m -= 1;\n";
        return fmt::format("if ((x & 7) == ({} & 15)) return;\n", integer());
      case 8:
      case 9: {
        const std::string end = one_of({"n", "n", "m", "3", "(x & 3)"});
        integers_.push_back(name);
        const std::string inside = block(1 + below(3), depth + 1, true);
        integers_.pop_back();
        return fmt::format("for (int {0} = 0; {0} < {1}; {0}++) {{\n{2}}}\n", name, end, inside);
      }
      default: {
        const std::string test = below(3) == 0 ? leaf() + " > 0.1f" : integer() + " > 2";
        const std::string yes = block(1 + below(2), depth + 1, in_loop);
        return fmt::format("if ({}) {{\n{}}} else {{\n{}}}\n", test, yes, block(below(2), depth + 1, in_loop));
      }
    }
  }

  std::string block(std::size_t statements, int depth, bool in_loop) {
    const std::size_t reals = reals_.size();
    const std::size_t integers = integers_.size();
    std::string text;
    while (statements-- > 0) text += statement(depth, in_loop);
    if (depth != 0) reals_.resize(reals);
    integers_.resize(integers);
    return text;
  }

  std::mt19937_64 engine_;
  std::size_t daring_ = 0;
  std::size_t variables_ = 0;
  std::vector<std::string> reals_;
  std::vector<std::string> integers_;
};

}  // namespace testing
