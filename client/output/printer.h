#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "benchd/v1/service.pb.h"
#include "client/output/catalogue.h"
#include "client/output/console.h"
#include "client/output/listing.h"
#include "client/output/speedup.h"

namespace benchd::client {

enum class Format : std::uint8_t { table, json, csv };

// Some jobs, with their results in order.
struct Report {
  std::vector<v1::Job> jobs;
  std::vector<v1::Result> results;
  // Absent: each workload's own baseline.
  std::optional<Baseline> relative_to;
  // Of a submission: the nodes that did not take it.
  std::optional<std::vector<v1::NodeFailure>> failures;
};

// All that a command can write to standard output, in one format.
class Printer {
 public:
  virtual ~Printer() = default;

  virtual void submitted(const Report& report) = 0;
  virtual void summary(const Report& report, const Catalogue& catalogue) = 0;
  virtual void details(const Report& report, const std::string& log,
                       const Catalogue& catalogue) = 0;
  virtual void jobs(Listing<v1::Job>& jobs, const Catalogue& catalogue) = 0;
  virtual void results(Listing<v1::Result>& results, const Catalogue& catalogue) = 0;
  virtual void devices(const v1::ListDevicesResponse& devices) = 0;
  virtual void workloads(std::span<const v1::Workload> workloads) = 0;
  // Each is named by the path that it was written to.
  virtual void artifacts(std::span<const v1::Artifact> artifacts) = 0;
};

std::unique_ptr<Printer> make_table_printer(Console& console);
std::unique_ptr<Printer> make_json_printer(Console& console);
std::unique_ptr<Printer> make_csv_printer(Console& console);

}  // namespace benchd::client
