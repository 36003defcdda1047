// The kernels of the adjoint pass. In each, one row of blocks serves one scenario.
#pragma once

#include <manypaths/detail/autodiff/pullback.hpp>
#include <manypaths/detail/cuda/block_sums.cuh>
#include <manypaths/detail/cuda/layout.cuh>

namespace mp::detail {

// What a block's threads have in common. They construct it together.
template <class Model>
class BlockPullback {
 public:
  using Settings = typename Traits<Model>::Settings;
  using Path = Pullback<Model>;

  // Look-ups wait for memory, so a small model with tables gives up registers for more threads.
  static constexpr unsigned wanted_threads = [] {
    const int sums = Path::adjoints + Path::gradients + Path::outputs * Path::Sums::count;
    return Path::lookups > 0 && JetLayout::words <= 32 && sums <= 16 ? 512 : 256;
  }();

  MP_DEVICE BlockPullback(const mp_job& job, const mp_call& call, const Settings& settings)
      : job_(job),
        call_(call),
        settings_(settings),
        last_(segment_after(job.calendar, job.end_step)),
        segment_(job.calendar.segments[last_],
                 job.calendar.event_counts + last_ * event_count<Model>),
        inputs_(Path::inputs_of(call, blockIdx.y, 0, global_constants())) {
    // What each step reads anew comes quicker from shared memory.
    if constexpr (Path::rereads_constants && rates + constants <= 2048) {
      __shared__ alignas(16) double copy[rates + constants];
      for (int k = threadIdx.x; k < rates + constants; k += blockDim.x) {
        copy[k] = k < rates ? inputs_.rates[k] : inputs_.constants[k - rates];
      }
      __syncthreads();
      inputs_.rates = copy;
      inputs_.constants = copy + rates;
    }
  }

  [[nodiscard]] MP_DEVICE std::uint64_t first_path() const {
    return job_.first_path + blockIdx.y * job_.scenario_path_step;
  }

  // Returns the pullback of the scenario's path `number`, for one group of outputs.
  [[nodiscard]] MP_DEVICE Path of(std::uint64_t number, std::uint64_t group) const {
    PullInputs own = inputs_;
    own.group = group;
    own.given += group * call_.group_step;
    const std::uint64_t entry = blockIdx.y * job_.scenario_stride + number;
    return {job_, settings_, segment_, own, first_path() + number, entry};
  }

 private:
  using Constants = typename Traits<Model>::Constants;
  static constexpr int constants = JetLayout::words;
  static constexpr int rates = (JetConstants::seeds + 1) / 2 * 2;

  [[nodiscard]] MP_DEVICE const void* global_constants() const {
    const void* row = static_cast<const uint4*>(job_.constants) +
                      blockIdx.y * job_.calendar.constant_sets * ((sizeof(Constants) + 15) / 16);
    return &constants_in<Constants>(row, job_.calendar.segments[last_]);
  }

  const mp_job& job_;
  const mp_call& call_;
  const Settings& settings_;
  std::uint32_t last_;
  TimeSegment<double> segment_;
  PullInputs inputs_;
};

// A warp takes 32 paths for one group of outputs. Its neighbours take the same paths for the other
// groups, so all but one of them find the tape in a cache.
template <class Model, std::uint64_t Function>
MP_DEVICE void pull_back_by_warps(const mp_job& job, const mp_call& call,
                                  const typename Traits<Model>::Settings& settings) {
  const BlockPullback<Model> block(job, call, settings);
  const unsigned warp = blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32;
  const auto groups = static_cast<unsigned>(call.groups);
  const std::uint64_t number = std::uint64_t{warp / groups} * 32 + threadIdx.x % 32;
  if (number < job.paths) {
    Pullback<Model> path = block.of(number, warp % groups);
    path.template run<Function>(path.make_scores(blockIdx.y));
  }
}

// Shared memory seldom holds the sums of all tally groups. So a block keeps those of `kept`
// neighbouring groups, and takes only their paths.
//
// Path p is in the tally group p / unit % MP_SCORE_GROUPS. So the groups repeat with a `period` of
// paths, and a block takes one `slice` of each period that it visits. A team is as many blocks as
// cover a period, and different teams visit different periods. The block's size must be a multiple
// of the slice, so that each thread stays with one tally group.
template <class Model>
MP_DEVICE void pull_back_into_block_sums(const mp_job& job, const mp_call& call,
                                         const typename Traits<Model>::Settings& settings,
                                         unsigned kept) {
  using Scores = BlockScores<Pullback<Model>::outputs, Pullback<Model>::Sums::count>;
  extern __shared__ uint4 shared_memory[];
  const BlockPullback<Model> block(job, call, settings);
  const mp_scores& tallies = job.scores;
  const BlockSums sums(shared_memory, kept * tallies.sums);

  const unsigned team_size = MP_SCORE_GROUPS / kept;
  const unsigned first_tally_group = blockIdx.x % team_size * kept;
  const unsigned period = MP_SCORE_GROUPS * tallies.unit;
  const unsigned slice = kept * tallies.unit;
  const unsigned thread = blockIdx.x / team_size * blockDim.x + threadIdx.x;
  const unsigned first_sum = thread % slice / tallies.unit * tallies.sums;
  // A place is a path's number, counted from the start of the first path's period.
  const std::uint64_t first_place = block.first_path() % period;
  for (std::uint64_t place =
           thread / slice * period + first_tally_group * tallies.unit + thread % slice;
       place < first_place + job.paths; place += gridDim.x * blockDim.x) {
    MP_KEEP_LOOP
    for (unsigned group = 0; group < call.groups && place >= first_place; ++group) {
      Pullback<Model> path = block.of(place - first_place, group);
      path.template run<MP_CALL_PULL_STEPS>(Scores(path.make_scores(blockIdx.y), sums, first_sum));
    }
  }

  sums.hand_over([&](unsigned sum, std::int64_t amount) {
    const unsigned first_path = (first_tally_group + sum / tallies.sums) * tallies.unit;
    const TallySums own{tally_words(tallies, blockIdx.y, first_path), tallies.sums, 0};
    own.add_small(sum % tallies.sums, amount);
  });
}

template <class Model, std::uint64_t Function, bool IntoBlockSums>
struct PullbackKernel {
  using Arguments = KernelArguments<typename Traits<Model>::Settings>;
  static constexpr bool is_wanted = !IntoBlockSums || Pullback<Model>::lookups > 0;
  static constexpr unsigned threads = BlockPullback<Model>::wanted_threads;
  static constexpr int max_registers = threads > 256 ? 128 : 255;

  MP_DEVICE static void run(const Arguments& arguments) {
    if constexpr (IntoBlockSums) {
      pull_back_into_block_sums<Model>(arguments.job, arguments.call, arguments.settings,
                                       arguments.kept_groups);
    } else {
      pull_back_by_warps<Model, Function>(arguments.job, arguments.call, arguments.settings);
    }
  }
};

}  // namespace mp::detail
