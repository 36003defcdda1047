// The functions of a Fused, which are those of the number that it holds.
#pragma once

#include <manypaths/math.hpp>
#include <manypaths/math/fused.hpp>

#define MP_FUSED_FUNCTION(name)                                            \
  template <class... Types, class Number = detail::CommonReal<Types...>>   \
    requires detail::FusedOperands<Types...>                               \
  MP_FN auto name(Types... arguments)                                      \
      -> decltype(Fused<Number>(name(detail::as<Number>(arguments)...))) { \
    return name(detail::as<Number>(arguments)...);                         \
  }

namespace mp {

MP_FUSED_FUNCTION(abs)
MP_FUSED_FUNCTION(cos)
MP_FUSED_FUNCTION(exp)
MP_FUSED_FUNCTION(expm1)
MP_FUSED_FUNCTION(floor)
MP_FUSED_FUNCTION(fma)
MP_FUSED_FUNCTION(log)
MP_FUSED_FUNCTION(log1p)
MP_FUSED_FUNCTION(max)
MP_FUSED_FUNCTION(min)
MP_FUSED_FUNCTION(normal_cdf)
MP_FUSED_FUNCTION(normal_quantile)
MP_FUSED_FUNCTION(pow)
MP_FUSED_FUNCTION(sin)
MP_FUSED_FUNCTION(sqrt)
MP_FUSED_FUNCTION(tanh)

MP_FN bool is_nan(detail::IsFused auto x) { return is_nan(detail::unfused(x)); }
MP_FN bool is_finite(detail::IsFused auto x) { return is_finite(detail::unfused(x)); }

namespace detail {

template <class A, class B, class Number = CommonReal<A, B>>
  requires FusedOperands<A, B>
MP_FN Fused<Number> pick(bool condition, A if_true, B if_false) {
  return pick(condition, as<Number>(if_true), as<Number>(if_false));
}

template <class A, class B, class Number = CommonReal<A, B>>
  requires FusedOperands<A, B>
MP_FN Fused<Number> select(bool condition, A if_true, B if_false) {
  return select(condition, as<Number>(if_true), as<Number>(if_false));
}

template <class Number>
MP_FN Fused<Number> vanished(Fused<Number> /*x*/) {
  return 0;
}

}  // namespace detail
}  // namespace mp

#undef MP_FUSED_FUNCTION
