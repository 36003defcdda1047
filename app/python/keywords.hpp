// The options under the names that they have in Python.
#pragma once

#include <string>

namespace manypaths::python {

// Such as "path_params" for path-params, and "parameters" for set.
std::string keyword_of(const std::string& option);

// The engine's sentences name an option by its flag, also where a result file holds them. This
// spells each as its keyword, so "use --backend cpu" becomes "use backend='cpu'". Text in quotes is
// the user's own, or a command, and stays as it is.
std::string with_keywords(std::string_view sentence);

}  // namespace manypaths::python
