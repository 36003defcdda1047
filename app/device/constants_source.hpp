// Makes the paths' rows of constants a batch at a time, so that a run never holds them all.
#pragma once

#include "core/range.hpp"
#include "device/backend.hpp"

namespace manypaths {

// The rows of one batch at a time, in the processor's memory.
class BatchConstants {
 public:
  BatchConstants() = default;
  BatchConstants(const BatchConstants&) = delete;
  BatchConstants& operator=(const BatchConstants&) = delete;
  virtual ~BatchConstants() = default;

  // Makes the rows of all programs, which any worker may then read. The batch must start at a row's
  // first path. Throws if the model refuses a row's parameters.
  virtual void make(Worker& worker, Range batch, const Control& control) = 0;

  // Returns a program's rows, as [scenario][row].
  [[nodiscard]] virtual const void* rows_of(std::size_t program) const = 0;
  [[nodiscard]] virtual std::uint64_t rows_per_scenario() const = 0;

  // The first program's drawn parameters, as PathBlock::draws has them.
  virtual std::vector<const double*> fetch_draws(Worker& worker, std::uint64_t scenario_stride) = 0;
};

class ConstantsSource {
 public:
  ConstantsSource() = default;
  ConstantsSource(const ConstantsSource&) = default;
  ConstantsSource& operator=(const ConstantsSource&) = delete;
  virtual ~ConstantsSource() = default;

  // The consecutive paths that share a row.
  [[nodiscard]] virtual std::uint64_t paths_per_row() const = 0;

  // The processor's memory for each path, if so many programs have rows of so many pieces.
  [[nodiscard]] virtual std::uint64_t path_bytes(std::size_t pieces,
                                                 std::size_t programs) const = 0;

  // Allocates rows for `capacity` paths of each scenario. The result keeps references to this
  // source, the back end and the programs.
  [[nodiscard]] virtual std::unique_ptr<BatchConstants> open(Backend& backend,
                                                             std::span<const PathProgram> programs,
                                                             std::uint64_t capacity) const = 0;

  // One path's row, in the host's memory.
  [[nodiscard]] virtual Constants row_of(const PathProgram& program, std::size_t scenario,
                                         std::uint64_t path) const = 0;

  // A source for these scenarios alone, in which each path has an independent row.
  [[nodiscard]] virtual std::shared_ptr<const ConstantsSource> for_pilot(Range scenarios) const = 0;

  // Returns a text for cache keys, which differs between sources that make different rows.
  [[nodiscard]] virtual std::string description() const = 0;
};

}  // namespace manypaths
