# Shell functions shared by ./run and .ci/run.

# Installs the Debian packages that are missing. Without apt, CMake finds or fetches the libraries.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "No apt here, so these are taken as installed or left for CMake to fetch: $*"
    return
  fi
  local missing=() package as_root=()
  for package in "$@"; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  if [ ${#missing[@]} -gt 0 ]; then
    echo "Installing the missing packages: ${missing[*]}"
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
  fi
}

# ccache keeps what has been compiled, for any checkout on this machine.
use_ccache() {
  if command -v ccache >/dev/null; then
    export CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1
  fi
}

# Configures a preset. CMake caches the compiler, even one that it refused, so the cache is kept
# only if it was last configured successfully with the same compiler.
configure() {
  local stamp=build/$1/compiler.txt compiler fresh=()
  compiler="${CXX:-} $(command -v c++ || true)"
  [ -f "$stamp" ] && [ "$(<"$stamp")" = "$compiler" ] || fresh=(--fresh)
  rm -f "$stamp"
  cmake --preset "$1" "${fresh[@]}" && echo "$compiler" >"$stamp"
}

# Configures and builds a preset. A compiler can take 2 GB, so the number of jobs is bounded.
build() {
  local cores
  cores=$(getconf _NPROCESSORS_ONLN)
  configure "$1" &&
    cmake --build "build/$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$((cores < 4 ? cores : 4))}" "${@:2}"
}

# The same, with the output shown only if it fails.
build_quietly() {
  mkdir -p build
  build "$@" >"build/$1.log" 2>&1 || { cat "build/$1.log" >&2 && return 1; }
}
