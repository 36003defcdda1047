#pragma once

namespace manypaths::benchmark {

// Compile times, what stopping saves, and a state in shared against local memory.
void measure_authoring();

// Every published price from 10^8 paths, as the Markdown table of docs/library.md.
void tabulate_prices();

}  // namespace manypaths::benchmark
