// The parameters that the dynamics of one asset share. They stand first in MP_PARAMETERS.
#pragma once

#include <manypaths/model.hpp>

#define MP_ASSET_PARAMETERS                                                                        \
  (spot, 100, mp::positive, "price at time 0"), (rate, 0.05, mp::any, "continuous interest rate"), \
      (dividend_yield, 0, mp::any, "continuous dividend yield")
