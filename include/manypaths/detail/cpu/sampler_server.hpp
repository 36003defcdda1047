// Answers requests for a sampler's values, with the bits of its own loop; see requests.hpp.
#pragma once

#include <manypaths/detail/cpu/requests.hpp>
#include <manypaths/random/discrete.hpp>

namespace mp::detail {

// Some lanes' requests, moved together so that they fill whole vectors.
template <class Sampler>
class SamplerBatch {
 public:
  SamplerBatch(Requests& requests, LaneSet set, int pairs) : requests_(requests) {
    LaneStreams streams;
    streams.shared = requests.streams.shared;
    alignas(64) std::int64_t positions[lanes]{};
    const auto take = [&](int lane, int to) {
      lane_[to] = lane;
      a_[to] = requests.arguments[0][lane];
      b_[to] = requests.arguments[1][lane];
      positions[to] = requests.pairs_drawn[lane] + requests.pairs_served[lane];
      streams.copy_lane(requests.streams, lane, to);
    };
    // The lanes beyond the count need numbers too.
    in_all_lanes([&](int lane) { take(lane, lane); });
    if (set == all_lanes) {
      count_ = lanes;
    } else {
      for_each_lane(set, [&](int lane) { take(lane, count_++); });
    }
    streams.read(count_, positions, pairs, pairs_);
  }

  // Makes one attempt for each request.
  void attempt() {
    in_first_lanes(count_, [&](int i) { attempt_one(i); });
  }

  // Runs search_count's first try for each request. One that needs a second is marked as unsure.
  void search() {
    constexpr int counts_at_once = 4;
    constexpr int max_count = 48;
    Searches all;
    in_first_lanes(count_, [&](int i) { begin_search(all, i); });
    for (int k = 0; k < max_count && is_any_going(all); k += counts_at_once) {
      const double first = k;
      in_first_lanes(count_, [&](int i) { go_on_searching<counts_at_once>(all, i, first); });
    }
    in_first_lanes(count_, [&](int i) {
      verdict_[i] = pick(value_[i] <= all.most[i], 1 - all.going[i], 0);
      value_[i] = Sampler::from_count(value_[i], a_[i], b_[i]);
    });
  }

  // Stores the answers, and returns the lanes whose attempts were rejected. Adds to `unsure` the
  // lanes that only the scalar sampler can decide.
  LaneSet hand_back(LaneSet& unsure) const {
    LaneSet again = 0;
    double* answers = requests_.answers[requests_.round];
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
    static_assert(Sampler::max_pairs <= 3);
    GivenPairs source{pairs_[0][i], pairs_[1][i], pairs_[2][i]};
    const Attempt tried = Sampler::attempt(source, a_[i], b_[i]);
    value_[i] = tried.value;
    verdict_[i] = tried.verdict;
    taken_[i] = source.taken;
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
    taken_[i] = source.taken;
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

  [[nodiscard]] bool is_any_going(const Searches& all) const {
    return lanes_where([&](int i) { return all.going[i] != 0; }) << (lanes - count_) != 0;
  }

  alignas(64) std::uint64_t pairs_[5][lanes];
  std::int64_t lane_[lanes];
  double a_[lanes];
  double b_[lanes];
  double value_[lanes];
  double verdict_[lanes];
  std::int64_t taken_[lanes];
  Requests& requests_;
  int count_ = 0;
};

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
      SamplerBatch<Sampler> batch(requests, searching, 1);
      batch.search();
      batch.hand_back(unsure);
      set &= ~searching;
    }
  }
  for (int tries = 0; tries < max_tries && set != 0; ++tries) {
    SamplerBatch<Sampler> batch(requests, set, Sampler::max_pairs);
    batch.attempt();
    set = batch.hand_back(unsure);
  }
  for_each_lane(unsure | set, [&](int lane) {
    requests.answers[requests.round][lane] =
        Sampler::likely(requests.arguments[0][lane], requests.arguments[1][lane]);
  });
  return unsure | set;
}

}  // namespace mp::detail
