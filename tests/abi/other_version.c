/* A plugin as release 0.1 laid it out, with no code that could run. Its source is the text of the
 * environment variable CARRIED_SOURCE. Compiling it also shows that the headers are C. */
#include <manypaths/kernels.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

/* These are the places that the members had in the released versions. */
typedef char source_keeps_its_place[offsetof(mp_plugin, source) == 40 ? 1 : -1];
typedef char derivatives_keep_their_place[offsetof(mp_plugin, derivatives) == 168 ? 1 : -1];
typedef char extension_keeps_its_place[offsetof(mp_plugin, extension) == 176 ? 1 : -1];

const mp_plugin* manypaths_plugin(void) {
  static mp_plugin table = {.size = 176, .abi_version = 1, .description = "From long ago"};
  table.source = getenv("CARRIED_SOURCE");
  table.source_bytes = table.source != NULL ? strlen(table.source) : 0;
  return &table;
}
