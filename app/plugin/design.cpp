#include "plugin/design.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"
#include "plugin/fields.hpp"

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
  std::vector<std::string> parts;
  for (const auto& [used, name] : {std::pair(generator == Generator::sobol, "sobol"),
                                   {estimator.antithetic, "antithetic"},
                                   {!estimator.controls.empty(), "control"}}) {
    parts.insert(parts.end(), used ? 1 : 0, name);
  }
  return parts.empty() ? "plain" : join(parts, "+");
}

std::vector<std::string> Design::column_names() const {
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), &Column::name);
  return names;
}

std::vector<std::string> Design::observed_names() const {
  std::vector<std::string> names;
  for (const Column& column : columns) {
    names.insert(names.end(), column.observed ? 1 : 0, column.name);
  }
  return names;
}

std::uint64_t Design::leaf() const {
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

std::uint64_t Design::step_at(std::size_t time) const {
  return std::clamp((first_step / observe_every + time) * observe_every, first_step, last_step());
}

std::size_t Design::time_index(std::uint64_t step) const {
  return step <= first_step ? 0 : divide_up(step, observe_every) - first_step / observe_every;
}

}  // namespace manypaths
