#include "store/checkpoint.hpp"

#include <algorithm>
#include <bit>

#include "core/bytes.hpp"
#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"
#include "stats/estimates.hpp"
#include "stats/series_layout.hpp"
#include "store/checkpoint_record.hpp"

namespace manypaths {
namespace {

constexpr std::uint64_t max_number_bytes = 10;

std::uint64_t packed_bytes(std::uint64_t number) {
  return divide_up(std::bit_width(number | 1), 7);
}

std::size_t pilot_numbers(const Plan& plan, const SeriesLayout& layout) {
  return layout.pilot_probabilities().size() * (plan.outputs.weight.empty() ? 1 : 3);
}

// A histogram's cells add up to the paths, and take most room if they are equal.
std::uint64_t totals_bytes(const Plan& plan, std::uint64_t subtrees, bool with_grids) {
  const SeriesLayout layout(plan);
  const std::uint64_t scenarios = plan.scenarios();
  const std::uint64_t count = packed_bytes(plan.sampling.paths);
  const std::uint64_t moments = 2 * count + 6 * sizeof(double);
  const std::uint64_t grid = 8 * (max_edges + histogram_bins + pilot_numbers(plan, layout) + 4);
  const std::uint64_t islands =
      plan.sampling.islands > 0 ? plan.sampling.window().count / plan.sampling.leaf() : 0;
  std::uint64_t sections = 0;
  for (const Method* method : plan.methods.used()) {
    sections += method->section_bytes(plan);
  }
  return 768 +
         islands *
             (8 * scenarios * plan.methods.leader().record_width(plan) + 4 * max_number_bytes) +
         score_bytes(plan) + (plan.outputs.group_sums() == 0 ? 0 : 64) + sections +
         subtrees * (3 * max_number_bytes + layout.size() * moments) +
         scenarios * (3 * max_number_bytes + plan.grid.times() * count +
                      plan.outputs.columns.size() * moments) +
         layout.cells() * (1 + packed_bytes(plan.sampling.paths / histogram_cells + 1) +
                           (plan.outputs.weight.empty() ? 0 : 4)) +
         (with_grids && layout.needs_pilot() ? layout.slots() * grid : 0);
}

// A record has passed its hash, but the settings beside it may have been edited.
class Fit {
 public:
  explicit Fit(const Plan& plan) : plan_(plan), layout_(plan) {}

  bool operator()(const Progress& progress) const {
    const std::vector<StratumSpan> spans = plan_.methods.leader().spans(progress);
    const auto fits = [&](const BatchState& batch) {
      return (*this)(batch, plan_of_stratum(plan_, stratum_at(spans, batch.paths.first)));
    };
    return std::ranges::is_sorted(spans, {}, &StratumSpan::end) &&
           (spans.empty() || spans.back().end <= plan_.sampling.paths) &&
           (progress.grids.empty() || (*this)(progress.grids)) &&
           std::ranges::all_of(progress.in_flight, fits) &&
           (progress.totals.subtrees.empty() || (*this)(progress.totals));
  }

  // Only histograms need a pilot that observes over time. Without them, those histogram grids are
  // blank.
  bool operator()(const std::vector<HistogramGrid>& grids) const {
    const std::size_t first = layout_.cells() > 0 ? 0 : layout_.slot(layout_.final_stage(), 0, 0);
    return grids.size() == layout_.slots() &&
           std::ranges::all_of(std::span(grids).subspan(first), std::cref(*this));
  }

  bool operator()(const HistogramGrid& grid) const {
    return !grid.edges.empty() && grid.edges.size() <= max_edges &&
           grid.bins.size() == histogram_bins + 1 &&
           grid.quantiles.size() == pilot_numbers(plan_, layout_);
  }

  bool operator()(const Totals& totals) const {
    const auto fits = [&](const Subtree& subtree) {
      return plan_.sampling.window().holds(subtree.paths) &&
             subtree.moments.size() == layout_.size();
    };
    return std::ranges::all_of(totals.subtrees, fits) &&
           totals.path_counts.size() == plan_.scenarios() &&
           totals.scores.size() == plan_.score_sums() && totals.cells.size() == layout_.cells() &&
           totals.first_failures.size() <= named_failures &&
           totals.running.size() ==
               (plan_.counts_running() ? plan_.scenarios() * plan_.grid.times() : 0) &&
           has_its_islands(totals) && has_its_records(totals);
  }

  // `own` is the plan of its stratum.
  bool operator()(const BatchState& batch, const Plan& own) const {
    const std::uint64_t paths = batch.paths.count;
    const std::vector<PathProgram> programs = own.workload().programs;
    const auto fits = [&](const StateBlock& block) {
      const PathProgram& program = programs[(&block - batch.states.data()) / plan_.scenarios()];
      // Code with other lengths saves other rows, which are checked when they are loaded.
      return (program.own_rows == 0 || block.numbers.size() == paths * program.saved_rows()) &&
             block.status.size() == paths && block.steps_taken.size() == paths;
    };
    return plan_.sampling.window().holds(batch.paths) && batch.step >= own.grid.first_step &&
           batch.step < own.grid.last_step() &&
           batch.states.size() == programs.size() * plan_.scenarios() &&
           std::ranges::all_of(batch.states, fits) &&
           batch.so_far.cells.size() == layout_.cells() &&
           batch.so_far.scores.size() == plan_.score_sums() &&
           std::ranges::equal(batch.so_far.subtrees,
                              subtrees_of(batch.paths, plan_.sampling.leaf()), {},
                              &Subtree::paths) &&
           has_its_islands(batch.so_far) && has_its_records(batch.so_far) &&
           batch.loaded_steps.size() ==
               (plan_.inputs.initial_scenarios > 0 ? plan_.scenarios() : 0);
  }

 private:
  [[nodiscard]] bool has_its_records(const Totals& totals) const {
    return totals.record_rows.size() == plan_.outputs.records.size() * plan_.scenarios();
  }

  [[nodiscard]] bool has_its_islands(const Totals& totals) const {
    const std::uint64_t size = plan_.sampling.leaf();
    std::vector<std::uint64_t> numbers;
    for (const Subtree& subtree : totals.subtrees) {
      for (std::uint64_t first = subtree.paths.first;
           plan_.sampling.islands > 0 && first < subtree.paths.end(); first += size) {
        numbers.push_back(first / size);
      }
    }
    return std::ranges::equal(totals.islands, numbers, {}, &IslandRecord::number) &&
           std::ranges::all_of(totals.islands, [&](const IslandRecord& island) {
             return island.values.size() ==
                    plan_.scenarios() * plan_.methods.leader().record_width(plan_);
           });
  }

  const Plan& plan_;
  SeriesLayout layout_;
};

std::optional<Progress> decode(std::string_view record, const Plan& plan) {
  try {
    auto progress = decode_checkpoint(record);
    return Fit(plan)(progress) ? std::optional(std::move(progress)) : std::nullopt;
  } catch (const MalformedBytes&) {
    return std::nullopt;
  }
}

}  // namespace

RecordSizes record_sizes(const Plan& plan) {
  const Range window = plan.sampling.window();
  const std::uint64_t subtrees = subtrees_of(window, plan.sampling.leaf()).size();
  const std::uint64_t levels = std::bit_width(window.count / plan.sampling.leaf());
  return {plan.sampling.searching ? 0 : totals_bytes(plan, subtrees, plan.sampling.shards > 1),
          totals_bytes(as_computed(plan), subtrees + levels, true)};
}

bool save_checkpoint(ResultFile& file, const Plan& plan, const Progress& progress) {
  const Range window = plan.sampling.window();
  const std::vector<Range> gaps = progress.totals.gaps(window);
  const std::uint64_t paths_done = gaps.empty() ? window.count : gaps[0].first - window.first;
  try {
    file.save(encode_checkpoint(progress), paths_done);
    return true;
  } catch (const NoRoom&) {
    if (progress.in_flight.empty()) {
      throw;
    }
  }
  file.save(encode_checkpoint(Progress{progress.totals,
                                       progress.grids,
                                       {},
                                       progress.simulate_seconds,
                                       progress.wall_seconds,
                                       progress.sections}),
            paths_done);
  return false;
}

std::optional<Progress> read_checkpoint(ResultFile& file, const Plan& plan) {
  const std::optional<std::string> record = file.last_checkpoint();
  if (!record) {
    return std::nullopt;
  }
  return record->empty() ? Progress{} : decode(*record, as_computed(plan));
}

void conclude(Progress done, Results& results, ResultFile* file) {
  fill_arrays(done.totals, done.grids, results);
  results.state_checksum = done.totals.state_checksum;
  results.arrays["timing"] = {done.simulate_seconds, done.wall_seconds,
                              static_cast<double>(done.totals.path_steps())};
  if (file != nullptr) {
    done.grids.resize(results.plan.sampling.shards > 1 ? done.grids.size() : 0);
    // The file has these in `timing`, and the record is then the same by every route.
    done.simulate_seconds = done.wall_seconds = 0;
    file->finish(results, encode_checkpoint(done));
  }
}

Progress read_conclusion(const StoredResult& stored) {
  const Results& results = stored.results();
  std::optional<Progress> done = decode(read_totals(stored), results.plan);
  if (!done || !done->totals.gaps(results.plan.sampling.window()).empty()) {
    stored.reader().damaged("resume/totals");
  }
  done->simulate_seconds = results.at("timing", {0});
  done->wall_seconds = results.at("timing", {1});
  return std::move(*done);
}

std::uint64_t read_checked_paths(const StoredResult& stored, const Totals& totals,
                                 const PathDataset& dataset, const PathSink& sink) {
  const std::uint64_t found = read_stored_paths(stored.reader(), dataset, sink);
  if (totals.has_checksums() && found != totals.checksums[dataset.array]) {
    refuse("{} is damaged or was edited: its dataset '{}' does not have the recorded checksum",
           quote(stored.reader().name()), dataset.name);
  }
  return found;
}

PathChecksums read_checked_paths(const StoredResult& stored, const Totals& totals,
                                 const PathSink& sink) {
  PathChecksums found{.paths = stored.results().paths()};
  for (const PathDataset& dataset : path_datasets(stored.results().plan)) {
    found[dataset.array] = read_checked_paths(stored, totals, dataset, sink);
  }
  return found;
}

}  // namespace manypaths
