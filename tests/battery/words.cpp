// Writes the fast generator's 32-bit words to standard output without end, in one of these orders:
//   along        one path's words for 12 normals a step, through its reseedings, and then the next
//   path's across       the same draw of 32 neighbouring paths, and then their next draw reseedings
//   the same draw after each of 32 successive reseedings of one path on-demand    the first four
//   words of each step's stream on demand
#include <cstdio>
#include <manypaths/random/stream.hpp>
#include <string_view>
#include <vector>

namespace {

constexpr std::uint32_t words_per_seed = 12 * mp::steps_per_seed;
constexpr std::uint32_t side_by_side = 32;
constexpr std::uint32_t seeds_per_path = 1024;

// The seed numbered `n`, where a path's seeds come one after another.
mp::PhiloxBlock seed_of(const mp::Philox& philox, std::uint64_t n, mp::Purpose purpose) {
  return philox(
      mp::fast_seed_counter(n / seeds_per_path, purpose, n % seeds_per_path * mp::steps_per_seed));
}

void add_on_demand(const mp::Philox& philox, std::uint64_t n, std::vector<std::uint32_t>& words) {
  const mp::PhiloxBlock seed = seed_of(philox, n, mp::Purpose::step_demand);
  mp::Sfc32 generator(seed);
  for (std::uint32_t step = 0; step < mp::steps_per_seed; ++step) {
    mp::Stream stream(philox, 0, mp::Purpose::step_demand, step);
    stream.open_fast(generator.next(), mp::fast_demand_key(seed.word[0], seed.word[1]));
    for (const std::uint64_t pair : {stream.bits(), stream.bits()}) {
      words.push_back(static_cast<std::uint32_t>(pair >> 32));
      words.push_back(static_cast<std::uint32_t>(pair));
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view order = argc > 1 ? argv[1] : "";
  if (order != "along" && order != "across" && order != "reseedings" && order != "on-demand") {
    std::fputs("usage: words along|across|reseedings|on-demand\n", stderr);
    return 2;
  }
  const mp::Philox philox(0);
  std::vector<std::uint32_t> words;
  for (std::uint64_t round = 0; std::fwrite(words.data(), 4, words.size(), stdout) == words.size();
       ++round) {
    words.resize(order == "on-demand" ? 0 : side_by_side * words_per_seed);
    for (std::uint32_t i = 0; i < side_by_side; ++i) {
      const std::uint64_t n = order == "across"
                                  ? (round / seeds_per_path * side_by_side + i) * seeds_per_path +
                                        round % seeds_per_path
                                  : round * side_by_side + i;
      if (order == "on-demand") {
        add_on_demand(philox, n, words);
        continue;
      }
      mp::Sfc32 generator(seed_of(philox, n, mp::Purpose::normals));
      const bool is_along = order == "along";
      for (std::uint32_t draw = 0; draw < words_per_seed; ++draw) {
        words[is_along ? i * words_per_seed + draw : draw * side_by_side + i] = generator.next();
      }
    }
  }
  return 0;
}
