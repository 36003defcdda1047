// A program's read-only data, where its jobs can read it.
#pragma once

#include "device/backend.hpp"
#include "device/packing.hpp"

namespace manypaths {

class PlacedInputs {
 public:
  // Without a back end, the data stays on the host. What `earlier` has already placed is shared
  // with it. It keeps a reference to the program.
  PlacedInputs(const PathProgram& program, Backend* backend, const PlacedInputs* earlier = nullptr);

  [[nodiscard]] const PathProgram& program() const { return *program_; }

  // From the first step to the last, still without its paths and arrays.
  [[nodiscard]] const mp_job& job() const { return job_; }

 private:
  // Something that was packed on the host, with the copies that were made for the processor.
  template <class Packed>
  struct Placed {
    Packed packed;
    std::vector<std::shared_ptr<const void>> memory{};

    Placer placer(Backend* backend) {
      return [this, backend](std::span<const std::byte> data) {
        return backend == nullptr ? data.data() : memory.emplace_back(backend->place(data)).get();
      };
    }
  };

  struct Rest {
    PackedCalendar calendar;
    std::vector<mp_mesh> meshes{};
    std::vector<std::vector<double>> edges{};
  };

  void place_tables(Backend* backend);

  const PathProgram* program_;
  std::shared_ptr<Placed<Rest>> rest_;
  std::shared_ptr<Placed<PackedTables>> tables_;
  std::shared_ptr<Placed<std::vector<mp_grid>>> grids_;
  // Two programs share a table if its values have the same address.
  std::vector<const void*> values_;
  mp_job job_;
};

}  // namespace manypaths
