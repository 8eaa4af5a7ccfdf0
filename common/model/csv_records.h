#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "benchd/v1/job.pb.h"

namespace benchd {

// Column names with their cells. Numbers are written so that they read back exactly.
struct CsvRecord {
  std::vector<std::pair<std::string, std::string>> fixed;
  // Columns that depend on the data, such as "param.n". They follow the fixed ones.
  std::map<std::string, std::string> named;

  // `names` are the named columns of the whole table, which a first pass collects.
  void add_names_to(std::set<std::string>& names) const;
  [[nodiscard]] std::vector<std::string> titles(const std::set<std::string>& names = {}) const;
  [[nodiscard]] std::vector<std::string> cells(const std::set<std::string>& names = {}) const;
};

CsvRecord csv_record(const v1::Result& result);
CsvRecord csv_record(const v1::Job& job);
CsvRecord csv_record(const v1::Device& device);
CsvRecord csv_record(const v1::Artifact& artifact);

}  // namespace benchd
