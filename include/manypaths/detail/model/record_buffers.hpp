// Appending a row to one of a job's record buffers. All threads share a buffer, so only the rows of
// one path lie in order. The program sorts them by path.
#pragma once

#include <manypaths/abi.h>

#include <cstring>
#include <manypaths/math/basic.hpp>

namespace mp::detail {

// Whether steps that repeat should pause, so that the program can empty a buffer that is half full.
// That no longer helps once one has overflowed, nor in the replays that follow.
MP_FN bool needs_emptying(const mp_record_buffer* buffers, int count) {
  bool is_half_full = false;
  bool is_too_late = false;
  for (int record = 0; record < count; ++record) {
    if (const mp_record_buffer& buffer = buffers[record]; buffer.capacity != 0) {
#ifdef __CUDA_ARCH__
      const std::uint64_t rows = *static_cast<volatile std::uint64_t*>(buffer.count);
#else
      const std::uint64_t rows = __atomic_load_n(buffer.count, __ATOMIC_RELAXED);
#endif
      is_half_full |= rows > buffer.capacity / 2;
      is_too_late |= rows > buffer.capacity || buffer.ranks != nullptr;
    }
  }
  return is_half_full && !is_too_late;
}

template <int Count>
class RecordBuffers {
 public:
  explicit RecordBuffers(const mp_job& job)
      : path_offset_(job.records.first_entry - job.first_path),
        scenario_offset_(job.records.scenario_entries - job.scenario_path_step) {
    if (job.records.buffers != nullptr) {
      std::memcpy(buffers_, job.records.buffers, sizeof buffers_);
    }
  }

  [[nodiscard]] MP_FN bool is_kept(int record) const { return buffers_[record].capacity != 0; }
  [[nodiscard]] MP_FN bool need_emptying() const { return needs_emptying(buffers_, Count); }

  template <int Columns>
  MP_FN void append(int record, std::uint64_t path, std::uint32_t step,
                    const double (&values)[Columns]) const {
    if (!is_kept(record)) {
      return;
    }
    const mp_record_buffer& buffer = buffers_[record];
    const std::uint32_t entry = entry_of(path);
    if (buffer.ranks != nullptr && buffer.ranks[entry]++ >= buffer.capacity) {
      return;
    }
    if (const std::uint64_t slot = claim_slot(buffer); slot < buffer.capacity) {
      std::uint64_t* row = buffer.rows + slot * (1 + Columns);
      row[0] = std::uint64_t{entry} << 32 | step;
      MP_UNROLL
      for (int column = 0; column < Columns; ++column) {
        // Processors disagree on the sign and payload of a computed NaN.
        row[1 + column] = to_bits(is_nan(values[column]) ? not_a_number() : values[column]);
      }
    }
  }

 private:
  // The sum wraps around. A kernel's block serves scenario blockIdx.y.
  [[nodiscard]] MP_FN std::uint32_t entry_of(std::uint64_t path) const {
#ifdef __CUDA_ARCH__
    path += blockIdx.y * scenario_offset_;
#endif
    return static_cast<std::uint32_t>(path) + path_offset_;
  }

  MP_FN static std::uint64_t claim_slot(const mp_record_buffer& buffer) {
#ifdef __CUDA_ARCH__
    return atomicAdd(reinterpret_cast<unsigned long long*>(buffer.count), 1);
#else
    return __atomic_fetch_add(buffer.count, 1, __ATOMIC_RELAXED);
#endif
  }

  mp_record_buffer buffers_[Count]{};
  std::uint32_t path_offset_;
  std::uint32_t scenario_offset_;
};

template <>
class RecordBuffers<0> {
 public:
  explicit RecordBuffers(const mp_job& /*job*/) {}

  [[nodiscard]] MP_FN static bool need_emptying() { return false; }
};

}  // namespace mp::detail
