"""NumPy's ufuncs in OpenCL C, for the types that NumPy would compute them in.

In each text, {a} and {b} are the operands, and {U} is an unsigned type in which integers wrap as NumPy's do.
"""

import numpy as np

COMPARISONS = {
    np.less: "<",
    np.less_equal: "<=",
    np.greater: ">",
    np.greater_equal: ">=",
    np.equal: "==",
    np.not_equal: "!=",
}

REAL_FUNCTIONS = {
    **{
        getattr(np, name): name
        for name in [
            "sqrt",
            "cbrt",
            "exp",
            "exp2",
            "expm1",
            "log",
            "log2",
            "log10",
            "log1p",
            "sin",
            "cos",
            "tan",
            "sinh",
            "cosh",
            "tanh",
            "fabs",
            "rint",
        ]
    },
    **{getattr(np, "arc" + name): "a" + name for name in ["sin", "cos", "tan", "sinh", "cosh", "tanh"]},
}

# For each ufunc, its text for the kinds of dtype that each key lists.
TEXTS: dict[np.ufunc, dict[str, str]] = {
    np.add: {"b": "{a} | {b}", "iu": "({U}){a} + ({U}){b}", "f": "{a} + {b}"},
    np.subtract: {"iu": "({U}){a} - ({U}){b}", "f": "{a} - {b}"},
    np.multiply: {"b": "{a} & {b}", "iu": "({U}){a} * ({U}){b}", "f": "{a} * {b}"},
    np.square: {"iu": "({U}){a} * ({U}){a}", "f": "{a} * {a}"},
    np.divide: {"f": "{a} / {b}"},
    np.reciprocal: {"f": "1 / {a}"},
    np.floor_divide: {
        "u": "{b} == 0 ? 0 : {a} / {b}",
        "i": "{b} == 0 ? 0 : {b} == -1 ? -({U}){a} : {a} / {b} - ({a} % {b} != 0 && ({a} < 0) != ({b} < 0))",
        "f": "floor_quotient({a}, {b})",
    },
    np.remainder: {
        "u": "{b} == 0 ? 0 : {a} % {b}",
        "i": "{b} == 0 || {b} == -1 ? 0 : {a} % {b} + ({a} % {b} != 0 && ({a} < 0) != ({b} < 0) ? {b} : 0)",
        "f": "floor_remainder({a}, {b})",
    },
    np.fmod: {"u": "{b} == 0 ? 0 : {a} % {b}", "i": "{b} == 0 || {b} == -1 ? 0 : {a} % {b}", "f": "fmod({a}, {b})"},
    np.power: {
        "u": "whole_power({a}, {b})",
        "i": "{b} >= 0 ? whole_power({a}, {b}) : {a} == 1 || {a} == -1 ? whole_power({a}, {b} & 1) : 0",
        "f": "pow({a}, {b})",
    },
    np.negative: {"iu": "-({U}){a}", "f": "-{a}"},
    np.positive: {"biuf": "{a}"},
    np.absolute: {"bu": "{a}", "i": "{a} < 0 ? -({U}){a} : ({U}){a}", "f": "fabs({a})"},
    np.sign: {"iu": "({a} > 0) - ({a} < 0)", "f": "{a} != {a} ? {a} : ({a} > 0) - ({a} < 0)"},
    np.minimum: {"biuf": "({a} < {b}) | ({a} != {a}) ? {a} : {b}"},
    np.maximum: {"biuf": "({a} > {b}) | ({a} != {a}) ? {a} : {b}"},
    np.fmin: {"biuf": "({a} < {b}) | ({b} != {b}) ? {a} : {b}"},
    np.fmax: {"biuf": "({a} > {b}) | ({b} != {b}) ? {a} : {b}"},
    np.logical_and: {"biuf": "({a} != 0) & ({b} != 0)"},
    np.logical_or: {"biuf": "({a} != 0) | ({b} != 0)"},
    np.logical_xor: {"biuf": "({a} != 0) ^ ({b} != 0)"},
    np.logical_not: {"biuf": "{a} == 0"},
    np.bitwise_and: {"biu": "{a} & {b}"},
    np.bitwise_or: {"biu": "{a} | {b}"},
    np.bitwise_xor: {"biu": "{a} ^ {b}"},
    np.invert: {"b": "!{a}", "iu": "~{a}"},
    np.left_shift: {"iu": "(ulong){b} < 8 * sizeof({a}) ? ({U}){a} << {b} : 0"},
    np.right_shift: {"iu": "(ulong){b} < 8 * sizeof({a}) ? {a} >> {b} : -({a} < 0)"},
    np.isnan: {"biuf": "{a} != {a}"},
    np.isinf: {"biu": "0", "f": "isinf({a})"},
    np.isfinite: {"biu": "1", "f": "isfinite({a})"},
    np.signbit: {"f": "signbit({a})"},
    np.floor: {"biu": "{a}", "f": "floor({a})"},
    np.ceil: {"biu": "{a}", "f": "ceil({a})"},
    np.trunc: {"biu": "{a}", "f": "trunc({a})"},
    np.arctan2: {"f": "atan2({a}, {b})"},
    np.hypot: {"f": "hypot({a}, {b})"},
    np.copysign: {"f": "copysign({a}, {b})"},
    **{function: {"biuf": f"{{a}} {mark} {{b}}"} for function, mark in COMPARISONS.items()},
    **{function: {"f": f"{name}({{a}})"} for function, name in REAL_FUNCTIONS.items()},
}

# The functions that those texts call. {T} is the type of the operands.
HELPERS = {
    "floor_remainder": """{T} floor_remainder({T} a, {T} b) {{
  const {T} rest = fmod(a, b);
  return rest == 0 ? copysign(rest, b) : (b < 0) != (rest < 0) ? rest + b : rest;
}}""",
    "floor_quotient": """{T} floor_quotient({T} a, {T} b) {{
  const {T} rest = fmod(a, b), near = (a - rest) / b - (rest != 0 && (b < 0) != (rest < 0));
  return b == 0 ? a / b : near == 0 ? copysign(near, a / b) : floor(near) + (near - floor(near) > 0.5f);
}}""",
    "whole_power": """{U} whole_power({U} base, {U} exponent) {{
  {U} power = 1;
  for (; exponent != 0; exponent >>= 1, base *= base) power *= exponent & 1 ? base : 1;
  return power;
}}""",
}
