// Collects the rows that a batch's paths record, in buffers of a fixed size on the processor, and
// sends them on in sorted chunks. A job that overflows a buffer is run again from its first states,
// once for each bufferful of its rows.
#pragma once

#include "run/runner.hpp"

namespace manypaths {

class Recorder {
 public:
  // The worker steps the run's own program, in jobs whose rows are `stride` long.
  Recorder(const RunContext& context, Worker& worker, std::uint64_t stride);

  // The processor's memory for each path, beside the buffers.
  static std::uint64_t path_bytes(const Plan& plan);

  // `sent` is Totals::record_rows of the batch so far, or empty.
  void begin(Range paths, std::vector<std::uint64_t> sent);

  // Returns the most steps that a job can probably take without overflowing a buffer.
  [[nodiscard]] std::uint64_t max_steps() const;

  // Does what Worker::advance does, and collects the rows that the job records.
  std::vector<PathCounts> advance(mp_job job, std::uint64_t running, Control& control);

  // Sends all rows that are still in the buffers, and returns the batch's Totals::record_rows.
  std::vector<std::uint64_t> flush();

  // Does the same at the batch's end, and sizes later batches by its rows.
  std::vector<std::uint64_t> finish();

 private:
  [[nodiscard]] bool is_due(std::size_t record) const;  // to be sent before the next job
  void copy_states(const mp_job& job, const mp_job& from, const mp_job& to);
  void send_in_replays(std::size_t record, mp_job job, std::uint64_t running, Control& control);
  void send(std::size_t record, std::uint64_t rows);

  const RunContext& context_;
  const Plan& plan_;
  Worker& worker_;
  std::vector<Memory> memory_;
  std::vector<mp_record_buffer> buffers_;
  std::uint64_t* ranks_ = nullptr;
  mp_job saved_{};  // its arrays hold the states from which the last job started
  std::unique_ptr<std::uint64_t[]> fetched_;  // unless the buffers are in the host's memory
  std::unique_ptr<std::uint64_t[]> sorted_;

  Range paths_;
  std::vector<std::uint64_t> held_;  // the rows in each buffer
  std::vector<std::uint64_t> sent_;
  std::vector<double> rows_per_step_;  // in the last job
};

}  // namespace manypaths
