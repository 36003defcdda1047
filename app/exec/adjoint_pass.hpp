// Takes a finished batch's derivatives backwards through its steps. It walks the paths again, keeps
// their states at a few steps, and records each stretch of steps on a tape just before it needs
// that. So its memory grows only with the logarithm of the steps; see Griewank (1992).
#pragma once

#include "design/packing.hpp"
#include "exec/runner.hpp"
#include "exec/variant.hpp"

namespace manypaths {

// What the model's adjoint functions are given, for each [scenario][set of constants][group of
// outputs].
std::vector<double> pack_adjoint_inputs(const Simulation& simulation);

class AdjointPass {
 public:
  // It keeps a reference to both.
  AdjointPass(const RunContext& context, Variant& paths);

  // The processor's memory for each path.
  static std::uint64_t path_bytes(const Simulation& simulation);

  // The paths must have taken their last step. The derivatives by nodes go to their tallies.
  void run(const Control& control);

  // Each path's derivative by a parameter.
  [[nodiscard]] const double* locate(std::size_t sensitivity, std::size_t scenario,
                                     std::size_t column) const;

  // In rows of one double a path.
  struct Sizes {
    explicit Sizes(const Simulation& simulation);
    [[nodiscard]] std::size_t rows() const;

    std::size_t state;
    std::size_t outputs;
    std::size_t entry;  // of the tape
    std::uint64_t
        tape_steps;           // Sums are rounded where a tape ends, so this follows from the model.
    std::size_t depth = 0;    // of the nested stretches
    std::size_t groups;       // of outputs
    std::size_t adjoint;      // of one group
    std::size_t derivatives;  // likewise
    std::size_t tape;
    std::size_t checkpoints = 0;
  };

 private:
  // The replayed paths must stand at the first of these steps.
  void reverse(Range steps, std::size_t depth);
  void reverse_tape(Range steps);
  void replay(Range steps, bool with_tape);
  void pull(std::uint64_t function, Range steps, std::uint64_t tape_start);
  void copy_states(double* to, const double* from);
  [[nodiscard]] double* entry_after(std::uint64_t steps) const;

  const RunContext& context_;
  const Simulation& simulation_;
  Variant& paths_;
  Sizes sizes_;
  PackedCalendar calendar_;
  Memory memory_;
  double* tape_;
  double* checkpoints_;  // [depth][piece][number][path]
  double* adjoints_;     // [group][output][number][path]
  double* derivatives_;  // [column][sensitivity][path]
  double* replayed_;     // the state, outputs, steps taken and status of a job
  mp_job replay_{};
  const Control* control_ = nullptr;
};

}  // namespace manypaths
