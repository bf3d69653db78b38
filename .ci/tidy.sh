#!/usr/bin/env bash
# tidy.sh BUILD JOBS: runs clang-tidy on all code. The library is checked once, in one unit that has
# its instantiations; the other units see only declarations of those, and report only their own code.
set -euo pipefail
build=$1

{
  printf '#include "%s"\n' "$PWD"/src/*.cpp
  printf '#include <lfm/%s.hpp>\n' lfm json
} >"$build/library.cpp"

# A unit that passed is skipped until any source or the checks change.
check() {
  local filter='/(tests|examples|bench)/|/lfm/mpi.hpp' command=(-p "$build") key
  if [ "$1" = "$build/library.cpp" ]; then
    filter='/(include/lfm|src)/'
    command=(-- -std=c++23 "--gcc-install-dir=$LFM_GCC_DIR" -fopenmp "-I$PWD/include" -isystem /usr/include/eigen3)
  fi
  key=$({ echo "${1#"$PWD/"}" && sed "s|$PWD||" "$1" && echo "$shared"; } | sha256sum | cut -c1-32)
  [ -e "$LFM_TOOLS/tidy/$key" ] && return
  clang-tidy-22 --quiet --config-file=.clang-tidy --header-filter="$filter" \
    --checks=-bugprone-suspicious-include "$1" "${command[@]}" 2> >(grep -v 'warnings generated' >&2) || return 1
  touch "$LFM_TOOLS/tidy/$key"
}

shared=$({ clang-tidy-22 --version && cat .clang-tidy "$0" &&
  find include src tests examples bench -name '*.[ch]pp' -print0 | sort -z | xargs -0 cat; } | sha256sum)
mkdir -p "$LFM_TOOLS/tidy"
export -f check
export build shared
{
  echo "$build/library.cpp"
  sed -n 's/^ *"file": "\(.*\)",*$/\1/p' "$build/compile_commands.json" | grep -v "^$PWD/src/"
} | xargs -P "$2" -I{} bash -c 'check "$1"' _ {}
