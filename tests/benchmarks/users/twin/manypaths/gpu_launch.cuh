// The twin for a GPU: it launches the kernel, and times it with events.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <vector>

#include "gpu_kernel.cuh"

namespace twin {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) {
    throw std::runtime_error(cudaGetErrorString(status));
  }
}

template <class T>
using DeviceArray = std::unique_ptr<T, decltype(&cudaFree)>;
using Event = std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)>;

template <class T>
DeviceArray<T> upload(const std::vector<T>& values) {
  T* address = nullptr;
  if (!values.empty()) {
    check(cudaMalloc(&address, values.size() * sizeof(T)));
    check(cudaMemcpy(address, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  }
  return {address, cudaFree};
}

inline Event make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event));
  return {event, cudaEventDestroy};
}

template <class Model>
class Simulator {
 public:
  // A grid either just fills the GPU, or has a thread for each path.
  static constexpr int ways = 2;

  explicit Simulator(int steps)
      : job_{.steps = steps, .fields = fields_.get(), .curves = curves_.get()} {
    int processors = 0, blocks_each = 0;
    check(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0));
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_each, simulate<Model>, block_size,
                                                        0));
    resident_blocks_ = processors * blocks_each;
  }

  Measurement run(std::int64_t paths, int way) const {
    const unsigned blocks = way == 0
                                ? resident_blocks_
                                : std::min<std::int64_t>((paths - 1) / block_size + 1, max_blocks);
    const auto totals = upload(std::vector<Totals>(1));
    const Event begun = make_event(), ended = make_event();
    check(cudaEventRecord(begun.get()));
    simulate<Model><<<blocks, block_size>>>(job_, paths, totals.get());
    check(cudaGetLastError());
    check(cudaEventRecord(ended.get()));
    check(cudaEventSynchronize(ended.get()));

    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, begun.get(), ended.get()));
    Measurement result{milliseconds / 1e3, {}};
    check(cudaMemcpy(&result.totals, totals.get(), sizeof(Totals), cudaMemcpyDeviceToHost));
    return result;
  }

 private:
  static constexpr int max_blocks = 1 << 20;

  TableValues tables_ = read_tables<Model>();
  DeviceArray<float> fields_ = upload(tables_.fields);
  DeviceArray<Segment> curves_ = upload(tables_.curves);
  Job<Model> job_;
  int resident_blocks_ = 0;
};

}  // namespace twin
