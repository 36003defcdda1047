#include "run/run.hpp"

#include "core/text.hpp"
#include "device/cuda/gpu.hpp"
#include "methods/method.hpp"
#include "plan/planning.hpp"
#include "plan/probing.hpp"
#include "plan/soundness.hpp"
#include "run/blank_results.hpp"
#include "run/pilot.hpp"
#include "store/additions.hpp"
#include "store/record_tables.hpp"

namespace manypaths {

Run::Run(Communicator& communicator, Plan plan, OutputFile* output, RunSetup setup)
    : communicator_(communicator),
      results_(blank_results(
          plan, output != nullptr || communicator.size() > 1 ? &setup.resources : nullptr)),
      plan_(std::move(plan)),
      output_(output),
      setup_(std::move(setup)) {
  for (int others = 1; others < communicator.size(); ++others) {
    const auto [rank, hello] = communicator.expect<Hello>();
    if (const std::string mismatch = first_mismatch(hello.identity, rank_identity(results_));
        !mismatch.empty()) {
      refuse("{} holds another run than rank 0: {}", communicator.name_of(rank), mismatch);
    }
  }
  results_.arguments = setup_.arguments;
  results_.texts["command_line"] = setup_.command_line;
  results_.counts["ranks"] = communicator.size();
  results_.texts["replaces"] = output != nullptr ? output->mark_of_target() : "";
}

// A short stage needs no file of its own. A longer one drafts it when the first checkpoint is due.
bool Run::run_stages() {
  if (!plan_.methods.traits().has_stage) {
    return false;
  }
  const Stopwatch spent;
  const double earlier_seconds = progress_.simulate_seconds;
  Stopwatch since_shown;
  Stopwatch since_saved;
  std::optional<double> at_start;
  const auto report = [&](double done, double all, const std::function<void()>& update) {
    at_start = at_start.value_or(done);
    if (since_shown.seconds() >= 0.1) {
      setup_.events.progress({*at_start, done, all});
      since_shown = {};
    }
    if (output_ != nullptr && (setup_.resources.stop.stop_requested() ||
                               since_saved.seconds() > 0.8 * setup_.checkpoint_seconds)) {
      update();
      progress_.simulate_seconds = earlier_seconds + spent.seconds();
      if (file_) {
        save();
      } else {
        results_.texts["backend"] =
            wants_gpu(plan_.model.plugin, setup_.resources) ? "cuda" : "cpu";
        draft_file();
        begin_file(true);
      }
      since_saved = {};
    }
    throw_if_stopped(setup_.resources.stop);
  };
  Stage stage{setup_.resources, progress_.sections, report};
  const bool is_new = !plan_.has_run_stages;
  plan_ = manypaths::run_stages(plan_, stage);
  if (is_new) {
    try_staged_plan();
  }
  results_.plan = plan_;
  progress_.simulate_seconds = earlier_seconds + spent.seconds();
  return is_new;
}

// A plan that is refused now would be refused by `resume` too, so its partial file goes.
void Run::try_staged_plan() {
  try {
    try_paths(plan_, setup_.resources);
    refuse_if_unsound(Trial(plan_, setup_.resources));
  } catch (const InputError&) {
    if (file_) {
      output_->discard();
      setup_.events.resumable(false);
    }
    throw;
  }
}

Results Run::start() {
  run_stages();
  return start_paths();
}

Results Run::start_paths() {
  // The work of a stage is not to be lost once it has been saved, or if it took long.
  const bool has_work = !progress_.sections.empty() &&
                        (file_ || progress_.simulate_seconds > setup_.checkpoint_seconds / 10);
  compute([&](Engine& /*engine*/) {
    if (output_ != nullptr) {
      draft_file();
      progress_.totals.checksums += send_given_paths(plan_, stoppable(sink()));
      begin_file(has_work);
    } else if (setup_.memory != nullptr) {
      setup_.memory->lay_out(results_.plan);
      send_given_paths(plan_, sink());
    }
    open_spool(true);
  });
  return finish();
}

Results Run::resume(const StoredResult& partial) {
  file_.emplace(*output_, partial, record_sizes(plan_));
  std::optional<Progress> saved =
      partial.is_whole() ? read_conclusion(partial) : read_checkpoint(*file_, plan_);
  if (!saved) {
    setup_.events.alert("the checkpoint is damaged, so the run starts from its first path");
  }
  if (!reopen_spool(saved ? *saved : Progress{})) {
    setup_.events.alert(
        fmt::format("{} is missing or damaged, so the run starts from its first path",
                    quote(OutputFile::spool_name(output_->name()).string())));
    saved.reset();
  }
  take_over(std::move(saved).value_or(Progress{}));
  setup_.events.resumable(true);
  if (run_stages()) {
    return start_paths();
  }
  check_initial_states(partial);
  if (plan_.sampling.shards > 1 && plan_.inputs.initial && SeriesLayout(plan_).needs_pilot() &&
      progress_.grids.empty()) {
    refuse(
        "{} has no progress to keep, and its pilot needs the initial states of all shards; run it "
        "again with --force",
        quote(partial.reader().name()));
  }
  compute([](Engine& /*engine*/) {});
  return finish();
}

// A short last leaf is run once more, to learn what to take back, and then as part of a whole one.
Results Run::extend(const StoredResult& whole) {
  if (plan_.sampling.searching && plan_.outputs.stores_any_path()) {
    return start();  // a search cannot take over totals that it would not compute
  }
  if (const Plan& earlier = whole.results().plan;
      plan_.outputs.pilot_paths != earlier.outputs.pilot_paths ||
      SeriesLayout(plan_).size() != SeriesLayout(earlier).size()) {
    return start();  // the few earlier paths had a smaller pilot, or fewer sums
  }
  take_over(read_conclusion(whole));
  setup_.events.resumable(true);
  results_.plan = plan_ =
      manypaths::run_stages(std::move(plan_), setup_.resources, progress_.sections);
  compute([&](Engine& engine) {
    const PathSink store = stoppable(sink());
    draft_file();
    send_given_paths(plan_, store);
    progress_.totals.checksums = read_checked_paths(whole, progress_.totals, store);
    find_grids();
    if (const Range last = progress_.totals.subtrees.back().paths;
        last.count < plan_.sampling.leaf()) {
      engine.use_grids(progress_.grids);
      engine.send_trajectories_to([](const TrajectoryPiece& /*piece*/) {});
      progress_.totals.take_back(engine.runner().run(last, engine.stop()).totals);
    }
    open_spool(true);
    if (spool_) {
      spool_->append_table(
          [&](const RowSink& rows) {
            read_tables(whole, [&](const RowBlock& block) {
              throw_if_stopped(setup_.resources.stop);
              rows(block);
            });
          },
          progress_.totals.end());
    }
    begin_file(false);
  });
  return finish();
}

// A checkpoint that is missing, or of format 1.0, has no checksums of them yet.
void Run::check_initial_states(const StoredResult& partial) {
  for (const PathDataset& dataset : path_datasets(plan_)) {
    if (dataset.is_initial()) {
      std::uint64_t& recorded = progress_.totals.checksums[dataset.array];
      const PathSink nowhere = stoppable([](const auto& /*slices*/) {});
      recorded = recorded == 0 ? read_stored_paths(partial.reader(), dataset, nowhere)
                               : read_checked_paths(partial, progress_.totals, dataset, nowhere);
    }
  }
}

void Run::take_over(Progress saved) {
  progress_ = std::move(saved);
  earlier_wall_seconds_ = progress_.wall_seconds;
  results_.resumed_path_steps = progress_.path_steps();
}

void Run::compute(const std::function<void(Engine&)>& prepare) {
  if (results_.plan.sampling.searching || plan_.sampling.searching) {
    plan_ = as_computed(results_.plan);
  }
  Engine engine(plan_, setup_.resources, {progress_.largest_in_flight(), communicator_.size() > 1});
  const bool is_first_pass = std::exchange(is_first_pass_, false);
  results_.texts["backend"] = engine.backend().name();
  results_.texts["device"] = engine.backend().device();
  prepare(engine);
  if (is_first_pass && !engine.why_not_gpu().empty()) {
    setup_.events.note("running on the CPU, since " + engine.why_not_gpu());
  }
  if (const std::string advice = binding_advice();
      is_first_pass && engine.backend().uses_host_memory() && !advice.empty()) {
    setup_.events.note(advice);
  }
  if (progress_.grids.empty() && SeriesLayout(plan_).needs_pilot()) {
    find_grids();
    // A pilot that took long is not to be lost.
    if (file_ && setup_.started.seconds() > setup_.checkpoint_seconds / 10) {
      save();
    }
  }
  Callbacks callbacks{sink(), [&](const ProgressReport& progress) {
                        advice_.on_vectors(engine.backend());
                        advice_.on_length(engine.backend(), progress);
                        setup_.events.progress(progress);
                      }};
  callbacks.alert = setup_.events.alert;
  if (spool_) {
    callbacks.record = std::bind_front(&RecordSpool::append, &*spool_);
  }
  if (file_) {
    callbacks.save = [&] { save(); };
    callbacks.checkpoint_seconds = setup_.checkpoint_seconds;
  }
  Driver driver(communicator_, plan_, engine, progress_, callbacks);
  results_.plan.sampling.has_missed_goal |= !plan_.methods.leader().drive(plan_, driver);
  advice_.on_vectors(engine.backend());
}

PathSink Run::sink() {
  return [this](const std::vector<DatasetSlice>& slices) {
    if (file_) {
      file_->write(slices);
    } else if (setup_.memory != nullptr) {
      setup_.memory->write(slices);
    }
  };
}

// For a long copy, which a request to stop should not have to wait for.
PathSink Run::stoppable(PathSink next) const {
  return [this, next = std::move(next)](const std::vector<DatasetSlice>& slices) {
    throw_if_stopped(setup_.resources.stop);
    next(slices);
  };
}

void Run::draft_file() { file_.emplace(*output_, results_, record_sizes(results_.plan)); }

void Run::begin_file(bool has_work) {
  if (has_work || !progress_.totals.subtrees.empty() || plan_.inputs.initial) {
    save();
  }
  output_->begin();
  setup_.events.resumable(true);
}

void Run::find_grids() { progress_.grids = run_pilot(plan_, setup_.resources); }

void Run::save() {
  if (spool_) {
    RecordSection{spool_->sync(), {}}.put_into(progress_);
  }
  progress_.wall_seconds = earlier_wall_seconds_ + setup_.started.seconds();
  if (!save_checkpoint(*file_, results_.plan, progress_) && !std::exchange(said_no_room_, true)) {
    setup_.events.alert(
        "the disk has no room for the paths in flight, so checkpoints hold only finished batches");
  }
}

void Run::open_spool(bool is_new) {
  if (plan_.outputs.records.empty() || plan_.sampling.searching) {
    return;
  }
  if (output_ == nullptr) {
    spool_.emplace(plan_);
  } else {
    const std::string name = quote(OutputFile::spool_name(output_->name()).string());
    spool_.emplace(plan_, output_->open_spool(is_new), name);
  }
}

// Cuts the spool back to the checkpoint. Returns false if it lacks rows that the checkpoint counts
// on.
bool Run::reopen_spool(const Progress& saved) {
  open_spool(false);
  const RecordSection section = RecordSection::of(saved);
  if (!section.checksums.empty()) {
    spool_.reset();
  }
  return !spool_ || spool_->go_back_to(section.mark, setup_.resources.stop);
}

// The tables get their lengths only now, so a new file takes the place of the partial one.
void Run::fill_records() {
  const RowSource rows = std::bind_front(&RecordSpool::read_in_order, &*spool_);
  if (!file_) {
    setup_.memory->lay_out_records(results_.plan);
    fill_tables(results_.plan, rows, stoppable(sink()), progress_);
    return;
  }
  if (setup_.started.seconds() > setup_.checkpoint_seconds / 10) {
    save();
  }
  if (output_->holds_partial()) {
    const auto partial = std::make_shared<StoredResult>(OutputFile::partial_name(output_->name()));
    output_->edit_drafts_with([partial](const auto& draft) { copy_additions(*partial, draft); });
  }
  file_.emplace(file_->redrafted(results_, setup_.resources.stop));
  fill_tables(results_.plan, rows, stoppable(sink()), progress_);
  spool_.reset();
  begin_file(true);
}

Results Run::finish() {
  const std::vector<StratumSpan> spans = plan_.methods.leader().spans(progress_);
  const bool was_searching = results_.plan.sampling.searching;
  if (was_searching) {
    results_.plan.sampling.searching = false;
    results_.plan.sampling.paths = progress_.totals.paths();
  }
  for (Method* method : results_.plan.methods.used()) {
    method->conclude(progress_, results_.plan);
  }
  if (was_searching && results_.plan.outputs.stores_any_path()) {
    progress_ = {
        .totals = {}, .grids = {}, .in_flight = {}, .sections = std::move(progress_.sections)};
    return start_paths();
  }
  if (was_searching) {
    results_.reset_arrays();
    if (output_ != nullptr) {
      draft_file();
      begin_file(false);
    }
  }
  size_tables(progress_.totals, results_.plan);
  if (spool_) {
    fill_records();
  }
  if (output_ != nullptr) {
    output_->remove_spool();
  }
  const auto plan_of = [&](const FailedPath& failure) -> const Plan& {
    return plan_of_stratum(plan_, stratum_at(spans, failure.position));
  };
  results_.failure_reasons =
      explain_failures(plan_of, progress_.totals.first_failures, setup_.resources.stop);
  progress_.wall_seconds = earlier_wall_seconds_ + setup_.started.seconds();
  conclude(std::move(progress_), results_, file_ ? &*file_ : nullptr);
  setup_.events.resumable(false);
  results_.plan = without_code(std::move(results_.plan));
  return std::move(results_);
}

}  // namespace manypaths
