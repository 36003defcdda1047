// Checked calls and owning handles for the CUDA runtime. No fmt here: nvcc cannot compile it.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>

namespace manypaths {

inline void check_cuda(cudaError_t code, const char* action) {
  if (code != cudaSuccess) {
    throw std::runtime_error(std::string("CUDA could not ") + action + ": " +
                             cudaGetErrorString(code));
  }
}

template <class Item>
using CudaArray = std::unique_ptr<Item, cudaError_t (*)(void*)>;

// Both give null for a count of 0.
template <class Item>
CudaArray<Item> device_array(std::size_t count) {
  void* memory = nullptr;
  if (count > 0) {
    check_cuda(cudaMalloc(&memory, count * sizeof(Item)), "allocate device memory");
  }
  return {static_cast<Item*>(memory), cudaFree};
}

template <class Item>
CudaArray<Item> pinned_array(std::size_t count, unsigned flags = cudaHostAllocDefault) {
  void* memory = nullptr;
  if (count > 0) {
    check_cuda(cudaHostAlloc(&memory, count * sizeof(Item), flags), "allocate pinned host memory");
  }
  return {static_cast<Item*>(memory), cudaFreeHost};
}

class Stream {
 public:
  Stream() : stream_(create(), cudaStreamDestroy) {}

  [[nodiscard]] cudaStream_t get() const { return stream_.get(); }

  template <class Item>
  void copy(Item* to, const Item* from, std::size_t count) const {
    check_cuda(cudaMemcpyAsync(static_cast<void*>(to), static_cast<const void*>(from),
                               count * sizeof(Item), cudaMemcpyDefault, get()),
               "copy");
  }

  void wait() const { check_cuda(cudaStreamSynchronize(get()), "run the kernels"); }

 private:
  static cudaStream_t create() {
    cudaStream_t stream = nullptr;
    check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
    return stream;
  }

  std::unique_ptr<CUstream_st, cudaError_t (*)(cudaStream_t)> stream_;
};

}  // namespace manypaths
