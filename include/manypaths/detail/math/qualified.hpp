// Where the SDK keeps functions whose names a model may have given to helpers of its own.
//
// mp::clamp finds a function of mp::qualified, but argument-dependent lookup does not, so a model's
// plain clamp(x, 0, 1) still means its own. New functions belong here for that reason.
#pragma once

#include <manypaths/detail/compiler.hpp>
#include <manypaths/detail/precision.hpp>

namespace mp {
namespace qualified {}
using namespace qualified;  // NOLINT(google-build-using-namespace): see above
}  // namespace mp

// Offers detail::generic::name, whose arguments are of one Real type, for any mix of Reals and
// plain numbers. Being variadic, it yields to a model's own overload after `using namespace mp`.
#define MP_FOR_ANY_REAL(name)                                                         \
  namespace mp::qualified {                                                           \
  template <class... Arguments>                                                       \
  MP_FN auto name(Arguments... arguments) -> decltype(detail::ResultOf<Arguments...>( \
      detail::generic::name(detail::CommonReal<Arguments...>(arguments)...))) {       \
    return detail::generic::name(detail::CommonReal<Arguments...>(arguments)...);     \
  }                                                                                   \
  }
