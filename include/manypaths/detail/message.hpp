// Errors on their way across the C boundary.
#pragma once

#include <manypaths/abi.h>

#include <cstdio>

namespace mp::detail {

inline int report(int code, const char* text, mp_message* error) {
  std::snprintf(error->text, sizeof error->text, "%s", text);
  return code;
}

inline int refuse_features(mp_message* error) {
  return report(MP_REFUSED, "the plugin lacks a feature that this run needs; rebuild it", error);
}

inline int refuse_short_job(mp_message* error) {
  return report(MP_REFUSED, "the job is smaller than that of interface 1.0", error);
}

}  // namespace mp::detail
