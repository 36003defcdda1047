#include <manypaths/detail/cuda_noise.cuh>

#include "backend/cuda/runtime.hpp"
#include "gpu/normal_sums.hpp"

namespace manypaths::test {
namespace {

struct Edges {
  double at[tail_count];
};

__global__ void __launch_bounds__(256) add_normals(mp::Philox philox, mp::Philox next_seed,
                                                   unsigned steps, Edges edges, double* total) {
  __shared__ mp::NormalRow rows[mp::normal_row_count];
  mp::detail::SharedNormalTable::fill(rows, 0);
  __syncthreads();
  const mp::detail::SharedNormalTable table(rows, 0);
  const unsigned path = blockIdx.x * blockDim.x + threadIdx.x;
  NormalSums sums{};
  double earlier[draws_per_step];
  draw_normals(table, philox, path, 0, earlier);
  for (unsigned step = 1; step <= steps; ++step) {
    double z[draws_per_step];
    double other[draws_per_step];
    draw_normals(table, philox, path, step, z);
    draw_normals(table, next_seed, path, step, other);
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

NormalSums sum_normals(std::uint64_t seed, unsigned paths, unsigned steps) {
  NormalSums sums{};
  Edges edges{};
  std::copy(tail_edges.begin(), tail_edges.end(), edges.at);
  const Stream stream;
  const auto total = device_array<NormalSums>(1);
  stream.copy(total.get(), &sums, 1);
  add_normals<<<paths / 256, 256, 0, stream.get()>>>(mp::Philox(seed), mp::Philox(seed + 1), steps,
                                                     edges, reinterpret_cast<double*>(total.get()));
  check_cuda(cudaGetLastError(), "launch");
  stream.copy(&sums, total.get(), 1);
  stream.wait();
  return sums;
}

}  // namespace manypaths::test
