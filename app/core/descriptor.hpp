#pragma once

#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <utility>

namespace manypaths {

// Owns a file descriptor. Data that matters is synced, and checked, before this closes it.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number_ >= 0) {
      ::close(number_);
    }
  }

  [[nodiscard]] int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

  // These move all the bytes, or else return false with errno set.
  [[nodiscard]] bool read_at(std::uint64_t offset, void* memory, std::size_t bytes) const {
    return move_all(pread, offset, static_cast<char*>(memory), bytes);
  }
  [[nodiscard]] bool write_at(std::uint64_t offset, const void* memory, std::size_t bytes) const {
    return move_all(pwrite, offset, static_cast<const char*>(memory), bytes);
  }

 private:
  bool move_all(auto call, std::uint64_t offset, auto* memory, std::size_t bytes) const {
    for (std::size_t done = 0; done < bytes;) {
      errno = EIO;  // for the end of the file, which sets none
      const ssize_t count =
          call(number_, memory + done, bytes - done, static_cast<off_t>(offset + done));
      if (count <= 0 && errno != EINTR) {
        return false;
      }
      done += count < 0 ? 0 : count;
    }
    return true;
  }

  int number_;
};

}  // namespace manypaths
