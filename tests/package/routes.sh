#!/usr/bin/env bash
# Builds and runs the README's program by each way of depending on lfm, in build/package.
set -euo pipefail
source=$(cd "$(dirname "$0")/../.." && pwd)
work=$source/build/package
rm -rf "$work"
mkdir -p "$work"
cd "$work"

cp -r "$source/tests/package" consumer
awk '/^```$/ { on = 0 } on; /^```cpp$/ && !seen++ { on = 1 }' "$source/README.md" >consumer/readme.cpp

cmake -S "$source" -B lfm >/dev/null
cmake --install lfm --prefix installed >/dev/null
(cd lfm && cpack >/dev/null)
tar xf lfm/lfm-*.tar.gz

use() {
  cmake -S consumer -B "$1" -G Ninja -DROUTE="$1" "${@:2}" >/dev/null
  cmake --build "$1" >"$1.log" || { cat "$1.log" && exit 1; }
  (cd "$source" && "$work/$1/consumer") | grep -F 'factors from 200 rows: converged'
  echo "route $1 works"
}
# One route builds lfm::compiled, two borrow that copy, and one has only the headers.
use install -DLINK=lfm::compiled -DCMAKE_PREFIX_PATH="$work/installed"
copy=(-DLINK=lfm::lfm -DONE_COPY="$work/install/liblfm_compiled.a")
use archive "${copy[@]}" -DCMAKE_PREFIX_PATH="$(echo "$work"/lfm-*)" -DOWN_EIGEN=/usr/include/eigen3
use fetch "${copy[@]}" -DLFM_SOURCE="$source" -DLFM_COMMIT="$(git -C "$source" rev-parse HEAD)"
use subdirectory -DLINK=lfm::lfm -DLFM_SOURCE="$source" -DOWN_EIGEN=/usr/include/eigen3

bash "$source/tests/package/build_settings.sh" "$work"
