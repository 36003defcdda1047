// What the commands that compute or merge a run share.
#pragma once

#include "api/session.hpp"
#include "cli/commands.hpp"
#include "cli/progress_bar.hpp"
#include "cli/signals.hpp"

namespace manypaths {

inline const Option quiet_option{"quiet", "", "no progress, notes or warnings"};
inline const Option checkpoint_option{"checkpoint", "SECONDS",
                                      "the most work that a kill can lose (default 10)"};

// Carries out the command on every rank that a launcher has started. Only the leader reports, also
// for the others.
ExitStatus on_all_ranks(const Arguments& arguments,
                        ExitStatus (*command)(const Arguments&, Communicator&));

// The run's spec, with this rank's share of its node where the user has not chosen.
RunSpec read_spec(const Arguments& arguments, const Communicator& communicator);

// Follows a run for the user: with a progress bar, by turning signals into a request to stop, and
// with advice on how to resume. `resume_options` are what that command would need.
class Console {
 public:
  Console(const Arguments& arguments, const std::string& file, Communicator* communicator,
          const std::vector<std::string>& resume_options = {});

  [[nodiscard]] const RunCall& call() const { return call_; }

 private:
  ProgressBar bar_;
  std::optional<DeferredInterrupts> deferred_;
  RunCall call_;
};

// Prints the results and their warnings. `written` is the file, if one was.
ExitStatus report_results(const Arguments& arguments, const Results& results,
                          const std::optional<std::string>& written);

}  // namespace manypaths
