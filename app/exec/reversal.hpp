// Takes some paths' derivatives backwards through their steps. It walks the paths again from their
// states at a few steps, and records each stretch of steps on a tape just before it needs that. So
// its memory grows only with the logarithm of the steps; see Griewank (1992).
#pragma once

#include "design/packing.hpp"
#include "exec/runner.hpp"

namespace manypaths {

// Some paths' states, as [number][path].
struct StateRows {
  double* first;
  std::uint64_t stride;
};

// Copies that many numbers of each of the part's paths.
void copy_states(const Part& part, std::size_t numbers, StateRows to, StateRows from);

// The states at the start of each piece of a stretch of steps.
struct PieceStarts {
  [[nodiscard]] StateRows at(std::uint64_t piece) const {
    return {rows.first + piece * numbers * rows.stride, rows.stride};
  }

  StateRows rows;
  std::size_t numbers;
  std::uint64_t known = 0;  // those of the pieces from 1 to this are there already
};

class Reversal {
 public:
  // In rows of one double a path.
  struct Sizes {
    explicit Sizes(const Simulation& simulation);

    // Of a reversal's own memory, which leaves out the outer starts.
    [[nodiscard]] std::size_t rows() const;

    // The length of a piece in a stretch of this depth, from 1 up.
    [[nodiscard]] std::uint64_t piece_steps(std::size_t of_depth) const;

    std::size_t state;
    std::size_t outputs;
    std::size_t entry;  // of the tape
    // Sums are rounded where a tape ends, so its length follows from the model alone.
    std::uint64_t tape_steps;
    std::size_t depth = 0;    // of the nested stretches
    std::size_t groups;       // of outputs
    std::size_t adjoint;      // of one group
    std::size_t derivatives;  // likewise
    std::size_t tape;
    std::size_t outer_starts = 0;  // of the pieces of the whole path
    std::size_t inner_starts = 0;  // of the pieces at all other depths
  };

  // Its rows are `stride` long. It keeps references to the context and the calendar.
  Reversal(const RunContext& context, const PackedCalendar& calendar, std::uint64_t stride);

  // The paths must have taken their last step. The derivatives by nodes go to their tallies.
  // It fills in those of the outer starts that are not known.
  void run(const Part& part, const PieceStarts& outer_starts, const Control& control);

  // The last run's derivatives by parameters lie here, as [column][sensitivity][path].
  [[nodiscard]] const double* derivatives() const { return derivatives_; }

 private:
  // The replayed paths must stand at the first of these steps.
  void reverse(Range steps, std::size_t depth, const PieceStarts& starts);
  void reverse_tape(Range steps);
  void replay(Range steps, bool with_tape);
  void pull(std::uint64_t function, Range steps, std::uint64_t tape_start);
  void pull_prepare();
  void call(std::uint64_t function, Range steps, std::uint64_t tape_start);
  [[nodiscard]] StateRows replayed_states() const { return {replayed_, stride_}; }
  [[nodiscard]] std::size_t set_after(std::uint64_t steps) const;
  [[nodiscard]] double* entry_after(std::uint64_t steps) const;

  const RunContext& context_;
  const Simulation& simulation_;
  const PackedCalendar& calendar_;
  std::uint64_t stride_;
  std::uint64_t most_launch_steps_;
  Sizes sizes_;
  Memory memory_;
  double* tape_;
  double* inner_starts_;  // [depth][piece][number][path]
  double* adjoints_;      // [group][output][number or direction][path]
  double* derivatives_;
  double* replayed_;  // the state, outputs, steps taken and status of a job

  // These belong to the call of `run` that is under way.
  const Part* part_ = nullptr;
  const Control* control_ = nullptr;
  mp_job replay_{};
  std::uint64_t last_pulled_ = 0;  // the end of the steps of the last call
};

}  // namespace manypaths
