// Takes a finished batch's derivatives backwards. A GPU reverses the whole batch at once. A CPU's
// threads each reverse one tile at a time, so that its tape stays in their cache.
#pragma once

#include "methods/derivatives/reversal.hpp"
#include "run/coupled_paths.hpp"

namespace manypaths {

class AdjointPass : public BatchPass {
 public:
  // It keeps a reference to both.
  AdjointPass(const RunContext& context, CoupledPaths& paths);

  // The pass needs the paths' states at the start of each outer piece. This gives the next such
  // step, or else the last one. The batch should end a job there, so that the states can be kept.
  [[nodiscard]] std::uint64_t next_stop(std::uint64_t step) const override;

  // Keeps the states at a piece's start, and runs the pass after the last step. The derivatives by
  // nodes go to their tallies.
  void after_job(const Control& control) override;

  // Each path's derivative by a parameter.
  [[nodiscard]] const double* locate(std::size_t sensitivity, std::size_t scenario,
                                     std::size_t column) const override;

 private:
  void keep_start();
  void run(const Control& control);
  [[nodiscard]] PieceStarts starts_of(const Part& part) const;

  const Plan& plan_;
  Reversal::Sizes sizes_;
  CoupledPaths& paths_;
  AdjointInputs inputs_;
  std::vector<Reversal> reversals_;  // one for each CPU thread, or one for a GPU
  Memory gathered_;                  // all tiles' derivatives; null on a GPU
  Memory starts_;                    // [piece][number][path]; null if one tape holds all steps
  std::uint64_t known_starts_ = 0;   // the batch has kept those of pieces 1 to this
};

}  // namespace manypaths
