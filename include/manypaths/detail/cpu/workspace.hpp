// What a plugin keeps from one tile of a thread to the next.
#pragma once

#include <manypaths/detail/cpu/draw_cache.hpp>
#include <manypaths/detail/cpu/requests.hpp>

namespace mp::detail {

struct Workspace {
  Requests requests;
  DrawCache draw_cache;
};
static_assert(sizeof(Workspace) <= MP_TILE_WORKSPACE_BYTES);

inline Workspace& workspace_of(const mp_tile& tile) {
  return *static_cast<Workspace*>(tile.workspace);
}

}  // namespace mp::detail
