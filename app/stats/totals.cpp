#include "stats/totals.hpp"

#include <algorithm>
#include <bit>

namespace manypaths {
namespace {

void merge_after(const std::vector<Moments>& earlier, std::vector<Moments>& later) {
  for (std::size_t i = 0; i < later.size(); ++i) {
    later[i] = merge(earlier[i], later[i]);
  }
}

bool are_siblings(Range left, Range right, std::uint64_t leaf) {
  return left.end() == right.first && left.count == right.count && left.count >= leaf &&
         left.first / left.count % 2 == 0;
}

void add_subtree(std::vector<Subtree>& subtrees, Subtree subtree, std::uint64_t leaf) {
  const auto first_of = [](const Subtree& other) { return other.paths.first; };
  auto at = std::ranges::upper_bound(subtrees, subtree.paths.first, {}, first_of);
  at = subtrees.insert(at, std::move(subtree));
  while (true) {
    if (at != subtrees.begin() && are_siblings(at[-1].paths, at->paths, leaf)) {
      --at;
    } else if (at + 1 == subtrees.end() || !are_siblings(at->paths, at[1].paths, leaf)) {
      return;
    }
    merge_after(at->moments, at[1].moments);
    at[1].paths = {at->paths.first, 2 * at->paths.count};
    at = subtrees.erase(at);
  }
}

template <class Item>
void add_each(std::vector<Item>& totals, std::vector<Item>& more) {
  if (totals.empty()) {
    totals.swap(more);
  }
  for (std::size_t i = 0; i < more.size(); ++i) {
    totals[i] += more[i];
  }
}

template <class Item>
void subtract_each(std::vector<Item>& totals, const std::vector<Item>& less) {
  for (std::size_t i = 0; i < less.size(); ++i) {
    totals[i] -= less[i];
  }
}

}  // namespace

std::vector<Range> subtrees_of(Range paths, std::uint64_t leaf) {
  std::vector<Range> subtrees;
  for (std::uint64_t first = paths.first; first < paths.end(); first = subtrees.back().end()) {
    const std::uint64_t fitting = std::bit_floor((paths.end() - first) / leaf);
    subtrees.push_back({first, fitting == 0 ? paths.end() - first
                                            : leaf << std::countr_zero((first / leaf) | fitting)});
  }
  return subtrees;
}

void Totals::add(Totals more, std::uint64_t leaf) {
  // Each shard has a first leaf of its own.
  if (!more.first_leaf.empty() &&
      (subtrees.empty() || more.subtrees[0].paths.first < subtrees[0].paths.first)) {
    first_leaf = std::move(more.first_leaf);
  }
  for (Subtree& subtree : more.subtrees) {
    add_subtree(subtrees, std::move(subtree), leaf);
  }
  add_each(path_counts, more.path_counts);
  add_each(running, more.running);
  add_each(cells, more.cells);
  add_each(record_rows, more.record_rows);
  add_scores(scores, std::move(more.scores));
  // The islands of a batch or of a shard are consecutive, so one insertion keeps all in order.
  if (!more.islands.empty()) {
    islands.insert(
        std::ranges::upper_bound(islands, more.islands[0].number, {}, &IslandRecord::number),
        std::move_iterator(more.islands.begin()), std::move_iterator(more.islands.end()));
  }
  state_checksum += more.state_checksum;
  checksums += more.checksums;

  std::ranges::copy(more.first_failures, std::back_inserter(first_failures));
  std::ranges::sort(first_failures, {}, [](const FailedPath& failure) {
    return std::pair(failure.position, failure.scenario);
  });
  first_failures.resize(std::min(first_failures.size(), named_failures));
}

void Totals::take_back(const Totals& last) {
  std::erase_if(first_failures, [&](const FailedPath& failure) {
    return failure.position >= subtrees.back().paths.first;
  });
  subtrees.pop_back();
  subtract_each(path_counts, last.path_counts);
  subtract_each(running, last.running);
  subtract_each(cells, last.cells);
  subtract_each(record_rows, last.record_rows);
  subtract_each(scores, last.scores);
  state_checksum -= last.state_checksum;
  checksums -= last.checksums;
  if (subtrees.empty()) {
    first_leaf.clear();
  }
}

std::vector<Moments> Totals::roots() const {
  std::vector<Moments> merged = subtrees.back().moments;
  for (auto subtree = subtrees.rbegin() + 1; subtree != subtrees.rend(); ++subtree) {
    merge_after(subtree->moments, merged);
  }
  return merged;
}

std::vector<Range> Totals::gaps(Range wanted) const {
  std::vector<Range> taken(subtrees.size());
  std::ranges::transform(subtrees, taken.begin(), &Subtree::paths);
  return gaps_between(taken, wanted);
}

std::uint64_t Totals::paths() const {
  std::uint64_t sum = 0;
  for (const Subtree& subtree : subtrees) {
    sum += subtree.paths.count;
  }
  return sum;
}

std::uint64_t Totals::path_steps() const {
  std::uint64_t sum = 0;
  for (const PathCounts& counts : path_counts) {
    sum += counts.path_steps;
  }
  return sum;
}

}  // namespace manypaths
