// A model's fat binary, loaded on one GPU. Like a plugin, it stays loaded until the process ends.
#pragma once

#include <array>

#include "device/cuda/driver.hpp"
#include "model/origin.hpp"

namespace manypaths {

struct GpuFunction {
  CUfunction handle = nullptr;
  unsigned registers = 0;
  unsigned local_bytes = 0;  // for each thread
  unsigned max_threads = 0;  // in a block
  unsigned static_shared_bytes = 0;
  unsigned max_dynamic_shared_bytes = 0;

  // On one multiprocessor; 0 if the block does not fit.
  [[nodiscard]] unsigned active_blocks(unsigned threads, std::size_t dynamic_shared_bytes) const;
};

class GpuModule {
 public:
  // Loads it once for the calling thread's device. Throws GpuToolchainError if it has no code that
  // this card and driver can run.
  static std::shared_ptr<GpuModule> of(GpuBinary& binary, int device);

  GpuModule(const void* binary, int device);

  // `code` is an MP_CODE_ number, and `kind` an MP_KIND_ number that this code has.
  [[nodiscard]] const mp_gpu_code& code(int code) const { return codes_[code]; }
  [[nodiscard]] const GpuFunction& function(int code, int kind) const {
    return functions_[code][kind];
  }

 private:
  std::array<mp_gpu_code, MP_CODES> codes_{};
  std::array<std::array<GpuFunction, MP_KINDS>, MP_CODES> functions_{};
};

}  // namespace manypaths
