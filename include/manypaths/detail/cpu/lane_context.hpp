// A step's context in the vector loop, where nothing may loop or write to a shared place.
#pragma once

#include <manypaths/detail/cpu/field_server.hpp>
#include <manypaths/detail/cpu/lane_scores.hpp>
#include <manypaths/detail/cpu/lookup.hpp>
#include <manypaths/detail/cpu/sampler_server.hpp>

namespace mp::detail {

template <class Model, class Target>
class LaneDraws;

template <class Model, class Target>
struct LaneLookup : VectorLookup<Model> {
  using FieldReader = LaneDraws<Model, Target>;
};

template <class Model, class Target>
using LaneBase = DrawContext<Position<SettingsOf<Model>, LaneLookup<Model, Target>>,
                             Traits<Model>::on_demand, Generators::both>;

struct LaneOpening {
  const Requests* requests;
  int lane;
};

// Target::serve<server> is that server, compiled for the loop's vectors.
template <class Model, class Target>
class LaneDraws : public LaneBase<Model, Target> {
  using Base = LaneBase<Model, Target>;

 public:
  LaneDraws(const auto& position, Purpose purpose, LaneOpening opening)
      : Base(position, purpose, [](Stream& /*stream*/) {}),
        requests_(*opening.requests, opening.lane) {}

  // A copy's requests and scores would be lost, so a lane that copies its context steps alone.
  LaneDraws(const LaneDraws& other) : Base(other), requests_(other.requests_) {
    other.requests_.ask_to_step_alone();  // NOLINT(bugprone-copy-constructor-mutates-argument)
  }
  LaneDraws& operator=(const LaneDraws&) = delete;
  ~LaneDraws() = default;

  void report(Requests& all, typename LaneScores<Model>::All& scores, int lane, int status) const {
    if constexpr (HasTallies<Model>) {
      scores_.report(scores, lane);
      if (scores_.has_overflowed()) {
        requests_.ask_to_step_alone();
      }
    }
    // A failure changes the draws after it, which scores and rows may show.
    if ((HasTallies<Model> || HasRecords<Model>) && status == MP_FAILED) {
      requests_.ask_to_step_alone();
    }
    requests_.report(all, lane);
  }

  template <std::uint32_t Rules, int Axes>
  [[nodiscard]] double read_from_grid(const mp_grid& grid, int slot,
                                      const GridPoint<double, Axes>& point) const {
    return requests_.request(Target::template serve<serve_field<Rules, Axes>>, slot, grid.likely,
                             point.at[0], Axes > 1 ? point.at[1 % Axes] : 0,
                             Axes > 2 ? point.at[2 % Axes] : 0, Axes > 3 ? point.at[3 % Axes] : 0);
  }

  template <std::uint32_t Rules>
  [[nodiscard]] auto read_from_grid(const mp_grid& grid, int /*slot*/,
                                    const auto& point_with_slopes) const {
    return grid_value<Rules>(grid, point_with_slopes);
  }

  std::uint64_t bits() { return requests_.draw_pair(); }

  SourceFor<Generators::both>& source() {
    requests_.ask_to_step_alone();
    return Base::source();
  }

  template <class Number>
  [[nodiscard]] Number per_lane(Number x) const {
    const auto value = static_cast<double>(x);
    return __builtin_constant_p(value) != 0 ? x
                                            : Number(from_bits(to_bits(value) | requests_.zero()));
  }

  // For draws_zero. After a request, the next pair would have to be supplied anew.
  bool peeks_below(bool is_small, std::uint32_t limit) {
    has_counted_ = true;
    const std::uint64_t own_limit = is_small ? limit : 0;
    return requests_.take_if_below(requests_.requests() == 0 ? own_limit : 0);
  }

  // For draw_or_ask. A normal drawn after a count usually belongs to a rare jump, so it is
  // requested from a server rather than computed in every lane.
  template <class Sampler>
  double ask(double a, double b) {
    if constexpr (!requires { Sampler::max_pairs; }) {
      return Sampler::draw(*this, a, b);
    } else {
      if (std::is_same_v<Sampler, Normal> && !has_counted_) {
        return fine_normal(*this);
      }
      has_counted_ |= Sampler::counts;
      if (!Sampler::takes(a, b)) {
        return Sampler::without_draw(*this, a, b);
      }
      return requests_.request(Target::template serve<serve_sampler<Sampler>>, 0,
                               Sampler::likely(a, b), a, b);
    }
  }

  template <int Index, int Axes, class... Numbers>
  void tally(TallyName<Index, Axes> /*name*/, Numbers... numbers) const {
    if constexpr (scores_tallies && sizeof...(numbers) == Axes + 1) {
      scores_.add(Index, value_of(static_cast<InDoubles<Numbers>>(numbers))...);
    }
  }

  // Any pass may be taken again, so a row is written only by a lane that steps alone.
  template <int Index, int Columns>
  void record(RecordName<Index, Columns> /*name*/, auto... /*numbers*/) const {
    if (this->settings().records.is_kept(Index)) {
      requests_.ask_to_step_alone();
    }
  }

 private:
  mutable LaneRequests requests_;
  mutable LaneScores<Model> scores_;
  bool has_counted_ = false;
};

}  // namespace mp::detail
