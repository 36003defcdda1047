// The names that a model's source uses, as plain structs and the platform's own math.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#ifdef __CUDACC__
#define MP_FN __device__ __forceinline__
#define MP_UNROLL _Pragma("unroll")
#else
#define MP_FN [[gnu::always_inline]] inline
#define MP_UNROLL
#endif

// Applies a macro to each of up to ten items.
#define MP_EACH(f, first, ...) f(first) __VA_OPT__(MP_EACH_2(f, __VA_ARGS__))
#define MP_EACH_2(f, first, ...) f(first) __VA_OPT__(MP_EACH_3(f, __VA_ARGS__))
#define MP_EACH_3(f, first, ...) f(first) __VA_OPT__(MP_EACH_4(f, __VA_ARGS__))
#define MP_EACH_4(f, first, ...) f(first) __VA_OPT__(MP_EACH_5(f, __VA_ARGS__))
#define MP_EACH_5(f, first, ...) f(first) __VA_OPT__(MP_EACH_6(f, __VA_ARGS__))
#define MP_EACH_6(f, first, ...) f(first) __VA_OPT__(MP_EACH_7(f, __VA_ARGS__))
#define MP_EACH_7(f, first, ...) f(first) __VA_OPT__(MP_EACH_8(f, __VA_ARGS__))
#define MP_EACH_8(f, first, ...) f(first) __VA_OPT__(MP_EACH_9(f, __VA_ARGS__))
#define MP_EACH_9(f, first, ...) f(first) __VA_OPT__(MP_EACH_10(f, __VA_ARGS__))
#define MP_EACH_10(f, last) f(last)

#define MP_INITIALISED(name, initial, ...) Real name = initial;
#define MP_NAME(name, ...) name,
#define MP_QUOTED_FILE(name, ...) #name ".npy",
#define MP_PARAMETER(list) MP_INITIALISED list
#define MP_ENUMERATOR(list) MP_NAME list
#define MP_FILE_NAME(list) MP_QUOTED_FILE list

// An item of the state is a Real, unless it has brackets, as in (name, mp::Vector<Real, 64>).
#define MP_LIST(name, ...)  \
  using List = __VA_ARGS__; \
  List name;                \
  MP_FN List& list() { return name; }
#define MP_SECOND(first, second, ...) second
#define MP_SECOND_OF(...) MP_SECOND(__VA_ARGS__)
#define MP_IF_BRACKETED(...) ~, MP_LIST
#define MP_VARIABLE(item) MP_SECOND_OF(MP_IF_BRACKETED item, Real, ~) item;

#define MP_PARAMETERS(...)             \
  struct Parameters {                  \
    MP_EACH(MP_PARAMETER, __VA_ARGS__) \
  }
#define MP_STATE(...)                 \
  struct State {                      \
    MP_EACH(MP_VARIABLE, __VA_ARGS__) \
  }
#define MP_OUTPUTS(...) \
  struct Outputs {      \
    Real __VA_ARGS__;   \
  }
#define MP_TABLES(...)                                               \
  enum Table : std::uint8_t { MP_EACH(MP_ENUMERATOR, __VA_ARGS__) }; \
  static constexpr std::array table_files { MP_EACH(MP_FILE_NAME, __VA_ARGS__) }
#define MP_TALLIES(only) enum Tally : std::uint8_t { MP_ENUMERATOR(only) }

namespace mp {

enum Status : std::uint8_t { running, stopped };

struct Noise {
  int brownian = 0;
  int uniforms = 0;
  bool on_demand = false;
};

// The items lie outside the state, so that the rest of it can stay in registers. A full list drops
// what is pushed.
template <class Real, int Capacity>
struct Vector {
  static constexpr int capacity = Capacity;
  Real* items;
  int count;

  MP_FN bool empty() const { return count == 0; }
  MP_FN Real pop_back() { return items[--count]; }
  MP_FN void push_back(Real item) {
    if (count < capacity) {
      items[count++] = item;
    }
  }
};

inline constexpr double pi = 3.14159265358979323846;

using std::abs, std::cos, std::exp, std::expm1, std::floor, std::log, std::log1p, std::pow,
    std::sin, std::sqrt, std::tanh;

// Each back end gets the form that it compiles best.
#ifdef __CUDACC__
MP_FN double min(double a, double b) { return fmin(a, b); }
MP_FN double max(double a, double b) { return fmax(a, b); }
#else
MP_FN double min(double a, double b) { return b < a ? b : a; }
MP_FN double max(double a, double b) { return b < a ? a : b; }
#endif

}  // namespace mp
