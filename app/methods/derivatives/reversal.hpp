// Takes some paths' derivatives backwards through their steps. It cuts the steps into pieces, and
// long pieces into shorter ones, until one fits a tape. It records each tape just before it needs
// it, by walking again from the piece's start. This is the checkpointing of Griewank (1992), whose
// memory grows only with the logarithm of the steps.
#pragma once

#include "device/packing.hpp"
#include "methods/derivatives/method.hpp"
#include "run/runner.hpp"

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
  std::uint64_t known = 0;  // the starts of pieces 1 to `known` have been filled in
};

// What all reversals of a batch read.
struct AdjointInputs {
  PackedCalendar calendar;
  // What the model's adjoint functions are given, for each [scenario][set of constants][group of
  // outputs].
  std::vector<double> numbers;
  std::shared_ptr<const void> placed;  // those, where the processor can read them
};

class Reversal {
 public:
  // Memory is counted in rows, which have one double for each path.
  struct Sizes {
    explicit Sizes(const Plan& plan);

    // A reversal allocates this many. Its caller holds the outer starts.
    [[nodiscard]] std::size_t rows() const;

    // A stretch of depth 1 has pieces of one tape each, and a deeper one has longer pieces.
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
    std::size_t outer_starts = 0;  // for the pieces that a whole path is cut into
    std::size_t inner_starts = 0;  // for the shorter pieces within one of those
  };

  // Its rows are `stride` long. It keeps references to the plan and the inputs.
  Reversal(const RunContext& context, const AdjointInputs& inputs, std::uint64_t stride);

  // The paths must have taken their last step. The derivatives by nodes go to their tallies.
  // The outer starts that are not known yet are found by walking, and filled in.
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

  const Plan& plan_;
  const AdjointInputs& inputs_;
  std::uint64_t stride_;
  std::uint64_t max_launch_steps_;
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
