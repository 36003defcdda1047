// A model's constants as Jets, laid out as the build was told; see jet.hpp.
#pragma once

#include <manypaths/detail/autodiff/jet.hpp>
#include <new>

namespace mp::detail {

// Device code may not call the conversion of std::integral_constant.
template <int Value>
struct IndexConstant {
  static constexpr int value = Value;
  // NOLINTNEXTLINE(google-explicit-constructor): it stands in for an int.
  MP_FN constexpr operator int() const { return Value; }
};

// Calls visit(i) with each i below Count as a type.
template <int Count>
MP_FN void for_each_index(const auto& visit) {
  [&]<int... Index>(std::integer_sequence<int, Index...>) {
    (visit(IndexConstant<Index>{}), ...);
  }(std::make_integer_sequence<int, Count>());
}

#ifdef MP_ADJOINT_LAYOUT

struct JetLayout {
  static constexpr int words = sizeof(MP_STRING(MP_ADJOINT_LAYOUT)) - 2;
  static constexpr int max_seeds = sizeof(MP_STRING(MP_ADJOINT_SEEDS)) / 4 + 1;

  constexpr JetLayout() {
    const char* letters = MP_STRING(MP_ADJOINT_LAYOUT);
    for (int word = 0; word < words; ++word) {
      offset[word + 1] = offset[word] + (letters[1 + word] == 'r' ? sizeof(Jet) : sizeof(double));
    }
    const char* text = MP_STRING(MP_ADJOINT_SEEDS);
    const auto next_number = [&] {
      int number = 0;
      for (++text; *text >= '0' && *text <= '9'; ++text) {
        number = 10 * number + (*text - '0');
      }
      return number;
    };
    for (++text; *text != '\0'; ++seeds) {
      seed_word[seeds] = next_number();
      seed_direction[seeds] = next_number();
      directions = seed_direction[seeds] < directions ? directions : seed_direction[seeds] + 1;
    }
  }

  std::size_t offset[words + 1]{};  // of each word among the Jets, in bytes
  int seeds = 0;
  int directions = 0;
  int seed_word[max_seeds]{};
  int seed_direction[max_seeds]{};
};

inline constexpr JetLayout jet_layout;

class JetConstants {
 public:
  static constexpr int seeds = jet_layout.seeds;
  static constexpr int directions = jet_layout.directions;
  static constexpr std::size_t bytes = jet_layout.offset[JetLayout::words];

  MP_FN explicit JetConstants(const double* plain) {
    for_each_index<JetLayout::words>([&](auto index) {
      constexpr int word = decltype(index)::value;
      constexpr std::size_t offset = jet_layout.offset[word];
      if constexpr (jet_layout.offset[word + 1] - offset == sizeof(Jet)) {
        new (bytes_ + offset) Jet(plain[word]);
      } else {
        __builtin_memcpy(bytes_ + offset, plain + word, sizeof(double));
      }
    });
  }

  // The constants' directions [First, First + Count) become the Jets' directions [0, Count). First
  // may be negative.
  template <int First, int Count>
  MP_FN void seed(const double* rates) {
    for_each_index<seeds>([&](auto index) {
      constexpr int seed = decltype(index)::value;
      constexpr int direction = jet_layout.seed_direction[seed] - First;
      constexpr std::size_t offset = jet_layout.offset[jet_layout.seed_word[seed]];
      if constexpr (direction >= 0 && direction < Count) {
        reinterpret_cast<Jet*>(bytes_ + offset)->seed(direction, rates[seed]);
      }
    });
  }

  template <class Constants>
  [[nodiscard]] MP_FN const Constants& as() const {
    static_assert(sizeof(Constants) <= bytes && sizeof(Constants) + sizeof(double) > bytes,
                  "the constants of the adjoint code are laid out unlike the model's own");
    return *reinterpret_cast<const Constants*>(bytes_);
  }

 private:
  alignas(Jet) char bytes_[bytes];
};

#endif

}  // namespace mp::detail
