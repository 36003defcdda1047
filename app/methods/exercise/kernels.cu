#include "device/cuda/block_team.cuh"
#include "methods/exercise/products.hpp"

namespace manypaths {

template int queue_island_task(const Products&, const IslandLaunch&);

}  // namespace manypaths
