#!/usr/bin/env bash
# build_settings.sh WORK: each unsuitable build setting either works or is refused with its cause.
# WORK holds the lfm::compiled that routes.sh built with default settings.
set -euo pipefail
source=$(cd "$(dirname "$0")/../.." && pwd)
cd "$1"
flags=(-std=c++23 "-I$source/include" -isystem /usr/include/eigen3)

# expect_failure TEXT COMMAND...: the command must fail, with TEXT in its output.
expect_failure() {
  if "${@:2}" >failure.log 2>&1; then
    echo "This should have failed: ${*:2}" >&2 && exit 1
  fi
  grep -qF -- "$1" failure.log || { cat failure.log && exit 1; }
}

# Eigen settings that differ from those of lfm::compiled must not link, whatever the linker discards.
printf '#include <lfm/compiled/products.hpp>\nint main() {}\n' >settings.cpp
link=(g++ "${flags[@]}" -O2 -fdata-sections -ffunction-sections settings.cpp
  install/liblfm_compiled.a '-Wl,--gc-sections' -o settings)
"${link[@]}" && ./settings
mismatches=(-fsanitize=address -DEIGEN_DEFAULT_TO_ROW_MAJOR)
[ "$(uname -m)" != x86_64 ] || mismatches+=(-mavx2 '-mavx2 -DEIGEN_MAX_ALIGN_BYTES=16')
for mismatch in "${mismatches[@]}"; do
  read -ra options <<<"$mismatch"
  expect_failure lfm_compiled_needs_the_same "${link[@]}" "${options[@]}"
done

# GCC reports reassociation, and is refused. clang does not, so the results must be right.
reassociating=("${flags[@]}" -O2 -ffast-math -fno-finite-math-only "$source/tests/package/reassociation.cpp")
expect_failure -fno-associative-math g++ "${reassociating[@]}" -fsyntax-only
clang++-22 "--gcc-install-dir=$(dirname "$(g++ -print-libgcc-file-name)")" "${reassociating[@]}" \
  -o reassociation
./reassociation

# ./run names CXX for an old compiler, recovers once it is set, and shows a compiler's errors.
mkdir checkout
cp -r "$source"/{CMakeLists.txt,CMakePresets.json,LICENSE,cmake,examples,include,src,run} checkout
cd checkout
expect_failure CXX=g++-16 env CXX="$(command -v g++-12)" ./run demo
echo 'int broken = ;' | tee src/*.cpp examples/analyze/{,*/}*.cpp >/dev/null
expect_failure 'expected primary-expression' env CXX="$(command -v g++)" ./run demo
echo "unsuitable build settings are refused"
