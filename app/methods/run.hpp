// One run as its leader sees it, from a simulation to its results and its file.
#pragma once

#include "exec/driver.hpp"
#include "store/path_memory.hpp"

namespace manypaths {

struct RunOptions {
  Resources resources;
  double checkpoint_seconds = 0;
  std::string command_line;
  std::vector<std::string> arguments;  // as Results has them
  Stopwatch started;
  Events events;
  PathMemory* memory = nullptr;  // takes the paths' arrays if there is no file
};

class Run {
 public:
  // Checks that all ranks hold the same simulation. `output` may be null.
  Run(Communicator& communicator, Simulation simulation, OutputFile* output, RunOptions options);

  // One of these is called, once. The output has reopened the partial file; the whole one has fewer
  // paths than the simulation.
  Results start();
  Results resume(const StoredResult& partial);
  Results extend(const StoredResult& whole);

 private:
  void take_over(Checkpoint saved);
  void check_initial_states(const StoredResult& partial);

  // `prepare` gets the file ready, once the back end is known.
  void compute(const std::function<void(Engine&)>& prepare);
  [[nodiscard]] PathSink sink();
  [[nodiscard]] PathSink stoppable(PathSink next) const;
  void draft_file();
  void begin_file();
  void find_grids();
  void save();
  Results finish();

  Communicator& communicator_;
  Simulation simulation_;
  Results results_;  // its design is the whole one, also while the simulation's is a search's
  OutputFile* output_;
  RunOptions options_;
  std::optional<ResultFile> file_;
  Checkpoint checkpoint_;
  double earlier_wall_seconds_ = 0;
  bool said_no_room_ = false;
};

}  // namespace manypaths
