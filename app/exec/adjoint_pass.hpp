// Takes a finished batch's derivatives backwards. A GPU reverses the whole batch at once. A CPU's
// threads each reverse one tile at a time, so that its tape stays in their cache.
#pragma once

#include "exec/reversal.hpp"
#include "exec/variant.hpp"

namespace manypaths {

// What the model's adjoint functions are given, for each [scenario][set of constants][group of
// outputs].
std::vector<double> pack_adjoint_inputs(const Simulation& simulation);

class AdjointPass {
 public:
  // It keeps a reference to both.
  AdjointPass(const RunContext& context, Variant& paths);

  // The processor's memory for each path of a batch. A CPU's threads also hold one tile's tape
  // each.
  static std::uint64_t path_bytes(const Simulation& simulation, const DeviceLimits& limits);

  // The pass needs the paths' states at the start of each outer piece. This gives the next such
  // step, or else the last one. The batch should end a job there, so that the states can be kept.
  [[nodiscard]] std::uint64_t next_piece_start(std::uint64_t step) const;

  // Keeps the states at a piece's start, and runs the pass after the last step. The derivatives by
  // nodes go to their tallies.
  void after_job(const Control& control);

  // Each path's derivative by a parameter.
  [[nodiscard]] const double* locate(std::size_t sensitivity, std::size_t scenario,
                                     std::size_t column) const;

 private:
  void keep_start();
  void run(const Control& control);
  [[nodiscard]] PieceStarts starts_of(const Part& part) const;

  const Simulation& simulation_;
  Reversal::Sizes sizes_;
  Variant& paths_;
  PackedCalendar calendar_;
  std::vector<Reversal> reversals_;  // one for each CPU thread, or one for a GPU
  Memory gathered_;                  // all tiles' derivatives; null on a GPU
  Memory starts_;                    // [piece][number][path]; null if one tape holds all steps
  std::uint64_t known_starts_ = 0;   // the batch has kept those of pieces 1 to this
};

}  // namespace manypaths
