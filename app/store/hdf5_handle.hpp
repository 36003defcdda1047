// HDF5's C API with checked calls and owned identifiers.
#pragma once

#include <hdf5.h>

#include <cstdint>
#include <mutex>
#include <utility>

namespace manypaths::h5 {

// Code that calls HDF5 holds one of these, since the library may be built for one thread at a time.
// Meanwhile the library prints no errors and loads no filter plugins. Other users of it in this
// process find their own settings again afterwards.
class Lock {
 public:
  Lock();
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock();

 private:
  std::unique_lock<std::recursive_mutex> held_;
  H5E_auto2_t printer_ = nullptr;
  void* printer_data_ = nullptr;
  unsigned plugins_ = 0;
};

// Throws with HDF5's innermost reason.
[[noreturn]] void throw_error(const char* action);

template <class Result>
Result check(Result result, const char* action) {
  if (result < 0) {
    throw_error(action);
  }
  return result;
}

class Handle {
 public:
  Handle(hid_t id, herr_t (*closer)(hid_t), const char* action)
      : id_(check(id, action)), closer_(closer) {}
  Handle(Handle&& other) noexcept
      : id_(std::exchange(other.id_, H5I_INVALID_HID)), closer_(other.closer_) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  Handle& operator=(Handle&&) = delete;
  ~Handle() {
    if (id_ >= 0) {
      const Lock lock;
      closer_(id_);
    }
  }

  // NOLINTNEXTLINE(google-explicit-constructor): it stands in for the identifier in HDF5's calls
  operator hid_t() const { return id_; }

  // For whatever was written to: a failure may show only now.
  void close() { check(closer_(std::exchange(id_, H5I_INVALID_HID)), "finish writing"); }

 private:
  hid_t id_;
  herr_t (*closer_)(hid_t);
};

enum class Type : std::uint8_t { int8, uint8, int64, uint64, float64 };

hid_t stored_as(Type type);
inline std::size_t size_of(Type type) { return type == Type::int8 || type == Type::uint8 ? 1 : 8; }

// Variable-length UTF-8, the one string type that h5py and the netCDF readers all read as text.
Handle text_type();

}  // namespace manypaths::h5
