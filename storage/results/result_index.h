#pragma once

// The tables by which results are found. Nothing outside storage/ includes this.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "storage/db/sql.h"
#include "storage/results/result_store.h"

namespace benchd::storage {

// Fills in the result's row of `results`, and adds it to its series.
void index_result(Connection& connection, std::int64_t seq, const v1::Result& result);
// After its tags have changed.
void index_tags(Connection& connection, std::int64_t seq, const v1::Result& result);

// A ResultFilter as SQL.
class ResultSearch {
 public:
  ResultSearch(Connection& connection, const v1::ResultFilter& filter, const Spellings& spellings);

  // The places in the log of the first matches, from `from` on.
  [[nodiscard]] std::vector<std::int64_t> page(std::optional<std::int64_t> from, bool ascending,
                                               std::size_t count) const;

  // A result matches if its row of `series` meets the one, and its row of `runs` the other.
  [[nodiscard]] const Conditions& on_series() const { return on_series_; }
  [[nodiscard]] const Conditions& on_runs() const { return on_runs_; }

 private:
  // A condition on `results` that one index serves.
  struct Term {
    std::string index;
    Conditions condition;
  };

  void add_term(const std::string& index, const std::string& sql, const Values& values);
  void add_submission(const std::string& column, const std::string& index, const std::string& id);
  [[nodiscard]] const Term* narrowest_term() const;

  Connection& connection_;
  std::vector<Term> terms_;
  Conditions period_;
  Conditions on_series_;
  Conditions on_runs_;
};

}  // namespace benchd::storage
