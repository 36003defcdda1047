// Highway compiles this file once for each instruction set.
#include "backend/cpu/vector_noise.hpp"

#include <manypaths/abi.h>
#include <manypaths/random/normal.hpp>

// The sets below AVX2 have no fused multiply-add, and would give other bits.
#define HWY_DISABLED_TARGETS (~(HWY_AVX2 | HWY_AVX3 | HWY_EMU128 | HWY_SCALAR))
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/vector_noise.cpp"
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

}  // namespace

void fill_draws(const mp::Philox& philox, mp::Purpose purpose, std::uint32_t level,
                const std::uint64_t* paths, int lanes, std::uint32_t first_block,
                std::uint32_t blocks, double* draws) {
  for (std::uint32_t block = first_block; block - first_block < blocks; ++block) {
    const mp::PhiloxBlock counter = mp::counter(0, purpose, block, 0, level);
    for (int lane = 0; lane < lanes; lane += vectors * width) {
      Words words[vectors][4];
      for (int v = 0; v < vectors; ++v) {
        words[v][0] = all(counter.word[0]);
        words[v][1] = all(counter.word[1]);
        words[v][2] = hn::Load(word_tag, paths + std::ptrdiff_t{lane + v * width});
        words[v][3] = hn::ShiftRight<32>(words[v][2]);
      }
      encrypt(philox, words);
      if (purpose == mp::Purpose::uniforms) {
        store_uniforms(words, draws + lane);
      } else if (store_normals(words, draws + lane)) {
        draw_filler(MP_SIMD_SCALAR)(philox, purpose, level, paths + lane, vectors * width, block, 1,
                                    draws + lane);
      }
    }
    draws += std::ptrdiff_t{4} * MP_TILE_LANES;
  }
}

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

}  // namespace

FillDraws draw_filler([[maybe_unused]] int simd) {
#if HWY_TARGETS & HWY_AVX3
  if (simd == MP_SIMD_AVX512) {
    return N_AVX3::fill_draws;
  }
#endif
#if HWY_TARGETS & HWY_AVX2
  if (simd == MP_SIMD_AVX2) {
    return N_AVX2::fill_draws;
  }
#endif
  return fill_draws_scalar;
}

}  // namespace manypaths
#endif
