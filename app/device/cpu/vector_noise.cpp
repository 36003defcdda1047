// Highway compiles this file once for each instruction set.
#include "device/cpu/vector_noise.hpp"

#include <manypaths/abi.h>
#include <manypaths/random/fast_normal.hpp>
#include <manypaths/random/sfc32.hpp>

// The sets below AVX2 have no fused multiply-add, and would give other bits.
#define HWY_DISABLED_TARGETS (~(HWY_AVX2 | HWY_AVX3 | HWY_EMU128 | HWY_SCALAR))
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "device/cpu/vector_noise.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
HWY_BEFORE_NAMESPACE();
namespace manypaths::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// A Philox word lives in the low half of a 64-bit lane. The high half is never read.
using WordTag = hn::ScalableTag<std::uint64_t>;
using Words = hn::Vec<WordTag>;
constexpr WordTag word_tag;
constexpr hn::ScalableTag<double> real_tag;
using Reals = hn::Vec<hn::ScalableTag<double>>;
constexpr int width = hn::MaxLanes(word_tag);

// Enough independent blocks to hide the multiplier's latency, and few enough for the registers.
constexpr int vectors = width == 8 ? 4 : 2;

HWY_INLINE Words all(std::uint64_t value) { return hn::Set(word_tag, value); }
HWY_INLINE Reals as_reals(Words bits) { return hn::BitCast(real_tag, bits); }

HWY_INLINE Words multiply(Words words, std::uint32_t factor) {
  constexpr hn::ScalableTag<std::uint32_t> halves;
  return hn::MulEven(hn::BitCast(halves, words), hn::Set(halves, factor));
}

HWY_INLINE void encrypt(const mp::Philox& philox, Words (&blocks)[vectors][4]) {
  constexpr hn::ScalableTag<std::uint32_t> halves;
  MP_UNROLL
  for (int round = 0; round < mp::Philox::rounds; ++round) {
    const Words key0 = hn::BitCast(word_tag, hn::Set(halves, philox.key(round, 0)));
    const Words key1 = hn::BitCast(word_tag, hn::Set(halves, philox.key(round, 1)));
    for (auto& word : blocks) {
      const Words first = multiply(word[0], mp::Philox::multiplier0);
      const Words second = multiply(word[2], mp::Philox::multiplier1);
      word[0] = hn::ShiftRight<32>(second) ^ word[1] ^ key0;
      word[1] = second;
      word[2] = hn::ShiftRight<32>(first) ^ word[3] ^ key1;
      word[3] = first;
    }
  }
}

// The word, xor `flip`, plus 2^52.
HWY_INLINE Reals shifted_value(Words words, std::uint32_t flip) {
  return as_reals((words & all(0xffffffff)) ^ all(0x4330000000000000 | flip));
}

// The table rows at every second offset, side by side. Row loads beat gathers threefold.
template <class Tag>
HWY_INLINE hn::Vec<Tag> load_rows(Tag tag, const std::uint64_t* offsets) {
  if constexpr (hn::MaxLanes(Tag{}) == 2) {
    const auto* table = reinterpret_cast<const char*>(mp::normal_rows);
    return hn::Load(tag, reinterpret_cast<const std::uint64_t*>(table + *offsets));
  } else {
    constexpr hn::Half<Tag> half;
    return hn::Combine(tag, load_rows(half, offsets + hn::MaxLanes(half)),
                       load_rows(half, offsets));
  }
}

HWY_INLINE Words row_offsets(Reals k) {
  constexpr std::uint64_t row_bytes = sizeof(mp::NormalRow);
  return (hn::ShiftRight<43>(hn::BitCast(word_tag, k)) - all(mp::normal_row_origin * row_bytes)) &
         all((mp::normal_row_count - 1) * row_bytes);
}

// mp::table_normal, from the words as signed numbers.
HWY_INLINE Reals table_normals(Reals k, const std::uint64_t* offsets) {
  const Words even = load_rows(word_tag, offsets);
  const Words odd = load_rows(word_tag, offsets + 1);
  const Words constant = hn::InterleaveLower(word_tag, even, odd);
  const Words linear = hn::InterleaveUpper(word_tag, even, odd);
  const Words bits = hn::BitCast(word_tag, k);
  const Reals x = as_reals((bits & all(0x800fffffffffffff)) | all(0x3ff0000000000000));
  const Reals c3 =
      as_reals((hn::ShiftLeft<40>(constant) & all(0x00ffffffffffffff)) | all(0x3f00000000000000));
  const Reals c2 =
      as_reals((hn::ShiftLeft<32>(linear) & all(0x00ffffffffffffff)) | all(0xbf00000000000000));
  const Reals slope = hn::MulAdd(hn::MulAdd(c3, hn::Abs(x), c2), hn::Abs(x), as_reals(linear));
  return hn::MulAdd(slope, x, as_reals(constant ^ (bits & all(mp::detail::sign_bit))));
}

// Returns whether any word lay in the far tail. The offsets pass through memory, all at once, so
// that the row loads need not wait for them.
HWY_INLINE bool store_normals(const Words (&blocks)[vectors][4], double* draws) {
  HWY_ALIGN std::uint64_t offsets[vectors][4][width];
  Reals signed_words[vectors][4];
  Reals least = hn::Set(real_tag, mp::far_tail_edge);
  for (int v = 0; v < vectors; ++v) {
    for (int i = 0; i < 4; ++i) {
      const Reals k = shifted_value(blocks[v][i], 0x80000000) - hn::Set(real_tag, 0x1p52 + 0x1p31);
      signed_words[v][i] = k;
      least = hn::Min(least, hn::Abs(k));
      hn::Store(row_offsets(k), word_tag, offsets[v][i]);
    }
  }
  asm volatile("" : "+m"(offsets));
  for (int v = 0; v < vectors; ++v) {
    for (int i = 0; i < 4; ++i) {
      hn::Store(table_normals(signed_words[v][i], offsets[v][i]), real_tag,
                draws + std::ptrdiff_t{i * MP_TILE_LANES + v * width});
    }
  }
  return !hn::AllFalse(real_tag, least < hn::Set(real_tag, mp::far_tail_edge));
}

HWY_INLINE void store_uniforms(const Words (&blocks)[vectors][4], double* draws) {
  for (int v = 0; v < vectors; ++v) {
    for (int i = 0; i < 4; ++i) {
      const Reals middle = shifted_value(blocks[v][i], 0) - hn::Set(real_tag, 0x1p52 - 0.5);
      hn::Store(middle * hn::Set(real_tag, 0x1p-32), real_tag,
                draws + std::ptrdiff_t{i * MP_TILE_LANES + v * width});
    }
  }
}

HWY_INLINE void set_counters(mp::PhiloxBlock counter, const std::uint64_t* paths,
                             Words (&words)[vectors][4]) {
  for (int v = 0; v < vectors; ++v) {
    words[v][0] = all(counter.word[0]);
    words[v][1] = all(counter.word[1]);
    words[v][2] = hn::Load(word_tag, paths + std::ptrdiff_t{v * width});
    words[v][3] = hn::ShiftRight<32>(words[v][2]);
  }
}

HWY_INLINE void encrypt_paths(const mp::Philox& philox, mp::PhiloxBlock counter,
                              const std::uint64_t* paths, Words (&words)[vectors][4]) {
  set_counters(counter, paths, words);
  encrypt(philox, words);
}

void fill_draws(const mp::Philox& philox, mp::Purpose purpose, std::uint32_t level,
                const std::uint64_t* paths, int lanes, std::uint32_t first_block,
                std::uint32_t blocks, double* draws) {
  for (std::uint32_t block = first_block; block - first_block < blocks; ++block) {
    const mp::PhiloxBlock counter = mp::counter(0, purpose, block, 0, level);
    for (int lane = 0; lane < lanes; lane += vectors * width) {
      Words words[vectors][4];
      encrypt_paths(philox, counter, paths + lane, words);
      if (purpose == mp::Purpose::uniforms) {
        store_uniforms(words, draws + lane);
      } else if (store_normals(words, draws + lane)) {
        noise_code(MP_SIMD_SCALAR)
            .fill_draws(philox, purpose, level, paths + lane, vectors * width, block, 1,
                        draws + lane);
      }
    }
    draws += std::ptrdiff_t{4} * MP_TILE_LANES;
  }
}

HWY_INLINE void store_pairs(const Words (&words)[vectors][4], std::uint64_t* pairs) {
  for (std::ptrdiff_t v = 0; v < vectors; ++v) {
    for (std::ptrdiff_t pair = 0; pair < 2; ++pair) {
      hn::Store((words[v][2 * pair] & all(0xffffffff)) | hn::ShiftLeft<32>(words[v][2 * pair + 1]),
                word_tag, pairs + pair * MP_TILE_LANES + v * width);
    }
  }
}

void fill_block(const mp::Philox& philox, mp::PhiloxBlock counter, const std::uint64_t* paths,
                int lanes, std::uint64_t* pairs) {
  for (int lane = 0; lane < lanes; lane += vectors * width) {
    Words words[vectors][4];
    encrypt_paths(philox, counter, paths + lane, words);
    store_pairs(words, pairs + lane);
  }
}

void draw_blocks(const void* philox, std::uint32_t first_word, const std::uint64_t* second_words,
                 const std::uint64_t* paths, std::int32_t lanes, std::uint64_t* pairs) {
  for (int lane = 0; lane < lanes; lane += vectors * width) {
    Words words[vectors][4];
    set_counters({{first_word}}, paths + lane, words);
    for (std::ptrdiff_t v = 0; v < vectors; ++v) {
      words[v][1] = hn::Load(word_tag, second_words + lane + v * width);
    }
    encrypt(*static_cast<const mp::Philox*>(philox), words);
    store_pairs(words, pairs + lane);
  }
}

// The fast generator and its table work in 32-bit lanes.
constexpr hn::ScalableTag<std::uint32_t> narrow_tag;
constexpr hn::ScalableTag<float> float_tag;
using NarrowWords = hn::Vec<decltype(narrow_tag)>;
using Floats = hn::Vec<decltype(float_tag)>;
constexpr std::ptrdiff_t narrow_width = std::ptrdiff_t{2} * width;

// mp::Sfc32::next, for two vectors side by side, which hide each other's latency.
void fill_fast_words(std::uint32_t* state, int lanes, std::uint64_t count, std::uint32_t* words) {
  for (std::ptrdiff_t lane = 0; lane < lanes; lane += 2 * narrow_width) {
    NarrowWords generators[2][4];
    const auto place = [&](int v, std::ptrdiff_t row) {
      return row * MP_TILE_LANES + lane + v * narrow_width;
    };
    for (int i = 0; i < 8; ++i) {
      generators[i / 4][i % 4] = hn::Load(narrow_tag, state + place(i / 4, i % 4));
    }
    for (std::ptrdiff_t row = 0; row < static_cast<std::ptrdiff_t>(count); ++row) {
      MP_UNROLL
      for (int v = 0; v < 2; ++v) {
        auto& [a, b, c, calls] = generators[v];
        const NarrowWords word = a + b + calls;
        calls = calls + hn::Set(narrow_tag, 1);
        a = b ^ hn::ShiftRight<9>(b);
        b = c + hn::ShiftLeft<3>(c);
        c = hn::RotateRight<11>(c) + word;
        hn::Store(word, narrow_tag, words + place(v, row));
      }
    }
    for (int i = 0; i < 8; ++i) {
      hn::Store(generators[i / 4][i % 4], narrow_tag, state + place(i / 4, i % 4));
    }
  }
}

// The float32 table's rows at every fourth offset, side by side.
template <class Tag>
HWY_INLINE hn::Vec<Tag> load_fast_rows(Tag tag, const std::uint32_t* offsets) {
  if constexpr (hn::MaxLanes(Tag{}) == 4) {
    const auto* table = reinterpret_cast<const char*>(mp::fast_normal_rows);
    return hn::Load(tag, reinterpret_cast<const float*>(table + *offsets));
  } else {
    constexpr hn::Half<Tag> half;
    return hn::Combine(tag, load_fast_rows(half, offsets + hn::MaxLanes(half)),
                       load_fast_rows(half, offsets));
  }
}

// mp::evaluate. Four loads of rows are transposed into the four coefficients.
HWY_INLINE Floats fast_normals(Floats k, const std::uint32_t* offsets) {
  Floats rows[4];
  for (int i = 0; i < 4; ++i) {
    rows[i] = load_fast_rows(float_tag, offsets + i);
  }
  const Floats low02 = hn::InterleaveLower(float_tag, rows[0], rows[2]);
  const Floats low13 = hn::InterleaveLower(float_tag, rows[1], rows[3]);
  const Floats high02 = hn::InterleaveUpper(float_tag, rows[0], rows[2]);
  const Floats high13 = hn::InterleaveUpper(float_tag, rows[1], rows[3]);
  const Floats c0 = hn::InterleaveLower(float_tag, low02, low13);
  const Floats c1 = hn::InterleaveUpper(float_tag, low02, low13);
  const Floats c2 = hn::InterleaveLower(float_tag, high02, high13);
  const Floats c3 = hn::InterleaveUpper(float_tag, high02, high13);
  const Floats slope = hn::MulAdd(hn::MulAdd(c3, hn::Abs(k), c2), hn::Abs(k), c1);
  return hn::MulAdd(slope, k, hn::Xor(c0, hn::And(k, hn::SignBit(float_tag))));
}

// The offsets of some words pass through memory together, so that the row loads need not wait.
bool convert_to_normals(const std::uint32_t* words, int /*lanes*/, std::uint64_t count,
                        double* normals) {
  constexpr std::uint64_t piece = std::uint64_t{8} * MP_TILE_LANES;
  constexpr hn::Half<decltype(float_tag)> half;
  const auto signed_words = [&](std::uint64_t i) {
    return hn::ConvertTo(
        float_tag, hn::BitCast(hn::ScalableTag<std::int32_t>(), hn::Load(narrow_tag, words + i)));
  };
  Floats largest = hn::Zero(float_tag);
  for (std::uint64_t first = 0; first < count * MP_TILE_LANES; first += piece) {
    const std::uint64_t size = HWY_MIN(piece, count * MP_TILE_LANES - first);
    HWY_ALIGN std::uint32_t offsets[piece];
    for (std::uint64_t i = 0; i < size; i += narrow_width) {
      const NarrowWords bits = hn::BitCast(narrow_tag, signed_words(first + i));
      hn::Store(hn::ShiftRight<mp::fast_normal_row_shift - 4>(bits) &
                    hn::Set(narrow_tag, (mp::fast_normal_row_count - 1) << 4),
                narrow_tag, offsets + i);
    }
    asm volatile("" : "+m"(offsets));
    for (std::uint64_t i = 0; i < size; i += narrow_width) {
      const Floats z = fast_normals(signed_words(first + i), offsets + i);
      largest = hn::Max(largest, hn::Abs(z));
      hn::Store(hn::PromoteTo(real_tag, hn::LowerHalf(half, z)), real_tag, normals + first + i);
      hn::Store(hn::PromoteTo(real_tag, hn::UpperHalf(half, z)), real_tag,
                normals + first + i + width);
    }
  }
  return !hn::AllTrue(float_tag, largest < hn::Set(float_tag, mp::far_tail_mark));
}

}  // namespace

extern const NoiseCode code{fill_draws, fill_block, draw_blocks, fill_fast_words,
                            convert_to_normals};

}  // namespace manypaths::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#if HWY_ONCE
namespace manypaths {
namespace {

void fill_draws_scalar(const mp::Philox& philox, mp::Purpose purpose, std::uint32_t level,
                       const std::uint64_t* paths, int lanes, std::uint32_t first_block,
                       std::uint32_t blocks, double* draws) {
  for (std::uint32_t block = first_block; block - first_block < blocks; ++block) {
    for (int lane = 0; lane < lanes; ++lane) {
      const mp::PhiloxBlock words = philox(mp::counter(paths[lane], purpose, block, 0, level));
      for (int i = 0; i < 4; ++i) {
        draws[i * MP_TILE_LANES + lane] =
            purpose == mp::Purpose::uniforms
                ? mp::uniform_from_word(words.word[i])
                : mp::declared_normal(philox, paths[lane], block, i, words.word[i], level);
      }
    }
    draws += std::ptrdiff_t{4} * MP_TILE_LANES;
  }
}

void fill_block_scalar(const mp::Philox& philox, mp::PhiloxBlock counter,
                       const std::uint64_t* paths, int lanes, std::uint64_t* pairs) {
  for (int lane = 0; lane < lanes; ++lane) {
    counter.word[2] = static_cast<std::uint32_t>(paths[lane]);
    counter.word[3] = static_cast<std::uint32_t>(paths[lane] >> 32);
    const mp::PhiloxBlock block = philox(counter);
    pairs[lane] = std::uint64_t{block.word[1]} << 32 | block.word[0];
    pairs[MP_TILE_LANES + lane] = std::uint64_t{block.word[3]} << 32 | block.word[2];
  }
}

void fill_fast_words_scalar(std::uint32_t* state, int lanes, std::uint64_t count,
                            std::uint32_t* words) {
  constexpr std::ptrdiff_t row = MP_TILE_LANES;
  for (int lane = 0; lane < lanes; ++lane, ++state) {
    mp::Sfc32 generator(mp::PhiloxBlock{{state[0], state[row], state[2 * row], state[3 * row]}});
    for (std::uint64_t i = 0; i < count; ++i) {
      words[i * row + lane] = generator.next();
    }
    state[0] = generator.a;
    state[row] = generator.b;
    state[2 * row] = generator.c;
    state[3 * row] = generator.calls;
  }
}

bool convert_to_normals_scalar(const std::uint32_t* words, int lanes, std::uint64_t count,
                               double* normals) {
  bool any_marked = false;
  for (std::uint64_t first = 0; first < count * MP_TILE_LANES; first += MP_TILE_LANES) {
    for (std::uint64_t i = first; i < first + lanes; ++i) {
      const float normal = mp::fast_table_normal(mp::fast_normal_rows, words[i]);
      any_marked |= mp::is_marked(normal);
      normals[i] = normal;
    }
  }
  return any_marked;
}

constexpr NoiseCode scalar_code{fill_draws_scalar, fill_block_scalar, nullptr,
                                fill_fast_words_scalar, convert_to_normals_scalar};

}  // namespace

const NoiseCode& noise_code([[maybe_unused]] int simd) {
#if HWY_TARGETS & HWY_AVX3
  if (simd == MP_SIMD_AVX512) {
    return N_AVX3::code;
  }
#endif
#if HWY_TARGETS & HWY_AVX2
  if (simd == MP_SIMD_AVX2) {
    return N_AVX2::code;
  }
#endif
  return scalar_code;
}

}  // namespace manypaths
#endif
