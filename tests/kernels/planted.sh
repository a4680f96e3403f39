#!/usr/bin/env bash
# planted.sh SUITE: shows that the tests of AMD's back end catch bugs in its look-back, its shuffle and its ballot.
set -euo pipefail
suite=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# plant FILE EDIT TEST: the test must pass, and must find wrong values once the file is edited.
plant() {
  mkdir -p "$work/$(dirname "$1")"
  sed "$2" "$WAVECL_SOURCE/kernels/$1" > "$work/$1"
  "$suite" -tc="$3"
  if WAVECL_KERNEL_PATH=$work:$WAVECL_KERNEL_PATH "$suite" -tc="$3" > "$work/log"; then
    echo "'$3' passes although $1 was edited with $2" >&2
    exit 1
  fi
  grep -m 1 -E 'values: CHECK|element [0-9]+ of' "$work/log"
  rm "$work/$1"
}

plant wavecl/tile/look_back.cl 's/end -= WAVE_WIDTH/end -= 32/' '*look-back*'
WAVECL_EMULATE=amd-rdna,wave=64,amdgcn=1 plant wavecl/wave_registers.cl 's/^#if WAVE_WIDTH == 64 .*/#if 0/' 'wave and group calls*'
plant wavecl/wave_registers.cl 's/return __builtin_amdgcn_ballot_w64/return (uint)__builtin_amdgcn_ballot_w64/' 'wave and group calls*'
