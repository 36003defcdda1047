// Threads that wait between tasks, so that a short run need not start any.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <list>
#include <memory>
#include <mutex>

namespace manypaths {

// While this lives, a signal handler can still run after an overflow of this thread's stack.
class CrashStack {
 public:
  CrashStack();
  CrashStack(const CrashStack&) = delete;
  CrashStack& operator=(const CrashStack&) = delete;
  ~CrashStack();

 private:
  std::unique_ptr<char[]> memory_;
};

class ThreadPool {
  struct Thread;

 public:
  // Work under way on a thread of its own. The destructor waits for it.
  class Task {
   public:
    Task(ThreadPool& pool, std::function<void()> work);
    Task(const Task&) = delete;
    Task& operator=(const Task&) = delete;
    ~Task();

    // Waits for the work, and throws what it threw.
    void get();

   private:
    friend ThreadPool;

    void wait();

    ThreadPool& pool_;
    std::function<void()> work_;
    std::exception_ptr error_;
    std::condition_variable finished_;
    bool is_finished_ = false;
  };

  explicit ThreadPool(std::size_t stack_bytes = 0);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  // Tasks that start from now on get a stack of at least this size.
  void reserve_stacks(std::size_t bytes);

  // Starts threads until there are this many, so that the first tasks need not wait for them.
  void reserve_threads(std::size_t count);

  // Calls work(thread, item) for every item below `items`. Each of the threads, of which the caller
  // is the first, takes the next item that is free.
  void share_out(std::size_t threads, std::uint64_t items,
                 const std::function<void(std::size_t, std::uint64_t)>& work);

 private:
  void start(Task& task);
  Thread& add_thread();  // with the mutex held
  void serve(Thread& thread);

  std::mutex mutex_;
  std::list<Thread> threads_;
  std::size_t stack_bytes_;
  bool is_closing_ = false;
};

}  // namespace manypaths
