// The engine as a library. A session keeps models, threads and GPU memory warm between runs. It
// installs no signal handler, prints nothing and changes no setting of the process.
#pragma once

#include "core/events.hpp"
#include "plan/run_spec.hpp"
#include "run/communicator.hpp"
#include "run/population.hpp"
#include "store/merge.hpp"
#include "store/path_memory.hpp"

namespace manypaths {

// Where one run's results go, and who follows it.
struct RunCall {
  std::string file{};  // if empty, the paths' arrays are kept in memory
  bool replaces_file = false;
  double checkpoint_seconds = 10;
  std::string command_line{};  // that the file records
  Events events{};
  std::stop_token stop{};                // a stopped run throws Cancelled
  Communicator* communicator = nullptr;  // of several ranks, each of which makes the same call
};

struct RunResult {
  Results results;
  PathMemory paths;
  bool has_written = false;  // the file, which a resume of a whole one does not
};

// It carries out one run at a time. Use one session for each thread.
class Session {
 public:
  // `model` is an installed model's name, a plugin or a source.
  RunResult run(const std::string& model, RunSpec spec, const RunCall& call = {});

  // Finishes the partial file of call.file, or extends the whole one to `paths`. A model that is
  // not shipped must be named.
  RunResult resume(const std::optional<std::string>& model, std::optional<std::uint64_t> paths,
                   const ResourceChoices& choices, const RunCall& call, const ResultOpener& open);

  // Paths at their first step. They do not depend on the session.
  std::unique_ptr<Population> start(const std::string& model, RunSpec spec, const Events& events);

  // Gives the loaded plugin again for as long as its file is unchanged.
  Plugin load(const std::string& model, const RunSpec& spec, const Events& events);

 private:
  struct LoadedModel {
    Plugin plugin;
    std::filesystem::path file;
    std::array<std::int64_t, 3> stamp;
    bool has_headers;  // of its own, which the stamp does not cover
  };

  // It plans again, with pathwise derivatives, if an adjoint pass cannot be compiled. Paths that
  // are steered show their whole state, so they keep its declared room.
  Plan plan_for(const std::string& model, RunSpec spec, const Resources& resources,
                const Events& events);

  // Does the work on a thread whose stack has room for the model.
  void with_stack_for(const Plugin& plugin, const std::function<void()>& work);

  std::shared_ptr<Pools> pools_ = std::make_shared<Pools>();
  std::map<std::string, LoadedModel> models_;  // by all that the choice of a build depends on
};

}  // namespace manypaths
