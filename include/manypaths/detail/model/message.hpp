// Errors on their way across the C boundary.
#pragma once

#include <manypaths/abi.h>

#include <cstdio>

namespace mp::detail {

inline int report(int code, const char* text, mp_message* error) {
  std::snprintf(error->text, sizeof error->text, "%s", text);
  return code;
}

}  // namespace mp::detail
