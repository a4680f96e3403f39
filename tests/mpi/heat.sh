#!/usr/bin/env bash
# heat.sh MPIEXEC WAVECL-HEAT: the field has the same bits on any number of ranks, which share a cold cache.
set -euo pipefail
mpiexec=$1 heat=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

for ranks in 3 2 1; do
  WAVECL_CACHE_DIR=$work/cache "$mpiexec" -n "$ranks" "$heat" --size 101 --steps 40 --output "$work/$ranks.npy"
done
cmp "$work/1.npy" "$work/2.npy"
cmp "$work/1.npy" "$work/3.npy"
test "$(wc -c < "$work/1.npy")" -eq $((128 + 4 * 101 * 101))
# The heat has spread: the field has many values, and not only its starting 0 and 1.
test "$(od -An -j128 -tx4 -w4 -v "$work/1.npy" | sort -u | wc -l)" -gt 1000

"$mpiexec" -n 2 "$heat" --size 101 --steps 40 --output "$work/heat.png"
test "$(head -c 4 "$work/heat.png" | tail -c 3)" = PNG

if "$mpiexec" -n 2 "$heat" --size 101 --output "$work/absent/heat.npy" 2> "$work/errors"; then
  echo "An unwritable output went unnoticed." >&2
  exit 1
fi
grep -q "Cannot write" "$work/errors"
