#include "stats/score_sums.hpp"

#include "core/errors.hpp"

namespace manypaths {

ScoreSums read_score_words(const Plan& plan, const std::uint64_t* words) {
  const std::size_t count = plan.outputs.group_sums();
  ScoreSums sums;
  sums.reserve(plan.score_sums());
  for (; sums.size() < plan.score_sums(); words += 2 * count) {
    for (const ScoreRange& range : plan.outputs.score_ranges) {
      if (words[range.first_sum + range.cells + MP_SUM_TOO_LARGE] != 0) {
        refuse("{}", range.overflow);
      }
    }
    for (std::size_t i = 0; i < count; ++i) {
      sums.push_back({words[i], words[count + i]});
    }
  }
  return sums;
}

// The sum of all groups must fit too, so the limit lies well below that of a WideSum.
void add_scores(ScoreSums& sums, ScoreSums more) {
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
