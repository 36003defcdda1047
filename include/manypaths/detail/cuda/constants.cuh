// How a thread reads a model's constants at each step. Left alone, nvcc would hoist all of them out
// of the loop, and spill them.
#pragma once

#include <manypaths/detail/cuda/layout.cuh>

namespace mp::detail {

template <class Layout>
class ConstantsReader {
 public:
  using Constants = typename Layout::Constants;

  // `zero` is 0, which the compiler must not be able to tell.
  MP_DEVICE ConstantsReader(const Constants& constants, unsigned zero) : zero_(zero) {
    change_to(constants);
  }

  MP_DEVICE void change_to([[maybe_unused]] const Constants& constants) {
    if constexpr (Layout::copies_constants) {
      MP_UNROLL
      for (int i = 0; i < kept_count; ++i) {
        kept_[i] = reinterpret_cast<const Scalar*>(&constants)[i];
      }
    }
  }

  // Calls use(constants), and returns the status that it gives.
  MP_DEVICE int at_step(const Constants& constants, [[maybe_unused]] std::uint32_t step,
                        const auto& use) const {
    const char* bytes = reinterpret_cast<const char*>(&constants);
    if constexpr (Layout::hoists_constants && Layout::constants_in_global) {
      const int status = use(*static_cast<const Constants*>(__builtin_assume_aligned(bytes, 16)));
      // This store never happens. As far as nvcc can tell, it may hit any byte but the first few.
      if (zero_ != 0) {
        const_cast<char*>(bytes +
                          Layout::kept_bytes)[std::size_t{(zero_ + threadIdx.x) & 0x3ffff}] = 0;
      }
      return status;
    } else if constexpr (Layout::hoists_constants) {
      // This byte lies behind the constants. As far as nvcc can tell, it is any but the first few.
      const unsigned beyond =
          (zero_ + threadIdx.x + Layout::row_bytes - Layout::kept_bytes) & 0x3ffff;
      const_cast<char*>(bytes + Layout::kept_bytes)[std::size_t{beyond}] = 0;
    } else if constexpr (Layout::constants_in_global) {
      // Only an address that seems to move keeps ptxas from hoisting loads from global memory.
      bytes = static_cast<const char*>(__builtin_assume_aligned(bytes + (step & zero_), 16));
    } else if constexpr (!Layout::constants_in_registers) {
      asm volatile("" ::: "memory");
    }
    if constexpr (Layout::copies_constants) {
      // The copy dissolves into the loads that the step needs, unless it is indexed at run time.
      constexpr int count = Layout::row_bytes / sizeof(Scalar);
      alignas(16) Scalar copy[count];
      MP_UNROLL
      for (int i = 0; i < count; ++i) {
        copy[i] = i < kept_count ? kept_[i] : reinterpret_cast<const Scalar*>(bytes)[i];
      }
      return use(*reinterpret_cast<const Constants*>(copy));
    } else {
      return use(*reinterpret_cast<const Constants*>(bytes));
    }
  }

 private:
  using Scalar = typename Layout::Scalar;
  static constexpr int kept_count =
      Layout::copies_constants ? Layout::kept_bytes / sizeof(Scalar) : 1;

  unsigned zero_;
  Scalar kept_[kept_count];
};

}  // namespace mp::detail
