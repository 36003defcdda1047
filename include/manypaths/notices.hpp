// What prepare can say of parameters that it accepts. mp::require refuses them instead.
#pragma once

#include <manypaths/extensions.h>

#include <cstdint>

namespace mp {
namespace detail {

inline thread_local const mp_listener* listener = nullptr;

inline void give_notice(std::uint32_t kind, const char* text) {
  if (listener != nullptr) {
    listener->notice(listener->context, kind, text);
  }
}

}  // namespace detail

// If the condition holds, the run and its result file get this warning.
inline void warn_if(bool condition, const char* message) {
  if (condition) {
    detail::give_notice(MP_NOTICE_WARNING, message);
  }
}

// For a choice that the model infers from its parameters. The run gets this warning if the choice
// is not the same in all its scenarios, parameter rows and differences.
inline void warn_if_mixed(bool choice, const char* message) {
  detail::give_notice(choice ? MP_NOTICE_CHOSE_TRUE : MP_NOTICE_CHOSE_FALSE, message);
}

// States that, if the condition holds, the earlier source with this SHA-256 hash gives the same
// bits as this one. Its results can then be verified, resumed and merged with this source.
inline void matches_source(const char* sha256, bool condition = true) {
  if (condition) {
    detail::give_notice(MP_NOTICE_MATCHES_SOURCE, sha256);
  }
}

}  // namespace mp
