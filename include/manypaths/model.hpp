// All that a model needs. docs/models.md shows how to write one.
#pragma once

// First, so that the other headers' templates see their functions.
#ifdef MP_SINGLE
#include <manypaths/math/single_functions.hpp>
#endif
#if defined(MP_DERIVATIVES) && !defined(__CUDACC__)
#include <manypaths/detail/autodiff/watched_functions.hpp>
#endif
#ifdef MP_ADJOINT_WIDTH
#include <manypaths/detail/autodiff/jet_functions.hpp>
#endif
#include <manypaths/detail/autodiff/dual_functions.hpp>
#include <manypaths/detail/cpu/targets.hpp>
#ifdef MP_LOCKSTEP
#include <manypaths/detail/cpu/lane_functions.hpp>
#endif
#if defined(MP_FUSED) && MP_FUSED < 4
#include <manypaths/math/fused_functions.hpp>
#endif

#include <manypaths/containers.hpp>
#include <manypaths/correlation.hpp>
#include <manypaths/declarations.hpp>
#include <manypaths/densities.hpp>
#include <manypaths/math.hpp>
#include <manypaths/samplers.hpp>
#include <manypaths/solvers.hpp>

// A model's file is compiled twice: by g++ for its description and CPU code, and by nvcc for the
// kernels that a run needs. Each compiler sees its own MP_EXPORT(ModelTemplate, "name",
// "description").
#ifdef __CUDACC__
#include <manypaths/detail/cuda/export.cuh>
#else
#include <manypaths/detail/model/export.hpp>
#endif
