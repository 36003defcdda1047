// Control variates, as the regression of a mean on others whose true values are known.
#pragma once

#include <vector>

namespace manypaths {

struct Regression {
  double correction = 0;  // to subtract from the mean
  double std_error = 0;
  double units = 0;                  // less one for each coefficient, for Student's t
  std::vector<double> coefficients;  // 0 for a control that is constant, or that the others span
};

// `squares` has the sums of products of deviations over `units` sample units: the controls first,
// the output last. `errors` are the controls' sample means less their true ones.
Regression regress(std::vector<std::vector<double>> squares, std::vector<double> errors,
                   double units);

}  // namespace manypaths
