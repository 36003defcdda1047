#include "stats/tally_sums.hpp"

#include "core/errors.hpp"

namespace manypaths {

TallySums read_tally_words(const Design& design, const std::uint64_t* words) {
  const std::size_t count = design.group_sums();
  const std::vector<NodeSums> of_nodes = design.node_sums();
  TallySums sums;
  sums.reserve(design.tally_sums());
  for (; sums.size() < design.tally_sums(); words += 2 * count) {
    for (const Mesh& mesh : design.tallies) {
      if (words[mesh.first_sum + mesh.cells() + MP_SUM_TOO_LARGE] != 0) {
        refuse(
            "the tally {0} would overflow: it takes weights below {1:.2g}, and sums below {2:.2g}; "
            "give the size of its weights as --tally-scale {0}=WEIGHT",
            mesh.name, 0x1p96 * mesh.quantum, 0x1p115 * mesh.quantum);
      }
    }
    for (const NodeSums& own : of_nodes) {
      if (words[own.first_sum + own.nodes + MP_SUM_TOO_LARGE] != 0) {
        refuse(
            "a derivative of {} by a node of {} is above {:.2g}, far beyond what the sizes of the "
            "two let one expect; the model may be chaotic",
            design.columns[own.column].name, design.tables[own.table].name, 0x1p96 * own.quantum);
      }
    }
    for (std::size_t i = 0; i < count; ++i) {
      sums.push_back({words[i], words[count + i]});
    }
  }
  return sums;
}

// The sum of all groups must fit too, so the limit lies well below that of a WideSum.
void add_tallies(TallySums& sums, TallySums more) {
  if (sums.empty()) {
    sums = std::move(more);
    return;
  }
  constexpr std::uint64_t limit = std::uint64_t{1} << 57;
  std::uint64_t beyond = 0;
  for (std::size_t i = 0; i < more.size(); ++i) {
    beyond |= ((sums[i] += more[i]).high + limit) / (2 * limit);
  }
  if (beyond != 0) {
    refuse("a tally would overflow; give the size of its weights with --tally-scale");
  }
}

}  // namespace manypaths
