#include "run/crew.hpp"

#include "core/bytes.hpp"
#include "run/blank_results.hpp"
#include "run/checkpoint.hpp"

namespace manypaths {

Crew::Crew(Team& team, const Design& design, Engine& engine, PathSink sink)
    : team_(team),
      design_(design),
      engine_(engine),
      sink_(std::move(sink)),
      free_turns_(engine.concurrency()) {
  engine.send_trajectories_to(
      [this](const TrajectoryPiece& piece) { sink_({stretch_of(design_, piece)}); });
  for (BatchRunner& runner : engine.runners()) {
    threads_.emplace_back([this, &runner] { work(runner); });
  }
}

Crew::~Crew() {
  const std::scoped_lock lock(mutex_);
  control_.cancelled = true;
  changed_.notify_all();
}

Offer Crew::offer() const {
  return {engine_.backend().name(), threads_.size(), engine_.batch_size(), engine_.capacity()};
}

void Crew::assign(Flight flight) {
  const std::scoped_lock lock(mutex_);
  waiting_.push_back(std::move(flight));
  changed_.notify_all();
}

void Crew::ask(Survey survey) {
  const std::scoped_lock lock(mutex_);
  survey_ = survey;
  ++surveys_;
}

std::pair<std::uint64_t, Survey> Crew::last_survey() {
  const std::scoped_lock lock(mutex_);
  return {surveys_, survey_};
}

std::optional<Flight> Crew::take_turn() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return control_.cancelled || (free_turns_ > 0 && !waiting_.empty()); });
  if (control_.cancelled) {
    return std::nullopt;
  }
  --free_turns_;
  Flight flight = std::move(waiting_.front());
  waiting_.pop_front();
  return flight;
}

void Crew::end_turn() {
  const std::scoped_lock lock(mutex_);
  ++free_turns_;
  changed_.notify_all();
}

void Crew::work(BatchRunner& runner) {
  try {
    while (std::optional<Flight> flight = take_turn()) {
      const Range paths = flight->paths;
      std::optional<Report> report = fly(runner, std::move(*flight));
      end_turn();
      if (control_.cancelled) {
        return;
      }
      if (!report) {
        const Stopwatch writing;
        BatchResult result = runner.finish();
        if (const std::vector<Stretch> stretches = stretches_of(design_, result.block);
            !stretches.empty()) {
          sink_(stretches);
        }
        report = {Report::Kind::finished,
                  {paths, design_.last_step(), {}, std::move(result.totals)},
                  engine_.batch_size(),
                  writing.seconds()};
      }
      team_.send(0, std::move(*report));
    }
  } catch (const std::exception&) {
    team_.send(0, current_failure());
  }
}

// Gives a report only if the batch was halted.
std::optional<Report> Crew::fly(BatchRunner& runner, Flight flight) {
  const Range paths = flight.paths;
  auto [answered, survey] = last_survey();
  if (survey.halt) {
    return Report{Report::Kind::halted, {paths}};
  }
  const Stopwatch age;
  runner.begin(std::move(flight));
  for (runner.advance(control_); !runner.is_done() && !control_.cancelled;
       runner.advance(control_)) {
    const std::uint64_t earlier = answered;
    std::tie(answered, survey) = last_survey();
    const bool is_wanted = answered != earlier && age.seconds() >= survey.least_seconds;
    if (survey.halt) {
      return Report{Report::Kind::halted, is_wanted ? runner.copy_out() : Flight{paths}};
    }
    if (is_wanted) {
      team_.send(0, Report{Report::Kind::under_way, runner.copy_out()});
    }
  }
  return std::nullopt;
}

Identity rank_identity(const Results& results) {
  Identity identity = identity_of(results);
  identity.push_back({"the shard", std::to_string(results.design.shard)});
  identity.push_back({"the program's version", results.texts.at("program_version")});
  return identity;
}

void serve(Team& team, Simulation simulation, const Resources& resources) {
  team.send(0, Hello{rank_identity(blank_results(simulation))});
  Design design = simulation;
  for (Briefing briefing = team.expect<Briefing>().second;;) {
    design.paths = briefing.paths;
    design.searching = briefing.searching;
    static_cast<Design&>(simulation) = as_computed(design);
    Engine engine(simulation, resources, {briefing.saved_batch, true});
    const std::vector<Outline> outlines = std::move(briefing.outlines);
    engine.use_outlines(outlines);
    Crew crew(team, simulation, engine, [&](const std::vector<Stretch>& stretches) {
      team.send(0, PathData{pack(stretches)});
    });
    team.send(0, crew.offer());
    Message message = team.wait().message;
    for (; !std::holds_alternative<Briefing>(message); message = team.wait().message) {
      if (auto* flight = std::get_if<Flight>(&message)) {
        crew.assign(std::move(*flight));
      } else {
        crew.ask(std::get<Survey>(message));
      }
    }
    briefing = std::get<Briefing>(std::move(message));
  }
}

}  // namespace manypaths
