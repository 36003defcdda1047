#include "methods/run.hpp"

#include "core/text.hpp"
#include "exec/blank_results.hpp"
#include "exec/pilot.hpp"
#include "methods/method.hpp"
#include "plan/probing.hpp"

namespace manypaths {

Run::Run(Communicator& communicator, Simulation simulation, OutputFile* output, RunOptions options)
    : communicator_(communicator),
      simulation_(std::move(simulation)),
      results_(blank_results(simulation_, output != nullptr || communicator.size() > 1)),
      output_(output),
      options_(std::move(options)) {
  method_for(simulation_);  // refuses bad goals before any work
  for (int others = 1; others < communicator.size(); ++others) {
    const auto [rank, hello] = communicator.expect<Hello>();
    if (const std::string mismatch = first_mismatch(hello.identity, rank_identity(results_));
        !mismatch.empty()) {
      refuse("{} holds another run than rank 0: {}", communicator.name_of(rank), mismatch);
    }
  }
  results_.arguments = options_.arguments;
  results_.texts["command_line"] = options_.command_line;
  results_.counts["ranks"] = communicator.size();
  results_.texts["replaces"] = output != nullptr ? output->mark_of_target() : "";
}

Results Run::start() {
  compute([&](Engine& /*engine*/) {
    if (output_ != nullptr) {
      draft_file();
      checkpoint_.totals.checksums += send_given_paths(simulation_, stoppable(sink()));
      begin_file();
    } else if (options_.memory != nullptr) {
      options_.memory->lay_out(results_.design);
      send_given_paths(simulation_, sink());
    }
  });
  return finish();
}

Results Run::resume(const StoredResult& partial) {
  file_.emplace(*output_, partial, record_sizes(simulation_));
  std::optional<Checkpoint> saved =
      partial.is_whole() ? read_conclusion(partial) : read_checkpoint(*file_, simulation_);
  if (!saved) {
    options_.events.alert("the checkpoint is damaged, so the run starts from its first path");
  }
  take_over(std::move(saved).value_or(Checkpoint{}));
  check_initial_states(partial);
  if (simulation_.shards > 1 && simulation_.initial && SeriesPlan(simulation_).needs_pilot() &&
      checkpoint_.grids.empty()) {
    refuse(
        "{} has no progress to keep, and its pilot needs the initial states of all shards; run it "
        "again with --force",
        quote(partial.reader().name()));
  }
  compute([&](Engine& /*engine*/) { options_.events.resumable(true); });
  return finish();
}

// A short last leaf is run once more, to learn what to take back, and then as part of a whole one.
Results Run::extend(const StoredResult& whole) {
  if (simulation_.searching && simulation_.stores_any_path()) {
    return start();  // a search cannot take over totals that it would not compute
  }
  if (const Design& earlier = whole.results().design;
      simulation_.pilot_paths != earlier.pilot_paths ||
      simulation_.bias_sums != earlier.bias_sums) {
    return start();  // the few earlier paths had a smaller pilot, or fewer sums
  }
  take_over(read_conclusion(whole));
  options_.events.resumable(true);
  compute([&](Engine& engine) {
    const PathSink store = stoppable(sink());
    draft_file();
    send_given_paths(simulation_, store);
    checkpoint_.totals.checksums = read_checked_paths(whole, checkpoint_.totals, store);
    find_grids();
    if (const Range last = checkpoint_.totals.subtrees.back().paths;
        last.count < simulation_.leaf()) {
      engine.use_grids(checkpoint_.grids);
      engine.send_trajectories_to([](const TrajectoryPiece& /*piece*/) {});
      checkpoint_.totals.take_back(engine.runner().run(last, engine.stop()).totals);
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
      const PathSink nowhere = stoppable([](const auto& /*slices*/) {});
      recorded = recorded == 0 ? read_stored_paths(partial.reader(), dataset, nowhere)
                               : read_checked_paths(partial, checkpoint_.totals, dataset, nowhere);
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
  Engine engine(simulation_, options_.resources,
                {checkpoint_.largest_in_flight(), communicator_.size() > 1});
  const bool is_first_stage = !results_.texts.contains("backend");
  results_.texts["backend"] = engine.backend().name();
  results_.texts["device"] = engine.backend().device();
  prepare(engine);
  if (is_first_stage && !engine.why_not_gpu().empty()) {
    options_.events.note("running on the CPU, since " + engine.why_not_gpu());
  }
  if (const std::string advice = binding_advice();
      is_first_stage && engine.backend().uses_host_memory() && !advice.empty()) {
    options_.events.note(advice);
  }
  if (checkpoint_.grids.empty() && SeriesPlan(simulation_).needs_pilot()) {
    find_grids();
    // A pilot that took long is not to be lost.
    if (file_ && options_.started.seconds() > options_.checkpoint_seconds / 10) {
      save();
    }
  }
  Callbacks callbacks{sink(), options_.events.progress};
  callbacks.alert = options_.events.alert;
  if (file_) {
    callbacks.save = [&] { save(); };
    callbacks.checkpoint_seconds = options_.checkpoint_seconds;
  }
  Driver driver(communicator_, simulation_, engine, checkpoint_, callbacks);
  results_.design.tolerance_missed |= !method_for(simulation_)->run(driver);
}

PathSink Run::sink() {
  return [this](const std::vector<DatasetSlice>& slices) {
    if (file_) {
      file_->write(slices);
    } else if (options_.memory != nullptr) {
      options_.memory->write(slices);
    }
  };
}

// For a long copy, which a request to stop should not have to wait for.
PathSink Run::stoppable(PathSink next) const {
  return [this, next = std::move(next)](const std::vector<DatasetSlice>& slices) {
    throw_if_stopped(options_.resources.stop);
    next(slices);
  };
}

void Run::draft_file() { file_.emplace(*output_, results_, record_sizes(results_.design)); }

void Run::begin_file() {
  if (!checkpoint_.totals.subtrees.empty() || simulation_.initial) {
    save();
  }
  output_->begin();
  options_.events.resumable(true);
}

void Run::find_grids() { checkpoint_.grids = run_pilot(simulation_, options_.resources); }

void Run::save() {
  checkpoint_.wall_seconds = earlier_wall_seconds_ + options_.started.seconds();
  if (!save_checkpoint(*file_, results_.design, checkpoint_) &&
      !std::exchange(said_no_room_, true)) {
    options_.events.alert(
        "the disk has no room for the paths in flight, so checkpoints hold only finished batches");
  }
}

Results Run::finish() {
  if (Design& design = results_.design; design.searching) {
    design.searching = false;
    design.paths = checkpoint_.totals.paths();
    if (design.is_multilevel()) {
      design.step_levels =
          1 + std::ranges::max(checkpoint_.level_spans, {}, &LevelSpan::step_level).step_level;
      results_.reset_arrays();
    }
    if (design.stores_any_path()) {
      checkpoint_ = {};
      return start();
    }
    if (output_ != nullptr) {
      draft_file();
      begin_file();
    }
  }
  const auto simulation_of = [&](const FailedPath& failure) -> const Simulation& {
    return simulation_.level_simulations.empty()
               ? simulation_
               : simulation_.level_simulations[checkpoint_.step_level_at(failure.position)];
  };
  results_.failure_reasons =
      explain_failures(simulation_of, checkpoint_.totals.first_failures, options_.resources.stop);
  checkpoint_.wall_seconds = earlier_wall_seconds_ + options_.started.seconds();
  conclude(std::move(checkpoint_), results_, file_ ? &*file_ : nullptr);
  options_.events.resumable(false);
  return std::move(results_);
}

}  // namespace manypaths
