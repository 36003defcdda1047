/* The boundary between the manypaths program and a model's GPU code.
 *
 * nvcc compiles a model's source to a fat binary with device code alone. The program loads that,
 * reads the array MP_GPU_CODES in it, and launches the kernels that the array describes.
 */
#ifndef MANYPATHS_KERNELS_H
#define MANYPATHS_KERNELS_H

#include <manypaths/abi.h>

/* ---- What a kernel is compiled for, beside a job's MP_FEATURE_ bits ---- */

/* The kernel allows blocks of 1,024 threads, even if it must then spill registers. */
#define MP_KERNEL_LARGE_BLOCKS 0x100U
/* A calendar's sets of constants stay in global memory. */
#define MP_KERNEL_GLOBAL_SETS 0x200U

/* Each of these adds to what the code can do, so it also serves a run that lacks the bit. */
#define MP_KERNEL_SCORES 0x1000U         /* it scores tallies */
#define MP_KERNEL_ANY_TABLES 0x2000U     /* it reads tables that have no index for the GPU */
#define MP_KERNEL_LIKELIHOOD 0x4000U     /* it has MP_CALL_LOG_LIKELIHOOD */
#define MP_KERNEL_SPLITTING_STEP 0x8000U /* it has MP_CALL_SPLITTING_STEP */
#define MP_KERNEL_ABILITIES 0xf000U

/* ---- The kernels of one fat binary ---- */

/* A code is the model compiled for one kind of number. The odd number after each is the code of the
 * model's narrow twin; see MP_EXTENSION_NARROW. */
#define MP_CODE_DOUBLES 0
#define MP_CODE_DUALS 2
#define MP_CODE_SINGLES 4
#define MP_CODES 6

/* The kinds of kernel in a code. The first two take the same steps, with the same bits. */
#define MP_KIND_SAFE 0
#define MP_KIND_AGGRESSIVE 1 /* faster unless it spills, which only the compiled code shows */
#define MP_KIND_TAPE 2       /* it also fills the job's tape */
#define MP_KIND_BLOCK_SUMS 3 /* MP_CALL_PULL_STEPS, with the nodes' sums in shared memory */
#define MP_KIND_FIRST_CALL 4 /* the mp_call function 2^i has this kind plus i */
#define MP_KINDS 12

/* A kernel's symbol, with code * MP_KINDS + kind in place of the braces. */
#define MP_KERNEL_SYMBOL "_Z9mp_kernelILi{}EEv11MpArgumentsIXT_EE"
#define MP_GPU_CODES "mp_gpu_codes"

/* A kernel's one argument is this head and then the plugin's settings. Under
 * MP_FEATURE_CONSTANT_BANK, one row of constants and the tables follow. Each part starts at a
 * multiple of 16 bytes. */
typedef struct mp_kernel_head {
  mp_job job;
  mp_call call;
  const double* normals; /* [step - first_step][slot][path], with MP_FEATURE_NORMAL_BUFFER */
  uint32_t* queue;       /* for each scenario, the next path to take; cleared by the caller */
  uint32_t* paused;      /* with MP_FEATURE_REPEATS: counts the paths that were paused */
  uint32_t max_calls;    /* a path is paused after this many calls of its step */
  uint32_t spare_paths;  /* how many more paths a warp takes from the queue than it needs */
  uint32_t table_copies_log2;
  uint32_t first_set_piece; /* where a calendar's sets lie in shared memory, in units of 16 bytes */
  uint32_t first_sum_piece; /* where a block's sums of tallies lie, in the same units */
  uint32_t kept_sums;       /* how many sums a block keeps, over all groups */
  uint32_t keeps_cells;     /* 1 if it keeps all sums, and 0 for only MP_SUM_OUTSIDE */
  uint32_t refill_mask;     /* one less than the steps between two visits to the queue */
  uint32_t zero;            /* always 0, which the compiler cannot tell */
  uint32_t kept_groups;     /* the tally groups whose sums a block of MP_KIND_BLOCK_SUMS keeps */
} mp_kernel_head;

/* The threads of a block that makes a call, outside an adjoint pass. */
#define MP_CALL_THREADS 128

/* The shared memory that a block takes for each sum that it keeps. */
#define MP_BLOCK_SUM_BYTES 8

/* What a kernel that takes steps needs. Shared memory holds the first four, in this order. */
typedef struct mp_kernel_needs {
  uint32_t constant_bytes;
  uint32_t table_bytes; /* for one copy of the table of normals */
  uint32_t state_bytes; /* for each thread */
  uint32_t set_bytes;   /* for each of a calendar's sets of constants */
  uint32_t wants_table_copies;
  uint32_t needs_gpu_index; /* 1 if every table must have its index for the GPU */
} mp_kernel_needs;

typedef struct mp_gpu_code {
  uint32_t kinds;            /* a bit for each MP_KIND_; 0 if the binary lacks this code */
  uint32_t features;         /* the bits that it was compiled for */
  uint32_t ignored_features; /* the bits that make no difference to this model */
  uint32_t bank_sets;        /* how many sets of constants the constant bank holds */
  uint32_t block_sum_threads;
  uint32_t settings_bytes; /* these two must be those of the plugin */
  uint64_t constants_bytes;
  mp_kernel_needs needs[MP_KIND_TAPE + 1];
} mp_gpu_code;

#endif
