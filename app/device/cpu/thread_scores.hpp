// Threads that score into the same cells would spend their time passing cache lines about. So they
// get sums of their own, as far as memory allows, and those are added up after each job.
#pragma once

#include <algorithm>
#include <vector>

#include "core/thread_pool.hpp"
#include "device/path_program.hpp"

namespace manypaths {

class ThreadScores {
 public:
  ThreadScores(const PathProgram& program, unsigned threads)
      : threads_(threads), words_(2 * program.score_sums()) {
    constexpr std::size_t max_words = 16 << 20;
    while (words_ > 0 && copies_.size() + 1 < threads &&
           (copies_.size() + 1) * words_ <= max_words) {
      copies_.emplace_back(words_);
    }
  }

  // Points the job at this thread's sums. Thread 0 uses the job's own.
  [[nodiscard]] mp_job for_thread(mp_job job, std::size_t thread) {
    if (const std::size_t copy = thread % (copies_.size() + 1);
        copy > 0 && job.scores.words != nullptr) {
      job.scores.words = copies_[copy - 1].data();
    }
    job.scores.is_exclusive = copies_.size() + 1 == threads_ ? 1 : 0;
    return job;
  }

  void add_to(const mp_job& job, ThreadPool& pool) {
    if (copies_.empty() || job.scores.words == nullptr) {
      return;
    }
    const std::size_t sums = job.scores.sums;
    pool.share_out(threads_, words_ / (2 * sums), [&](std::size_t /*thread*/, std::uint64_t group) {
      std::uint64_t* to = job.scores.words + group * 2 * sums;
      for (std::vector<std::uint64_t>& copy : copies_) {
        std::uint64_t* from = &copy[group * 2 * sums];
        for (std::size_t i = 0; i < sums; ++i) {
          to[i] += from[i];
          to[sums + i] += from[sums + i] + (to[i] < from[i] ? 1 : 0);
        }
        std::fill_n(from, 2 * sums, 0);
      }
    });
  }

 private:
  unsigned threads_;
  std::size_t words_;
  std::vector<std::vector<std::uint64_t>> copies_;
};

}  // namespace manypaths
