// Ends the paths of a model with many outputs, such as one for each trade of a book.
#pragma once

#include <manypaths/detail/cpu/job_inputs.hpp>
#include <vector>

namespace mp::detail {

template <class Model, class Outputs = typename Path<Model>::Outputs>
inline constexpr bool has_many_outputs =
    number_count<Outputs> > max_register_numbers && !HasLongList<Outputs> &&
    !HasLongList<typename Model::State>;

// The paths whose values of one output fill a cache line.
inline constexpr int block_paths = 8;

// Observes a job's path i. Returns 0 unless it has failed, its state is not finite, or the outputs
// hold a list, whose empty slots need blanking.
template <class Model, class Outputs>
double observe_into(Outputs& outputs, const auto& inputs, const mp_job& job, std::uint64_t i) {
  typename Model::State state;
  load_column(state, job.state + i, job.stride);
  const typename Path<Model>::ObserveInput at(inputs.place(job.first_path + i, job.steps_taken[i]),
                                              job.status[i] == MP_STOPPED);
  new (&outputs) Outputs(
      Path<Model>::observe(state, constants_of(job, job.first_path + i, inputs.constants), at));
  double flaws = job.status[i] == MP_FAILED ? 1 : static_cast<double>(times_zero(state));
  visit_lists(outputs, [&](const auto& /*list*/) { flaws = 1; });
  return flaws;
}

// Writes a block's outputs to their rows. flaws[path] becomes NaN if one of them is not finite.
template <class Outputs>
void store_block(const Outputs* block, double* first, std::uint64_t stride, double* flaws) {
  constexpr int count = number_count<Outputs>;
  constexpr int rows_ahead = 8;
  const auto* numbers = reinterpret_cast<const typename Outputs::MpScalar*>(block);
  std::uint64_t bits[block_paths]{};
  for (int i = 0; i < count; ++i) {
    // Prefetch the next block's lines into the L2 cache, and this block's later rows into L1.
    __builtin_prefetch(first + i * stride + block_paths, 1, 2);
    __builtin_prefetch(first + (i + rows_ahead < count ? i + rows_ahead : i) * stride, 1);
#pragma omp simd
    for (int path = 0; path < block_paths; ++path) {
      const auto number = static_cast<double>(numbers[path * count + i]);
      first[i * stride + path] = number;
      bits[path] |= to_bits(number * 0);
    }
  }
  for (int path = 0; path < block_paths; ++path) {
    flaws[path] += from_bits(bits[path]);
  }
}

// A path's outputs lie a whole row apart, so storing them path by path would fetch a cache line for
// each number. This observes a block of paths into a buffer, and fills whole lines from that. It
// calls finish_alone(i) for a path that may have failed or has a list, and for those left over.
template <class Model>
void finish_in_blocks(const auto& inputs, const mp_job& job, const auto& finish_alone) {
  using Outputs = typename Path<Model>::Outputs;
  struct alignas(64) Buffer {
    Outputs outputs[block_paths];
  };
  std::vector<Buffer> buffer(1);  // <memory> would bring all of unistd.h into a model
  for (std::uint64_t first = 0; first < job.paths; first += block_paths) {
    const std::uint64_t count = job.paths - first < block_paths ? job.paths - first : block_paths;
    double flaws[block_paths]{};
    if (count == block_paths) {
      MP_KEEP_CPU_LOOP
      for (int path = 0; path < block_paths; ++path) {
        flaws[path] = observe_into<Model>(buffer[0].outputs[path], inputs, job, first + path);
      }
      store_block(buffer[0].outputs, job.outputs + first, job.stride, flaws);
    }
    MP_KEEP_CPU_LOOP
    for (std::uint64_t path = 0; path < count; ++path) {
      if (count < block_paths || flaws[path] != 0) {
        finish_alone(first + path);
      }
    }
  }
}

}  // namespace mp::detail
