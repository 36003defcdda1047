#include <manypaths/detail/cuda/noise.cuh>

#include <manypaths/detail/cuda/fast_normals.cuh>
#include <manypaths/random/sfc32.hpp>
#include "device/cuda/runtime.hpp"
#include "gpu/normal_sums.hpp"

namespace manypaths::test {
namespace {

struct Edges {
  double at[tail_count];
};

// These give one path's normals, step after step.
struct PhiloxNormals {
  using Table = mp::detail::SharedNormalTable;

  __device__ void draw(const Table& table, unsigned path, unsigned step,
                       double (&z)[draws_per_step]) const {
    draw_normals(table, philox, path, step, z);
  }

  mp::Philox philox;
  std::uint64_t seed;
};

struct FastNormals {
  using Table = mp::detail::SharedFastTable;

  __device__ void draw(const Table& table, unsigned path, unsigned step,
                       double (&z)[draws_per_step]) {
    if (step % mp::steps_per_seed == 0) {
      generator = mp::Sfc32(philox(mp::fast_seed_counter(path, mp::Purpose::normals, step)));
    }
    std::uint32_t words[draws_per_step];
    for (std::uint32_t& word : words) {
      word = generator.next();
    }
    float normals[draws_per_step];
    table.convert(words, seed, path, [&] { return std::uint64_t{step} * draws_per_step; }, normals);
    for (int i = 0; i < draws_per_step; ++i) {
      z[i] = normals[i];
    }
  }

  mp::Philox philox;
  std::uint64_t seed;
  mp::Sfc32 generator{};
};

template <class Normals>
__global__ void __launch_bounds__(256)
    add_normals(Normals own, Normals next_seed, unsigned steps, Edges edges, double* total) {
  using Table = typename Normals::Table;
  __shared__ uint4 rows[Table::bytes(0) / sizeof(uint4)];
  Table::fill(rows, 0);
  __syncthreads();
  const Table table(rows, 0);
  const unsigned path = blockIdx.x * blockDim.x + threadIdx.x;
  NormalSums sums{};
  double earlier[draws_per_step];
  double other[draws_per_step];
  own.draw(table, path, 0, earlier);
  next_seed.draw(table, path, 0, other);
  for (unsigned step = 1; step <= steps; ++step) {
    double z[draws_per_step];
    own.draw(table, path, step, z);
    next_seed.draw(table, path, step, other);
    MP_UNROLL
    for (int i = 0; i < draws_per_step; ++i) {
      double power = 1;
      for (double& sum : sums.powers) {
        sum += power *= z[i];
      }
      for (int t = 0; t < tail_count; ++t) {
        sums.below[t] += z[i] < -edges.at[t] ? 1 : 0;
        sums.above[t] += z[i] > edges.at[t] ? 1 : 0;
      }
      const double partners[pairings] = {z[(i + 1) % draws_per_step], earlier[i],
                                         __shfl_sync(~0U, z[i], static_cast<int>(path + 1) % 32),
                                         other[i]};
      for (int p = 0; p < pairings; ++p) {
        sums.products[p] += z[i] * partners[p];
        sums.square_products[p] += (z[i] * z[i] - 1) * (partners[p] * partners[p] - 1);
      }
      earlier[i] = z[i];
    }
  }
  MP_UNROLL
  for (unsigned i = 0; i < sizeof sums / sizeof(double); ++i) {
    atomicAdd(total + i, reinterpret_cast<const double*>(&sums)[i]);
  }
}

}  // namespace

NormalSums sum_normals(bool is_fast, std::uint64_t seed, unsigned paths, unsigned steps) {
  NormalSums sums{};
  Edges edges{};
  std::copy(tail_edges.begin(), tail_edges.end(), edges.at);
  const Stream stream;
  const auto total = device_array<NormalSums>(1);
  stream.copy(total.get(), &sums, 1);
  const auto launch = [&]<class Normals>() {
    add_normals<<<paths / 256, 256, 0, stream.get()>>>(
        Normals{mp::Philox(seed), seed}, Normals{mp::Philox(seed + 1), seed + 1}, steps, edges,
        reinterpret_cast<double*>(total.get()));
  };
  is_fast ? launch.operator()<FastNormals>() : launch.operator()<PhiloxNormals>();
  check_cuda(cudaGetLastError(), "launch");
  stream.copy(&sums, total.get(), 1);
  stream.wait();
  return sums;
}

}  // namespace manypaths::test
