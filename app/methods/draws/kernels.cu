#include "device/cuda/block_team.cuh"
#include "methods/draws/tasks.hpp"

namespace manypaths {

template int queue_island_task(const DrawValues&, const IslandLaunch&);
template int queue_island_task(const WriteRows&, const IslandLaunch&);

}  // namespace manypaths
