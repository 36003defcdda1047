// One observation of a bootstrap particle filter (Gordon, Salmond and Smith, 1993), for an island
// whose first scratch row holds its particles' log-likelihoods. It records what the weights show,
// and then resamples systematically (Kitagawa, 1996).
#pragma once

#include <manypaths/abi.h>

#include <manypaths/random/counters.hpp>

#include "device/team.hpp"

namespace manypaths {

// A filter's record has these numbers for each observation. Each column then has its mean, its
// variance and its quantiles.
namespace filter_record {
inline constexpr std::size_t log_likelihood = 0;
inline constexpr std::size_t effective_size = 1;
inline constexpr std::size_t lost = 2;  // particles that failed, or had no log-likelihood
inline constexpr std::size_t columns = 3;
}  // namespace filter_record

struct Resampling {
  static constexpr std::size_t scratch_rows = 3;

  double* records;  // [island][scenario][time][width]
  std::uint64_t times;
  std::uint64_t width;
  std::uint64_t time;
  bool is_blank;  // whether all of the observation is missing
  const double* const* columns;
  std::uint64_t column_count;
  const double* levels;  // of the quantiles
  std::uint64_t level_count;
  std::uint64_t state_rows;
  std::uint64_t output_rows;  // that go with a particle, as those of one that has stopped must

  MP_FN void operator()(const auto& team, const mp_job& job, const Island& island) const {
    const std::uint32_t count = island.size;
    double* const record = records + (island.place * times + time) * width;
    double* const shares = island.row(0);  // of the largest weight, and at first the logarithms
    auto* const weights = island.row<std::int64_t>(1);
    auto* const sums = island.row<std::int64_t>(2);
    const std::uint8_t* const status = job.status + island.entry;
    const bool had_collapsed = time > 0 && (record - width)[filter_record::effective_size] == 0;

    if (is_blank) {
      team.each(count, [&](std::uint32_t i) {
        shares[i] = mp::is_nan(shares[i]) && status[i] != MP_FAILED ? 0 : shares[i];
      });
    }
    const std::int64_t lost =
        total(team, count, [&](std::uint32_t i) { return shares[i] < mp::infinity ? 0 : 1; });
    const auto log_weight = [&](std::uint32_t i) {
      return shares[i] < mp::infinity ? shares[i] : -mp::infinity;
    };
    const double top = from_order_key(
        greatest(team, count, [&](std::uint32_t i) { return order_key(log_weight(i)); }));
    team.once([&] { record[filter_record::lost] = had_collapsed ? 0 : lost; });
    if (top == -mp::infinity) {
      collapse(team, job, island, record);
      return;
    }

    team.each(count, [&](std::uint32_t i) { shares[i] = mp::exp(log_weight(i) - top); });
    const double sum = team.sum(count, [&](std::size_t i) { return shares[i]; });
    const double squares = team.sum(count, [&](std::size_t i) { return shares[i] * shares[i]; });
    team.once([&] {
      record[filter_record::log_likelihood] = top + mp::log(sum / count);
      record[filter_record::effective_size] = sum * sum / squares;
    });

    // The integer weights add up to about 2^52, so a double holds each of their sums.
    const double unit = 0x1p52 / sum;
    const std::int64_t all = team.scan(
        count,
        [&](std::uint32_t i) { return weights[i] = static_cast<std::int64_t>(shares[i] * unit); },
        sums);
    for (std::uint64_t column = 0; column < column_count; ++column) {
      describe(team, island, columns[column] + island.entry,
               record + filter_record::columns + column * (2 + level_count));
    }
    choose_ancestors(team, job, island, all);
    copy_ancestors(team, job, island);
  }

 private:
  // No particle is left, so all of them fail, and take no further step.
  MP_FN void collapse(const auto& team, const mp_job& job, const Island& island,
                      double* record) const {
    team.once([&] {
      record[filter_record::log_likelihood] = -mp::infinity;
      record[filter_record::effective_size] = 0;
      for (std::uint64_t i = filter_record::columns; i < width; ++i) {
        record[i] = mp::not_a_number();
      }
    });
    team.each(island.size, [&](std::uint32_t i) {
      job.status[island.entry + i] = MP_FAILED;
      for (std::uint64_t row = 0; row < state_rows; ++row) {
        job.state[row * job.stride + island.entry + i] = mp::not_a_number();
      }
    });
  }

  // The weighted mean, variance and quantiles of a column's finite values.
  MP_FN void describe(const auto& team, const Island& island, const double* values,
                      double* found) const {
    const double* const shares = island.row(0);
    const auto weighted_sum = [&](const auto& term) {
      return team.sum(island.size, [&](std::size_t i) {
        const double weighted = shares[i] * term(values[i]);
        return ((values[i] * 0 == 0) & (shares[i] > 0)) ? weighted : 0;
      });
    };
    const double mass = weighted_sum([](double /*x*/) { return 1; });
    const double mean = weighted_sum([](double x) { return x; }) / mass;
    const double variance = weighted_sum([&](double x) { return (x - mean) * (x - mean); }) / mass;
    team.once([&] {
      found[0] = mp::is_finite(mean) ? mean : mp::not_a_number();
      found[1] = mp::is_finite(variance) ? variance : mp::not_a_number();
    });
    if (level_count == 0) {
      return;
    }
    const auto* const weights = island.row<std::int64_t>(1);
    const auto value = [&](std::uint32_t i) { return values[i]; };
    const auto weight = [&](std::uint32_t i) {
      const std::int64_t own = weights[i];
      return values[i] * 0 == 0 ? own : 0;
    };
    const auto all = static_cast<double>(total(team, island.size, weight));
    for (std::uint64_t level = 0; level < level_count; ++level) {
      const auto wanted = static_cast<std::int64_t>(mp::max(-mp::floor(-levels[level] * all), 1));
      const double quantile = all > 0 ? weighted_quantile(team, island.size, value, weight, wanted)
                                      : mp::not_a_number();
      team.once([&] { found[2 + level] = quantile; });
    }
  }

  // Particle j descends from the one whose weight covers the point (j + u) / count of all weight.
  // The ancestors take the place of the weights.
  MP_FN void choose_ancestors(const auto& team, const mp_job& job, const Island& island,
                              std::int64_t all) const {
    const auto* const sums = island.row<std::int64_t>(2);
    const double offset = mp::uniform_from_word(
        mp::Philox(job.seed)(mp::counter(island.first_path, mp::Purpose::resampling, time))
            .word[0]);
    const double spacing = static_cast<double>(all) / island.size;
    std::uint32_t ancestor = 0;
    team.each(island.size, [&](std::uint32_t j) {
      const auto point = static_cast<std::int64_t>((j + offset) * spacing);
      const auto passes = [&](std::uint32_t more) {
        return ancestor + more < island.size && sums[ancestor + more - 1] <= point &&
               sums[ancestor + more - 1] < all;
      };
      std::uint32_t leap = 1;
      for (; passes(leap); leap *= 2) {
        ancestor += leap;
      }
      for (leap /= 2; leap > 0; leap /= 2) {
        ancestor += passes(leap) ? leap : 0;
      }
      island.row<std::int64_t>(1)[j] = ancestor;
    });
  }

  MP_FN void copy_ancestors(const auto& team, const mp_job& job, const Island& island) const {
    const auto* const ancestors = island.row<std::int64_t>(1);
    const auto copy = [&](auto* values, auto* spare) {
      values += island.entry;
      team.each(island.size, [&](std::uint32_t i) { spare[i] = values[ancestors[i]]; });
      team.each(island.size, [&](std::uint32_t i) { values[i] = spare[i]; });
    };
    for (std::uint64_t row = 0; row < state_rows; ++row) {
      copy(job.state + row * job.stride, island.row(0));
    }
    for (std::uint64_t row = 0; row < output_rows; ++row) {
      copy(job.outputs + row * job.stride, island.row(0));
    }
    copy(job.status, island.row<std::int64_t>(2));
    copy(job.steps_taken, island.row<std::int64_t>(2));
  }
};

}  // namespace manypaths
