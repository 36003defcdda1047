#include "device/cpu/tile_words.hpp"

#include <algorithm>
#include <manypaths/random/sfc32.hpp>
#include <span>

#include "core/numbers.hpp"

namespace manypaths {

// Philox's words may start and end inside a block.
TileWords::TileWords(const PathProgram& program, mp::Purpose purpose, std::uint32_t words_per_step,
                     std::uint64_t max_steps, int simd)
    : philox_(program.noise.seed),
      is_fast_(program.noise.generator == Generator::fast),
      purpose_(purpose),
      words_per_step_(words_per_step),
      code_(noise_code(simd)),
      words_((max_steps * words_per_step + 8) * MP_TILE_LANES) {}

const std::uint32_t* TileWords::draw(const std::uint64_t* paths, int lanes, Range steps) {
  const std::uint64_t count = steps.count * words_per_step_;
  if (!is_fast_) {
    const std::uint64_t first = steps.first * words_per_step_;
    for (std::uint64_t i = 0; i < divide_up(first % 4 + count, 4); ++i) {
      write_block(mp::counter(0, purpose_, first / 4 + i), paths, lanes,
                  &words_[4 * i * MP_TILE_LANES]);
    }
    return &words_[first % 4 * MP_TILE_LANES];
  }
  const std::uint64_t since_seed = steps.first % mp::steps_per_seed;
  if (since_seed == 0 || steps.first != next_step_ ||
      !std::ranges::equal(paths_, std::span(paths, lanes))) {
    paths_.assign(paths, paths + lanes);
    write_block(mp::fast_seed_counter(0, purpose_, steps.first), paths, lanes, generators_.data());
    std::transform(generators_.data(), generators_.data() + lanes,
                   generators_.data() + MP_TILE_LANES, keys_.begin(), mp::fast_demand_key);
    for (std::uint64_t left = since_seed; left > 0; --left) {
      code_.fill_fast_words(generators_.data(), lanes, words_per_step_, words_.data());
    }
  }
  code_.fill_fast_words(generators_.data(), lanes, count, words_.data());
  next_step_ = steps.end();
  return words_.data();
}

void TileWords::write_block(mp::PhiloxBlock counter, const std::uint64_t* paths, int lanes,
                            std::uint32_t* words) const {
  alignas(64) std::uint64_t pairs[2][MP_TILE_LANES];
  code_.fill_block(philox_, counter, paths, lanes, pairs[0]);
  for (const auto& pair : pairs) {
#pragma omp simd
    for (int lane = 0; lane < lanes; ++lane) {
      words[lane] = static_cast<std::uint32_t>(pair[lane]);
      words[MP_TILE_LANES + lane] = static_cast<std::uint32_t>(pair[lane] >> 32);
    }
    words += std::ptrdiff_t{2} * MP_TILE_LANES;
  }
}

}  // namespace manypaths
