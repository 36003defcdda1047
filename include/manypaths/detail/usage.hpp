// Lets a plugin learn, as it is loaded, whether any of its code uses a feature of the SDK.
#pragma once

#include <manypaths/detail/compiler.hpp>

namespace mp::detail {

// The feature of the samplers that take a varying count of random numbers.
struct Rejection;

#ifndef __CUDACC__
template <class Feature>
[[gnu::visibility("hidden")]] inline bool is_used = false;
template <class Feature, class Caller>
[[gnu::visibility("hidden")]] inline const bool sets_is_used = is_used<Feature> = true;
#endif

// Compiling a call sets is_used<Feature>, whether or not the call is ever made. Caller must be a
// parameter of the calling template, so that only a template that the model uses counts.
template <class Feature, class Caller>
MP_FN constexpr void note_use() {
#ifndef __CUDACC__
  static_cast<void>(&sets_is_used<Feature, Caller>);
#endif
}

}  // namespace mp::detail
