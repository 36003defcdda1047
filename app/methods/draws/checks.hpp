// Matches the laws of --draw with a model's parameters, and refuses what cannot give a right
// number.
#pragma once

#include "core/option_value.hpp"
#include "methods/draws/source.hpp"

namespace manypaths {

// Refuses a name that the model lacks, and a law that is likely to leave its parameter's range.
DrawSet match_laws(const std::vector<OptionValue>& laws, const Plan& plan);

// Refuses the options that cannot go with --draw.
void check_draw_options(const RunSpec& spec, bool has_indices);

// Every draw must serve this many paths, so a run's count and its first path are multiples of it.
std::uint64_t paths_per_whole_draws(const Sampling& sampling, const Noise& noise);
void require_whole_draws(const char* option, std::uint64_t count, const Plan& plan);

}  // namespace manypaths
