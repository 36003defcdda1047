// The sums of tallies that all threads want at once, in a block's shared memory: those of meshes
// with few cells, or else the weights that fall outside each mesh. In global memory, the threads
// would wait their turn at the same few words.
#pragma once

#include <manypaths/detail/cuda/block_sums.cuh>
#include <manypaths/detail/model/traits.hpp>

namespace mp::detail {

// Adds one path's weights to its block's sums. The groups of a sum lie side by side, each in a bank
// of its own.
struct KeptTallies {
  // Returns false if the block does not keep this sum of the tally.
  MP_DEVICE bool add(int tally, const mp_mesh& mesh, const TallySums& global, std::uint32_t sum,
                     std::int64_t amount) const {
    const bool is_kept = keeps_cells || (sum == mesh.cells + MP_SUM_OUTSIDE && sums.count() != 0);
    if (!is_kept) {
      return false;
    }
    sums.add({address}, (keeps_cells ? mesh.first_sum + sum : tally) * MP_SCORE_GROUPS, {amount},
             [&](int /*only*/, int sign) { global.add_high(sum, sign); });
    return true;
  }

  BlockSums sums;
  bool keeps_cells;
  unsigned address;  // of the group's first sum
};

// All of a block's threads construct it, and call hand_over, together.
template <class Model>
class BlockTallies {
 public:
  MP_DEVICE BlockTallies(const auto& arguments, uint4* shared_memory)
      : scores_(arguments.job.scores),
        meshes_(arguments.settings.meshes),
        keeps_cells_(arguments.keeps_cells != 0),
        sums_(shared_memory + arguments.first_sum_piece,
              HasTallies<Model> && scores_tallies ? arguments.kept_sums : 0) {}

  [[nodiscard]] MP_DEVICE KeptTallies of_group(std::uint32_t group) const {
    return {sums_, keeps_cells_, sums_.address_of(group)};
  }

  MP_DEVICE void hand_over() const {
    if (sums_.count() == 0) {
      return;
    }
    sums_.hand_over([&](unsigned place, std::int64_t amount) {
      const unsigned kept = place / MP_SCORE_GROUPS;
      const TallySums global{group_words(scores_, blockIdx.y, place % MP_SCORE_GROUPS),
                             scores_.sums, 0};
      global.add_small(
          keeps_cells_ ? kept : meshes_[kept].first_sum + meshes_[kept].cells + MP_SUM_OUTSIDE,
          amount);
    });
  }

 private:
  const mp_scores& scores_;
  const mp_mesh* meshes_;
  bool keeps_cells_;
  BlockSums sums_;
};

}  // namespace mp::detail
