// The vector loop buffers a step's scores. They reach the tallies only after the step's last pass.
#pragma once

#include <algorithm>
#include <manypaths/detail/cpu/lanes.hpp>
#include <manypaths/detail/model/traits.hpp>

namespace mp::detail {

// One lane's scores, in registers. A new score is put first, so that every index is a constant.
template <class Model>
class LaneScores {
 public:
  static constexpr int max_axes = [] {
    int most = 0;
    if constexpr (HasTallies<Model>) {
      for (int tally = 0; tally < tally_count<Model>; ++tally) {
        most = std::max(most, static_cast<int>(Model::mp_tally_entries[tally].rank));
      }
    }
    return most;
  }();
  static constexpr int numbers = max_axes + 2;  // the tally, the point and the weight
  static constexpr int capacity = HasTallies<Model> ? 24 / numbers : 1;

  // The scores of all lanes of a tile.
  struct All {
    alignas(64) double scores[capacity * numbers][lanes];
    std::int64_t count[lanes];
  };

  LaneScores() { clear<capacity * numbers - 1>(); }  // NOLINT(*-member-init)

  void add(int tally, auto... given) {
    move_down<capacity * numbers - 1>();
    put<0>(tally, given...);
    ++count_;
  }

  [[nodiscard]] bool has_overflowed() const { return count_ > capacity; }

  void report(All& all, int lane) const {
    copy_out<capacity * numbers - 1>(all, lane);
    all.count[lane] = count_;
  }

  // `words` are those of the lane's path.
  static void add_to_tallies(const All& all, int lane, const SettingsOf<Model>& settings,
                             std::uint64_t* words) {
    for (int first = 0; first < all.count[lane] * numbers; first += numbers) {
      [&]<int... Tally>(std::integer_sequence<int, Tally...>) {
        ((tally_count<Model> == 1 || all.scores[first][lane] == Tally
              ? add_to<Tally>(&all.scores[first + 1], lane, settings, words)
              : void()),
         ...);
      }(std::make_integer_sequence<int, tally_count<Model>>{});
    }
  }

 private:
  // With loops here, g++ would leave the scores in memory for too long. An initialiser would stay
  // in a long step as a fill, which has no vector form.
  template <int Last>
  void clear() {
    scores_[Last] = 0;
    if constexpr (Last > 0) {
      clear<Last - 1>();
    }
  }

  template <int Last>
  void move_down() {
    if constexpr (Last >= numbers) {
      scores_[Last] = scores_[Last - numbers];
      move_down<Last - 1>();
    }
  }

  template <int First>
  void put(double number, auto... rest) {
    scores_[First] = number;
    if constexpr (sizeof...(rest) > 0) {
      put<First + 1>(rest...);
    }
  }

  template <int Last>
  void copy_out(All& all, int lane) const {
    all.scores[Last][lane] = scores_[Last];
    if constexpr (Last > 0) {
      copy_out<Last - 1>(all, lane);
    }
  }

  template <int Tally>
  static void add_to(const double (*rows)[lanes], int lane, const SettingsOf<Model>& settings,
                     std::uint64_t* words) {
    constexpr int axes = Model::mp_tally_entries[Tally].rank;
    double given[axes + 1];
    for (int i = 0; i <= axes; ++i) {
      given[i] = rows[i][lane];
    }
    settings.template tally<axes>(Tally, words, given);
  }

  double scores_[capacity * numbers];
  std::int64_t count_ = 0;
};

}  // namespace mp::detail
