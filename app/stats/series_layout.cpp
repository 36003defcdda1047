#include "stats/series_layout.hpp"

#include <algorithm>

namespace manypaths {
namespace {

// Number `i` of the series of sample units that follow this one.
Series unit_series_of(Series series, std::size_t i, const BatchValues& batch) {
  const Plan& plan = batch.plan;
  if (plan.noise.generator == Generator::sobol) {
    series.group = sobol_replicates;
    series.member = static_cast<std::int32_t>(i);
  } else if (plan.sampling.block_paths > 0) {
    series.begin = std::max(i * plan.sampling.block_paths, batch.position) - batch.position;
    series.end = std::max((i + 1) * plan.sampling.block_paths, batch.position) - batch.position;
  } else {
    series.group = plan.unit();
  }
  return series;
}

}  // namespace

SeriesLayout::SeriesLayout(const Plan& plan)
    : plan_(plan),
      times_(plan.grid.times()),
      scenarios_(plan.scenarios()),
      unit_series_(plan.noise.generator == Generator::sobol ? sobol_replicates
                   : plan.sampling.block_paths > 0          ? error_blocks
                   : plan.unit() > 1                        ? 1
                                                            : 0) {
  for (std::size_t column = 0; column < plan.outputs.columns.size(); ++column) {
    all_.push_back(column);
    if (plan.outputs.columns[column].observed) {
      observed_.push_back(column);
    }
  }
  for (const Statistic* statistic : statistics_of(plan)) {
    const Sums sums = statistic->sums(plan);
    std::size_t& width = widths_[static_cast<std::size_t>(sums.site)];
    blocks_.push_back({statistic, sums, width, 1 + (sums.with_units ? unit_series_ : 0)});
    width += sums.count * blocks_.back().stride;
    pilot_ = std::max(pilot_, statistic->pilot());
    std::ranges::copy(statistic->pilot_probabilities(plan),
                      std::back_inserter(pilot_probabilities_));
  }
  starts_[1] = slots() * widths_[0];
  starts_[2] = starts_[1] + widths_[1];
  starts_[3] = starts_[2] + scenarios_ * widths_[2];
}

std::size_t SeriesLayout::index(const Statistic& statistic, std::size_t site, std::size_t i) const {
  const Block& block = *std::ranges::find(blocks_, &statistic, &Block::statistic);
  const auto kind = static_cast<std::size_t>(block.sums.site);
  return starts_[kind] + site * widths_[kind] + block.offset + i * block.stride;
}

std::optional<std::size_t> SeriesLayout::weight_slot(std::size_t of) const {
  const std::optional<std::size_t> column = plan_.outputs.weight_column();
  if (!column) {
    return std::nullopt;
  }
  const std::size_t stage = std::min(times_, of / (scenarios_ * observed_.size()));
  const std::vector<std::size_t>& columns = columns_at(stage);
  return of - (of - slot(stage, 0, 0)) % columns.size() +
         (std::ranges::find(columns, *column) - columns.begin());
}

std::vector<bool> SeriesLayout::shared_with(const SeriesLayout& smaller) const {
  std::vector<bool> is_shared(size());
  const std::array<std::size_t, 3> sites{slots(), 1, scenarios_};
  for (const Block& block : smaller.blocks_) {
    for (std::size_t site = 0; site < sites[static_cast<std::size_t>(block.sums.site)]; ++site) {
      std::fill_n(is_shared.begin() + index(*block.statistic, site),
                  block.sums.count * block.stride, true);
    }
  }
  return is_shared;
}

void SeriesLayout::add_site(Sums::Site kind, const BatchValues& batch, SumSite site,
                            std::vector<Series>& series) const {
  for (const Block& block : blocks_) {
    if (block.sums.site != kind) {
      continue;
    }
    for (const Series& one : block.statistic->series(batch, site)) {
      series.push_back(one);
      for (std::size_t i = 0; i + 1 < block.stride; ++i) {
        series.push_back(unit_series_of(one, i, batch));
      }
    }
  }
}

void SeriesLayout::add_series(std::size_t stage, BatchValues batch,
                              std::vector<Series>& series) const {
  batch.grids = batch.grids.subspan(batch.grids.empty() ? 0 : slot(stage, 0, 0));
  std::size_t slots_so_far = 0;
  for (std::size_t scenario = 0; scenario < scenarios_; ++scenario) {
    for (const std::size_t column : columns_at(stage)) {
      add_site(Sums::Site::slot, batch, {scenario, column, slots_so_far++}, series);
    }
  }
  if (stage == final_stage()) {
    add_site(Sums::Site::run, batch, {}, series);
    for (std::size_t scenario = 0; scenario < scenarios_; ++scenario) {
      add_site(Sums::Site::scenario, batch, {.scenario = scenario}, series);
    }
  }
}

}  // namespace manypaths
