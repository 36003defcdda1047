#include "plugin/design.hpp"

#include <algorithm>

#include "core/numbers.hpp"
#include "stats/moments.hpp"

namespace manypaths {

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
