// The list of all methods. A line names the function, in that method's method.cpp, which makes its
// objects. Planning and stored totals follow this order, so a new method goes last.
#include <array>

#include "methods/method.hpp"

namespace manypaths {

// clang-format off
#define MANYPATHS_METHODS(METHOD) \
  METHOD(make_multilevel)         \
  METHOD(make_tolerance)          \
  METHOD(make_filter)             \
  METHOD(make_split)              \
  METHOD(make_tallies)            \
  METHOD(make_derivatives)        \
  METHOD(make_exercise)           \
  METHOD(make_records)            \
  METHOD(make_draws)              \
  /* the end of the list */
// clang-format on

#define MANYPATHS_DECLARE(maker) std::unique_ptr<Method> maker(const Method* original);
MANYPATHS_METHODS(MANYPATHS_DECLARE)

std::span<const MethodMaker> registered_methods() {
#define MANYPATHS_LIST(maker) maker,
  static constexpr std::array all{MANYPATHS_METHODS(MANYPATHS_LIST)};
  return all;
}

}  // namespace manypaths
