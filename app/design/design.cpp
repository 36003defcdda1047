#include "design/design.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"
#include "model/fields.hpp"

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

std::string Design::estimator_name() const {
  const std::string sampling = sampling_name();
  if (controls.empty() && !is_multilevel()) {
    return sampling.empty() ? "plain" : sampling;
  }
  return sampling + (sampling.empty() ? "" : "+") + (is_multilevel() ? "multilevel" : "control");
}

std::optional<std::size_t> Design::weight_column() const {
  if (weight.empty()) {
    return std::nullopt;
  }
  const std::vector<std::size_t> named = select(columns, weight, "--weight");
  if (named.size() > 1) {
    refuse("--weight: {} has {}; name one", weight, counted(named.size(), "element"));
  }
  return named[0];
}

std::vector<std::string> Design::column_names() const {
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), &Column::name);
  return names;
}

std::vector<std::string> Design::observed_names() const {
  std::vector<std::string> names;
  for (const Column& column : columns) {
    if (column.observed) {
      names.push_back(column.name);
    }
  }
  return names;
}

std::uint64_t Design::leaf() const {
  if (islands > 0) {
    return paths / islands;
  }
  std::uint64_t count = replicates;
  while (count < leaf_paths) {
    count *= 2;
  }
  return count;
}

Range Design::window() const {
  const std::uint64_t leaves = divide_up(paths, leaf());
  const auto start = [&](std::uint64_t k) {
    return k == shards ? paths : leaf() * (k * (leaves / shards) + std::min(k, leaves % shards));
  };
  return {start(shard), start(shard + 1) - start(shard)};
}

std::vector<NodeSums> Design::node_sums() const {
  std::vector<NodeSums> all;
  std::size_t first_sum = tallies.empty() ? 0 : tallies.back().end_sum();
  for (const std::string& name : table_sensitivities) {
    const std::size_t table = std::ranges::find(tables, name, &NamedTable::name) - tables.begin();
    for (std::size_t column = 0; column < columns.size(); ++column) {
      const std::size_t nodes = tables[table].table.size();
      all.push_back({table, column, nodes, first_sum, node_quanta[all.size()]});
      first_sum += nodes + MP_EXTRA_SUMS;
    }
  }
  return all;
}

std::size_t Design::group_sums() const {
  if (const std::vector<NodeSums> all = node_sums(); !all.empty()) {
    return all.back().first_sum + all.back().nodes + MP_EXTRA_SUMS;
  }
  return tallies.empty() ? 0 : tallies.back().end_sum();
}

// Rows and initial states may come sorted, and dealing those out in turn would make the groups more
// alike than chance does. Blocks are the groups of their own paths.
mp_tallies Design::tally_grouping() const {
  const std::uint64_t consecutive = block_paths > 0 ? block_paths : unit();
  return {.meshes = nullptr,
          .words = nullptr,
          .path_mask = independent ? independent_path_step - 1 : ~std::uint64_t{0},
          .sums = static_cast<std::uint32_t>(group_sums()),
          .unit = static_cast<std::uint32_t>(std::min<std::uint64_t>(consecutive, ~0U)),
          .is_shuffled = block_paths == 0 && (path_parameters || initial_scenarios > 0),
          .is_exclusive = 0};
}

void Design::observe_nothing() {
  observe_every = kept_paths = 0;
  observed_steps.clear();
}

std::uint64_t Design::step_at(std::size_t time) const {
  if (observe_every == 0) {
    return observed_steps[time];
  }
  return std::clamp((first_step / observe_every + time) * observe_every, first_step, last_step());
}

std::size_t Design::time_index(std::uint64_t step) const {
  if (observe_every == 0) {
    return std::ranges::lower_bound(observed_steps, step) - observed_steps.begin();
  }
  return step <= first_step ? 0 : divide_up(step, observe_every) - first_step / observe_every;
}

}  // namespace manypaths
