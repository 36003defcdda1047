#include "run/verify.hpp"

#include <cmath>
#include <cstring>
#include <manypaths/detail/model/score_groups.hpp>

#include "core/bytes.hpp"
#include "core/files.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"
#include "plan/planning.hpp"
#include "run/pilot.hpp"
#include "stats/estimates.hpp"
#include "store/record_tables.hpp"

namespace manypaths {
namespace {

std::string number_in(std::string_view bytes, h5::Type type) {
  std::int64_t word = 0;
  std::memcpy(&word, bytes.data(), size_of(type));
  return type == h5::Type::float64 ? fmt::format("{}", std::bit_cast<double>(word))
                                   : std::to_string(word);
}

// Earlier releases stored some NaNs with the sign that the processor had given them.
bool is_same_number(double a, double b) {
  return mp::detail::to_bits(a) == mp::detail::to_bits(b) || (std::isnan(a) && std::isnan(b));
}

// Whether an array of a file from before format 1.2 may come from a formula that was wrong.
bool was_corrected(const Plan& plan, const std::string& array) {
  const auto has = [&](std::string_view part) { return array.find(part) != std::string::npos; };
  return std::ranges::any_of(std::array{"std_error", "_units", "_gain", "_bias", "_ci95"}, has) ||
         std::ranges::any_of(plan.methods.used(),
                             [&](const Method* method) { return method->was_corrected(array); }) ||
         (!plan.outputs.controls.empty() && (has("final_mean") || has("control_")));
}

// Before format 1.2, the count of a mesh's scores that were not finite had its sum to itself.
void drop_negative_outside(const Plan& plan, ScoreSums& sums) {
  for (std::size_t first = 0; first < sums.size(); first += plan.outputs.group_sums()) {
    for (const Mesh& mesh : plan.outputs.meshes) {
      WideSum& sum = sums[first + mesh.first_sum + mesh.cells() + MP_SUM_NOT_FINITE];
      sum = {sum.low % (std::uint64_t{1} << mp::detail::count_bits), 0};
    }
  }
}

// Returns a plan for the same paths and their means, without all that steps beside them or is added
// up from them. The kernel stays the run's own, since it is compiled already.
Plan paths_alone(Plan plan) {
  plan.extra_features = plan.program().features;
  plan.methods.keep_only_leader();
  plan.coupled.clear();
  plan.outputs.check_step = false;
  plan.outputs.statistics.clear();
  plan.outputs.meshes.clear();
  plan.outputs.score_ranges.clear();
  return plan;
}

// Each check throws at the first difference, which the verdict then has.
class Verifier {
 public:
  Verifier(const StoredResult& stored, Verdict& verdict)
      : stored_(stored),
        plan_(stored.results().plan),
        datasets_(path_datasets(plan_)),
        saved_(read_conclusion(stored)),
        verdict_(verdict) {}

  void check_all(const Plan& plan, const Resources& resources,
                 const ProgressCallback& show_progress) {
    Communicator alone;
    Engine engine(plan, resources);
    note_backend(engine);
    Progress found;
    found.sections = saved_.sections;
    // A shard lacks the initial states of the others, which its pilot drew on.
    found.grids =
        plan.inputs.initial && plan.sampling.shards > 1 ? saved_.grids : run_pilot(plan, resources);
    verdict_.paths = plan_.sampling.window().count;
    check_records(plan_.sampling.window(), [&](const ChunkSink& record) {
      Driver(alone, plan, engine, found,
             {.store = [&](const auto& slices) { compare(slices); },
              .show_progress = show_progress,
              .record = record})
          .run_to(plan.sampling.paths);
    });
    compare_statistics(found);
    found.totals.checksums = saved_.totals.checksums;  // check_checksums compares those
    if (is_older()) {
      drop_negative_outside(plan_, found.totals.scores);
    }
    if (pack(found.totals) != pack(saved_.totals)) {
      differs("resume/totals is not what the paths add up to");
    }
    verdict_.checked = {"every stored number"};
  }

  // In up to 64 stretches from the first path to the last, each starting at a row of replicates.
  void check_sample(Plan plan, Resources resources, std::uint64_t sample) {
    const Range window = plan_.sampling.window();
    const std::uint64_t unit = plan_.sampling.replicates;
    const std::uint64_t stretches = std::clamp<std::uint64_t>(
        sample / MP_TILE_LANES, 1, std::min<std::uint64_t>(64, window.count / unit));
    std::uint64_t length = sample / stretches;
    length -= length > unit ? length % unit : 0;
    const std::uint64_t last_start = (window.count - length) / unit;
    plan = paths_alone(std::move(plan));
    plan.outputs.reduces = false;
    resources.batch = length;
    Engine engine(plan, resources);
    note_backend(engine);
    engine.send_trajectories_to(
        [&](const TrajectoryPiece& piece) { compare({slice_of(plan_, piece)}); });
    for (std::uint64_t i = 0; i < stretches; ++i) {
      const std::uint64_t row =
          i == 0 ? 0 : last_start - last_start / (stretches - 1) * (stretches - 1 - i);
      const Range paths{window.first + row * unit, length};
      check_records(paths, [&](const ChunkSink& record) {
        engine.send_records_to(record);
        engine.run_in_turn(
            paths, [&](const BatchResult& batch) { compare(slices_of(plan_, batch.block)); });
      });
    }
    verdict_.paths = stretches * length;
    verdict_.checked.emplace_back("what the file holds of those paths");
  }

  void check_first_leaf(Plan plan, Resources resources) {
    plan = paths_alone(std::move(plan));
    plan.grid = plan.grid.unobserved();
    plan.outputs.kept_paths = 0;
    plan.outputs.records.clear();
    resources.batch = plan_.sampling.leaf();
    Engine engine(plan, resources);
    note_backend(engine);
    const Range paths =
        plan_.sampling.window().overlap({plan_.sampling.window().first, plan_.sampling.leaf()});
    if (pack(engine.runner().run(paths, engine.stop()).totals.first_leaf) !=
        pack(saved_.totals.first_leaf)) {
      differs("the moments of the first " + counted(paths.count, "path") +
              " are not those recomputed");
    }
    verdict_.paths = std::max(verdict_.paths, paths.count);
    verdict_.checked.push_back("the moments of the first " + counted(paths.count, "path"));
  }

  // The first islands, which have about `sample` paths.
  void check_islands(const Plan& plan, Resources resources, std::uint64_t sample) {
    const std::uint64_t size = resources.batch = plan_.sampling.leaf();
    Engine engine(plan, resources);
    note_backend(engine);
    for (std::size_t i = 0; i * size < sample; ++i, verdict_.paths += size) {
      const BatchResult found =
          engine.runner().run({plan_.sampling.window().first + i * size, size}, engine.stop());
      compare(slices_of(plan_, found.block));
      if (pack(found.totals.islands[0]) != pack(saved_.totals.islands[i])) {
        differs(fmt::format("the results of island {} are not those recomputed", i));
      }
    }
    verdict_.checked.push_back("the results of the first " +
                               counted(verdict_.paths / size, "island"));
  }

  Plan with_checked_stages(Plan plan, const Resources& resources) {
    Sections sections;
    plan = run_stages(std::move(plan), resources, sections);
    for (const Method* method : plan.methods.used()) {
      if (const std::string difference = method->compare_stage(plan_); !difference.empty()) {
        differs(difference);
      }
    }
    return plan;
  }

  void check_checksums() {
    if (!saved_.totals.has_checksums() || all_datasets(plan_).empty()) {
      return;
    }
    try {
      read_checked_paths(stored_, saved_.totals);
      check_tables(stored_);
    } catch (const InputError& error) {
      differs(error.what());
    }
    verdict_.checked.emplace_back("the checksums of all stored paths");
  }

  void check_statistics_against_totals() {
    compare_statistics(saved_);
    verdict_.checked.emplace_back("that the means and errors follow from the stored totals");
  }

 private:
  [[nodiscard]] bool is_older() const {
    const std::string version = stored_.reader().text("format_version");
    return version == "1.0" || version == "1.1";
  }

  void note_backend(const Engine& engine) {
    verdict_.backend = engine.backend().name();
    verdict_.device = engine.backend().device();
  }

  [[noreturn]] void differs(const std::string& difference) {
    if (verdict_.difference.empty()) {
      verdict_.difference = difference;
    }
    throw std::runtime_error(difference);
  }

  // `run` computes these paths, and sends their rows to the sink that it is given.
  void check_records(Range paths, const std::function<void(const ChunkSink&)>& run) {
    if (plan_.outputs.records.empty()) {
      run(drop_chunk);
      return;
    }
    RecordSpool spool(plan_, open_scratch_file(), "a temporary file for the records");
    run(std::bind_front(&RecordSpool::append, &spool));
    if (const std::string difference =
            compare_tables(stored_, paths, std::bind_front(&RecordSpool::read_in_order, &spool));
        !difference.empty()) {
      differs(difference);
    }
  }

  void compare(const std::vector<DatasetSlice>& slices) {
    const std::scoped_lock lock(comparing_);
    for (const DatasetSlice& slice : slices) {
      const PathDataset& dataset = *std::ranges::find(datasets_, slice.dataset, &PathDataset::name);
      const std::size_t size = size_of(dataset.type);
      const h5::Shape place = dataset.place_of(slice.row);
      const std::string kept =
          stored_.reader().bytes(dataset.name, dataset.type, place,
                                 slice.first - dataset.paths.first, slice.bytes.size() / size);
      if (kept != slice.bytes) {
        const std::size_t i = (std::ranges::mismatch(kept, slice.bytes).in1 - kept.begin()) / size;
        const bool is_output = dataset.axes[1] == "output";
        differs(fmt::format("'{}' has {} for {}path {} of scenario {}, and recomputing gives {}",
                            dataset.name, number_in(kept.substr(i * size, size), dataset.type),
                            is_output ? plan_.outputs.columns[place[1]].name + " of " : "",
                            plan_.sampling.first_path + slice.first + i, place[0],
                            number_in(slice.bytes.substr(i * size), dataset.type)));
      }
    }
  }

  void compare_statistics(const Progress& done) {
    Results found = stored_.results();
    found.reset_arrays();
    fill_arrays(done.totals, done.grids, found);
    for (const auto& [name, values] : found.arrays) {
      if (name == "timing" || !stored_.results().has(name) ||
          (done.grids.empty() && found.schema_of(name).needs_pilot)) {
        continue;
      }
      const std::vector<double>& kept = stored_.results().arrays.at(name);
      const auto [ours, theirs] = std::ranges::mismatch(values, kept, is_same_number);
      if (ours != values.end() && is_older() && (std::isnan(*ours) || was_corrected(plan_, name))) {
        verdict_.corrected.push_back(name);
      } else if (ours != values.end()) {
        differs(fmt::format("'{}' has {} at index {}, and recomputing gives {}", name, *theirs,
                            ours - values.begin(), *ours));
      }
    }
  }

  const StoredResult& stored_;
  const Plan& plan_;
  std::vector<PathDataset> datasets_;
  Progress saved_;
  Verdict& verdict_;
  std::mutex comparing_;
};

}  // namespace

Verdict verify(const StoredResult& stored, Plan plan, const Resources& resources,
               std::uint64_t sample, const ProgressCallback& show_progress) {
  Verdict verdict;
  Verifier verifier(stored, verdict);
  try {
    plan = verifier.with_checked_stages(std::move(plan), resources);
    if (sample > plan.sampling.window().count / 2) {
      verifier.check_all(plan, resources, show_progress);
      verifier.check_checksums();
      return verdict;
    }
    if (plan.sampling.islands > 0) {
      verifier.check_islands(plan, resources, sample);
      verifier.check_statistics_against_totals();
      verifier.check_checksums();
      return verdict;
    }
    const bool has_paths =
        plan.outputs.stores_paths || plan.outputs.saves_state || !plan.outputs.records.empty();
    if (!has_paths && !plan.outputs.reduces) {
      refuse("{} holds neither paths nor statistics to sample; use --all",
             quote(stored.reader().name()));
    }
    if (has_paths) {
      verifier.check_sample(plan, resources, sample);
    }
    if (!plan.outputs.stores_paths && plan.outputs.reduces) {
      verifier.check_first_leaf(std::move(plan), resources);
    }
    verifier.check_statistics_against_totals();
    verifier.check_checksums();
  } catch (const std::runtime_error&) {
    if (verdict.difference.empty()) {
      throw;
    }
  }
  return verdict;
}

std::uint64_t default_sample(const Plan& plan) {
  return std::max<std::uint64_t>(MP_TILE_LANES, (std::uint64_t{1} << 28) / plan.grid.steps /
                                                    plan.scenarios() /
                                                    plan.methods.traits().path_cost);
}

}  // namespace manypaths
