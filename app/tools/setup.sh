# shellcheck shell=bash
# Shared by app/bootstrap, tests/run and .ci/run. Everything here prints to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

# Each need is "Debian package|what it is|a command that succeeds if it is there".
# shellcheck disable=SC2034
build_needs=(
  "g++|g++ 12 or later|command -v ${CXX:-g++}"
  "cmake|CMake 3.22 or later|command -v cmake"
  "make|make|command -v make"
  "libboost-program-options-dev|Boost with Program_options|has_header boost/program_options.hpp"
  "libfmt-dev|fmt|has_header fmt/core.h"
  "libhdf5-dev|HDF5|has_header hdf5.h || command -v h5cc"
  "libhwy-dev|Highway|has_header hwy/highway.h"
  "libopenmpi-dev|Open MPI, which is optional|true"
  "openmpi-bin|mpirun, which is optional|true"
  "libssl-dev|OpenSSL|has_header openssl/sha.h"
  "libtomlplusplus-dev|toml++|has_header toml++/toml.h"
  "nlohmann-json3-dev|nlohmann/json|has_header nlohmann/json.hpp"
)

has_header() {
  printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" | "${CXX:-g++}" -x c++ -E -
}

has_module() {
  "${MANYPATHS_PYTHON:-/usr/bin/python3}" -c "import $1"
}

install_with_apt() {
  local need package missing=() as_root=()
  for need in "$@"; do
    package=${need%%|*}
    [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing with apt-get: ${missing[*]}"
  if ((EUID != 0)); then
    command -v sudo >/dev/null || {
      echo "That needs root, and there is no sudo. Have them installed, then run this again."
      return 1
    }
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

name_what_is_missing() {
  local need what probe missing=()
  for need in "$@"; do
    IFS='|' read -r _ what probe <<<"$need"
    eval "$probe" &>/dev/null || missing+=("$what")
  done
  ((${#missing[@]})) || return 0
  echo "Install these, with their headers, then run this again:"
  printf '  %s\n' "${missing[@]}"
  return 1
}

# provide NEED...
provide() {
  if command -v apt-get >/dev/null && command -v dpkg-query >/dev/null; then
    install_with_apt "$@"
  else
    name_what_is_missing "$@"
  fi >&2
}

# Runs a command, and shows its output only if it fails.
quietly() {
  local log
  log=$("$@" 2>&1) || {
    echo "$log" >&2
    return 1
  }
}

# build FOLDER "TARGET..." [CMAKE_OPTION...]
build() {
  local folder=$1 targets
  read -ra targets <<<"$2"
  shift 2
  echo "Building in $folder; the first time, this takes a few minutes." >&2
  quietly cmake -S "$root" -B "$folder" "$@"
  quietly cmake --build "$folder" --parallel "$(nproc)" --target "${targets[@]}"
}
