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
  "libicu-dev|ICU|has_header unicode/ucnv.h"
  "libnetcdf-dev|NetCDF|has_header netcdf.h"
  "libopenmpi-dev|Open MPI, which is optional|true"
  "openmpi-bin|mpirun, which is optional|true"
  "libsbml5-dev|libSBML|has_header sbml/SBMLTypes.h"
  "libssl-dev|OpenSSL|has_header openssl/sha.h"
  "libtomlplusplus-dev|toml++|has_header toml++/toml.h"
  "libudunits2-dev|UDUNITS-2|has_header udunits2.h || has_header udunits2/udunits2.h"
  "libxxhash-dev|xxHash|has_header xxhash.h"
  "nlohmann-json3-dev|nlohmann/json|has_header nlohmann/json.hpp"
  "pkg-config|pkg-config|command -v pkg-config"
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

# Turns the output of CMake, make or Ninja into a share done: one line that redraws itself on a
# terminal, and otherwise a line at every fifth percent.
show_progress() {
  local line percent shown=-5
  while IFS= read -r line; do
    if [[ $line == '-- manypaths: '* ]]; then
      echo "${line#-- }"
      continue
    elif [[ $line =~ ^\[\ *([0-9]+)%\] ]]; then
      percent=${BASH_REMATCH[1]}
    elif [[ $line =~ ^\[([0-9]+)/([0-9]+)\] ]]; then
      percent=$((100 * BASH_REMATCH[1] / BASH_REMATCH[2]))
    else
      continue
    fi
    [[ $line == *Building* ]] || continue
    if [[ -t 1 ]]; then
      printf '\r\033[K[%3d%%] %s' "$percent" "${line##*/}"
    elif ((percent >= shown + 5 || percent < shown - 20)); then # make counts each target anew
      printf '[%3d%%] %s\n' "$percent" "${line##*/}"
      shown=$percent
    fi
  done
  [[ ! -t 1 ]] || printf '\r\033[K'
}

# logged LOG COMMAND... adds the command's output to the log, and shows the log if it fails.
logged() {
  local log=$1
  shift
  "$@" 2>&1 | tee -a "$log" | show_progress >&2 || {
    grep -Ev '^\[ *[0-9]+(%|/[0-9]+)\]' "$log" >&2
    return 1
  }
}

# build FOLDER "TARGET..." [CMAKE_OPTION...]
build() {
  local folder=$1 targets
  read -ra targets <<<"$2"
  shift 2
  echo "Building in $folder; the first time, this takes a few minutes." >&2
  mkdir -p "$folder"
  : >"$folder/build.log"
  logged "$folder/build.log" cmake -S "$root" -B "$folder" "$@"
  logged "$folder/build.log" cmake --build "$folder" --parallel "$(nproc)" --target "${targets[@]}"
}
