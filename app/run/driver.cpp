#include "run/driver.hpp"

#include <algorithm>
#include <bit>

#include "core/bytes.hpp"
#include "core/signals.hpp"

namespace manypaths {
namespace {

// mpirun follows its SIGTERM with a SIGKILL after one second.
constexpr double halting_seconds = 0.55;

}  // namespace

Driver::Driver(Team& team, const Simulation& simulation, Engine& engine, Checkpoint& checkpoint,
               Duties duties)
    : team_(team),
      simulation_(simulation),
      checkpoint_(checkpoint),
      duties_(std::move(duties)),
      crew_(team, simulation, engine, duties_.store),
      ranks_(team.size(), crew_.offer()) {
  engine.use_outlines(checkpoint.outlines);
  brief_ranks();
  const auto scenarios = static_cast<double>(simulation.scenarios.rows);
  const double path_steps = scenarios * static_cast<double>(simulation.steps);
  progress_.at_start = path_steps * static_cast<double>(totals().paths());
  for (const Flight& flight : checkpoint.flights) {
    progress_.at_start +=
        scenarios * static_cast<double>(flight.paths.count * (flight.step - simulation.first_step));
  }
  progress_.all =
      simulation.searching ? 0 : path_steps * static_cast<double>(simulation.window().count);
  earlier_seconds_ = checkpoint.simulate_seconds;
  since_start_ = {};
}

void Driver::brief_ranks() {
  if (team_.size() > 1) {
    team_.send_to_others(Briefing{simulation_.paths, simulation_.searching,
                                  checkpoint_.largest_flight(), checkpoint_.outlines});
  }
  for (int others = 1; others < team_.size(); ++others) {
    const auto [rank, offer] = team_.expect<Offer>();
    if (!simulation_.exemption().empty() && offer.backend != ranks_[0].backend) {
      refuse(
          "rank {} runs on {} and rank 0 on {}, which give other bits for {}; choose one --backend",
          rank, offer.backend, ranks_[0].backend, simulation_.exemption());
    }
    ranks_[rank] = offer;
  }
  std::uint64_t capacity = 0;
  for (const Offer& rank : ranks_) {
    seats_ += rank.batches;
    capacity = std::max(capacity, rank.capacity);
  }
  // What no rank has the memory for starts again, in smaller batches.
  std::erase_if(checkpoint_.flights,
                [&](const Flight& flight) { return flight.paths.count > capacity; });
}

void Driver::run_to(std::uint64_t end) {
  list_work(simulation_.window().overlap({0, end}));
  try {
    for (hand_out(); busy_ > 0 && pending_interrupt() == 0; hand_out()) {
      take_letter();
      keep_schedule();
    }
    if (pending_interrupt() != 0 && duties_.save) {
      halt();
    }
    throw_if_interrupted();
  } catch (const std::exception&) {
    try_to_save();
    throw;
  }
}

void Driver::list_work(Range wanted) {
  std::vector<Range> taken;
  for (const Flight& flight : checkpoint_.flights) {
    if (wanted.holds(flight.paths)) {
      saved_.push_back(flight.paths);
      taken.push_back(flight.paths);
    }
  }
  std::ranges::transform(totals().subtrees, std::back_inserter(taken), &Subtree::paths);
  for (const Range gap : gaps_between(taken, wanted)) {
    fresh_.push_back(gap);
    fresh_paths_ += gap.count;
  }
}

// In rounds, so that a few batches spread over all ranks.
void Driver::hand_out() {
  for (bool any = pending_interrupt() == 0; std::exchange(any, false);) {
    for (int rank = 0; rank < team_.size(); ++rank) {
      std::optional<Flight> flight =
          ranks_[rank].batches > 0 ? next_flight(ranks_[rank]) : std::nullopt;
      if (!flight) {
        continue;
      }
      if (rank == 0) {
        crew_.assign(std::move(*flight));
      } else {
        team_.send(rank, std::move(*flight));
      }
      --ranks_[rank].batches;
      ++busy_;
      any = true;
    }
  }
}

// Among several ranks, batches shrink towards the end, so that all finish together.
std::optional<Flight> Driver::next_flight(const Offer& rank) {
  if (const auto saved =
          std::ranges::find_if(saved_, [&](Range paths) { return paths.count <= rank.capacity; });
      saved != saved_.end()) {
    const Flight& flight = *std::ranges::find(checkpoint_.flights, *saved, &Flight::paths);
    saved_.erase(saved);
    return flight;
  }
  if (fresh_.empty()) {
    return std::nullopt;
  }
  const std::uint64_t leaf = simulation_.leaf();
  const std::uint64_t fair = team_.size() == 1
                                 ? rank.batch_size
                                 : std::max({fresh_paths_ / seats_, rank.batch_size / 8, leaf});
  const std::uint64_t size = std::min(rank.batch_size, leaf * std::bit_floor(fair / leaf));
  Range& gap = fresh_.front();
  const Range paths = gap.overlap({gap.first / size * size, size});
  fresh_paths_ -= paths.count;
  gap = {paths.end(), gap.count - paths.count};
  if (gap.count == 0) {
    fresh_.pop_front();
  }
  return Flight{paths};
}

void Driver::take_letter() {
  if (std::optional<Letter> letter = team_.receive()) {
    if (const auto* data = std::get_if<PathData>(&letter->message)) {
      duties_.store(unpack<std::vector<Stretch>>(data->bytes));
    } else {
      take_report(letter->from, std::get<Report>(std::move(letter->message)));
    }
  }
}

void Driver::take_report(int from, Report report) {
  Flight& flight = report.flight;
  if (report.kind != Report::Kind::under_way) {
    ++ranks_[from].batches;
    --busy_;
  }
  if (report.kind != Report::Kind::finished && flight.states.empty()) {
    return;
  }
  has_news_ = true;
  checkpoint_.simulate_seconds =
      std::max(checkpoint_.simulate_seconds,
               earlier_seconds_ + since_start_.seconds() - report.writing_seconds);
  std::erase_if(checkpoint_.flights,
                [&](const Flight& older) { return older.paths == flight.paths; });
  if (report.kind != Report::Kind::finished) {
    checkpoint_.flights.push_back(std::move(flight));
    return;
  }
  ranks_[from].batch_size = report.batch_size;
  settled_elsewhere_ += from == 0
                            ? 0
                            : static_cast<double>(flight.paths.count * simulation_.scenarios.rows *
                                                  simulation_.steps);
  checkpoint_.totals.add(std::move(flight.so_far), simulation_.leaf());
}

// A kill loses the time since the last save, the wait before it for the flights' states, and the
// batches that were too young to be worth saving: together, at most the interval.
void Driver::keep_schedule() {
  if (since_shown_.seconds() >= 0.1) {
    progress_.settled =
        progress_.at_start + settled_elsewhere_ + static_cast<double>(crew_.settled_steps());
    duties_.show_progress(progress_);
    since_shown_ = {};
  }
  const double tenth = std::min(1.0, duties_.checkpoint_seconds / 10);
  const double left = duties_.checkpoint_seconds - since_saved_.seconds();
  if (duties_.save && !has_surveyed_ && left <= 3 * tenth) {
    ask_all({tenth, false});
    has_surveyed_ = true;
  } else if (has_surveyed_ && left <= 2 * tenth) {
    since_saved_ = {};
    has_surveyed_ = false;
    save();
  }
}

void Driver::ask_all(Survey survey) {
  crew_.ask(survey);
  team_.send_to_others(survey);
}

void Driver::halt() {
  ask_all({std::min(0.2, duties_.checkpoint_seconds / 10), true});
  for (const Stopwatch waiting; busy_ > 0 && waiting.seconds() < halting_seconds;) {
    take_letter();
  }
}

void Driver::save() {
  if (duties_.save && std::exchange(has_news_, false)) {
    duties_.save();
  }
}

// If this fails too, the last checkpoint stands, and the first cause is the one to report.
bool Driver::try_to_save() {
  try {
    save();
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace manypaths
