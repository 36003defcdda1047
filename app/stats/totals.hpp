// All that is known of a set of finished paths. Totals add up to the same bits in any order, so it
// does not matter who computed what, or when.
#pragma once

#include <vector>

#include "core/range.hpp"
#include "stats/moments.hpp"
#include "stats/path_checksums.hpp"
#include "stats/path_counts.hpp"
#include "stats/score_sums.hpp"

namespace manypaths {

// A node of the reduction's tree: an aligned power of two of whole leaves, or the run's short last
// leaf.
struct Subtree {
  Range paths;
  std::vector<Moments> moments;  // one a series

  static auto fields(auto& self) { return std::tie(self.paths, self.moments); }
};

// The fewest subtrees that make up these paths, which start at a leaf of `leaf` paths.
std::vector<Range> subtrees_of(Range paths, std::uint64_t leaf);

struct IslandRecord {
  std::uint64_t number = 0;
  std::vector<double> values;  // [scenario][Method::record_width]

  static auto fields(auto& self) { return std::tie(self.number, self.values); }
};

struct Totals {
  std::vector<Subtree> subtrees;        // in order
  std::vector<PathCounts> path_counts;  // one a scenario
  std::vector<FailedPath> first_failures;
  std::vector<std::uint64_t> running;  // [scenario][time], if a model that stops is observed
  std::vector<std::uint64_t> cells;    // [slot][SeriesLayout::slot_cells()]
  std::vector<Moments> first_leaf;     // [scenario][column], for a check that needs no stored paths
  std::uint64_t state_checksum = 0;    // does not depend on the order of the paths
  PathChecksums checksums;
  ScoreSums scores;
  std::vector<IslandRecord> islands;       // in order
  std::vector<std::uint64_t> record_rows;  // [record][scenario]

  // The two must not share a path.
  void add(Totals more, std::uint64_t leaf);

  // Undoes the adding of the last subtree, whose own totals these are.
  void take_back(const Totals& last);

  // Returns the roots of the tree over all the paths, which must have no gap.
  [[nodiscard]] std::vector<Moments> roots() const;

  // The parts of `wanted` that are not done.
  [[nodiscard]] std::vector<Range> gaps(Range wanted) const;

  [[nodiscard]] std::uint64_t paths() const;
  [[nodiscard]] std::uint64_t end() const {
    return subtrees.empty() ? 0 : subtrees.back().paths.end();
  }
  [[nodiscard]] std::uint64_t path_steps() const;
  [[nodiscard]] bool has_checksums() const { return checksums.paths == paths(); }

  static auto fields(auto& self) {
    return std::tie(self.subtrees, self.path_counts, self.first_failures, self.running, self.cells,
                    self.first_leaf, self.state_checksum, self.checksums, self.scores, self.islands,
                    self.record_rows);
  }
};

}  // namespace manypaths
