// Calls a model's prepare_step for the steps of a job. The results for a whole run are kept if they
// are small. Otherwise they are made again for each job, so that memory stays bounded.
#pragma once

#include "device/placed_inputs.hpp"

namespace manypaths {

class PreparedSteps {
 public:
  // It keeps references to both arguments, and uses the back end's threads if there is one.
  explicit PreparedSteps(const PathProgram& program, Backend* backend = nullptr)
      : program_(program), backend_(backend) {}

  // The most steps that this job should take at once. It may take more, at the cost of memory.
  static std::uint64_t max_steps(const PathProgram& program, const mp_job& job);

  // The rows of constants that one scenario of a job has.
  static std::uint64_t rows_of(const PathProgram& program, const mp_job& job);

  // Points the job to results for these steps, in the host's memory, and returns whether they are
  // new. The job's constants must be in the host's memory. Throws if the model refuses a step.
  bool supply(mp_job& job, Range steps);

  [[nodiscard]] std::span<const std::byte> bytes() const { return std::as_bytes(std::span(made_)); }

 private:
  void make(std::uint64_t rows);

  const PathProgram& program_;
  Backend* backend_;
  std::optional<PlacedInputs> inputs_;
  Constants constants_;  // that made_ comes from, as [scenario][row]
  Range steps_;
  std::vector<ConstantsPiece> made_;  // [scenario][row][step]
};

// A worker for the program's jobs, which also gives them their prepared steps.
std::unique_ptr<Worker> make_worker(Backend& backend, const PathProgram& program,
                                    std::uint64_t stride);

}  // namespace manypaths
