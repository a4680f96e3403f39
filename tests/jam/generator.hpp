#pragma once

#include "compiler/generators.hpp"

namespace testing {

/// Writes kernels whose ids disagree in every way that jamming has to follow. Each works on an image of `w` by `h`
/// pixels that starts at element `skip`. An id writes only its own pixel, and reads others only of the inputs. What a
/// false condition keeps it from reading lies outside the buffers.
class DivergentKernelMaker {
 public:
  enum class Style : std::uint8_t { plane, transposed, flat, strided, grouped, waiting };

  static constexpr const char* helpers = R"(
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef struct { float x, y; uint count; short low, high; } Cell;
constant uint primes[4] = {2, 3, 5, 7};
uint mixed(uint* state) { *state ^= *state << 13; *state ^= *state >> 7; return *state; }
float nearer(float a, float b, uint k) { if (k & 1) return a; else if (a < b) return a - b; return b; }
int first_large(global const uchar* row, int n) { for (int k = 0; k < n; k++) { if (row[k] > 200) return k; } return -1; }
void turn(Cell* c, float by) { c->x += c->y * by; if (c->count++ & 2) c->low = c->high; }
uint total(const uint* row, int n) { uint sum = 0; while (n--) sum += *row++; return sum; }
float4 folded(float4 a, float4 b) { return a.x > b.y ? a.wzyx : fmin(a, b); }
)";

  explicit DivergentKernelMaker(std::uint64_t seed) : dice(seed) {}

  std::string kernel(const std::string& name, Style style) {
    may_return_ = style != Style::waiting && style != Style::strided;
    std::string body = R"(
  const int at = skip + y * w + x;
  float f = reals[at], g = s;
  uint u = words[at], t = n;
  int i = x, k = 0;
  long l = x;
  uchar b = bytes[at];
  double d = f;
  float4 v = quads[at];
  int2 q = (int2)(x, y);
  Cell c = {f, s, u, 1, 2};
  uint row[4] = {1, u};
  global const float* p = reals + skip + y * w;
)";
    for (std::size_t count = 3 + dice.below(3); count > 0; --count) {
      body += make('S') + "\n";
      if (style == Style::waiting && dice.below(2) == 0) body += make('B') + "\n";
    }
    if (style >= Style::grouped) body += make(style == Style::waiting ? 'B' : 'G') + "\n";
    body += R"(
  out[at] += f + g + v.x + c.x + (float)d;
  marks[at] ^= u + t + i + (uint)(l >> 3) + c.count + c.low + row[2] + q.x + q.y;
  small[at] += b;
)";
    return fmt::format(
        "kernel void {}(global const float* reals, global const uint* words, global const uchar* bytes, global const "
        "float4* quads, global float* out, global uint* marks, global uchar* small, global float4* wide, global Cell* "
        "cells, global uint* counts, int w, int h, int skip, int n, float s) {{\n{} {{{}}}\n}}\n",
        name, opening(style), body);
  }

  Dice dice;

 private:
  std::string opening(Style style) {
    switch (style) {
      case Style::plane:
        return dice.pick({"int x = get_global_id(0), y = get_global_id(1);\nif (x < w && y < h)",
                          "int x = get_group_id(0) * get_local_size(0) + get_local_id(0), y = get_global_id(1) - "
                          "get_global_offset(1);\nif (x >= w || y >= h) return;"});
      case Style::transposed: return "int y = get_global_id(0), x = get_global_id(1);\nif (x >= w || y >= h) return;";
      case Style::flat:
        return dice.pick({"int", "uint", "size_t"}) +
               " id = get_global_id(0);\nint x = id % w, y = id / w;\nif (y < h)";
      case Style::strided:
        return "for (int id = get_global_id(0), x = id % w, y = id / w; y < h; id += get_global_size(0), x = id % w, y "
               "= id / w)";
      case Style::grouped: return "int x = get_global_id(0), y = get_global_id(1);";
      default:
        return "local uint shared[8][32];\nlocal float one;\nint x = get_global_id(0), y = get_global_id(1);\n"
               "int lx = get_local_id(0), ly = get_local_id(1);";
    }
  }

  std::string make(char kind) {
    return dice.expand(kind, 4, [this](char next, bool deep) { return choices(next, deep); });
  }

  // NOLINTBEGIN(bugprone-suspicious-missing-comma)
  std::vector<std::string> choices(char kind, bool deep) const {
    switch (kind) {
      case 'F':  // No product stands apart from its sum, which some compilers would fuse in one build alone.
        if (deep) return {"f", "g", "s", "v.y", "c.y", "reals[at]", "p[k % w]", "quads[at].z"};
        return {"($F + $F)",
                "($F - $F * $F)",
                "($F * $F + $F)",
                "fmin($F, $F)",
                "fabs($F)",
                "floor($F)",
                "($C ? $F : $F)",
                "nearer($F, $F, $U)",
                "reals[skip + $P]",
                "reals[skip + $P]",
                "(x > 0 ? reals[at - 1] : s)",
                "(float)(d + $F)",
                "(float)bytes[at]",
                "$V.w",
                "f",
                "g"};
      case 'U':
        if (deep) return {"u", "t", "(uint)x", "(uint)y", "(uint)k", "(uint)b", "c.count", "(uint)n", "words[at]"};
        return {"($U + $U)",
                "($U ^ $U >> 3)",
                "($U * 2654435761u)",
                "($U << ($U & 7))",
                "min($U, $U)",
                "(uint)($C)",
                "($C ? $U : $U)",
                "primes[$U & 3]",
                "row[$U & 3]",
                "words[skip + $P]",
                "(uint)bytes[skip + $P]",
                "total(row, $U & 3)",
                "($U % 7)",
                "(u & 3 ? t / (u & 3) : 9)",
                "(uint)first_large(bytes + at, min(w - x, 5))",
                "(u < w * h ? words[skip + u] : 1)",
                "as_uint(reals[at])",
                "(uint)(short)$U",
                "u"};
      case 'P':  // A pixel.
        return {"y * w + clamp(x + k - 2, 0, w - 1)",
                "clamp(y - 1, 0, h - 1) * w + min(x + 1, w - 1)",
                "y * w + (x + w - 1) % w",
                "y * w + w - 1 - x",
                "(x * 3 + 1 < w ? y * w + x * 3 + 1 : 0)",
                "y * w + x / 2",
                "x * h + y",
                "words[at] % (w * h)",
                "y * w + max(x - n, 0)",
                "(uint)(y * w + x)",
                "k % h * w + x",
                "y * w + k % w"};
      case 'V':
        if (deep) return {"v", "quads[at]"};
        return {"($V + $V)", "($V * $F + $V)",   "((float4)($F, $F, v.zx))", "folded($V, $V)",
                "$V.yxwz",   "quads[skip + $P]", "(v < $V ? v : $V)",        "fabs($V)"};
      case 'C':
        if (deep) return {"(f > 0)", "(u & 1)", "(x < w - 2)", "(y > 0)", "(n > 2)", "(b < 40)", "(x != y)", "(k < x)"};
        return {"($F < $F)",
                "($U > $U)",
                "($C && $C)",
                "($C || $C)",
                "!$C",
                "(x >= 3)",
                "(y == h - 1)",
                "(x + k < w)",
                "(x + 1 < w && bytes[at + 1] > b)",
                "(at == skip || reals[at - 1] > f)",
                "(d > g)",
                "(l < 20)",
                "(u & 4)"};
      case 'J': return {"if ($C) break;", "if ($C) continue;", "if ($C) { $A break; }", "$S", "$S"};
      case 'N': return {"n", "n", "3", "(u & 3)", "(x & 7)", "min(y, 5)", "n + 4"};
      case 'A':
        return {"f = $F;",
                "g += $F * $F;",
                "u += $U;",
                "t = $U;",
                "b += $U;",
                "l += $U;",
                "d = d * $F + 0.5;",
                "v = $V;",
                "v.yz = $V.xw;",
                "row[$U & 3] ^= $U;",
                "row[2] = t++ + $U;",
                "turn(&c, $F);",
                "t += mixed(&u);",
                "out[at] += $F;",
                "marks[at] += $U;",
                "small[at] = $U;",
                "wide[at] = $V;",
                "cells[at] = c;",
                "c = cells[at];",
                "cells[at].count = $U;",
                "i = x + 1;",
                "i += 2;",
                "q += (int2)(1, k) << 1;",
                "p = reals + skip + (y + 1) % h * w;",
                "atomic_add(&counts[$U & 15], $U);",
                "f = fract($F, &g) > s ? f : s;",
                "wide[at] = (float4)(f, g, $F, s);"};
      case 'G':
        return {
            "t += get_local_id(0) * 3 + get_group_id(1) + get_num_groups(0) * get_local_size(1) + get_global_size(0);"};
      case 'B':
        return {
            "shared[ly][lx] = $U; barrier(CLK_LOCAL_MEM_FENCE); t += shared[ly][(lx + 1) % get_local_size(0)] + "
            "shared[0][lx]; barrier(CLK_LOCAL_MEM_FENCE);",
            "if (lx == 3 && ly == 1) one = $F; barrier(CLK_LOCAL_MEM_FENCE); g = one; barrier(CLK_LOCAL_MEM_FENCE);",
            "shared[ly][lx] = u; for (int far = get_local_size(0) / 2; far > 0; far /= 2) { "
            "barrier(CLK_LOCAL_MEM_FENCE); "
            "if (lx < far) shared[ly][lx] += shared[ly][lx + far]; } barrier(CLK_LOCAL_MEM_FENCE); u ^= shared[ly][0]; "
            "barrier(CLK_LOCAL_MEM_FENCE);"};
      default:
        if (deep) return {"u += t;", "f += reals[at] * g;", "t++;", "out[at] += f;", "b ^= u;"};
        return {"$A",
                "$A",
                "$A $A",
                "if ($C) { $S }",
                "if ($C) { $S } else { $S $A }",
                "if ($C) { $A } else if ($C) { $S } else { $A }",
                "for (int k = 0; k < $N; k++) { $S $J $A }",
                "for (int k = 0; k < w; k++) g += p[k] * reals[skip + k % h * w + x];",
                "out[at] = s; for (int k = 0; k < h; k++) out[at] += reals[skip + k * w + x] * s;",
                "for (int k = 0; k < $N; k++) marks[at] += words[skip + $P];",
                "{ int k; for (k = 0; k < $N; k++) { $J $S } t += k; }",
                "{ int k = 0; do { k++; $J } while (k < 4 && $C); }",
                "switch ($U & 3) { case 0: $A case 1: $A break; default: $S if ($C) break; $A }",
                may_return_ ? "if ($C && $C) { $A return; }" : "$A"};
    }
  }
  // NOLINTEND(bugprone-suspicious-missing-comma)

  bool may_return_ = false;
};

}  // namespace testing
