// photon_slab as an expert would write it by hand, for matched refractive indices: XORWOW, and a
// thread that launches its next photon as soon as one ends. features.py compiles and times it.
#include <curand_kernel.h>

namespace {

// With no copies of the mesh, it scores nothing.
template <class Real, int Copies>
__device__ void carry_photons(int photons, Real absorption, Real scattering, Real g, Real thickness,
                              double* mesh, double* sums) {
  const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
  curandState random;
  curand_init(thread * 0x9e3779b97f4a7c15ULL, 0, 0, &random);
  const auto uniform = [&] { return (Real(curand(&random)) + Real(0.5)) * Real(0x1p-32); };
  const Real free_path = 1 / (absorption + scattering);
  const Real albedo = scattering * free_path;
  const Real per_depth = 100 / thickness;
  Real x = 0;
  Real y = 0;
  Real z = 0;
  Real ux = 0;
  Real uy = 0;
  Real uz = 1;
  Real weight = 1;
  double reflected = 0;
  while (photons > 0) {
    const Real length = -free_path * log(uniform());
    x += length * ux;
    y += length * uy;
    z += length * uz;
    if (z < 0 || z > thickness) {
      reflected += z < 0 ? weight : 0;
      weight = 0;
    } else {
      if constexpr (Copies > 0) {
        if (const int ring = static_cast<int>(sqrt(x * x + y * y) * per_depth / 2); ring < 100) {
          const int cell = ring * 100 + min(static_cast<int>(z * per_depth), 99);
          atomicAdd(mesh + (thread % Copies * 10000 + cell), double{weight * (1 - albedo)});
        }
      }
      weight *= albedo;
      const Real ratio = (1 - g * g) / (1 - g + 2 * g * uniform());
      const Real cosine = (1 + g * g - ratio * ratio) * (1 / (2 * g));
      const Real sine = sqrt(max(1 - cosine * cosine, Real(0)));
      Real a;
      Real b;
      sincospi(2 * uniform(), &a, &b);
      const Real tilt = sine * (a * ux + b * uy);
      const Real along = cosine - tilt / (1 + abs(uz));
      ux = sine * a + along * ux;
      uy = sine * b + along * uy;
      uz = cosine * uz - (uz < 0 ? -tilt : tilt);
      if (weight < Real(1e-3)) {
        weight = uniform() < Real(0.1) ? 10 * weight : 0;
      }
    }
    if (weight == 0) {
      x = y = z = ux = uy = 0;
      uz = weight = 1;
      --photons;
    }
  }
  atomicAdd(sums, reflected);
}

}  // namespace

#define PHOTON_KERNEL(Real, copies)                                                      \
  extern "C" __global__ void photons_##Real##_##copies(                                  \
      long long each, double absorption, double scattering, double g, double thickness,  \
      double* mesh, double* sums) {                                                      \
    carry_photons<Real, copies>(each, absorption, scattering, g, thickness, mesh, sums); \
  }

PHOTON_KERNEL(double, 0)
PHOTON_KERNEL(double, 1)
PHOTON_KERNEL(double, 32)
PHOTON_KERNEL(float, 0)
PHOTON_KERNEL(float, 1)
PHOTON_KERNEL(float, 32)
