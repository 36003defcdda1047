/* The C boundary between the manypaths program and a model plugin.
 *
 * A plugin exports one function, manypaths_plugin, which returns a static table. Everything that
 * the table points to lives as long as the process. Every entry may be called from several threads
 * at once. No exception and no allocation crosses the boundary.
 *
 * A program runs only plugins of its own interface version. It compiles any other again from the
 * source that the plugin carries. kernels.h has the boundary with the model's GPU code.
 */
#ifndef MANYPATHS_ABI_H
#define MANYPATHS_ABI_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The interface's version rises with each release whose SDK differs. */
#define MP_ABI_VERSION 2
#define MP_ENTRY_NAME "manypaths_plugin"

/* Names the mapping from seed, path, step and slot to a random number. */
#define MP_NOISE_VERSION 1

/* A state is tested for NaN and infinity after each multiple of this many steps, and at its end. */
#define MP_FINITE_CHECK_STEPS 64

/* Step numbers fit 32 bits, with room to round up. */
#define MP_MAX_STEPS 4000000000U

/* A list of up to this many slots can live in registers. */
#define MP_SHORT_LIST_SLOTS 32

/* The paths that a CPU steps side by side. */
#define MP_TILE_LANES 32

/* A path's status. One that has taken every step is still MP_RUNNING. */
#define MP_RUNNING 0
#define MP_STOPPED 1
#define MP_FAILED 2

/* A step may also return this, to be called again within its time step. Its draws on demand then go
 * on from a position in the step's stream, which each call moves on by at least one pair of words.
 * A path that asks for a call at the position MP_MAX_STEP_CALLS fails. */
#define MP_AGAIN 3
#define MP_MAX_STEP_CALLS 2000000

/* What an entry returns. Anything but MP_OK comes with a message. */
#define MP_OK 0
#define MP_REFUSED 1 /* bad parameters */
#define MP_FAULT 2

typedef struct mp_message {
  char text[512];
} mp_message;

/* ---- The model's description ---- */

/* Arrays that share an axis share a length, which the user's parameter values set. */
typedef struct mp_axis {
  const char* name;
  uint32_t min_length;
  uint32_t max_length;
} mp_axis;

/* A number, an array or a row-major matrix of doubles, stored at its full extents. */
typedef struct mp_field {
  const char* declaration; /* "price[assets]": the name, then each dimension's axis or length */
  uint32_t rank;           /* 0, 1 or 2 */
  uint32_t extents[2];     /* 1 beyond the rank */
} mp_field;

#define MP_RULE_ABOVE_MIN 1U   /* the minimum itself is not allowed */
#define MP_RULE_WHOLE 2U       /* whole numbers only */
#define MP_RULE_CORRELATION 4U /* symmetric with a unit diagonal; one value fills the rest */
#define MP_RULE_ONE_ELEMENT 8U /* a default of one value has the length 1 */

typedef struct mp_parameter {
  mp_field field;
  const char* help;
  double min;
  double max;
  uint32_t rules;
  uint32_t default_count; /* 1 fills the field; 0 fills it with 1 / length */
  const double* defaults;
} mp_parameter;

/* The most axes of a table or a tally. */
#define MP_MAX_AXES 4

/* A curve, surface or field that the user supplies. */
typedef struct mp_table {
  const char* name;
  const char* help;
  const char* axes;     /* their names, with a comma between */
  uint32_t rank;        /* 1 to MP_MAX_AXES */
  double default_value; /* everywhere, if the user gives none */
} mp_table;

/* A job's tables are one array of doubles. Entry t is the offset of table t. There lie its two
 * lengths (the second is 1 for a curve), the rising nodes of each axis, and the values row by row.
 */
#define MP_BANK_TABLE_NUMBERS 2048 /* the most that MP_FEATURE_CONSTANT_BANK takes */

/* A table may instead be read where it lies, in any order of its axes. */
typedef struct mp_grid_axis {
  const double* nodes; /* rising; axes with the same nodes share this address */
  int64_t count;
  int64_t stride; /* in values, from one node to the next; it may be negative */
  double first;   /* the first and last nodes */
  double last;
  double inverse_step; /* 0 unless each node lies within a quarter step of an even spacing */
  double period;       /* of a periodic axis */
  double spacing;      /* 0 unless each node i but the last is first + i * spacing, to the bit */
  /* Kernels read this. It holds the nodes, the last one again, and then the inverse of each gap
   * between those. An inverse is NaN unless the gap is within a factor of 2^255 of 1. */
  const double* cells;
} mp_grid_axis;

typedef struct mp_grid {
  const void* values; /* at the first node of every axis; null if the job's tables have them */
  uint64_t is_float;  /* 0 if the values are doubles */
  double likely;      /* a placeholder for a pending look-up: 1, clamped to the values' range */
  mp_grid_axis axes[MP_MAX_AXES];

  /* Only kernels read these two. Grids of one form have the same axes; the form is 0 if offsets
   * exceed 31 bits. `corners` is null, or like `values` with 16 bytes for each: the corners of its
   * cell along the last axis, and for floats the last two. At the end of an axis, a node is its own
   * neighbour. */
  uint32_t form;
  const void* corners;
} mp_grid;

/* ---- Calendars ---- */

/* Steps of one size. Step k starts at the time start + (k - first_step) dt. */
typedef struct mp_segment {
  double start;
  double end;
  double dt;
  double sqrt_dt;
  uint32_t first_step;
  uint32_t end_step;
  uint32_t constant_set; /* the set that was prepared for this dt */
  uint32_t events;       /* bit e is set if its last step ends on the model's event e */
} mp_segment;

/* The segments follow each other from step 0, and the last one never ends. */
typedef struct mp_calendar {
  const mp_segment* segments;
  uint64_t segment_count;
  uint64_t constant_sets;       /* each row of a job's constants has this many, each padded */
  const uint32_t* event_counts; /* [segment][event]: how often it came before the segment's end */
  const double* bridge_weights; /* null, or for each base step a factor on a buffer's normals */
} mp_calendar;

/* ---- Tallies ---- */

/* A point's bin is the whole part of (x - origin) * inverse_width, unless there are edges. */
typedef struct mp_mesh_axis {
  double origin;
  double inverse_width; /* NaN if there are edges */
  const double* edges;  /* null, or count + 1 of them, rising */
  uint32_t count;
  double limit; /* the largest product that still lies in the last bin */
} mp_mesh_axis;

/* A tally's sums are one for each cell, row by row, and then these. */
#define MP_SUM_OUTSIDE 0 /* the weight that fell outside the mesh */
#define MP_SUM_ROUNDED 1 /* how many weights were below 512 units, but not 0 */
/* How many scores were left out for a NaN or an infinity. The higher bits hold another sum; see
 * detail/model/score_groups.hpp. */
#define MP_SUM_NOT_FINITE 2
#define MP_SUM_TOO_LARGE 3 /* how many were of 2^96 units or more, or took a sum past 2^115 */
#define MP_EXTRA_SUMS 4

typedef struct mp_mesh {
  mp_mesh_axis axes[MP_MAX_AXES];
  double units_per_weight; /* a power of two */
  uint32_t first_sum;      /* among those of all tallies */
  uint32_t cells;          /* 0 if the tally is not scored */
} mp_mesh;

/* Paths score into this many independent groups, whose spread gives the error bars. */
#define MP_SCORE_GROUPS 32

/* Each sum is a signed integer of 128 bits, to which a job adds atomically. */
typedef struct mp_scores {
  const mp_mesh* meshes; /* one per tally, in the host's memory; null if nothing is scored */
  uint64_t* words;       /* [scenario][group][low or high][sum] */
  uint64_t path_mask;    /* the bits of a path's number that count for its group */
  uint32_t sums;
  uint32_t unit;         /* consecutive paths that share a group */
  uint32_t is_shuffled;  /* whether units take their groups by a hash, or else in turn */
  uint32_t is_exclusive; /* whether one thread of a CPU has the words to itself */
} mp_scores;

/* ---- Records ---- */

/* A job appends the rows of one record here. A row's first word is its path's entry times 2^32,
 * plus its step. The bits of its columns follow. The arrays are in the processor's memory. */
typedef struct mp_record_buffer {
  uint64_t* rows;
  uint64_t* count;   /* of the rows so far; those beyond the capacity are only counted */
  uint64_t capacity; /* 0 if the record is not kept */

  /* Null, or a counter for each entry. Each row adds 1 to its path's counter, and is passed over
   * unless that was below the capacity. */
  uint64_t* ranks;
} mp_record_buffer;

/* Path i of scenario s has the entry first_entry + s * scenario_entries + i. */
typedef struct mp_records {
  const mp_record_buffer* buffers; /* one per record, in the host's memory; null if none is kept */
  uint32_t first_entry;
  uint32_t scenario_entries;
} mp_records;

/* What a model's prepare_step has made for the steps from first_step on, in the processor's memory,
 * as [scenario][row of constants][step]. row_bytes is 0 if a scenario's paths share one row. */
typedef struct mp_prepared {
  const void* steps;
  uint64_t first_step;
  uint64_t row_bytes;
  uint64_t scenario_bytes;
} mp_prepared;

/* ---- Work ---- */

/* What a job asks of the code that takes its steps. A plain job has none of these. Each combination
 * has a kernel of its own, and CPU code looks only at the first bit. */

/* The noise comes from the fast generator. */
#define MP_FEATURE_FAST_NOISE 1U
/* The job's calendar gives the steps, and its dt does not. */
#define MP_FEATURE_CALENDAR 2U
/* The constants and the tables come by value, from the host. */
#define MP_FEATURE_CONSTANT_BANK 4U
/* The normals are read from a buffer. */
#define MP_FEATURE_NORMAL_BUFFER 8U
/* Each path reads its own row of constants. The kernel also honours mirror and level. */
#define MP_FEATURE_PATH_ROWS 16U
/* The kernel honours mirror, level and block_steps. */
#define MP_FEATURE_SHAPED_NOISE 32U
/* With MP_EXTENSION_ADJOINT: the steps also fill the job's tape. */
#define MP_FEATURE_TAPE 64U
/* The step may return MP_AGAIN. Each running path then goes on from its own entry in steps_taken,
 * whose high 32 bits hold its position within the next step. */
#define MP_FEATURE_REPEATS 128U

/* Where a job's paths come from. */
#define MP_START_INIT 0     /* the model's init */
#define MP_START_LOADED 1   /* state, status and steps_taken, which the caller has filled */
#define MP_START_CONTINUE 2 /* the same arrays, and outputs, as the last job left them */

/* Advance `paths` paths of each scenario from first_step to end_step, and observe them there into
 * `outputs`. A path that has stopped or reached last_step fails unless its state and outputs are
 * finite. A failed path's outputs and state are all NaN.
 *
 * The caller owns the arrays, which live in the memory of the processor that does the work. Their
 * rows are `stride` long, and path i of scenario s is entry s * scenario_stride + i. */
typedef struct mp_job {
  uint64_t features;
  uint64_t start;
  uint64_t seed;
  uint64_t first_path;
  uint64_t paths;
  uint64_t stride; /* less than 2^31 */
  uint64_t first_step;
  uint64_t end_step;
  uint64_t last_step;
  double dt;
  const void* constants; /* from prepare; each row aligned and padded to 16 bytes */
  const double* tables;
  uint64_t table_numbers;
  double* state;        /* [number][path]; on a GPU, null if this job is the only one */
  double* outputs;      /* [number][path] */
  uint8_t* status;      /* [path] */
  int64_t* steps_taken; /* [path] */

  /* Only kernels take several scenarios, and not with MP_FEATURE_CONSTANT_BANK. Otherwise the
   * program splits a job into jobs of one scenario. */
  uint64_t scenarios;
  uint64_t scenario_stride;
  uint64_t scenario_path_step; /* scenario s starts at path first_path + s * this */
  uint64_t scenario_rows;      /* and at row s * this of the constants */
  uint64_t replicates;         /* with MP_FEATURE_PATH_ROWS, path i is i / this rows further on */

  /* Running paths are also observed at each multiple of observe_every (0 for none) strictly between
   * first_step and end_step, into [time][number][path]. observed_state may be null. */
  uint64_t observe_every;
  double* observed_outputs;
  double* observed_state;

  /* These three shape the noise. On the CPU the program applies them to the declared noise, and the
   * plugin only mirrors its draws on demand.
   *
   * A path whose number has the bit `mirror` (0 for none) takes the draws of the path without it:
   * the normals negated, and the uniforms and the bits on demand complemented.
   *
   * The normals belong to base steps that are 2^level times as long as the job's. Each level splits
   * a step's z into (z + y) / sqrt(2) and (z - y) / sqrt(2), with y from that level's counters.
   *
   * Unless block_steps is 0, a buffer has [block][slot][path] for the blocks of that many
   * base steps, a power of two, that the job touches. Each entry is added to its block's normals,
   * or in blocks of one step replaces them. */
  uint64_t mirror;
  uint64_t level;
  uint64_t block_steps;

  /* Null, or what MP_EXTENSION_TABLE_INDEX made of the tables, in the host's memory.
   * `tables` then ends with a copy of it, which table_numbers counts. */
  const double* table_index;

  /* `constants` and `tables` again, in the host's memory. */
  const void* host_constants;
  const double* host_tables;

  /* `grids` is null, or has one grid for each table, in the host's memory. The arrays that the
   * grids, the calendar and the scores' words point to are in the processor's memory. */
  const mp_grid* grids;
  mp_calendar calendar;
  mp_scores scores;
  mp_records records;
  mp_prepared prepared;

  /* The rule of a model with early exercise is null, or [scenario][date][1 + basis]: a path is
   * exercised if its payment is not 0, and is at least the first number plus the basis functions
   * times the others. Without a rule, a path takes what its latest date pays. */
  const double* rule;
  uint64_t rule_numbers; /* of one scenario */

  /* Entry k has a path's state after the step first_step + k, and then the normals of
   * that step, as [entry][number][path]. */
  double* tape;

  /* Unless this is 0, only later jobs read the state. The empty slots of a list of more than
   * MP_SHORT_LIST_SLOTS may then hold anything, so that the list costs only what it holds. */
  uint64_t skips_empty_slots;

  /* In CPU code with MP_TRAIT_PATH_ROWS, path k reads row (k - row_first_path) / replicates of the
   * constants. The rows are row_bytes apart, which is 0 if all paths share one. */
  uint64_t row_first_path;
  uint64_t row_bytes;
} mp_job;

/* Calls one of a model's optional functions for each path of a job. extensions.h lists them. */
typedef struct mp_call {
  uint64_t function;
  const double* given; /* in the processor's memory, as are the results */
  double* results;     /* [number][path], with the job's entries */
  uint64_t stride;     /* between the rows of the results */
  uint64_t given_step; /* the numbers in `given` from one scenario to the next */
  uint64_t groups;     /* the number of groups of outputs, in an adjoint pass */
  uint64_t group_step; /* the numbers in `given` for each group */
} mp_call;

/* For each of the first `lanes` paths, writes the two pairs of words of one block of an mp::Philox,
 * as [pair][lane]. The counter's second word differs from lane to lane. */
typedef void (*mp_draw_blocks)(const void* philox, uint32_t first_word,
                               const uint64_t* second_words, const uint64_t* paths, int32_t lanes,
                               uint64_t* pairs);

#define MP_TILE_WORKSPACE_BYTES 32768

/* Replaces the paths in the lanes that are `done` with their step, and returns the lanes that then
 * hold one. Both are sets of bits. It changes the tile's arrays, and `state` in place of its own.
 */
typedef uint32_t (*mp_exchange)(void* queue, void* state, uint32_t done);

/* Paths gathered for the CPU's vector lanes. Every array ends in an axis of MP_TILE_LANES and is
 * aligned to 64 bytes. Lanes that are not MP_RUNNING are left as they are. */
typedef struct mp_tile {
  uint64_t first_step;
  uint64_t steps;
  const uint64_t* path;
  const double* normals;  /* [step][slot][lane] */
  const double* uniforms; /* [step][slot][lane] */
  double* state;          /* [number][lane] */
  int64_t* status;
  int64_t* steps_taken; /* written when a lane stops or fails */

  /* Null, or the fast generator's word and key for each step's draws on demand: [step][2][lane]. */
  const uint64_t* demand;

  /* Scalar code gets neither of these. The workspace starts as zeros, and belongs to the plugin. */
  mp_draw_blocks draw_blocks;
  void* workspace;

  /* Unless this is null, `step` sets it to whether the compiler has vectorised its loop. */
  uint64_t* is_vectorised;

  /* Unless `positions` is null, the tile has one step, which is called once from those positions.
   * The call moves them on, and may leave the status MP_AGAIN. With `exchange`, a vector loop calls
   * the step and then that function, until no lane holds a path. */
  int64_t* positions;
  mp_exchange exchange;
  void* queue;
} mp_tile;

#define MP_SIMD_SCALAR 0
#define MP_SIMD_AVX2 1
#define MP_SIMD_AVX512 2

/* The program starts a job, steps its paths tile by tile, and finishes it at each end_step. */
typedef struct mp_cpu_code {
  void (*start)(const mp_job* job);
  void (*step)(const mp_job* job, const mp_tile* tile);
  void (*finish)(const mp_job* job);

  /* This gives the same bits as `step`, one path at a time and in place: the tile's state is
   * [lane][number]. */
  void (*step_by_path)(const mp_job* job, const mp_tile* tile);
  uint64_t is_scalar; /* 1 if `step` only rearranges the state and calls step_by_path */

  void (*call)(const mp_job* job, const mp_call* call); /* with MP_EXTENSION_METHODS */
} mp_cpu_code;

/* ---- The table ---- */

#define MP_TRAIT_CAN_STOP 1U
#define MP_TRAIT_ON_DEMAND 2U  /* draws from the on-demand stream */
#define MP_TRAIT_FUSED 4U      /* it has the arithmetic of --fused */
#define MP_TRAIT_CPU_ONLY 16U  /* its author wants no GPU code */
#define MP_TRAIT_PATH_ROWS 32U /* its CPU code takes jobs of many rows of constants */
#define MP_TRAIT_REPEATS 64U   /* its step may return MP_AGAIN */
#define MP_TRAIT_REJECTS 128U  /* it has a sampler that takes a varying count of random numbers */
#define MP_TRAIT_FUSED_SHIFT 8 /* the bits from here on hold the level of MP_FUSED */

typedef struct mp_event_times {
  const double* times;
  uint64_t count;
} mp_event_times;

/* What prepare may know of a run. */
typedef struct mp_run {
  double horizon;
  uint64_t steps;
  const mp_event_times* events;
  const mp_job* job; /* only its tables, their index and its grids are set, as for a CPU */
} mp_run;

/* The members that a program needs to compile a plugin again keep their places in every version:
 * size, abi_version, traits, description, source, source_bytes, derivatives, extension and
 * definitions. */
typedef struct mp_plugin {
  uint64_t size;
  uint32_t abi_version;
  uint32_t single_level; /* MP_SINGLE, or 0 if the plugin has no float32 code */
  uint32_t noise_version;
  uint32_t traits;

  const char* name;
  const char* description;
  const char* source;
  uint64_t source_bytes;
  double default_horizon;
  uint32_t normals_per_step;
  uint32_t uniforms_per_step;

  uint32_t axis_count;
  uint32_t parameter_count;
  uint32_t state_count;
  uint32_t output_count;
  const mp_axis* axes;
  const mp_parameter* parameters;
  const mp_field* state;
  const mp_field* outputs;
  uint64_t table_count;
  const mp_table* tables;

  /* Turns parameters into the constants_bytes bytes that paths read. `values` holds each field at
   * its full extents, with zeros beyond its axes' lengths. `run` may be null unless the model takes
   * it. */
  uint64_t constants_bytes;
  int32_t (*prepare)(const int64_t* axis_lengths, const double* values, double dt,
                     const mp_run* run, void* constants, mp_message* error);

  /* The code for an MP_SIMD_ level that the processor has, or null if the plugin was built
   * without that level. MP_SIMD_SCALAR is always there. */
  const mp_cpu_code* (*cpu)(int32_t simd);
  const void* gpu_binary; /* null, or the fat binary of kernels.h for plain runs */

  /* Null, or a table like this one in which every number of the parameters, the state and the
   * outputs is followed by its derivative. */
  const struct mp_plugin* derivatives;

  /* Gives the extension of that name, or null if there is none. */
  const void* (*extension)(const char* name);

  /* The #define lines that stand for the definitions of the plugin's build; null if unknown. */
  const char* definitions;

  /* Writes what all of a job's threads share, for a kernel's argument. Gives 1 if every table has
   * its index for the GPU, and otherwise 0. */
  uint64_t settings_bytes;
  int32_t (*write_settings)(const mp_job* job, void* settings);
} mp_plugin;

typedef const mp_plugin* (*mp_entry)(void);

#ifdef __cplusplus
}
#endif

#endif
