// Whether two results are parts of one run.
#pragma once

#include "stats/results.hpp"

namespace manypaths {

// A few numbers stand for themselves, and many by their hash.
std::string in_words(const std::vector<double>& numbers);

Identity identity_of(const Results& results);

// Such as "seed is 1, not 0"; empty if the two agree.
std::string first_mismatch(const Identity& found, const Identity& wanted);

// Whether the later run's model states that the earlier one's source gives the same numbers.
bool vouches_for(const Results& later, const Results& earlier);

// The first mismatch of two results, which may come from different versions. What only one of them
// records is left out, and so are the model's sources if one is known to match the other.
std::string first_mismatch(const Results& found, const Results& wanted);

// Warns if `older` has no record of the headers that its model includes.
void warn_of_unknown_headers(const Results& older, Diagnostics& diagnostics);

}  // namespace manypaths
