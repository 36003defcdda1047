// One rank's computing: a thread for each of its engine's runners. While some compute, another
// hands its paths to the sink. All report to the leader.
#pragma once

#include <condition_variable>
#include <deque>
#include <thread>

#include "backend/engine.hpp"
#include "io/path_data.hpp"
#include "run/team.hpp"

namespace manypaths {

class Crew {
 public:
  Crew(Team& team, const Design& design, Engine& engine, PathSink sink);
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew();

  [[nodiscard]] Offer offer() const;

  // Each flight ends in one report that is not Kind::under_way, or else in a failure.
  void assign(Flight flight);
  void ask(Survey survey);

  [[nodiscard]] std::uint64_t settled_steps() const { return control_.settled_steps; }

 private:
  void work(BatchRunner& runner);
  std::optional<Flight> take_turn();
  void end_turn();
  std::optional<Report> fly(BatchRunner& runner, Flight flight);
  std::pair<std::uint64_t, Survey> last_survey();

  Team& team_;
  const Design& design_;
  Engine& engine_;
  PathSink sink_;
  Control control_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Flight> waiting_;
  unsigned free_turns_;
  std::uint64_t surveys_ = 0;
  Survey survey_;

  std::vector<std::jthread> threads_;  // last, so that they end before the rest goes
};

// A rank other than the leader, until it is dismissed.
[[noreturn]] void serve(Team& team, Simulation simulation, const Resources& resources);

// With the shard's number, which ranks must share too.
Identity rank_identity(const Results& results);

}  // namespace manypaths
