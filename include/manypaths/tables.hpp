// How a model declares its tables: curves, surfaces and fields that the user supplies.
#pragma once

#include <manypaths/extensions.h>

#include <cstdint>
#include <manypaths/detail/model/distinct_names.hpp>
#include <manypaths/detail/model/for_each.hpp>
#include <type_traits>

namespace mp {
namespace detail {

// Applies to all of a table's axes, or once it is called, to the one that is named.
struct TableRule {
  std::uint32_t chosen;   // an MP_TABLE_ flag, or 0
  std::uint32_t choices;  // the flags among which it chooses
  const char* axis = nullptr;
  double period = 0;

  constexpr TableRule operator()(const char* name, double its_period = 0) const {
    return {chosen, choices, name, its_period};
  }
};

}  // namespace detail

// How a table is read between its nodes.
struct Interpolation {
  static constexpr detail::TableRule linear{0, MP_TABLE_NEAREST};
  static constexpr detail::TableRule nearest{MP_TABLE_NEAREST, MP_TABLE_NEAREST};
};

// What lies beyond its nodes: the value at the edge, the table again, or a failed path. A wrapped
// axis, such as longitude, is periodic if its nodes go all the way round, and otherwise flat beyond
// the nearer edge.
struct Edges {
  static constexpr detail::TableRule flat{0,
                                          MP_TABLE_PERIODIC | MP_TABLE_FAILING | MP_TABLE_WRAPPED};
  static constexpr detail::TableRule wrapped{MP_TABLE_WRAPPED, flat.choices};
  static constexpr detail::TableRule periodic{MP_TABLE_PERIODIC, flat.choices};
  static constexpr detail::TableRule failing{MP_TABLE_FAILING, flat.choices};
};

// The units in which the model wants a table's values, or the nodes of the axis that is named, as
// UDUNITS-2 writes them. The program converts a table that states other units.
struct Units {
  constexpr explicit Units(const char* of_values) : text(of_values) {}
  constexpr Units(const char* axis_name, const char* of_nodes) : text(of_nodes), axis(axis_name) {}

  const char* text;
  const char* axis = nullptr;
};

// Names the table in slot Index, or an array of Count tables from there. TimeAxis is the axis that
// is named "time" or "t", or -1; it only makes look-ups quicker. Rules are MP_TABLE_ flags.
template <int Index, int Rank, int TimeAxis = -1, std::uint32_t Rules = 0, int Count = 0>
struct TableName {};

template <int Index, int Rank, int TimeAxis>
  requires(TimeAxis >= 0)
struct TableName<Index, Rank, TimeAxis, 0, 0> : TableName<Index, Rank> {};

namespace detail {

constexpr int time_axis(const char* axes) {
  const int long_name = place_in(axes, "time");
  const int short_name = place_in(axes, "t");
  return long_name < 0 || (short_name >= 0 && short_name < long_name) ? short_name : long_name;
}

// A table with any rule but Units, or with more than two axes, is a field. Later rules win.
struct TableRules {
  template <class... Rules>
  constexpr explicit TableRules(const char* axes, Rules... rules)
      : flags((std::is_same_v<Rules, TableRule> || ...) || entry_count(axes) > 2 ? MP_TABLE_FIELD
                                                                                 : 0) {
    (apply(axes, rules), ...);
  }

  constexpr void apply(const char* axes, TableRule rule) {
    const int named = rule.axis != nullptr ? place_in(axes, rule.axis) : -1;
    are_valid &= (rule.axis == nullptr || named >= 0) && rule.period >= 0 &&
                 (rule.chosen == MP_TABLE_PERIODIC ||
                  (rule.period > 0) == (rule.chosen == MP_TABLE_WRAPPED));
    for (int axis = 0; axis < entry_count(axes) && axis < MP_MAX_AXES; ++axis) {
      if (rule.axis == nullptr || axis == named) {
        flags = (flags & ~(rule.choices << axis)) | rule.chosen << axis;
        periods[axis] = rule.choices == Edges::flat.choices ? rule.period : periods[axis];
      }
    }
  }

  constexpr void apply(const char* axes, Units rule) {
    const int named = rule.axis != nullptr ? place_in(axes, rule.axis) : -1;
    are_valid &= rule.axis == nullptr || named >= 0;
    (named >= 0 && named < MP_MAX_AXES ? units.axes[named] : units.values) = rule.text;
  }

  std::uint32_t flags;
  double periods[MP_MAX_AXES]{};
  mp_table_units units{};
  bool are_valid = true;
};

struct TableDeclaration {
  mp_table table;
  TableRules rules;
  int count;  // 0 for a single table
  const char* count_name;

  [[nodiscard]] constexpr int slots() const { return count > 0 ? count : 1; }
};

}  // namespace detail
}  // namespace mp

// MP_TABLES((name, "x, y", default, "help", rules...), ...) declares tables by their axes, and
// in.table(name, x, y) reads one. With (name, count) for its name, an entry is an array of tables,
// which in.table(name, i, x, y) reads.
#define MP_TABLES(...)                                                                          \
  MP_REQUIRE_DISTINCT(__VA_ARGS__);                                                             \
  /* NOLINTNEXTLINE(performance-enum-size): arrays of tables may need it */                     \
  enum class MpTableIndex : std::int16_t { MP_FOR_EACH(MP_TABLE_INDEX, __VA_ARGS__) mp_count }; \
  MP_FOR_EACH(MP_TABLE_NAME, __VA_ARGS__)                                                       \
  static constexpr mp::detail::TableDeclaration mp_tables[] = {                                 \
      MP_FOR_EACH(MP_TABLE_ENTRY, __VA_ARGS__)}

// ---- How the macro above works ----

// Calls F(name, count, text of the count, axes, ...) for an entry.
#define MP_WITH_TABLE(F, name, ...) \
  MP_CALL(F, MP_IF_PARENTHESISED(name, MP_TABLE_ARRAY, MP_TABLE_ALONE), __VA_ARGS__)
#define MP_CALL(F, ...) F(__VA_ARGS__)
#define MP_UNPACK(...) __VA_ARGS__
#define MP_TABLE_ARRAY(name, count) name, count, #count
#define MP_TABLE_ALONE(name) name, 0, ""
#define MP_FOR_TABLE(...) MP_WITH_TABLE(__VA_ARGS__)

#define MP_TABLE_INDEX(entry) MP_FOR_TABLE(MP_TABLE_INDEX_OF, MP_UNPACK entry)
#define MP_TABLE_INDEX_OF(name, count, ...) name, mp_last_##name = name + (count) - ((count) > 0),
#define MP_TABLE_NAME(entry) MP_FOR_TABLE(MP_TABLE_NAME_OF, MP_UNPACK entry)
#define MP_TABLE_NAME_OF(name, count, count_name, axes, value, help, ...)                          \
  static_assert(mp::detail::entry_count(axes) <= MP_MAX_AXES,                                      \
                "the table " #name " names more than four axes, and a table has one to four");     \
  static_assert(mp::detail::TableRules(axes __VA_OPT__(, ) __VA_ARGS__).are_valid,                 \
                "a rule of the table " #name " names an axis that it lacks, or has a bad period"); \
  static constexpr mp::TableName<static_cast<int>(MpTableIndex::name),                             \
                                 mp::detail::entry_count(axes), mp::detail::time_axis(axes),       \
                                 mp::detail::TableRules(axes __VA_OPT__(, ) __VA_ARGS__).flags,    \
                                 count>                                                            \
      name{};
#define MP_TABLE_ENTRY(entry) MP_FOR_TABLE(MP_TABLE_ENTRY_OF, MP_UNPACK entry)
#define MP_TABLE_ENTRY_OF(name, count, count_name, axes, value, help, ...) \
  {{#name, help, axes, mp::detail::entry_count(axes), value},              \
   mp::detail::TableRules(axes __VA_OPT__(, ) __VA_ARGS__),                \
   count,                                                                  \
   count_name},
