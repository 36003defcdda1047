// Answers requests for a sampler's values, with the bits of its own loop; see requests.hpp.
#pragma once

#include <manypaths/detail/cpu/requests.hpp>
#include <manypaths/random/discrete.hpp>

namespace mp::detail {

// Some lanes' requests, moved together so that they fill whole vectors.
template <class Sampler>
class SamplerBatch {
 public:
  SamplerBatch(Requests& requests, LaneSet set) : requests_(requests) {
    streams_.shared = requests.streams.shared;
    const auto take = [&](int lane, int to) {
      lane_[to] = lane;
      a_[to] = requests.arguments[0][lane];
      b_[to] = requests.arguments[1][lane];
      positions_[to] = requests.pairs_drawn[lane] + requests.pairs_served[lane];
      streams_.copy_lane(requests.streams, lane, to);
    };
    // The lanes beyond the count need numbers too.
    in_all_lanes([&](int lane) { take(lane, lane); });
    if (set == all_lanes) {
      count_ = lanes;
    } else {
      for_each_lane(set, [&](int lane) { take(lane, count_++); });
    }
  }

  // Makes one attempt for each request.
  void attempt() {
    constexpr bool is_gamma = std::is_same_v<Sampler, Gamma>;
    const bool shrinks = is_gamma && is_any([&](int i) { return a_[i] < 1; });
    streams_.read(count_, positions_, Sampler::max_pairs + (shrinks ? 1 : 0), pairs_);
    // Gamma's test is in floats, of which a vector holds twice as many.
    constexpr int group = is_gamma ? 2 * group_lanes : group_lanes;
    if (shrinks) {
      in_first_lanes<group>(count_, [&](int i) {
        attempt_one(i);
        shrink_one(i);
      });
    } else {
      in_first_lanes<group>(count_, [&](int i) { attempt_one(i); });
    }
  }

  // Runs search_count's first try for each request. One that needs a second is marked as unsure.
  void search() {
    constexpr int counts_at_once = 4;
    constexpr int max_count = 48;
    streams_.read(count_, positions_, 1, pairs_);
    Searches all;
    in_first_lanes(count_, [&](int i) { begin_search(all, i); });
    for (int k = 0; k < max_count && is_any([&](int i) { return all.going[i] != 0; });
         k += counts_at_once) {
      const double first = k;
      in_first_lanes(count_, [&](int i) { go_on_searching<counts_at_once>(all, i, first); });
    }
    in_first_lanes(count_, [&](int i) {
      verdict_[i] = pick(value_[i] <= all.most[i], 1 - all.going[i], 0);
      value_[i] = Sampler::from_count(value_[i], a_[i], b_[i]);
      taken_[i] = verdict_[i] != 0 ? 1 : 0;
    });
  }

  // Stores the answers, and returns the lanes whose attempts were rejected. Adds to `unsure` the
  // lanes that only the scalar sampler can decide, which take nothing from their streams.
  LaneSet hand_back(LaneSet& unsure) const {
    double* answers = requests_.answers[requests_.round];
    if (count_ == lanes) {
      std::memcpy(answers, value_, sizeof value_);
      in_all_lanes([&](int lane) { requests_.pairs_served[lane] += taken_[lane]; });
      unsure |= lanes_where([&](int lane) { return verdict_[lane] == 0; });
      return lanes_where([&](int lane) { return verdict_[lane] < 0; });
    }
    LaneSet again = 0;
    MP_KEEP_CPU_LOOP
    for (int i = 0; i < count_; ++i) {
      const std::int64_t lane = lane_[i];
      answers[lane] = value_[i];
      requests_.pairs_served[lane] += taken_[i];
      again |= static_cast<LaneSet>(verdict_[i] < 0) << lane;
      unsure |= static_cast<LaneSet>(verdict_[i] == 0) << lane;
    }
    return again;
  }

 private:
  struct Searches {
    alignas(64) double rest[lanes];
    double mass[lanes];
    double base[lanes];
    double slope[lanes];
    double most[lanes];
    double going[lanes]{};  // 1 or 0
  };

  void attempt_one(int i) {
    static_assert(Sampler::max_pairs <= 2);
    GivenPairs source{pairs_[0][i], pairs_[1][i]};
    const Attempt tried = Sampler::attempt(source, a_[i], b_[i]);
    value_[i] = tried.value;
    verdict_[i] = tried.verdict;
    taken_[i] = tried.verdict != 0 ? source.taken : 0;
  }

  void shrink_one(int i) {
    GivenPairs source{pairs_[2][i]};
    const double shrunk =
        value_[i] * Gamma::shrinkage(fine_uniform(source), Gamma::divisor_of(a_[i]));
    const bool is_wanted = pick(verdict_[i] > 0, a_[i], 1) < 1;
    value_[i] = pick(is_wanted, shrunk, value_[i]);
    taken_[i] += is_wanted ? source.taken : 0;
  }

  void begin_search(Searches& all, int i) {
    GivenPairs source{pairs_[0][i]};
    const Search search = Sampler::search(a_[i], b_[i]);
    all.rest[i] = fine_uniform(source);
    all.mass[i] = search.mass;
    all.base[i] = search.base;
    all.slope[i] = search.slope;
    all.most[i] = search.most;
    all.going[i] = 1;
    value_[i] = 0;
  }

  template <int Counts>
  void go_on_searching(Searches& all, int i, double first) {
    Search search{all.mass[i], all.base[i], all.slope[i], 0};
    double rest = all.rest[i];
    double going = all.going[i];
    double count = value_[i];
    MP_UNROLL
    for (int k = 0; k < Counts; ++k) {
      going = pick(rest <= search.mass, 0, going);
      count += going;
      search.pass(first + k, rest);
    }
    all.mass[i] = search.mass;
    all.rest[i] = rest;
    all.going[i] = going;
    value_[i] = count;
  }

  [[nodiscard]] bool is_any(const auto& holds) const {
    return lanes_where(holds) << (lanes - count_) != 0;
  }

  LaneStreams streams_;
  alignas(64) std::uint64_t pairs_[5][lanes];
  std::int64_t positions_[lanes];
  std::int64_t lane_[lanes];
  double a_[lanes];
  double b_[lanes];
  double value_[lanes];
  double verdict_[lanes];
  std::int64_t taken_[lanes];
  Requests& requests_;
  int count_ = 0;
};

// Answers one lane with the scalar sampler. If that fails, it returns false and gives a likely
// value.
template <class Sampler>
bool serve_one(Requests& requests, int lane) {
  const double a = requests.arguments[0][lane];
  const double b = requests.arguments[1][lane];
  const std::int64_t first = requests.pairs_drawn[lane] + requests.pairs_served[lane];
  Source source(requests.streams.stream_of(lane, static_cast<std::uint32_t>(first)));
  const double value = Sampler::draw(source, a, b);
  requests.answers[requests.round][lane] = source.failed() ? Sampler::likely(a, b) : value;
  requests.pairs_served[lane] += source.failed() ? 0 : source.position() - first;
  return !source.failed();
}

template <class Sampler>
LaneSet serve_sampler(Requests& requests, LaneSet set, int /*table*/) {
  // What the step draws after a sampler lies further on in the stream.
  overwrite(set, requests.pairs_supplied, [&](int lane) { return requests.pairs_drawn[lane]; });
  LaneSet unsure = 0;
  if constexpr (Sampler::counts) {
    const LaneSet searching =
        set & lanes_where([&](int lane) {
          return Sampler::searches(requests.arguments[0][lane], requests.arguments[1][lane]);
        });
    if (searching != 0) {
      SamplerBatch<Sampler> batch(requests, searching);
      batch.search();
      batch.hand_back(unsure);
      set &= ~searching;
    }
  }
  // A batch of so few lanes would take longer than their scalar draws.
  constexpr int few_lanes = 2;
  for (int tries = 0; tries < max_tries && std::popcount(set) > few_lanes; ++tries) {
    SamplerBatch<Sampler> batch(requests, set);
    batch.attempt();
    set = batch.hand_back(unsure);
  }
  LaneSet unanswered = 0;
  for_each_lane(unsure | set, [&](int lane) {
    unanswered |= static_cast<LaneSet>(!serve_one<Sampler>(requests, lane)) << lane;
  });
  return unanswered;
}

}  // namespace mp::detail
