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
  if (controls.empty()) {
    return sampling.empty() ? "plain" : sampling;
  }
  return sampling.empty() ? "control" : sampling + "+control";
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
