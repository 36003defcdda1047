// MP_EXTENSION_ADJOINT. C++ cannot list a struct's members, so this finds the Reals among a model's
// constants by preparing them on Jets that carry a mark.
#pragma once

#include <manypaths/detail/autodiff/pullback.hpp>
#include <manypaths/detail/model/prepare.hpp>

namespace mp::detail {

#ifdef MP_ADJOINT_LAYOUT

template <class Plain>
inline constexpr mp_adjoint adjoint_support{nullptr};

#else

template <class Plain>
int find_layout(const std::int64_t* axis_lengths, const double* values, double dt,
                const mp_run* run, void* layout, mp_message* error) {
  using Model = typename Rebound<Plain, Jet>::Type;
  std::vector<Jet> jets;
  for (const mp_parameter& parameter : description_of<Plain>().parameters) {
    jets.insert(jets.end(), values + jets.size(),
                values + jets.size() +
                    std::size_t{parameter.field.extents[0]} * parameter.field.extents[1]);
  }
  std::vector<std::uint64_t> words((sizeof(typename Traits<Model>::Constants) + 7) / 8);
  const int code = prepare_constants<Model>(
      axis_lengths, reinterpret_cast<const double*>(jets.data()), dt, run, words.data(), error);
  auto* letter = static_cast<char*>(layout);
  const char* const end = letter + (sizeof(typename Traits<Plain>::Constants) + 7) / 8;
  for (std::size_t word = 0; word < words.size() && letter != end; ++letter) {
    *letter = words[word] == Jet::marker ? 'r' : 'o';
    word += *letter == 'r' ? sizeof(Jet) / 8 : 1;
  }
  return code;
}

template <class Plain>
inline constexpr mp_adjoint adjoint_support{find_layout<Plain>};

#endif

}  // namespace mp::detail
