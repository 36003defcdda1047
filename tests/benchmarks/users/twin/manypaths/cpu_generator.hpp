// xoshiro256++ (Blackman and Vigna), with the ziggurats of Marsaglia and Tsang (2000).
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

#include "declarations.hpp"

namespace twin {

// Layers of equal area cover a falling density. Layer 0 is the base, which includes the tail.
struct Ziggurat {
  static constexpr int layers = 256;
  double width[layers + 1] = {};
  double height[layers + 1] = {};

  Ziggurat(double tail_start, double tail_area, auto density, auto inverse) {
    const double area = tail_start * density(tail_start) + tail_area;
    width[0] = area / density(tail_start);
    for (int i = 1; i < layers; ++i) {
      width[i] = i == 1 ? tail_start : inverse(height[i - 1] + area / width[i - 1]);
      height[i] = density(width[i]);
    }
    height[layers] = 1;
  }
};

inline constexpr double normal_tail = 3.6541528853610088, exponential_tail = 7.69711747013105;

inline const Ziggurat normal_layers(
    normal_tail, std::sqrt(mp::pi / 2) * std::erfc(normal_tail / std::sqrt(2.0)),
    [](double x) { return std::exp(-x * x / 2); },
    [](double y) { return std::sqrt(-2 * std::log(y)); });

inline const Ziggurat exponential_layers(
    exponential_tail, std::exp(-exponential_tail), [](double x) { return std::exp(-x); },
    [](double y) { return -std::log(y); });

class CpuGenerator {
 public:
  MP_FN double uniform() { return (static_cast<std::int64_t>(next() >> 12) + 0.5) * 0x1p-52; }

  MP_FN double normal() {
    while (true) {
      const std::uint64_t word = next();
      const int layer = word % Ziggurat::layers;
      const double x =
          (static_cast<std::int64_t>(word) >> 11) * 0x1p-52 * normal_layers.width[layer];
      if (std::abs(x) < normal_layers.width[layer + 1]) [[likely]] {
        return x;
      }
      if (layer == 0) {
        return std::copysign(beyond_normal_tail(), x);
      }
      if (height_within(normal_layers, layer) < std::exp(-x * x / 2)) {
        return x;
      }
    }
  }

  MP_FN double exponential() {
    while (true) {
      const std::uint64_t word = next();
      const int layer = word % Ziggurat::layers;
      const double x =
          static_cast<std::int64_t>(word >> 11) * 0x1p-53 * exponential_layers.width[layer];
      if (x < exponential_layers.width[layer + 1]) [[likely]] {
        return x;
      }
      if (layer == 0) {
        return exponential_tail - std::log(uniform());
      }
      if (height_within(exponential_layers, layer) < std::exp(-x)) {
        return x;
      }
    }
  }

 private:
  MP_FN std::uint64_t next() {
    const std::uint64_t word = std::rotl(a_ + d_, 23) + a_;
    const std::uint64_t c = c_ ^ a_, d = d_ ^ b_;
    c_ = c ^ (b_ << 17);
    b_ ^= c;
    a_ ^= d;
    d_ = std::rotl(d, 45);
    return word;
  }

  MP_FN double height_within(const Ziggurat& ziggurat, int layer) {
    return ziggurat.height[layer] +
           uniform() * (ziggurat.height[layer + 1] - ziggurat.height[layer]);
  }

  MP_FN double beyond_normal_tail() {
    while (true) {
      const double excess = -std::log(uniform()) / normal_tail;
      if (excess * excess < -2 * std::log(uniform())) {
        return normal_tail + excess;
      }
    }
  }

  // The seed is the first digits of pi's fraction.
  std::uint64_t a_ = 0x243f6a8885a308d3, b_ = 0x13198a2e03707344;
  std::uint64_t c_ = 0xa4093822299f31d0, d_ = 0x082efa98ec4e6c89;
};

}  // namespace twin
