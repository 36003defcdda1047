#include "device/cuda/block_team.cuh"
#include "methods/filter/resampling.hpp"

namespace manypaths {

template int queue_island_task(const Resampling&, const IslandLaunch&);

}  // namespace manypaths
