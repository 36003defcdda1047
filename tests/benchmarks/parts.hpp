#pragma once

namespace manypaths::benchmark {

// Compile times, what stopping saves, and a state in shared against local memory.
void measure_authoring();

// What observing over time and many small scenarios cost, on the GPU.
void measure_studies();

// Memory, checkpoints, writing and ranks, by scale.py.
void measure_scale();

// Every published price from 10^8 paths, as the Markdown table of docs/library.md.
void tabulate_prices();

}  // namespace manypaths::benchmark
