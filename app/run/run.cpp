#include "run/run.hpp"

#include "core/signals.hpp"
#include "core/text.hpp"
#include "run/blank_results.hpp"
#include "run/pilot.hpp"
#include "run/probing.hpp"
#include "run/tolerance.hpp"

namespace manypaths {

Run::Run(Team& team, Simulation simulation, OutputFile* output, RunOptions options)
    : team_(team),
      simulation_(std::move(simulation)),
      results_(blank_results(simulation_)),
      output_(output),
      options_(std::move(options)) {
  const Tolerance checked(simulation_);
  for (int others = 1; others < team.size(); ++others) {
    const auto [rank, hello] = team.expect<Hello>();
    if (const std::string mismatch = first_mismatch(hello.identity, rank_identity(results_));
        !mismatch.empty()) {
      refuse("rank {} holds another run than rank 0: {}", rank, mismatch);
    }
  }
  results_.arguments = options_.arguments;
  results_.texts["command_line"] = options_.command_line;
  results_.counts["ranks"] = team.size();
  results_.texts["replaces"] = output != nullptr ? output->mark_of_target() : "";
}

Results Run::start() {
  const DeferredInterrupts deferred;
  compute([&](Engine& /*engine*/) {
    if (output_ != nullptr) {
      draft_file();
      checkpoint_.totals.checksums +=
          send_given_paths(simulation_, [&](const auto& stretches) { file_->write(stretches); });
      begin_file();
    }
  });
  return finish();
}

Results Run::resume(const StoredResult& partial) {
  const DeferredInterrupts deferred;
  file_.emplace(*output_, partial, record_sizes(simulation_));
  std::optional<Checkpoint> saved =
      partial.is_whole() ? read_conclusion(partial) : read_checkpoint(*file_, simulation_);
  if (!saved) {
    options_.alert("the checkpoint is damaged, so the run starts from its first path");
  }
  take_over(std::move(saved).value_or(Checkpoint{}));
  check_initial_states(partial);
  if (simulation_.shards > 1 && simulation_.initial && simulation_.statistics.need_pilot() &&
      checkpoint_.outlines.empty()) {
    refuse(
        "{} has no progress to keep, and its pilot needs the initial states of all shards; run it "
        "again with --force",
        quote(partial.reader().name()));
  }
  compute([&](Engine& /*engine*/) { set_advice(options_.advice); });
  return finish();
}

// A short last leaf is run once more, to learn what to take back, and then as part of a whole one.
Results Run::extend(const StoredResult& whole) {
  if (simulation_.searching && simulation_.stores_any_path()) {
    return start();  // a search cannot take over totals that it would not compute
  }
  const DeferredInterrupts deferred;
  take_over(read_conclusion(whole));
  set_advice(options_.advice);
  compute([&](Engine& engine) {
    const PathSink store = [&](const auto& stretches) { file_->write(stretches); };
    draft_file();
    send_given_paths(simulation_, store);
    checkpoint_.totals.checksums = read_checked_paths(whole, checkpoint_.totals, store);
    find_outlines();
    if (const Range last = checkpoint_.totals.subtrees.back().paths;
        last.count < simulation_.leaf()) {
      engine.use_outlines(checkpoint_.outlines);
      engine.send_trajectories_to([](const TrajectoryPiece& /*piece*/) {});
      checkpoint_.totals.take_back(engine.runners()[0].run(last).totals);
    }
    begin_file();
  });
  return finish();
}

// A checkpoint that is missing, or of format 1.0, has no checksums of them yet.
void Run::check_initial_states(const StoredResult& partial) {
  for (const PathDataset& dataset : path_datasets(simulation_)) {
    if (dataset.is_initial()) {
      std::uint64_t& recorded = checkpoint_.totals.checksums[dataset.array];
      recorded = recorded == 0 ? read_stored_paths(partial.reader(), dataset)
                               : read_checked_paths(partial, checkpoint_.totals, dataset);
    }
  }
}

void Run::take_over(Checkpoint saved) {
  checkpoint_ = std::move(saved);
  earlier_wall_seconds_ = checkpoint_.wall_seconds;
  results_.resumed_path_steps = checkpoint_.path_steps();
}

void Run::compute(const std::function<void(Engine&)>& prepare) {
  static_cast<Design&>(simulation_) = as_computed(results_.design);
  Engine engine(simulation_, options_.resources, {checkpoint_.largest_flight(), team_.size() > 1});
  const bool is_first_stage = !results_.texts.contains("backend");
  results_.texts["backend"] = engine.backend().name();
  results_.texts["device"] = engine.backend().device();
  prepare(engine);
  if (is_first_stage && !engine.why_not_gpu().empty()) {
    options_.note("running on the CPU, since " + engine.why_not_gpu());
  }
  if (const std::string advice = binding_advice();
      is_first_stage && engine.backend().uses_host_memory() && !advice.empty()) {
    options_.note(advice);
  }
  if (checkpoint_.outlines.empty() && simulation_.statistics.need_pilot()) {
    find_outlines();
    // A pilot that took long is not to be lost.
    if (file_ && options_.started.seconds() > options_.checkpoint_seconds / 10) {
      save();
    }
  }
  Duties duties{[&](const std::vector<Stretch>& stretches) { file_->write(stretches); },
                options_.show_progress};
  if (file_) {
    duties.save = [&] { save(); };
    duties.checkpoint_seconds = options_.checkpoint_seconds;
  }
  Driver driver(team_, simulation_, engine, checkpoint_, duties);
  if (simulation_.searching) {
    results_.design.tolerance_missed = !Tolerance(simulation_).run(driver);
  } else {
    driver.run_to(simulation_.paths);
  }
}

void Run::draft_file() { file_.emplace(*output_, results_, record_sizes(results_.design)); }

void Run::begin_file() {
  if (!checkpoint_.totals.subtrees.empty() || simulation_.initial) {
    save();
  }
  output_->begin();
  set_advice(options_.advice);
}

void Run::find_outlines() { checkpoint_.outlines = run_pilot(simulation_, options_.resources); }

void Run::save() {
  checkpoint_.wall_seconds = earlier_wall_seconds_ + options_.started.seconds();
  if (!save_checkpoint(*file_, results_.design, checkpoint_) &&
      !std::exchange(said_no_room_, true)) {
    options_.alert(
        "the disk has no room for the paths in flight, so checkpoints hold only finished batches");
  }
}

Results Run::finish() {
  if (Design& design = results_.design; design.searching) {
    design.searching = false;
    design.paths = checkpoint_.totals.paths();
    if (design.stores_any_path()) {
      checkpoint_ = {};
      return start();
    }
    if (output_ != nullptr) {
      draft_file();
      begin_file();
    }
  }
  results_.failure_reasons = explain_failures(simulation_, checkpoint_.totals.first_failures);
  checkpoint_.wall_seconds = earlier_wall_seconds_ + options_.started.seconds();
  conclude(std::move(checkpoint_), results_, file_ ? &*file_ : nullptr);
  set_advice("");
  return std::move(results_);
}

}  // namespace manypaths
