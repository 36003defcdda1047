#include "run/recorder.hpp"

#include <algorithm>
#include <numeric>

#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "device/jobs.hpp"

namespace manypaths {
namespace {

// The buffers of all records together have this many words for each path, and 16 to 64 MB. A GPU
// has many paths in the middle of a step when a buffer fills, and needs room for their rows too.
constexpr std::uint64_t cpu_words_per_path = 32;
constexpr std::uint64_t gpu_words_per_path = 128;
constexpr std::uint64_t min_buffer_words = 2 << 20;
constexpr std::uint64_t max_buffer_words = 8 << 20;
static_assert(max_buffer_words <= max_chunk_words);

// A batch should record about this many words. They can then be sorted in the cache, and the GPU
// does not wait long for the host at the end of a run.
constexpr std::uint64_t batch_words = 1 << 20;

// The words are left uninitialised, so that pages that no row reaches take no memory.
std::unique_ptr<std::uint64_t[]> untouched_words(std::uint64_t count) {
  return std::make_unique_for_overwrite<std::uint64_t[]>(count);
}

}  // namespace

std::uint64_t Recorder::path_bytes(const Plan& plan) { return 8 * plan.state_rows() + 17; }

Recorder::Recorder(const RunContext& context, Worker& worker, std::uint64_t stride)
    : context_(context), plan_(context.plan), worker_(worker) {
  const bool is_on_host = context.backend.uses_host_memory();
  const auto allocate = [&]<class Item>(Item*& array, std::uint64_t count) {
    const std::uint64_t bytes = count * sizeof(Item);
    memory_.push_back(is_on_host ? Memory(untouched_words(divide_up(bytes, 8)))
                                 : context.backend.allocate(bytes));
    array = static_cast<Item*>(memory_.back().get());
  };
  const std::vector<RecordTable>& records = plan_.outputs.records;
  const std::uint64_t words_per_path = is_on_host ? cpu_words_per_path : gpu_words_per_path;
  const std::uint64_t words =
      std::clamp(words_per_path * stride, min_buffer_words, max_buffer_words) / records.size();
  std::uint64_t* counts = nullptr;
  allocate(counts, records.size());
  for (const RecordTable& record : records) {
    buffers_.push_back({nullptr, counts++, words / record.row_words(), nullptr});
    allocate(buffers_.back().rows, words);
  }
  allocate(ranks_, stride);
  allocate(saved_.state, plan_.state_rows() * stride);
  allocate(saved_.status, stride);
  allocate(saved_.steps_taken, stride);
  fetched_ = is_on_host ? nullptr : untouched_words(words);
  sorted_ = untouched_words(words);
  rows_per_step_.resize(records.size());
}

void Recorder::begin(Range paths, std::vector<std::uint64_t> sent) {
  paths_ = paths;
  held_.assign(buffers_.size(), 0);
  sent_ = std::move(sent);
  sent_.resize(buffers_.size() * plan_.scenarios());
}

// A job of steps that repeat pauses once a buffer is half full, so its buffers are sent earlier.
bool Recorder::is_due(std::size_t record) const {
  const std::uint64_t quarters = plan_.model.plugin.repeats_steps() ? 1 : 3;
  return held_[record] > buffers_[record].capacity / 4 * quarters;
}

// At the last job's rate, so many steps fill half of the room that is left.
std::uint64_t Recorder::max_steps() const {
  double steps = MP_MAX_STEPS;
  for (std::size_t record = 0; record < buffers_.size(); ++record) {
    const std::uint64_t room = buffers_[record].capacity - (is_due(record) ? 0 : held_[record]);
    steps = std::clamp(static_cast<double>(room) / 2 / rows_per_step_[record], 1.0, steps);
  }
  return static_cast<std::uint64_t>(steps);
}

std::vector<PathCounts> Recorder::advance(mp_job job, std::uint64_t running, Control& control) {
  for (std::size_t record = 0; record < buffers_.size(); ++record) {
    if (is_due(record)) {
      send(record, std::exchange(held_[record], 0));
    }
  }
  job.records = {buffers_.data(), 0, static_cast<std::uint32_t>(job.paths)};
  copy_states(job, job, saved_);
  std::vector<std::uint64_t> counts = held_;
  const std::size_t count_bytes = counts.size() * sizeof(std::uint64_t);
  worker_.copy({buffers_[0].count, counts.data(), count_bytes});
  std::vector<PathCounts> path_counts = worker_.advance(job, running, control);
  worker_.copy({counts.data(), buffers_[0].count, count_bytes});
  // A replay could not pause at the same places, so a job that has overflowed goes on to its end.
  const auto fits = [](std::uint64_t rows, const mp_record_buffer& buffer) {
    return rows <= buffer.capacity;
  };
  if (path_counts.empty() && !std::ranges::equal(counts, buffers_, fits)) {
    mp_job rest = job;
    rest.start = MP_START_CONTINUE;
    path_counts = worker_.advance_whole(rest, running, control);
    worker_.copy({counts.data(), buffers_[0].count, count_bytes});
  }

  const std::uint64_t steps = job.end_step - job.first_step;
  for (std::size_t record = 0; record < buffers_.size() && !control.cancelled; ++record) {
    if (steps > 0) {
      rows_per_step_[record] =
          static_cast<double>(counts[record] - held_[record]) / static_cast<double>(steps);
    }
    if (fits(counts[record], buffers_[record])) {
      held_[record] = counts[record];
    } else {
      send(record, std::exchange(held_[record], 0));
      send_in_replays(record, job, running, control);
    }
  }
  return path_counts;
}

// A job that starts from init needs no states.
void Recorder::copy_states(const mp_job& job, const mp_job& from, const mp_job& to) {
  if (job.start != MP_START_INIT) {
    worker_.copy({to.state, from.state, plan_.state_rows() * job.stride * sizeof(double)});
    worker_.copy({to.status, from.status, entries_of(job)});
    worker_.copy({to.steps_taken, from.steps_taken, entries_of(job) * sizeof(std::int64_t)});
  }
}

// The first replay counts each path's rows, which gives every row its rank in the job's sorted
// order. Each later one keeps the next bufferful of ranks. A path's counter starts at its first
// rank less the first that is wanted, so it wraps around to 0 at the right row.
void Recorder::send_in_replays(std::size_t record, mp_job job, std::uint64_t running,
                               Control& control) {
  std::vector<mp_record_buffer> buffers(buffers_.size());
  mp_record_buffer& buffer = buffers[record] = buffers_[record];
  buffer.ranks = ranks_;
  job.records.buffers = buffers.data();
  job.scores.words = nullptr;
  std::vector<std::uint64_t> ranks(job.scenarios * job.paths);
  const std::size_t rank_bytes = ranks.size() * sizeof(std::uint64_t);
  const auto replay = [&] {
    std::uint64_t rows = 0;
    copy_states(job, saved_, job);
    worker_.copy({ranks_, ranks.data(), rank_bytes});
    worker_.copy({buffer.count, &rows, sizeof rows});
    control.settled_steps -= (job.end_step - job.first_step) * ranks.size();
    worker_.advance_whole(job, running, control);
    worker_.copy({&rows, buffer.count, sizeof rows});
    return rows;
  };
  replay();
  worker_.copy({ranks.data(), ranks_, rank_bytes});
  std::uint64_t left = std::reduce(ranks.begin(), ranks.end());
  std::exclusive_scan(ranks.begin(), ranks.end(), ranks.begin(), std::uint64_t{0});
  while (left > 0 && !control.cancelled) {
    const std::uint64_t rows = replay();
    if (control.cancelled) {
      return;
    }
    if (rows != std::min(left, buffer.capacity)) {
      fail("the model wrote other rows to the record {} when it took the same steps again",
           plan_.outputs.records[record].name);
    }
    send(record, rows);
    left -= rows;
    std::ranges::for_each(ranks, [&](std::uint64_t& rank) { rank -= rows; });
  }
}

// Even a chunk without rows is sent, since it replaces those that a killed process sent too early.
void Recorder::send(std::size_t record, std::uint64_t rows) {
  const std::size_t width = plan_.outputs.records[record].row_words();
  const std::uint64_t* words = buffers_[record].rows;
  if (fetched_ && rows > 0) {
    worker_.copy({fetched_.get(), words, rows * width * sizeof(std::uint64_t)});
    words = fetched_.get();
  }
  sort_rows({words, rows * width}, width, plan_.scenarios() * paths_.count, sorted_.get());
  const auto sent = std::span(sent_).subspan(record * plan_.scenarios(), plan_.scenarios());
  context_.record({record, paths_, std::reduce(sent.begin(), sent.end())},
                  {sorted_.get(), rows * width});
  for (std::uint64_t scenario = 0, first = 0; scenario < sent.size(); ++scenario) {
    const std::uint64_t count = rows_before({sorted_.get() + first * width, (rows - first) * width},
                                            width, (scenario + 1) * paths_.count);
    sent[scenario] += count;
    first += count;
  }
}

std::vector<std::uint64_t> Recorder::flush() {
  for (std::size_t record = 0; record < buffers_.size(); ++record) {
    send(record, std::exchange(held_[record], 0));
  }
  return sent_;
}

std::vector<std::uint64_t> Recorder::finish() {
  flush();
  std::uint64_t words = 1;
  for (std::size_t i = 0; i < sent_.size(); ++i) {
    words += sent_[i] * plan_.outputs.records[i / plan_.scenarios()].row_words();
  }
  context_.recording_paths =
      std::max(min_recording_paths, plan_.scenarios() * paths_.count * batch_words / words);
  return sent_;
}

}  // namespace manypaths
