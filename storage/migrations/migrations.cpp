#include "storage/migrations/migrations.h"

#include <array>

namespace benchd::storage {

Migrations released_migrations() {
  // A released script never changes: add another.
  static constexpr std::array scripts{
      std::string_view{
#include "embedded/storage/migrations/001_initial.sql.inc"
      },
      std::string_view{
#include "embedded/storage/migrations/002_ceiling_probes.sql.inc"
      },
      std::string_view{
#include "embedded/storage/migrations/003_series.sql.inc"
      },
      std::string_view{
#include "embedded/storage/migrations/004_tokens.sql.inc"
      },
      std::string_view{
#include "embedded/storage/migrations/005_baselines.sql.inc"
      },
      std::string_view{
#include "embedded/storage/migrations/006_fleet.sql.inc"
      },
      std::string_view{
#include "embedded/storage/migrations/007_label_set_use.sql.inc"
      },
      std::string_view{
#include "embedded/storage/migrations/008_holds.sql.inc"
      },
      std::string_view{
#include "embedded/storage/migrations/009_probes_by_node.sql.inc"
      },
      std::string_view{
#include "embedded/storage/migrations/010_trust.sql.inc"
      },
  };
  return scripts;
}

}  // namespace benchd::storage
