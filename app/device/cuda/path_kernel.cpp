#include "device/cuda/path_kernel.hpp"

#include <algorithm>

#include "core/numbers.hpp"

namespace manypaths {

PathKernel::PathKernel(const GpuFunction& function, const mp_kernel_needs& needs,
                       unsigned block_size, std::size_t sets)
    : function_(&function),
      needs_(needs),
      sets_(sets),
      block_size_(block_size != 0 ? block_size : preferred_block_size()),
      active_blocks_(blocks_that_fit(block_size_, 0)) {
  // Avoiding conflicts in the table is worth some occupancy, as long as many threads remain.
  constexpr unsigned enough_threads = 1024;
  if (const unsigned blocks = needs.wants_table_copies != 0 ? blocks_that_fit(block_size_, 3) : 0;
      blocks > 0 && (blocks == active_blocks_ || blocks * block_size_ >= enough_threads)) {
    table_copies_log2_ = 3;
    active_blocks_ = blocks;
  }
}

// A few spills outside the loop of steps cost less than more threads gain.
bool PathKernel::beats(const PathKernel& safe) const {
  const bool has_more_threads =
      active_blocks_ * block_size_ > safe.active_blocks_ * safe.block_size_;
  const bool is_leaner = function_->registers < safe.function_->registers &&
                         needs_.constant_bytes == safe.needs_.constant_bytes;
  const unsigned spare_bytes = is_leaner ? 96 : 0;
  return fits() && (has_more_threads || !is_leaner) &&
         function_->local_bytes <= safe.function_->local_bytes + spare_bytes;
}

KernelReport PathKernel::report(const Gpu& gpu) const {
  unsigned largest = function_->max_threads;
  while (largest > 0 && shared_bytes(largest, 0) > function_->max_dynamic_shared_bytes) {
    --largest;
  }
  return {.gpu = gpu,
          .registers = function_->registers,
          .local_bytes = function_->local_bytes,
          .shared_bytes =
              function_->static_shared_bytes + shared_bytes(block_size_, table_copies_log2_),
          .block_size = block_size_,
          .max_block_size = largest,
          .active_blocks = active_blocks_};
}

Grid PathKernel::grid(std::uint64_t paths, bool is_queued, const Gpu& gpu,
                      mp_kernel_head& head) const {
  // Scenarios of a few paths get blocks of their own size, so that more of them share a processor.
  const unsigned threads = paths + 31 < block_size_ ? divide_up(paths, 32) * 32 : block_size_;
  const std::uint64_t blocks = divide_up(paths, threads);
  const std::uint64_t resident = std::uint64_t{active_blocks_} * gpu.multiprocessors;
  head.table_copies_log2 = threads == block_size_ ? table_copies_log2_ : 0;
  head.first_set_piece = first_set_piece(threads, head.table_copies_log2);
  return {function_, is_queued ? std::min(blocks, resident) : blocks, threads,
          shared_bytes(threads, head.table_copies_log2)};
}

unsigned PathKernel::first_set_piece(unsigned block_size, unsigned table_copies_log2) const {
  return divide_up(needs_.constant_bytes + (needs_.table_bytes << table_copies_log2) +
                       std::uint64_t{block_size} * needs_.state_bytes,
                   sizeof(ConstantsPiece));
}

std::size_t PathKernel::shared_bytes(unsigned block_size, unsigned table_copies_log2) const {
  return first_set_piece(block_size, table_copies_log2) * sizeof(ConstantsPiece) +
         sets_ * needs_.set_bytes;
}

unsigned PathKernel::blocks_that_fit(unsigned block_size, unsigned table_copies_log2) const {
  return function_->active_blocks(block_size, shared_bytes(block_size, table_copies_log2));
}

// 256, unless smaller blocks keep more threads at work: 128, or with states in shared memory any.
unsigned PathKernel::preferred_block_size() const {
  unsigned best = 256;
  const unsigned least = needs_.state_bytes > 0 ? 32 : 128;
  for (unsigned size = 256 - least; size >= least; size -= least) {
    if (size * blocks_that_fit(size, 0) > best * blocks_that_fit(best, 0)) {
      best = size;
    }
  }
  return best;
}

}  // namespace manypaths
