// The periods of a table's periodic and wrapped axes.
#pragma once

#include <manypaths/extensions.h>

#include "core/diagnostic.hpp"
#include "model/table.hpp"

namespace manypaths {

// A region that straddles the seam of a wrapped axis has sorted nodes such as 0, 5, 350, 355. This
// makes them 350, 355, 360, 365. The table is then still to be surveyed.
void join_across_seams(InputTable& table, const mp_table_rules& rules);

// Takes each period from the model, or else from the nodes. Refuses one that is ambiguous.
void set_periods(NamedTable& named, const mp_table_rules& rules, Diagnostics& notes);

// Gives a stored table the periods that it ran with, and refuses it if those were wrong. The notes
// are the stored run's.
void restore_periods(NamedTable& named, const mp_table_rules& rules, const Diagnostics& notes);

}  // namespace manypaths
