// Collects a model's declarations into the arrays of the plugin table.
#pragma once

#include <forward_list>
#include <manypaths/detail/model/traits.hpp>
#include <string>
#include <vector>

namespace mp::detail {

template <class Alone>
mp_field field_of(const char* declaration) {
  const auto member_of = [](Alone& alone) -> auto& {
    auto& [member] = alone;
    return member;
  };
  using Type = std::remove_reference_t<decltype(member_of(std::declval<Alone&>()))>;
  static_assert(std::rank_v<Type> <= 2, "a field is a number, an array or a matrix");
  constexpr std::uint32_t rank = std::rank_v<Type>;
  return {declaration,
          rank,
          {rank > 0 ? std::uint32_t{std::extent_v<Type, 0>} : 1,
           rank > 1 ? std::uint32_t{std::extent_v<Type, 1>} : 1}};
}

inline std::vector<double> default_values(double value) { return {value}; }
inline std::vector<double> default_values(OneElement one) { return {one.value}; }
inline std::vector<double> default_values(EqualShares /*unused*/) { return {}; }
template <std::size_t Count>
std::vector<double> default_values(const List<Count>& list) {
  return {list.values, list.values + Count};
}

template <class Model>
struct Description {
  Description() {
    Model::MpParameterAxes::mp_visit([&](const mp_axis& axis) { axes.push_back(axis); });
    Model::mp_visit_parameters([&](const char* declaration, auto* type, const auto&... details) {
      constexpr bool is_well_formed =
          requires { this->add_parameter(declaration, type, details...); };
      static_assert(
          is_well_formed,
          "write each parameter as (name, default, rule, help text), with a rule such as mp::any");
      if constexpr (is_well_formed) {
        add_parameter(declaration, type, details...);
      }
    });
    if constexpr (HasTables<Model>) {
      for (const TableDeclaration& declaration : Model::mp_tables) {
        add_tables(declaration);
      }
    }
    Model::mp_visit_state(collect_into(state));
    if constexpr (HasOutputs<Model>) {
      Model::mp_visit_outputs(collect_into(outputs));
    } else {
      outputs = state;
    }
    if constexpr (HasData<Model>) {
      Model::mp_visit_data(collect_into(data));
    }
    if constexpr (HasBasis<Model>) {
      Model::mp_visit_basis(collect_into(basis));
    }
  }

  template <class Alone>
  void add_parameter(const char* declaration, Alone* /*type*/, const auto& value, Rule rule,
                     const char* help) {
    const std::vector<double>& values = defaults.emplace_back(default_values(value));
    rule.flags |= std::is_same_v<decltype(value), const OneElement&> ? MP_RULE_ONE_ELEMENT : 0;
    parameters.push_back({field_of<Alone>(declaration), help, rule.min, rule.max, rule.flags,
                          static_cast<std::uint32_t>(values.size()), values.data()});
  }

  // An array of tables appears as its elements: volatility[0] and so on.
  void add_tables(const TableDeclaration& declaration) {
    for (int i = 0; i < declaration.slots(); ++i) {
      mp_table& table = tables.emplace_back(declaration.table);
      if (declaration.count > 0) {
        table.name =
            member_names.emplace_front(std::string(table.name) + "[" + std::to_string(i) + "]")
                .c_str();
      }
      mp_table_rules& rules = table_rules.emplace_back(mp_table_rules{
          declaration.rules.flags, static_cast<std::uint32_t>(i), declaration.count_name, {}});
      std::memcpy(rules.periods, declaration.rules.periods, sizeof rules.periods);
      table_units.push_back(declaration.rules.units);
    }
  }

  // A container appears as its members: queue.size and queue.items[8].
  auto collect_into(std::vector<mp_field>& fields) {
    return [this, &fields]<class Alone>(const char* declaration, Alone* /*type*/) {
      if constexpr (requires { Alone::mp_members; }) {
        for (mp_field member : Alone::mp_members) {
          member.declaration =
              member_names.emplace_front(std::string(declaration) + "." + member.declaration)
                  .c_str();
          fields.push_back(member);
        }
      } else {
        fields.push_back(field_of<Alone>(declaration));
      }
    };
  }

  std::forward_list<std::string> member_names;
  std::vector<mp_axis> axes;
  std::vector<std::vector<double>> defaults;
  std::vector<mp_parameter> parameters;
  std::vector<mp_table> tables;
  std::vector<mp_table_rules> table_rules;
  std::vector<mp_table_units> table_units;
  std::vector<mp_field> state;
  std::vector<mp_field> outputs;
  std::vector<mp_field> data;
  std::vector<mp_field> basis;
};

}  // namespace mp::detail
