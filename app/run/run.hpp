// One run as its leader sees it, from a plan to its results and its file.
#pragma once

#include "run/driver.hpp"
#include "run/speed_advice.hpp"
#include "store/path_memory.hpp"
#include "store/record_spool.hpp"

namespace manypaths {

struct RunSetup {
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
  // Checks that all ranks hold the same plan. `output` may be null.
  Run(Communicator& communicator, Plan plan, OutputFile* output, RunSetup setup);

  // One of these is called, once. The output has reopened the partial file; the whole one has fewer
  // paths than the plan.
  Results start();
  Results resume(const StoredResult& partial);
  Results extend(const StoredResult& whole);

 private:
  // Returns whether the plan has gained something that the file must hold.
  bool run_stages();
  void try_staged_plan();
  Results start_paths();

  void take_over(Progress saved);
  void check_initial_states(const StoredResult& partial);

  // `prepare` gets the file ready, once the back end is known.
  void compute(const std::function<void(Engine&)>& prepare);
  [[nodiscard]] PathSink sink();
  [[nodiscard]] PathSink stoppable(PathSink next) const;
  void draft_file();
  void begin_file(bool has_work);  // beside any paths, which the file is to hold from the start
  void find_grids();
  void save();
  void open_spool(bool is_new);
  [[nodiscard]] bool reopen_spool(const Progress& saved);
  void fill_records();
  Results finish();

  Communicator& communicator_;
  Results results_;  // with the whole plan
  Plan plan_;        // what is computed now, which is less during a search
  OutputFile* output_;
  RunSetup setup_;
  SpeedAdvice advice_{plan_, setup_.resources, setup_.events};
  std::optional<ResultFile> file_;
  std::optional<RecordSpool> spool_;  // from the first path until the records' tables are filled
  Progress progress_;
  double earlier_wall_seconds_ = 0;
  bool is_first_pass_ = true;
  bool said_no_room_ = false;
};

}  // namespace manypaths
