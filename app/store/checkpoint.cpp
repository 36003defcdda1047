#include "store/checkpoint.hpp"

#include <algorithm>
#include <bit>

#include "core/bytes.hpp"
#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"
#include "stats/estimates.hpp"
#include "stats/series_plan.hpp"
#include "store/checkpoint_record.hpp"

namespace manypaths {
namespace {

constexpr std::uint64_t most_number_bytes = 10;

std::uint64_t packed_bytes(std::uint64_t number) {
  return divide_up(std::bit_width(number | 1), 7);
}

std::size_t pilot_numbers(const Design& design, const SeriesPlan& plan) {
  return plan.pilot_levels().size() * (design.weight.empty() ? 1 : 3);
}

// A histogram's cells add up to the paths, and take most room if they are equal.
std::uint64_t totals_bytes(const Design& design, std::uint64_t subtrees, bool with_grids) {
  const SeriesPlan plan(design);
  const std::uint64_t scenarios = design.scenarios.rows;
  const std::uint64_t count = packed_bytes(design.paths);
  const std::uint64_t moments = 2 * count + 6 * sizeof(double);
  const std::uint64_t grid = 8 * (most_edges + histogram_bins + pilot_numbers(design, plan) + 4);
  const std::uint64_t islands = design.islands > 0 ? design.window().count / design.leaf() : 0;
  return 768 + islands * (8 * scenarios * record_width(design) + 4 * most_number_bytes) +
         tally_bytes(design) + (design.group_sums() == 0 ? 0 : 64) +
         (design.is_multilevel() ? most_level_spans * (most_number_bytes + 2) : 0) +
         subtrees * (3 * most_number_bytes + plan.size() * moments) +
         scenarios *
             (3 * most_number_bytes + design.times() * count + design.columns.size() * moments) +
         plan.cells() * (1 + packed_bytes(design.paths / histogram_cells + 1) +
                         (design.weight.empty() ? 0 : 4)) +
         (with_grids && plan.needs_pilot() ? plan.probes() * grid : 0);
}

// A record has passed its hash, but the settings beside it may have been edited.
class Fit {
 public:
  explicit Fit(const Design& design) : design_(design), plan_(design) {}

  bool operator()(const Checkpoint& checkpoint) const {
    const auto fits = [&](const LevelSpan& span) {
      return span.end <= design_.paths && span.step_level < most_step_levels;
    };
    return std::ranges::all_of(checkpoint.level_spans, fits) &&
           std::ranges::is_sorted(checkpoint.level_spans, {}, &LevelSpan::end) &&
           (checkpoint.grids.empty() || (*this)(checkpoint.grids)) &&
           std::ranges::all_of(checkpoint.in_flight, std::cref(*this)) &&
           (checkpoint.totals.subtrees.empty() || (*this)(checkpoint.totals));
  }

  // Only histograms need a pilot that observes over time. Without them, those histogram grids are
  // blank.
  bool operator()(const std::vector<HistogramGrid>& grids) const {
    const std::size_t first = plan_.cells() > 0 ? 0 : plan_.probe(plan_.final_stage(), 0, 0);
    return grids.size() == plan_.probes() &&
           std::ranges::all_of(std::span(grids).subspan(first), std::cref(*this));
  }

  bool operator()(const HistogramGrid& grid) const {
    return !grid.edges.empty() && grid.edges.size() <= most_edges &&
           grid.bins.size() == histogram_bins + 1 &&
           grid.quantiles.size() == pilot_numbers(design_, plan_);
  }

  bool operator()(const Totals& totals) const {
    const auto fits = [&](const Subtree& subtree) {
      return design_.window().holds(subtree.paths) && subtree.moments.size() == plan_.size();
    };
    return std::ranges::all_of(totals.subtrees, fits) &&
           totals.path_counts.size() == design_.scenarios.rows &&
           totals.tallies.size() == design_.tally_sums() && totals.cells.size() == plan_.cells() &&
           totals.first_failures.size() <= named_failures &&
           totals.running.size() ==
               (design_.counts_running() ? design_.scenarios.rows * design_.times() : 0) &&
           has_its_islands(totals);
  }

  bool operator()(const BatchState& batch) const {
    const std::uint64_t paths = batch.paths.count;
    const std::size_t scenarios = design_.scenarios.rows;
    const auto fits = [&](const StateBlock& block) {
      const bool is_paired =
          design_.carries_derivatives((&block - batch.states.data()) / scenarios);
      const std::size_t rows =
          design_.state_names.size() * (is_paired || design_.splits() ? 2 : 1) +
          (design_.splits() ? MP_CLIMB_ROWS : 0);
      // Code with fixed lengths saves fewer rows, which are checked against the model.
      const bool has_its_rows = design_.splits() ? block.numbers.size() == paths * rows
                                                 : block.numbers.size() <= paths * rows;
      return has_its_rows && block.status.size() == paths && block.steps_taken.size() == paths;
    };
    // A level above 0 counts the steps of its coarse paths, and has the fine ones as a variant.
    const std::uint64_t halvings = batch.step_level > 0 ? 1 : 0;
    return design_.window().holds(batch.paths) && batch.step >= design_.first_step &&
           batch.step < design_.last_step() << (batch.step_level - halvings) &&
           batch.states.size() == (design_.variant_count() + halvings) * scenarios &&
           std::ranges::all_of(batch.states, fits) && batch.so_far.cells.size() == plan_.cells() &&
           batch.so_far.tallies.size() == design_.tally_sums() &&
           std::ranges::equal(batch.so_far.subtrees, subtrees_of(batch.paths, design_.leaf()), {},
                              &Subtree::paths) &&
           has_its_islands(batch.so_far) &&
           batch.loaded_steps.size() ==
               (design_.initial_scenarios > 0 ? design_.scenarios.rows : 0);
  }

 private:
  [[nodiscard]] bool has_its_islands(const Totals& totals) const {
    const std::uint64_t size = design_.leaf();
    std::vector<std::uint64_t> numbers;
    for (const Subtree& subtree : totals.subtrees) {
      for (std::uint64_t first = subtree.paths.first;
           design_.islands > 0 && first < subtree.paths.end(); first += size) {
        numbers.push_back(first / size);
      }
    }
    return std::ranges::equal(totals.islands, numbers, {}, &IslandRecord::number) &&
           std::ranges::all_of(totals.islands, [&](const IslandRecord& island) {
             return island.values.size() == design_.scenarios.rows * record_width(design_);
           });
  }

  const Design& design_;
  SeriesPlan plan_;
};

std::optional<Checkpoint> decode(std::string_view record, const Design& design) {
  try {
    auto checkpoint = decode_checkpoint(record);
    return Fit(design)(checkpoint) ? std::optional(std::move(checkpoint)) : std::nullopt;
  } catch (const MalformedBytes&) {
    return std::nullopt;
  }
}

}  // namespace

std::uint64_t Checkpoint::path_steps() const {
  std::uint64_t sum = totals.path_steps();
  for (const BatchState& batch : in_flight) {
    sum += batch.so_far.path_steps();
  }
  return sum;
}

std::uint64_t Checkpoint::largest_in_flight() const {
  std::uint64_t largest = 0;
  for (const BatchState& batch : in_flight) {
    largest = std::max(largest, batch.paths.count);
  }
  return largest;
}

std::uint64_t Checkpoint::step_level_at(std::uint64_t position) const {
  const auto span = std::ranges::upper_bound(level_spans, position, {}, &LevelSpan::end);
  return span != level_spans.end() ? span->step_level : 0;
}

Design as_computed(Design design) {
  if (design.searching && design.stores_any_path()) {
    design.stores_paths = design.saves_state = false;
    design.observe_nothing();
    design.statistics = {};
    design.tallies.clear();
    design.table_sensitivities.clear();
    design.time_sensitivities = false;
  }
  return design;
}

RecordSizes record_sizes(const Design& design) {
  const Range window = design.window();
  const std::uint64_t subtrees = subtrees_of(window, design.leaf()).size();
  const std::uint64_t levels = std::bit_width(window.count / design.leaf());
  return {design.searching ? 0 : totals_bytes(design, subtrees, design.shards > 1),
          totals_bytes(as_computed(design), subtrees + levels, true)};
}

bool save_checkpoint(ResultFile& file, const Design& design, const Checkpoint& checkpoint) {
  const Range window = design.window();
  const std::vector<Range> gaps = checkpoint.totals.gaps(window);
  const std::uint64_t paths_done = gaps.empty() ? window.count : gaps[0].first - window.first;
  try {
    file.save(encode_checkpoint(checkpoint), paths_done);
    return true;
  } catch (const NoRoom&) {
    if (checkpoint.in_flight.empty()) {
      throw;
    }
  }
  file.save(encode_checkpoint(Checkpoint{checkpoint.totals,
                                         checkpoint.grids,
                                         {},
                                         checkpoint.simulate_seconds,
                                         checkpoint.wall_seconds,
                                         checkpoint.level_spans}),
            paths_done);
  return false;
}

std::optional<Checkpoint> read_checkpoint(ResultFile& file, const Design& design) {
  const std::optional<std::string> record = file.last_checkpoint();
  if (!record) {
    return std::nullopt;
  }
  return record->empty() ? Checkpoint{} : decode(*record, as_computed(design));
}

void conclude(Checkpoint done, Results& results, ResultFile* file) {
  fill_arrays(done.totals, done.grids, results);
  results.state_checksum = done.totals.state_checksum;
  results.arrays["timing"] = {done.simulate_seconds, done.wall_seconds,
                              static_cast<double>(done.totals.path_steps())};
  if (file != nullptr) {
    done.grids.resize(results.design.shards > 1 ? done.grids.size() : 0);
    // The file has these in `timing`, and the record is then the same by every route.
    done.simulate_seconds = done.wall_seconds = 0;
    file->finish(results, encode_checkpoint(done));
  }
}

Checkpoint read_conclusion(const StoredResult& stored) {
  const Results& results = stored.results();
  std::optional<Checkpoint> done = decode(read_totals(stored), results.design);
  if (!done || !done->totals.gaps(results.design.window()).empty()) {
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
  for (const PathDataset& dataset : path_datasets(stored.results().design)) {
    found[dataset.array] = read_checked_paths(stored, totals, dataset, sink);
  }
  return found;
}

}  // namespace manypaths
