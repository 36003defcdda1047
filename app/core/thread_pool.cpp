#include "core/thread_pool.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <csignal>

#include "core/errors.hpp"

namespace manypaths {

// A sanitizer may have given the thread one already.
CrashStack::CrashStack() {
  if (stack_t present{};
      sigaltstack(nullptr, &present) == 0 && (present.ss_flags & SS_DISABLE) != 0) {
    constexpr std::size_t bytes = 64 << 10;
    memory_ = std::make_unique_for_overwrite<char[]>(bytes);
    const stack_t own{memory_.get(), 0, bytes};
    sigaltstack(&own, nullptr);
  }
}

CrashStack::~CrashStack() {
  if (memory_) {
    const stack_t none{nullptr, SS_DISABLE, 0};
    sigaltstack(&none, nullptr);
  }
}

// std::thread cannot be given the size of its stack.
struct ThreadPool::Thread {
  ThreadPool* pool = nullptr;
  Task* task = nullptr;  // null while the thread is idle
  std::size_t stack_bytes = 0;
  pthread_t handle{};
  std::condition_variable wanted;
};

ThreadPool::Task::Task(ThreadPool& pool, std::function<void()> work)
    : pool_(pool), work_(std::move(work)) {
  pool.start(*this);
}

ThreadPool::Task::~Task() { wait(); }

void ThreadPool::Task::wait() {
  std::unique_lock lock(pool_.mutex_);
  finished_.wait(lock, [&] { return is_finished_; });
}

void ThreadPool::Task::get() {
  wait();
  if (error_) {
    std::rethrow_exception(error_);
  }
}

ThreadPool::ThreadPool(std::size_t stack_bytes) : stack_bytes_(stack_bytes) {}

ThreadPool::~ThreadPool() {
  std::unique_lock lock(mutex_);
  is_closing_ = true;
  lock.unlock();
  for (Thread& thread : threads_) {
    thread.wanted.notify_one();
    pthread_join(thread.handle, nullptr);
  }
}

void ThreadPool::reserve_stacks(std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  stack_bytes_ = std::max(stack_bytes_, bytes);
}

void ThreadPool::reserve_threads(std::size_t count) {
  const std::scoped_lock lock(mutex_);
  while (threads_.size() < count) {
    add_thread();
  }
}

void ThreadPool::start(Task& task) {
  const std::scoped_lock lock(mutex_);
  const auto idle = std::ranges::find_if(threads_, [&](const Thread& thread) {
    return thread.task == nullptr && thread.stack_bytes >= stack_bytes_;
  });
  Thread& thread = idle != threads_.end() ? *idle : add_thread();
  thread.task = &task;
  thread.wanted.notify_one();
}

ThreadPool::Thread& ThreadPool::add_thread() {
  Thread& thread = threads_.emplace_back();
  thread.pool = this;
  pthread_attr_t attributes;
  pthread_getattr_default_np(&attributes);
  pthread_attr_getstacksize(&attributes, &thread.stack_bytes);
  thread.stack_bytes = std::max(thread.stack_bytes, stack_bytes_);
  pthread_attr_setstacksize(&attributes, thread.stack_bytes);
  const auto enter = [](void* own) -> void* {
    static_cast<Thread*>(own)->pool->serve(*static_cast<Thread*>(own));
    return nullptr;
  };
  const int code = pthread_create(&thread.handle, &attributes, enter, &thread);
  pthread_attr_destroy(&attributes);
  if (code != 0) {
    threads_.pop_back();
    fail("cannot start a thread: {}", system_reason(code));
  }
  return thread;
}

void ThreadPool::serve(Thread& thread) {
  const CrashStack stack;
  std::unique_lock lock(mutex_);
  while (true) {
    thread.wanted.wait(lock, [&] { return thread.task != nullptr || is_closing_; });
    if (thread.task == nullptr) {
      return;
    }
    Task& task = *thread.task;
    lock.unlock();
    try {
      task.work_();
    } catch (...) {
      task.error_ = std::current_exception();
    }
    lock.lock();
    thread.task = nullptr;
    task.is_finished_ = true;
    task.finished_.notify_one();
  }
}

void ThreadPool::share_out(std::size_t threads, std::uint64_t items,
                           const std::function<void(std::size_t, std::uint64_t)>& work) {
  std::atomic<std::uint64_t> next = 0;
  const auto take_items = [&](std::size_t thread) {
    for (std::uint64_t item = next++; item < items; item = next++) {
      work(thread, item);
    }
  };
  std::list<Task> helpers;
  for (std::size_t thread = 1; thread < std::min<std::uint64_t>(threads, items); ++thread) {
    helpers.emplace_back(*this, [&, thread] { take_items(thread); });
  }
  take_items(0);
  for (Task& helper : helpers) {
    helper.get();
  }
}

}  // namespace manypaths
