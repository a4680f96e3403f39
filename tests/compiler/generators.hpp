#pragma once

// Seeded makers of macro-heavy sources, for comparing WaveCL with clang.

#include <fmt/core.h>

#include <random>
#include <string>
#include <vector>

namespace testing {

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}
  std::size_t below(std::size_t count) { return engine_() % count; }
  std::string pick(const std::vector<std::string>& choices) { return choices[below(choices.size())]; }

  /// One of `choices(kind, is_deep)`, in which each `$` and a letter is replaced likewise. Beyond the depth `deep`, the
  /// choices must lead to an end.
  template <class Choices>
  std::string expand(char kind, int deep, const Choices& choices) {
    const std::string pattern = pick(choices(kind, deep < 1));
    std::string text;
    for (std::size_t i = 0; i < pattern.size(); ++i)
      text += pattern[i] == '$' ? expand(pattern[++i], deep - 1, choices) : pattern.substr(i, 1);
    return text;
  }

 private:
  std::mt19937_64 engine_;
};

/// Directives and tokens that need not be C. `header.h` must be beside it.
class MacroSoup {
 public:
  explicit MacroSoup(std::uint64_t seed) : dice_(seed) {}

  std::string source() {
    std::string text =
        "#define STR(x) #x\n#define XSTR(x) STR(x)\n#define CAT(a, b) a##b\n#define XCAT(a, b) CAT(a, b)\n";
    for (int i = 0; i < 6; ++i) text += make('D');
    for (int i = 0; i < 8; ++i) text += make('L');
    return text;
  }

 private:
  std::string make(char kind) { return dice_.expand(kind, 5, choices); }

  static std::vector<std::string> choices(char kind, bool deep) {
    switch (kind) {
      case 'D':
        return {"#undef A\n#define A $T $T\n",
                "#undef B\n#define B $T\n",
                "#undef N\n#define N $E\n",
                "#undef F\n#define F(x) $P $P\n",
                "#undef F\n#define F(x) $P G\n",
                "#undef G\n#define G(x, y) $P y $P\n",
                "#undef G\n#define G(x,y) x ## y\n",
                "#undef V\n#define V(x, ...) $P v(x , ## __VA_ARGS__)\n",
                "#undef V\n#define V(...) $T #__VA_ARGS__ __VA_ARGS__\n",
                "#undef B\n#define B\n",
                "#undef $N\n"};
      case 'L':
        if (deep) return {"$T\n"};
        return {"$T $T $T\n",
                "$T\n$T \\\n $T /* c\n */ $T\n",
                "$D",
                "$T $T\n",
                "#if $C\n$L#elif $C\n$L#else\n$L#endif\n",
                "#ifdef $N\n$L#endif\n",
                "  # ifndef $N\n$L#else\n$L# endif\n",
                "#include \"header.h\"\n",
                "#include XSTR(header.h)\n",
                "__LINE__ _Pragma(\"unroll\") $T\n"};
      case 'N': return {"A", "B", "N", "F", "G", "V"};
      case 'P': return {"x", "x", "#x", "$T", "x ## 1", "z ## x", "F(x)", "G(x, $T)", "XSTR(x)", "(x)"};
      case 'T':
        if (deep) return {"A", "B", "1", "w", "+"};
        return {"A",      "B",        "N",         "F",           "F($T)",       "F( $T$S$T )", "G($T, $T)",
                "G(,$T)", "V($T)",    "V($T, $T)", "V(w, $T, 2)", "XSTR($T $T)", "STR($T$S$T)", "XCAT(w, $N)",
                "($T)",   "\"s\\n\"", "'c'",       "1.5e+3",      "-",           "CAT(, $N)",   "F()"};
      case 'C': return {"$E", "$E", "$E", "__has_include(\"header.h\") $O $E", "$E $O __has_include(<none.h>)"};
      case 'S': return {" ", "  + ", "/**/", "*"};
      case 'O': return {"+", "-", "*", "/", "%", "<<", ">>", "<", ">=", "==", "!=", "&", "|", "^", "&&", "||"};
      default:
        if (deep) return {"0", "1", "7", "0x10", "3u", "010", "defined A", "defined(F)", "unknown"};
        return {"$E $O $E", "($E $O $E)", "!$E", "-$E", "~$E", "($E ? $E : $E)", "2", "defined($N)", "'a'"};
    }
  }

  Dice dice_;
};

/// Valid kernels `k0`, `k1` and so on, which pass pointers about and reach built-ins through macros and helpers.
class KernelMaker {
 public:
  explicit KernelMaker(std::uint64_t seed) : dice_(seed) {}

  std::string source(std::size_t kernels) {
    std::string text = R"(
      #define CAT_(a, b) a##b
      #define CAT(a, b) CAT_(a, b)
      #define OWN(name) CAT(name, NUMBER)
      #define SAME(...) __VA_ARGS__
      #define APPLY(f, ...) f(__VA_ARGS__)
      #define ID(what) get_##what##_id(0)
      #define SYNC CAT(bar, rier)
      typedef global float* Floats;
      typedef struct { float x; float v[4]; } Cell;
      typedef struct { int x, y; } Point;
      #define HELPERS \
        static Floats OWN(back)(global const float* p) { return (Floats)p; } \
        static float OWN(look)(global const float* p) { return p[1]; } \
        static void OWN(poke)(Point at, global const float* p) { ((Floats)p)[at.x] = 1; } \
        static void OWN(meet)(void) { SYNC(CLK_GLOBAL_MEM_FENCE); } \
        static float OWN(size)(void) { return get_global_size(0); }
    )";
    for (std::size_t k = 0; k < kernels; ++k) {
      text += fmt::format(
          "\n#undef NUMBER\n#define NUMBER {}\nHELPERS\nkernel void OWN(k)(global float* out, global const float* a, "
          "global const float* b, global float* c, global const Cell* cells, int i) {{\n"
          "float sum = 0; global const float* p = out; Floats q = out;\n",
          k);
      for (std::size_t count = 1 + dice_.below(4); count > 0; --count) text += make('S') + "\n";
      text += "out[i] = sum; }\n";
    }
    return text;
  }

 private:
  std::string make(char kind) { return dice_.expand(kind, 4, choices); }

  static std::vector<std::string> choices(char kind, bool deep) {
    if (kind == 'P' && deep) return {"a", "b", "c", "p"};
    if (kind == 'P') {
      return {"a",           "b",
              "c",           "p",
              "q",           "cells[i].v",
              "(&cells->x)", "($P + i)",
              "(&$P[i])",    "(i > 3 ? $P : $P)",
              "SAME($P)",    "OWN(back)($P)",
              "(sum++, $P)", "((global const float*)(global const char*)$P)"};
    }
    if (deep) return {"sum += $P[i];", "sum += ID(global);"};
    return {"sum += $P[i];",
            "sum += *$P * 2;",
            "sum += APPLY(OWN(look), $P);",
            "sum += ((global const float4*)$P)[i].y;",
            "p = $P;",
            "sum += $P != 0;",
            "((Floats)$P)[i] = sum;",
            "*(Floats)$P += 1;",
            "q = (Floats)$P;",
            "q[i]++;",
            "OWN(poke)((Point){i, 0}, $P);",
            "vstore4((float4)sum, i, (Floats)$P);",
            "atomic_inc((global int*)$P);",
            "*(Floats)((ulong)$P + 4) = 1;",
            "{ union { global const float* r; Floats w; } u = {$P}; *u.w = 1; }",
            "{ global const float** r = &p; *r = $P; *(Floats)p = 2; }",
            "{ Floats a = out; a[i + 1] = 1; $S }",
            "{ float barrier = i, get_local_id = 2; sum += barrier * get_local_id; }",
            "if (i > 5) { $S } else $S",
            "for (int j = 0; j < i; ++j) { $S }",
            "sum += ID(global);",
            "sum += ID(local);",
            "sum += APPLY(OWN(size));",
            "OWN(meet)();",
            "{\n#if NUMBER % 2\nSYNC(CLK_GLOBAL_MEM_FENCE);\n#else\n$S\n#endif\n}"};
  }

  Dice dice_;
};

}  // namespace testing
