#include "device/cuda/block_team.cuh"
#include "methods/split/selection.hpp"

namespace manypaths {

template int queue_island_task(const Selection&, const IslandLaunch&);

}  // namespace manypaths
