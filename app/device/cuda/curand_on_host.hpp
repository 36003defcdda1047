// cuRAND's device API, compiled as ordinary host code.
#pragma once

#include <cuda_runtime.h>

#include <cmath>

#define QUALIFIERS static inline
#include <curand_kernel.h>
