/* What a plugin may offer beyond abi.h, through mp_plugin.extension. A program works without any of
 * these. An extension never changes: a new revision gets a new name. */
#ifndef MANYPATHS_EXTENSIONS_H
#define MANYPATHS_EXTENSIONS_H

#include <manypaths/abi.h>

/* ---- The model's own headers, which are part of its identity ---- */

#define MP_EXTENSION_HEADERS "manypaths.headers/1"

/* For each header, in the order of inclusion: its name, a 0 byte, its text and a 0 byte. */
typedef struct mp_headers {
  const char* bytes;
  uint64_t count;
} mp_headers;

/* ---- What prepare has to say of parameters that it accepts ---- */

#define MP_EXTENSION_NOTICES "manypaths.notices/1"

/* The text is a warning. */
#define MP_NOTICE_WARNING 0
/* The model has made a choice. The text is a warning if one run sees it made both ways. */
#define MP_NOTICE_CHOSE_FALSE 1
#define MP_NOTICE_CHOSE_TRUE 2
/* The text is the SHA-256 hash of an earlier source, which gives the same numbers. */
#define MP_NOTICE_MATCHES_SOURCE 3

typedef struct mp_listener {
  void* context;
  void (*notice)(void* context, uint32_t kind, const char* text);
} mp_listener;

typedef struct mp_notices {
  /* The calling thread's calls of prepare report to this listener from now on; null for none. */
  void (*listen)(const mp_listener* listener);
} mp_notices;

/* ---- Slow CPU code that records what the model does ---- */

#define MP_EXTENSION_PROBE "manypaths.probe/1"

typedef struct mp_table_lookups {
  uint64_t all;
  uint64_t beyond[2]; /* the edges of each axis */
} mp_table_lookups;

/* The caller clears it, and the probe adds to it. */
typedef struct mp_probe_record {
  mp_table_lookups* lookups;  /* one for each of the model's tables */
  uint64_t step_number_reads; /* a step's calls of step() */
  uint64_t clock_reads;       /* and of dt(), sqrt_dt(), time() and dw() */
  uint64_t bad_output;        /* 1 + the place of an output that was not finite */
  mp_message failure;         /* the first reason that was given for failing a path */
} mp_probe_record;

typedef struct mp_probe {
  const mp_cpu_code* cpu; /* gives the bits of the plugin's other code */
  /* The calling thread's use of that code is recorded here. It needs a record before it runs. */
  void (*record_into)(mp_probe_record* record);
} mp_probe;

/* ---- What makes look-ups in the tables quick ---- */

#define MP_EXTENSION_TABLE_INDEX "manypaths.table_index/1"

typedef struct mp_table_index {
  /* Gives the length of an index of the tables, whose layout is the plugin's own. The index is
   * written if `index` is not null. `numbers` is the tables' length, which must be even. Bit t of
   * `searched` is set if table t, or from bit 63 on any later one, still needs a bisection.
   * If `gpu_job` is not null, the index also gets the larger parts that kernels read, and then
   * serves only jobs with that one's dt, and with no later last_step. */
  uint64_t (*build)(const double* tables, uint64_t numbers, const mp_job* gpu_job, double* index,
                    uint64_t* searched);
} mp_table_index;

/* ---- The same model in float32 ---- */

/* An mp_plugin. Its parameters and its jobs' arrays are doubles as usual, but a tile's state is
 * floats, and a job with tables needs their index. */
#define MP_EXTENSION_SINGLE "manypaths.single/1"

#endif
