#pragma once

#include "compiler/generators.hpp"

namespace testing {

/// Valid kernels `k0`, `k1` and so on, which mix types, operators, built-ins and statements. They are never run.
class TypedKernelMaker {
 public:
  explicit TypedKernelMaker(std::uint64_t seed) : dice_(seed) {}

  std::string source(std::size_t kernels) {
    std::string text = R"(
      #pragma OPENCL EXTENSION cl_khr_fp64 : enable
      typedef struct Cell { char tag; float x; short s[3]; float4 v; } Cell;
      typedef float Real;
      enum Side { LEFT = -1, RIGHT = 1 << 3 };
      constant ushort table[4] = {1, 2, 3, 4};
      Real blend(Real a, long b) { return a * b + 1; }
      uchar low(ulong a) { return a; }
    )";
    for (std::size_t k = 0; k < kernels; ++k) {
      text += fmt::format(
          "kernel void k{}(global float* a, global Cell* cells, global uint* words, char c, uchar uc, short s, int i, "
          "uint u, long l, ulong ul, float f, double d, float4 v, int4 w) {{\n",
          k);
      for (std::size_t count = 2 + dice_.below(4); count > 0; --count) text += make('S') + "\n";
      text += "}\n";
    }
    return text;
  }

 private:
  std::string make(char kind) { return dice_.expand(kind, 4, choices); }

  static std::vector<std::string> choices(char kind, bool deep) {
    switch (kind) {
      case 'i': return {"c", "uc", "s", "i", "u", "l", "ul", "cells->tag", "cells[i].s[1]", "words[u]", "w.z"};
      case 'f': return {"f", "d", "a[i]", "*a", "cells[2].x", "v.y", "cells->v.s3"};
      case 'O': return {"+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "<", "==", "&&", "||"};
      case 'A': return {"+", "-", "*", "+", "*", "/"};
      case 'T': return {"char", "uchar", "short", "int", "unsigned", "long", "ulong", "size_t", "bool"};
      case 'N': return {"$I", "$F"};
      case 'I':
        if (deep) return {"$i", "$i", "7", "3u", "0xFFFFFFFF", "5000000000", "'a'", "RIGHT"};
        return {"$I $O $I",
                "($I $O $I)",
                "(- $I)",
                "~$I",
                "!$i",
                "($T)$f",
                "($T)($I)",
                "($I ? $I : $I)",
                "($F < $N)",
                "(u += $I)",
                "c++",
                "low($N)",
                "table[$I]",
                "(int)sizeof($N)",
                "min(i, (int)($I))",
                "abs(s)",
                "convert_uchar_sat($f)",
                "as_uint(f)",
                "get_global_id(0)",
                "isless(f, a[1])",
                "any($W)",
                "($N, $I)",
                "mul24(u, u)",
                "upsample(s, (ushort)i)",
                "(a + i - a)"};
      case 'F':
        if (deep) return {"$f", "$f", "0.3f", "2.5", "M_PI_F"};
        return {"$F $A $F",      "$f * $f + $F", "$F - $f * $i",         "($F $A $F)",
                "$f $A $i",      "(- $F)",       "(Real)($N)",           "($I ? $F : $I)",
                "blend($N, $N)", "sqrt($f)",     "fmax(f, (float)($N))", "dot($V, $V)",
                "($V).w",        "(d = $N)",     "ldexp(f, i)",          "(cells + 1)->x"};
      case 'V':
        if (deep) return {"v", "cells[i].v", "v.wzyx"};
        return {
            "$V $A $V",           "v * f + $V",    "($V) * 2",           "(float4)($F)",       "(float4)(v.lo, $N, 1)",
            "convert_float4($W)", "vload4($I, a)", "clamp($V, 0.0f, f)", "select($V, $V, $W)", "(($W) ? $V : $V)"};
      case 'W':
        if (deep) return {"w", "w.xxyy"};
        return {"(v < $V)", "($W) + 1", "(w << i)", "as_int4($V)", "(int4)($I)", "!w", "isnan($V)"};
      default:
        if (deep) return {"$f = $N;", "$i = $N;"};
        return {"$f = $N;",
                "$i = $N;",
                "$f $A= $N;",
                "$i $A= $N;",
                "$i >>= $I;",
                "v = $V;",
                "v.xz += ($V).hi;",
                "w ^= $W;",
                "{ $T t = $N, z[2] = {$N, 1}; $i = t + z[1]; $S }",
                "if ($I) $S",
                "if ($I) if (u) $S else $S",
                "if ($I) { $S } else if ($I) $S else $S",
                "for (short j = $I; j < $N; ++j) { if ($I) continue; $S }",
                "while ($I) { $S if ($I) break; }",
                "do $S while ($I);",
                "if ($I) return;",
                "switch ($i) { case LEFT: $S case 2: $S break; default: $S }",
                "{ Cell own = {.x = $N}; cells[$I] = own; }",
                "atomic_add(words + 1, $I);",
                "vstore4($V, 0, &a[$I]);",
                "_Pragma(\"unroll 2\") for (; i < 9; i += 2) $S",
                "{ _Pragma(\"OPENCL FP_CONTRACT OFF\") $f = $f * $f + $f; }"};
    }
  }

  Dice dice_;
};

}  // namespace testing
