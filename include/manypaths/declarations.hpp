// How a model declares its parameters, state, outputs, noise, events, tallies and records.
#pragma once

#include <manypaths/abi.h>

#include <cstddef>
#include <cstdint>
#include <manypaths/detail/model/distinct_names.hpp>
#include <manypaths/detail/model/for_each.hpp>
#include <manypaths/detail/precision.hpp>
#include <manypaths/detail/shape.hpp>
#include <manypaths/math/basic.hpp>
#include <manypaths/notices.hpp>
#include <manypaths/status.hpp>
#include <manypaths/tables.hpp>

namespace mp {

// The random numbers that every step gets.
struct Noise {
  int brownian = 0;        // in.dw(i), or unscaled as in.normal(i)
  int uniforms = 0;        // in.uniform(i)
  bool on_demand = false;  // as many further draws as the step asks for
};

// The values that a parameter may take. All of them are finite.
struct Rule {
  double min = -infinity;
  double max = infinity;
  std::uint32_t flags = 0;
};

constexpr Rule between(double min, double max) { return {min, max}; }
constexpr Rule whole_between(double min, double max) { return {min, max, MP_RULE_WHOLE}; }
inline constexpr Rule any{};
inline constexpr Rule positive{0, infinity, MP_RULE_ABOVE_MIN};
inline constexpr Rule non_negative = between(0, infinity);
inline constexpr Rule probability = between(0, 1);
inline constexpr Rule count = whole_between(0, 0x1p53);
inline constexpr Rule flag = whole_between(0, 1);
inline constexpr Rule correlation_matrix{-1, 1, MP_RULE_CORRELATION};

// Defaults other than one number: mp::list(1, 2, 3), row by row for a matrix, and 1 / length.
template <std::size_t Count>
struct List {
  double values[Count];
};

template <class... Numbers>
constexpr List<sizeof...(Numbers)> list(Numbers... numbers) {
  return {{static_cast<double>(numbers)...}};
}

struct EqualShares {};
inline constexpr EqualShares equal_shares;

// One number fills an array; mp::OneElement{x} gives it the length 1 instead.
struct OneElement {
  double value;
};

// A model may declare `static constexpr mp::TimeUnit time_unit = mp::TimeUnit::second;`. It sets
// what tenors and dates come to. Without one, the unit is a year of 365 days.
enum class TimeUnit : std::int32_t {
  none = -1,  // time is dimensionless, so tenors and dates are refused
  second = 1,
  minute = 60,
  hour = 3600,
  day = 86400,
  year = 365 * 86400
};

template <int Index>
struct EventName {};

template <int Index, int Rank>
struct TallyName {};

template <int Index, int Columns>
struct RecordName {};

namespace detail {
constexpr mp_event event(const char* name, const char* help, const char* default_times = "") {
  return {name, help, default_times};
}

// Calls visit(list) for each mp::Vector in a member or a State, in their order.
template <class Holder, class Visit>
MP_FN void visit_lists([[maybe_unused]] const Holder& holder, [[maybe_unused]] const Visit& visit) {
  if constexpr (requires { holder.mp_visit_lists(visit); }) {
    holder.mp_visit_lists(visit);
  }
}

// Whether one of them is too long for registers, and so leaves its empty slots unset.
template <class Holder>
concept HasLongList = Holder::mp_has_long_list;

// Whether a member or a State has an mp::Solver that has yet to reach the end of its time step.
template <class Holder>
MP_FN bool is_within_step([[maybe_unused]] const Holder& holder) {
  if constexpr (requires { holder.mp_is_within_step(); }) {
    return holder.mp_is_within_step();
  } else {
    return false;
  }
}
}  // namespace detail

// In prepare: unless the condition holds, refuses the parameters with this message.
struct Refusal {
  const char* message;
};

inline void require(bool condition, const char* message) {
  if (!condition) {
    throw Refusal{message};
  }
}

}  // namespace mp

// Name lookup finds this in a model without MP_AXES.
struct MpAxes {
  static void mp_visit(auto&& /*visit*/) {}
};

// MP_AXES((assets, 2, 12), ...) names array lengths that the user's values set. In the model,
// `assets` is the largest length, and `p.n_assets` the one in use. It comes first.
#define MP_AXES(...)                                                               \
  MP_FOR_EACH(MP_AXIS_CAPACITY, __VA_ARGS__)                                       \
  struct MpAxes {                                                                  \
    MP_FOR_EACH(MP_AXIS_LENGTH, __VA_ARGS__)                                       \
    static void mp_visit(auto&& visit) { MP_FOR_EACH(MP_AXIS_VISIT, __VA_ARGS__) } \
  }

// MP_PARAMETERS((name, default, rule, "help"), (array[3], ...), ...) defines Parameters.
#define MP_PARAMETERS(...)                                         \
  MP_REQUIRE_DISTINCT(__VA_ARGS__);                                \
  struct Parameters : MpAxes {                                     \
    MP_FOR_EACH(MP_PARAMETER_MEMBER, __VA_ARGS__)                  \
  };                                                               \
  static void mp_visit_parameters([[maybe_unused]] auto&& visit) { \
    MP_FOR_EACH(MP_PARAMETER_VISIT, __VA_ARGS__)                   \
  }                                                                \
  using MpParameterAxes = MpAxes

// MP_STATE(x, v[3], (queue, mp::Vector<Real, 8>), ...) defines State; MP_OUTPUTS likewise Outputs.
#define MP_STATE(...) MP_FIELDS(State, mp_visit_state, __VA_ARGS__)
#define MP_OUTPUTS(...) MP_FIELDS(Outputs, mp_visit_outputs, __VA_ARGS__)

// MP_DATA(cases, y[3], ...) defines Data, which is one row of a filter's --data.
#define MP_DATA(...) MP_FIELDS(Data, mp_visit_data, __VA_ARGS__)

// MP_BASIS(f[6], ...) defines Basis, the functions on which early exercise is decided.
#define MP_BASIS(...) MP_FIELDS(Basis, mp_visit_basis, __VA_ARGS__)

// MP_EVENTS((name, "help"), (name, "help", "3M,6M"), ...) declares times that the user sets, with
// any defaults. A step learns from in.at(name) that it ends on one.
#define MP_EVENTS(...)                                                                    \
  MP_REQUIRE_DISTINCT(__VA_ARGS__);                                                       \
  enum class MpEventIndex : std::uint8_t { MP_FOR_EACH(MP_INDEX, __VA_ARGS__) mp_count }; \
  static_assert(static_cast<int>(MpEventIndex::mp_count) <= MP_MAX_EVENTS,                \
                "a model has at most 32 events");                                         \
  MP_FOR_EACH(MP_EVENT_NAME, __VA_ARGS__)                                                 \
  static constexpr mp_event mp_events[] = {MP_FOR_EACH(MP_EVENT_ENTRY, __VA_ARGS__)}

// MP_TALLIES((name, "x, y", "help"), ...) declares meshes that all paths share, by their axes. A
// step scores with in.tally(name, x, y, weight).
#define MP_TALLIES(...)                                                                   \
  MP_REQUIRE_DISTINCT(__VA_ARGS__);                                                       \
  enum class MpTallyIndex : std::uint8_t { MP_FOR_EACH(MP_INDEX, __VA_ARGS__) mp_count }; \
  MP_FOR_EACH(MP_TALLY_NAME, __VA_ARGS__)                                                 \
  static constexpr mp_tally mp_tally_entries[] = {MP_FOR_EACH(MP_TALLY_ENTRY, __VA_ARGS__)}

// MP_RECORDS((name, "time, x", "help"), ...) declares tables, by their columns. In init or a step,
// in.record(name, time, x) writes a row.
#define MP_RECORDS(...)                                                                    \
  MP_REQUIRE_DISTINCT(__VA_ARGS__);                                                        \
  enum class MpRecordIndex : std::uint8_t { MP_FOR_EACH(MP_INDEX, __VA_ARGS__) mp_count }; \
  static_assert(static_cast<int>(MpRecordIndex::mp_count) <= MP_MAX_RECORDS,               \
                "a model has at most 32 records");                                         \
  MP_FOR_EACH(MP_RECORD_NAME, __VA_ARGS__)                                                 \
  static constexpr mp_record mp_record_entries[] = {MP_FOR_EACH(MP_RECORD_ENTRY, __VA_ARGS__)}

// ---- How the macros above work ----

#define MP_INDEX(entry) MP_INDEX_OF entry
#define MP_INDEX_OF(name, ...) name,

#define MP_EVENT_NAME(entry) MP_EVENT_NAME_OF entry
#define MP_EVENT_NAME_OF(name, ...) \
  static constexpr mp::EventName<static_cast<int>(MpEventIndex::name)> name{};
#define MP_EVENT_ENTRY(entry) MP_EVENT_ENTRY_OF entry
#define MP_EVENT_ENTRY_OF(name, ...) mp::detail::event(#name, __VA_ARGS__),

#define MP_TALLY_NAME(entry) MP_TALLY_NAME_OF entry
#define MP_TALLY_NAME_OF(name, axes, help)                                                  \
  static_assert(*axes != '\0' && mp::detail::entry_count(axes) <= MP_MAX_AXES &&            \
                    mp::detail::names_are_distinct(axes),                                   \
                "the tally " #name " needs one to four axes, each with a name of its own"); \
  static constexpr mp::TallyName<static_cast<int>(MpTallyIndex::name),                      \
                                 mp::detail::entry_count(axes)>                             \
      name{};
#define MP_TALLY_ENTRY(entry) MP_TALLY_ENTRY_OF entry
#define MP_TALLY_ENTRY_OF(name, axes, help) {#name, axes, help, mp::detail::entry_count(axes)},

#define MP_RECORD_NAME(entry) MP_RECORD_NAME_OF entry
#define MP_RECORD_NAME_OF(name, columns, help)                                                    \
  static_assert(                                                                                  \
      mp::detail::is_list_of_names(columns) && mp::detail::names_are_distinct(columns) &&         \
          mp::detail::entry_count(columns) <= MP_MAX_RECORD_COLUMNS,                              \
      "the record " #name                                                                         \
      " needs 1 to 64 columns, each with a name of its own that has only letters, digits and _"); \
  static_assert(                                                                                  \
      mp::detail::place_in(columns, "path") < 0 && mp::detail::place_in(columns, "step") < 0 &&   \
          mp::detail::place_in(columns, "scenario") < 0,                                          \
      "the record " #name " has the columns path, step and scenario already: leave them out");    \
  static constexpr mp::RecordName<static_cast<int>(MpRecordIndex::name),                          \
                                  mp::detail::entry_count(columns)>                               \
      name{};
#define MP_RECORD_ENTRY(entry) MP_RECORD_ENTRY_OF entry
#define MP_RECORD_ENTRY_OF(name, columns, help) \
  {#name, columns, help, mp::detail::entry_count(columns)},

#define MP_FIELDS(Type, visitor, ...)                                                          \
  MP_REQUIRE_DISTINCT(__VA_ARGS__);                                                            \
  static void visitor(auto&& visit) { MP_FOR_EACH(MP_FIELD_VISIT, __VA_ARGS__) }               \
  struct Type {                                                                                \
    using MpReal = Real;                                                                       \
    using MpScalar = mp::detail::ScalarFor<Real>;                                              \
    MP_FOR_EACH(MP_MEMBER_MAKER(MP_FOR_EACH(MP_FIELD_MARK, __VA_ARGS__)), __VA_ARGS__)         \
    static constexpr bool mp_has_long_list = MP_FOR_EACH(MP_FIELD_IS_LONG, __VA_ARGS__) false; \
    MP_FN void mp_visit_lists([[maybe_unused]] const auto& mp_visit) const {                   \
      MP_FOR_EACH(MP_FIELD_LISTS, __VA_ARGS__)                                                 \
    }                                                                                          \
    [[nodiscard]] MP_FN bool mp_is_within_step() const {                                       \
      return MP_FOR_EACH(MP_FIELD_IS_WITHIN_STEP, __VA_ARGS__) false;                          \
    }                                                                                          \
  }
#define MP_FIELD_MEMBER(field) MP_IF_PARENTHESISED(field, MP_CONTAINER_MEMBER, MP_NUMBERS_MEMBER)
#define MP_FIELD_VISIT(field) MP_IF_PARENTHESISED(field, MP_CONTAINER_VISIT, MP_NUMBERS_VISIT)
#define MP_FIELD_LISTS(field) MP_IF_PARENTHESISED(field, MP_CONTAINER_LISTS, MP_NO_LISTS)
#define MP_FIELD_IS_LONG(field) MP_IF_PARENTHESISED(field, MP_CONTAINER_IS_LONG, MP_NO_LISTS)
#define MP_FIELD_IS_WITHIN_STEP(field) \
  MP_IF_PARENTHESISED(field, MP_CONTAINER_IS_WITHIN_STEP, MP_NO_LISTS)
#define MP_PARAMETER_MEMBER(entry) MP_NUMBERS_MEMBER entry
#define MP_PARAMETER_VISIT(entry) MP_NUMBERS_VISIT entry

// Where braces leave out a Real that is a class, nvcc clears the whole struct, with every slot of
// its lists. So beside a container, its numbers have initialisers of their own.
#ifdef __CUDA_ARCH__
#define MP_MEMBER_MAKER(...) MP_SECOND(__VA_OPT__(~, MP_ZEROED_MEMBER, ) ~, MP_FIELD_MEMBER, ~)
#else
#define MP_MEMBER_MAKER(...) MP_FIELD_MEMBER
#endif
#define MP_FIELD_MARK(field) MP_IF_PARENTHESISED(field, MP_CONTAINER_MARK, MP_NO_LISTS)
#define MP_CONTAINER_MARK(...) ~
#define MP_ZEROED_MEMBER(field) MP_IF_PARENTHESISED(field, MP_CONTAINER_MEMBER, MP_ZEROED_NUMBERS)
#define MP_ZEROED_NUMBERS(field) Real field{};

#define MP_CONTAINER_MEMBER(name, ...)                                                      \
  static_assert(!std::is_arithmetic_v<__VA_ARGS__> && !std::is_enum_v<__VA_ARGS__>,         \
                "write " #name " alone, in place of (" #name ", " #__VA_ARGS__              \
                "): every number "                                                          \
                "of a state or an output is a Real, which holds counts and flags exactly"); \
  __VA_ARGS__ name;
#define MP_CONTAINER_LISTS(name, ...) mp::detail::visit_lists(name, mp_visit);
#define MP_CONTAINER_IS_LONG(name, ...) mp::detail::HasLongList<__VA_ARGS__> ||
#define MP_CONTAINER_IS_WITHIN_STEP(name, ...) mp::detail::is_within_step(name) |
#define MP_NO_LISTS(field)
#define MP_CONTAINER_VISIT(name, ...) visit(#name, static_cast<__VA_ARGS__*>(nullptr));

// The visitor learns a field's shape from a struct that holds that field alone.
#define MP_NUMBERS_MEMBER(field, ...) Real field;
#define MP_NUMBERS_VISIT(field, ...)                                        \
  {                                                                         \
    struct Alone {                                                          \
      Real field;                                                           \
    };                                                                      \
    visit(#field, static_cast<Alone*>(nullptr) __VA_OPT__(, ) __VA_ARGS__); \
  }

#define MP_AXIS_CAPACITY(entry) MP_AXIS_CAPACITY_OF entry
#define MP_AXIS_CAPACITY_OF(name, min, max) static constexpr int name = MP_CAPACITY_OF(name, max);
#define MP_AXIS_LENGTH(entry) MP_AXIS_LENGTH_OF entry
#define MP_AXIS_LENGTH_OF(name, min, max) MP_LENGTH_OF(name)
#define MP_AXIS_VISIT(entry) MP_AXIS_VISIT_OF entry
#define MP_AXIS_VISIT_OF(name, min, max) visit(mp_axis{#name, min, name});
