#pragma once

namespace manypaths::benchmark {

// Beside hand-written code and other frameworks.
void measure_gpu_speed();
void measure_shipped_models();
void measure_peers_on_gpu();
void measure_cpu_speed();

// Compile times, what stopping saves, and a state in shared against local memory.
void measure_authoring();

// What observing over time and many small scenarios cost, on the GPU.
void measure_studies();

// The time of one small run in a session that has run before.
void measure_warm_session();

// Every published price from 10^8 paths, as a Markdown table. docs/library.md sums it up.
void tabulate_prices();

}  // namespace manypaths::benchmark
