#include "model/parameter_table.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "core/text.hpp"

namespace manypaths {
namespace {

// A correlation matrix keeps its diagonal, and stays symmetric.
std::vector<std::size_t> offsets_of(const std::string& name, const Field& field,
                                    bool is_correlation, const AxisLengths& lengths) {
  std::vector<std::size_t> offsets;
  for (const Element& element : elements(field, lengths)) {
    const std::size_t row = (element.offset - field.offset) / field.extents[1];
    const std::size_t column = (element.offset - field.offset) % field.extents[1];
    if ((name == field.name || name == element.name) && !(is_correlation && row == column)) {
      offsets.push_back(element.offset);
      if (is_correlation && name != field.name) {
        offsets.push_back(field.offset + column * field.extents[1] + row);
      }
    }
  }
  return offsets;
}

bool share_any(const std::vector<std::size_t>& a, const std::vector<std::size_t>& b) {
  return std::ranges::find_first_of(a, b) != a.end();
}

}  // namespace

std::vector<double> ParameterTable::column(std::size_t name) const {
  std::vector<double> found(rows);
  for (std::size_t index = 0; index < rows; ++index) {
    found[index] = row(index)[name];
  }
  return found;
}

std::vector<std::string> variable_names(const Plugin& plugin, const AxisLengths& lengths) {
  std::vector<std::string> names;
  for (const Field& field : plugin.parameters()) {
    names.push_back(field.name);
    for (const Element& element :
         field.rank > 0 ? elements(field, lengths) : std::vector<Element>{}) {
      names.push_back(element.name);
    }
  }
  return names;
}

ParameterTable combine(const ParameterTable& slow, const ParameterTable& fast) {
  ParameterTable both{slow.names, {}, slow.rows * fast.rows, {}, "--sweep", {}};
  both.names.insert(both.names.end(), fast.names.begin(), fast.names.end());
  for (std::size_t row = 0; row < both.rows; ++row) {
    std::ranges::copy(slow.row(row / fast.rows), std::back_inserter(both.values));
    std::ranges::copy(fast.row(row % fast.rows), std::back_inserter(both.values));
    if (!slow.labels.empty()) {
      both.labels.push_back(slow.labels[row / fast.rows]);
    } else if (!fast.labels.empty()) {
      both.labels.push_back(fast.labels[row % fast.rows]);
    }
  }
  return both;
}

Varier::Varier(const Plugin& plugin, const AxisLengths& lengths, const ParameterTable& variation)
    : variation_(variation) {
  for (const std::string& name : variation.names) {
    const std::string_view field_name = field_name_of(name);
    const auto field = std::ranges::find(plugin.parameters(), field_name, &Field::name);
    const mp_parameter* rule = plugin.table().parameters + (field - plugin.parameters().begin());
    std::vector<std::size_t> offsets;
    if (field != plugin.parameters().end()) {
      offsets = offsets_of(name, *field, (rule->rules & MP_RULE_CORRELATION) != 0, lengths);
    }
    if (offsets.empty()) {
      refuse_unknown_parameter(plugin, name, variation.origin);
    }
    if (std::ranges::any_of(offsets_,
                            [&](const auto& earlier) { return share_any(earlier, offsets); })) {
      refuse("{}: {} is varied twice", variation.origin, name);
    }
    for (std::size_t row = 0; row < variation.rows; ++row) {
      if (const double value = variation.row(row)[offsets_.size()]; !obeys(value, *rule)) {
        refuse("{}: {} is {}, but must be {}", variation.place(row), name, value,
               describe_rule(*rule));
      }
    }
    offsets_.push_back(std::move(offsets));
  }
}

void Varier::apply(std::size_t row, Parameters& parameters) const {
  for (std::size_t name = 0; name < offsets_.size(); ++name) {
    for (const std::size_t offset : offsets_[name]) {
      parameters.values[offset] = variation_.row(row)[name];
    }
  }
}

std::string Varier::overlap(const Varier& other) const {
  for (std::size_t name = 0; name < offsets_.size(); ++name) {
    if (std::ranges::any_of(other.offsets_, [&](const auto& theirs) {
          return share_any(theirs, offsets_[name]);
        })) {
      return variation_.names[name];
    }
  }
  return "";
}

}  // namespace manypaths
