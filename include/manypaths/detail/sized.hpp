// Structs that cross the C boundary, which an earlier program makes shorter than this header does.
#pragma once

#include <cstring>

namespace mp::detail {

// A copy in which the members beyond the caller's size are 0.
template <class Struct>
Struct read_sized(const Struct* given) {
  Struct full{};
  std::memcpy(&full, given, given->size < sizeof full ? given->size : sizeof full);
  full.size = sizeof full;
  return full;
}

// Writes only as much as the caller has room for, and leaves its size as it is.
template <class Struct>
void write_sized(Struct full, Struct* given) {
  full.size = given->size;
  std::memcpy(given, &full, given->size < sizeof full ? given->size : sizeof full);
}

}  // namespace mp::detail
