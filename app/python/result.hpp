// A run's results, from memory or from a file, as the datasets and attributes of a result file.
#pragma once

#include "api/session.hpp"
#include "python/call.hpp"
#include "store/stored_result.hpp"

namespace manypaths::python {

struct Result : std::enable_shared_from_this<Result> {
  explicit Result(RunResult run) : in_memory(std::move(run)) {}
  explicit Result(const std::filesystem::path& name) : file(name) {}

  [[nodiscard]] const Results& results() const {
    return file ? file->results() : in_memory.results;
  }

  // For a run that goes on from this one, which is in memory.
  [[nodiscard]] std::shared_ptr<const SavedStates> saved_states() const;

  RunResult in_memory;
  std::optional<StoredResult> file;
};

Call::Answer answer_with(std::shared_ptr<Result> result);

void bind_results(nb::module_& module);

}  // namespace manypaths::python
