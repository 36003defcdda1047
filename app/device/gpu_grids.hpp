// The parts of an mp_grid that only kernels read; see the SDK's detail/cuda/fields.cuh.
#pragma once

#include "device/packing.hpp"

namespace manypaths {

// `grids` are from pack_grids. `place` must copy what it is given.
void add_kernel_parts(std::vector<mp_grid>& grids, const PathProgram& program, const Placer& place);

}  // namespace manypaths
