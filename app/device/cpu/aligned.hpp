#pragma once

#include <cstddef>
#include <memory>
#include <new>

namespace manypaths {

// A zeroed array of numbers on a 64-byte boundary, as vector loads and the ABI ask.
template <class Number>
class AlignedArray {
 public:
  explicit AlignedArray(std::size_t size) : data_(new(alignment) Number[size]()) {}

  [[nodiscard]] Number* data() const { return data_.get(); }
  Number& operator[](std::size_t index) const { return data_.get()[index]; }

 private:
  static constexpr std::align_val_t alignment{64};

  struct Free {
    void operator()(Number* data) const { ::operator delete[](data, alignment); }
  };

  std::unique_ptr<Number, Free> data_;
};

}  // namespace manypaths
