#include "stats/series_plan.hpp"

#include <algorithm>

namespace manypaths {
namespace {

// Number `i` of the series of sample units that follow this one.
Series unit_series_of(Series series, std::size_t i, const BatchValues& batch) {
  const Design& design = batch.design;
  if (design.generator == Generator::sobol) {
    series.group = sobol_replicates;
    series.member = static_cast<std::int32_t>(i);
  } else if (design.block_paths > 0) {
    series.begin = std::max(i * design.block_paths, batch.position) - batch.position;
    series.end = std::max((i + 1) * design.block_paths, batch.position) - batch.position;
  } else {
    series.group = design.unit();
  }
  return series;
}

}  // namespace

SeriesPlan::SeriesPlan(const Design& design)
    : design_(design),
      times_(design.times()),
      scenarios_(design.scenarios.rows),
      unit_series_(design.generator == Generator::sobol ? sobol_replicates
                   : design.block_paths > 0             ? error_blocks
                   : design.unit() > 1                  ? 1
                                                        : 0) {
  for (std::size_t column = 0; column < design.columns.size(); ++column) {
    all_.push_back(column);
    if (design.columns[column].observed) {
      observed_.push_back(column);
    }
  }
  for (const Statistic* statistic : statistics_of(design)) {
    const Sums sums = statistic->sums(design);
    std::size_t& width = widths_[static_cast<std::size_t>(sums.site)];
    blocks_.push_back({statistic, sums, width, 1 + (sums.with_units ? unit_series_ : 0)});
    width += sums.count * blocks_.back().stride;
    pilot_ = std::max(pilot_, statistic->pilot());
    std::ranges::copy(statistic->pilot_levels(design), std::back_inserter(pilot_levels_));
  }
  starts_[1] = probes() * widths_[0];
  starts_[2] = starts_[1] + widths_[1];
  starts_[3] = starts_[2] + scenarios_ * widths_[2];
}

std::size_t SeriesPlan::index(const Statistic& statistic, std::size_t site, std::size_t i) const {
  const Block& block = *std::ranges::find(blocks_, &statistic, &Block::statistic);
  const auto kind = static_cast<std::size_t>(block.sums.site);
  return starts_[kind] + site * widths_[kind] + block.offset + i * block.stride;
}

std::optional<std::size_t> SeriesPlan::weight_probe(std::size_t of) const {
  const std::optional<std::size_t> column = design_.weight_column();
  if (!column) {
    return std::nullopt;
  }
  const std::size_t stage = std::min(times_, of / (scenarios_ * observed_.size()));
  const std::vector<std::size_t>& columns = columns_at(stage);
  return of - (of - probe(stage, 0, 0)) % columns.size() +
         (std::ranges::find(columns, *column) - columns.begin());
}

void SeriesPlan::add_site(Sums::Site kind, const BatchValues& batch, SumSite site,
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

void SeriesPlan::add_series(std::size_t stage, BatchValues batch,
                            std::vector<Series>& series) const {
  batch.grids = batch.grids.subspan(batch.grids.empty() ? 0 : probe(stage, 0, 0));
  std::size_t probes_so_far = 0;
  for (std::size_t scenario = 0; scenario < scenarios_; ++scenario) {
    for (const std::size_t column : columns_at(stage)) {
      add_site(Sums::Site::probe, batch, {scenario, column, probes_so_far++}, series);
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
