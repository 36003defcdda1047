// Where a run's random numbers come from.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace manypaths {

enum class Generator : std::uint8_t { philox, curand, sobol, fast };

// Indexed by Generator.
inline const std::vector<std::string> generator_names{"philox", "curand", "sobol", "fast"};

inline const std::string& name_of(Generator generator) {
  return generator_names[static_cast<std::size_t>(generator)];
}

// Under Sobol, path k belongs to replicate k mod this.
inline constexpr std::uint32_t sobol_replicates = 32;

// Independent scenarios lie this many paths apart.
inline constexpr std::uint64_t independent_path_step = std::uint64_t{1} << 44;

struct Noise {
  std::uint64_t seed = 0;
  Generator generator = Generator::philox;
  bool antithetic = false;
  bool independent = false;  // whether each scenario has its own noise

  // The bit of a path's number that marks the mirrored one of a pair, or 0. Both paths of a pair
  // lie in one of Sobol's replicates.
  [[nodiscard]] std::uint64_t mirror() const {
    return !antithetic ? 0 : generator == Generator::sobol ? sobol_replicates : 1;
  }

  // Such as "sobol+antithetic"; empty for independent paths.
  [[nodiscard]] std::string name() const {
    const std::string pairs = antithetic ? "antithetic" : "";
    return generator != Generator::sobol ? pairs : antithetic ? "sobol+" + pairs : "sobol";
  }

  // Returns noise of the same seed, with independent paths that all scenarios share.
  [[nodiscard]] Noise plain() const {
    return {seed, generator == Generator::sobol ? Generator::philox : generator};
  }
};

}  // namespace manypaths
