/* A plugin written straight against the frozen interface: x adds up `scale` times its normals. */
#include <stddef.h>

#include "abi_1_0.h"

static int32_t prepare(const int64_t* lengths, const double* values, double dt, void* constants,
                       mp_message* error) {
  (void)lengths, (void)dt, (void)error;
  *(double*)constants = values[0];
  return MP_OK;
}

static int32_t start(const mp_job* job, mp_message* error) {
  (void)error;
  for (uint64_t i = 0; job->start == MP_START_INIT && i < job->paths; ++i) {
    job->state[i] = 0;
    job->status[i] = MP_RUNNING;
    job->steps_taken[i] = 0;
  }
  return job->features == MP_FEATURE_CPU ? MP_OK : MP_REFUSED;
}

static void step(const mp_job* job, const mp_tile* tile) {
  for (uint64_t i = 0; i < tile->steps * MP_TILE_LANES; ++i) {
    if (tile->status[i % MP_TILE_LANES] == MP_RUNNING) {
      tile->state[i % MP_TILE_LANES] += *(const double*)job->constants * tile->normals[i];
    }
  }
}

static void finish(const mp_job* job) {
  for (uint64_t i = 0; i < job->paths; ++i) {
    job->outputs[i] = job->state[i];
  }
}

static const mp_cpu_code* cpu(int32_t simd) {
  static const mp_cpu_code code = {sizeof(mp_cpu_code), start, step, finish};
  return simd == MP_SIMD_SCALAR ? &code : NULL;
}

const mp_plugin* manypaths_plugin(void) {
  static const double one = 1;
  static const mp_parameter scale = {{"scale", 0, {1, 1}}, "of each step", -9, 9, 0, 1, &one};
  static const mp_field x = {"x", 0, {1, 1}};
  static const mp_plugin table = {.size = sizeof(mp_plugin),
                                  .abi_major = MP_ABI_MAJOR,
                                  .abi_minor = MP_ABI_MINOR,
                                  .noise_version = MP_NOISE_VERSION,
                                  .name = "walk",
                                  .description = "",
                                  .source = "",
                                  .default_horizon = 1,
                                  .normals_per_step = 1,
                                  .parameter_count = 1,
                                  .state_count = 1,
                                  .output_count = 1,
                                  .parameters = &scale,
                                  .state = &x,
                                  .outputs = &x,
                                  .constants_bytes = sizeof(double),
                                  .prepare = prepare,
                                  .cpu = cpu};
  return &table;
}
