#include "plan/parts.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "core/text.hpp"

namespace manypaths {

std::vector<std::size_t> select(const std::vector<Column>& columns, const std::string& name,
                                const std::string& option) {
  std::vector<std::size_t> indices;
  std::vector<std::string> known;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const std::string& full = columns[i].name;
    if (full == name || full.starts_with(name + "[") || full.starts_with(name + ".")) {
      indices.push_back(i);
    }
    if (const std::string field(field_name_of(full)); std::ranges::count(known, field) == 0) {
      known.push_back(field);
    }
  }
  if (indices.empty()) {
    refuse("{}: there is no output {}; {}", option, quote(name), suggest(name, known));
  }
  return indices;
}

PlannedModel PlannedModel::of(const Plugin& plugin) {
  PlannedModel model{plugin.is_single() ? Precision::float32 : Precision::float64,
                     plugin.can_stop(),
                     plugin.table().normals_per_step + plugin.table().uniforms_per_step > 0 ||
                         plugin.draws_on_demand(),
                     {},
                     plugin.repeats_steps(),
                     plugin,
                     plugin.state()};
  std::ranges::transform(all_elements(plugin.state()), std::back_inserter(model.state_names),
                         &Element::name);
  return model;
}

std::optional<std::size_t> Outputs::weight_column() const {
  if (weight.empty()) {
    return std::nullopt;
  }
  const std::vector<std::size_t> named = select(columns, weight, "--weight");
  if (named.size() > 1) {
    refuse("--weight: {} has {}; name one", weight, counted(named.size(), "element"));
  }
  return named[0];
}

std::vector<std::string> Outputs::column_names() const {
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), &Column::name);
  return names;
}

std::vector<std::string> Outputs::observed_names() const {
  std::vector<std::string> names;
  for (const Column& column : columns) {
    if (column.observed) {
      names.push_back(column.name);
    }
  }
  return names;
}

std::uint64_t Sampling::leaf() const {
  if (islands > 0) {
    return paths / islands;
  }
  std::uint64_t count = replicates;
  while (count < leaf_paths) {
    count *= 2;
  }
  return count;
}

Range Sampling::window() const {
  const std::uint64_t leaves = divide_up(paths, leaf());
  const auto start = [&](std::uint64_t k) {
    return k == shards ? paths : leaf() * (k * (leaves / shards) + std::min(k, leaves % shards));
  };
  return {start(shard), start(shard + 1) - start(shard)};
}

}  // namespace manypaths
