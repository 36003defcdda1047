// Runs that are stopped, resumed, or spread over ranks.
#pragma once

#include <functional>

#include "support/program.hpp"

namespace manypaths::test {

// Options that ask for every kind of statistic and of per-path data.
inline const std::string everything =
    " --quantiles 0.1,0.5 --tail-means 0.9 --covariance --keep-paths 1500 --save-state ";

// Of every number of a result but its timing.
std::string fingerprint(const std::string& file);

// That of a fresh run.
std::string fingerprint_of_run(const std::string& arguments);

// Throws if it does not come true within two minutes.
void wait_until(const std::function<bool()>& condition);

// Whether FILE.partial has a checkpoint.
bool has_checkpoint(const std::string& file);

// `manypaths resume` or `verify`, with the conventions of run_command.
Words command(const std::string& name, const std::string& arguments);

Words with_variable(const std::string& assignment, const Words& command);
Words with_file_size_limit(std::uintmax_t bytes, const Words& command);

// mpirun with these options, on loopback.
Words mpirun(const Words& options);
Words on_ranks(int ranks, const Words& command);

// Runs Python statements on the file, which is open for changes as `f`.
void tamper(const std::string& file, const std::string& statements);

}  // namespace manypaths::test
