/* The extensions that a plugin offers through mp_plugin.extension, if its model needs them. */
#ifndef MANYPATHS_EXTENSIONS_H
#define MANYPATHS_EXTENSIONS_H

#include <manypaths/abi.h>

/* ---- The model's own headers, which are part of its identity ---- */

/* This extension is the same in every version. */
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
  uint64_t beyond[MP_MAX_AXES]; /* how many fell beyond the edges of each axis */
} mp_table_lookups;

/* The caller clears it, and the probe adds to it. */
typedef struct mp_probe_record {
  mp_table_lookups* lookups;  /* one for each of the model's tables */
  uint64_t step_number_reads; /* the step's calls of in.step() */
  uint64_t clock_reads;       /* its calls of dt(), sqrt_dt(), time() and dw() */
  uint64_t bad_output;        /* 1 + the place of an output that was not finite */
  mp_message failure;         /* the first reason that was given for failing a path */
} mp_probe_record;

typedef struct mp_probe {
  const mp_cpu_code* cpu; /* gives the bits of the plugin's other code */
  /* The calling thread's use of that code is recorded here. It needs a record before it runs. */
  void (*record_into)(mp_probe_record* record);
} mp_probe;

/* ---- Slow CPU code that records the branches which a model takes on its Reals ---- */

/* A plugin with derivative code has this, unless its model has early exercise. */
#define MP_EXTENSION_BRANCHES "manypaths.branches/1"

#define MP_BRANCH_SITES 256

/* A branch is a comparison, a rounding or a sign. Each place in the source that has one is hashed
 * to a site. The caller clears the record, and the code adds to it. */
typedef struct mp_branch_record {
  uint64_t hash[MP_BRANCH_SITES]; /* of all its outcomes, in order */
  uint8_t ways[MP_BRANCH_SITES];  /* bit 0 if an outcome was false or 0, and bit 1 for any other */
} mp_branch_record;

typedef struct mp_branches {
  const mp_cpu_code* cpu; /* takes the plugin's own constants, and gives its bits */
  /* The calling thread's use of that code is recorded here. It needs a record before it runs. */
  void (*record_into)(mp_branch_record* record);
} mp_branches;

/* ---- What makes look-ups in the tables quick ---- */

#define MP_EXTENSION_TABLE_INDEX "manypaths.table_index/1"

typedef struct mp_table_index {
  /* Gives the length of an index of the tables, whose layout is the plugin's own. The index is
   * written if `index` is not null. `numbers` is the tables' length, which must be even. Bit t of
   * `searched` is set if table t, or from bit 63 on any later one, still needs a bisection. If
   * `gpu_job` is not null, the index also gets the larger parts that kernels read, and then serves
   * only jobs with the same calendar and no later last_step. The calendar of `gpu_job` must be in
   * the host's memory. */
  uint64_t (*build)(const double* tables, uint64_t numbers, const mp_job* gpu_job, double* index,
                    uint64_t* searched);
} mp_table_index;

/* ---- Uneven steps, events, and what prepare may know of a run ---- */

#define MP_EXTENSION_CALENDAR "manypaths.calendar/1"

#define MP_MAX_EVENTS 32

typedef struct mp_event {
  const char* name;
  const char* help;
  const char* default_times; /* as a user would write them; may be empty */
} mp_event;

typedef struct mp_calendar_support {
  uint64_t event_count;
  const mp_event* events;
  uint64_t default_steps; /* 0 for the program's */
  double time_unit;       /* in seconds; 0 if undeclared, and negative if time has no unit */
  uint32_t takes_dt;      /* 0 if one set of constants serves for every step size */
  uint32_t takes_run;     /* 0 if prepare needs no mp_run */
} mp_calendar_support;

/* ---- Work that all paths of a step share ---- */

#define MP_EXTENSION_PREPARE_STEP "manypaths.prepare_step/1"

/* `prepare` writes `bytes` for each of a job's steps. The job has one row of constants, and all
 * that it points to is in the host's memory. */
typedef struct mp_step_preparer {
  uint64_t bytes;
  int32_t (*prepare)(const mp_job* job, void* steps, mp_message* error);
} mp_step_preparer;

/* ---- How tables are read ---- */

/* One mp_table_rules for each table. */
#define MP_EXTENSION_GRIDS "manypaths.grids/1"

/* All but the last are shifted left by the number of an axis. */
#define MP_TABLE_NEAREST 0x1U
#define MP_TABLE_PERIODIC 0x10U
#define MP_TABLE_FAILING 0x100U
#define MP_TABLE_WRAPPED 0x10000U
#define MP_TABLE_FIELD 0x1000U /* the table must come as a grid */

typedef struct mp_table_rules {
  uint32_t flags;
  uint32_t element;            /* its place in an array of tables */
  const char* array_length;    /* as the model wrote it; empty for a table that is in no array */
  double periods[MP_MAX_AXES]; /* 0 where the model leaves it to the table */
} mp_table_rules;

/* One mp_table_units for each table. */
#define MP_EXTENSION_TABLE_UNITS "manypaths.table_units/1"

/* The units are written as for UDUNITS-2, and are null where the model declares none. */
typedef struct mp_table_units {
  const char* values;
  const char* axes[MP_MAX_AXES];
} mp_table_units;

/* ---- What the paths score into ---- */

#define MP_EXTENSION_TALLIES "manypaths.tallies/1"

typedef struct mp_tally {
  const char* name;
  const char* axes; /* their names, with a comma between */
  const char* help;
  uint32_t rank;
} mp_tally;

typedef struct mp_tally_list {
  const mp_tally* tallies;
  uint64_t count;
} mp_tally_list;

/* ---- The tables to which the paths write rows ---- */

#define MP_EXTENSION_RECORDS "manypaths.records/1"

#define MP_MAX_RECORDS 32
#define MP_MAX_RECORD_COLUMNS 64

typedef struct mp_record {
  const char* name;
  const char* columns; /* their names, with a comma between */
  const char* help;
  uint32_t column_count;
} mp_record;

typedef struct mp_record_list {
  const mp_record* records;
  uint64_t count;
} mp_record_list;

/* ---- What particle filters, splitting and early exercise ask of a model ---- */

#define MP_EXTENSION_METHODS "manypaths.methods/1"

/* The functions of mp_call. The first three see the paths' states as of the job's end_step.
 *
 * Given one row of data, the result is its log-likelihood; NaN for a path that has failed. */
#define MP_CALL_LOG_LIKELIHOOD 1U
/* The job's first row of outputs holds what each path is paid later on. The results are the basis
 * functions, that payment, and 1; or all 0 if exercising is impossible or pays nothing. */
#define MP_CALL_REGRESSORS 2U
/* Given one date's part of mp_job.rule, it replaces that later payment for each path that the rule
 * exercises. */
#define MP_CALL_EXERCISE 4U
/* Given the level to reach, each running path goes on from its own steps_taken, by at most
 * end_step - first_step steps. It ends at that level, and at last_step. The job's outputs are the
 * rows below, and then a second state: that at the path's branching point. */
#define MP_CALL_SPLITTING_STEP 8U

#define MP_SPLITTING_BEST 0       /* the highest score so far */
#define MP_SPLITTING_GENERATION 1 /* its noise is that of the path 2^32 times this further on */
#define MP_SPLITTING_PARENT 2    /* 0, or how many paths further on lies the one that it retraces */
#define MP_SPLITTING_THRESHOLD 3 /* it leaves its parent once its score is above this */
#define MP_SPLITTING_BRANCH_STEP 4
#define MP_SPLITTING_BRANCH_SCORE 5
#define MP_SPLITTING_WORK 6 /* all steps that were taken in this entry */
#define MP_SPLITTING_ROWS 7

typedef struct mp_methods {
  uint64_t functions; /* the MP_CALL_ bits that it has */
  const mp_field* data;
  uint64_t data_count;

  /* With early exercise, the state and the outputs each end in two numbers of the SDK's. */
  const mp_field* basis;
  uint64_t basis_count;
  int64_t exercise_event; /* -1 if every step ends on an exercise date */
} mp_methods;

/* ---- Derivatives by an adjoint pass ---- */

/* Only a plugin that was built for one run has this; detail/autodiff/jet.hpp lists the macros that
 * such a build needs. */
#define MP_EXTENSION_ADJOINT "manypaths.adjoint/1"

typedef struct mp_adjoint {
  /* In a build that was not told the layout of the constants, this finds it. It prepares them, and
   * writes 'r' for each 8 bytes that hold a Real, and 'o' for the others. */
  int32_t (*find_layout)(const int64_t* axis_lengths, const double* values, double dt,
                         const mp_run* run, void* layout, mp_message* error);
} mp_adjoint;

/* These functions of mp_call take the derivatives of groups of outputs back through observe,
 * through the steps from end_step to first_step, which lie in one segment, through init, and
 * through prepare.
 *
 * The job's state holds the derivatives by the state and then by the constants' directions, as
 * [group][output][row][path]. The first three functions add to the derivatives by directions, and
 * add those by the tables' nodes to the job's tallies. They pass over failed paths. The job's tape
 * also has an entry -1, with the state at first_step.
 *
 * MP_CALL_PULL_PREPARE must come before a call that reads another set of constants. It clears the
 * derivatives by directions, and adds those by the parameters to the job's outputs, as
 * [group][output][parameter][path]. A failed path's are NaN.
 *
 * Each group is given the count of parameters; each output's row, where the state's follow those of
 * observe, or -1; MP_PULL_TABLE_NUMBERS for each [table][output]; the rate at which each seeded
 * constant moves in its direction; and each direction's derivative by each parameter, as
 * [parameter][direction]. The rates start at the next multiple of 16 bytes. */
#define MP_CALL_PULL_OUTPUTS 16U
#define MP_CALL_PULL_STEPS 32U
#define MP_CALL_PULL_INIT 64U
#define MP_CALL_PULL_PREPARE 128U

#define MP_PULL_FIRST_SUM 0
#define MP_PULL_NODES 1 /* 0 for a table that is not wanted */
#define MP_PULL_UNITS 2 /* how many units a derivative of 1 adds */
#define MP_PULL_TABLE_NUMBERS 3

/* ---- A narrow twin ---- */

/* An mp_plugin: the same model with shorter axes, which is quicker where they are long enough. */
#define MP_EXTENSION_NARROW "manypaths.narrow/1"

/* ---- The same model in float32 ---- */

/* An mp_plugin. Its parameters and its jobs' arrays are doubles as usual, but a tile's state is
 * floats, and a job with tables needs their index. */
#define MP_EXTENSION_SINGLE "manypaths.single/1"

#endif
