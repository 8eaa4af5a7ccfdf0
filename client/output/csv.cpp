#include "client/output/csv.h"

#include <algorithm>
#include <set>

#include "client/output/printer.h"
#include "common/model/csv_records.h"
#include "common/wording/text.h"

namespace benchd::client {
namespace {

class CsvPrinter final : public Printer {
 public:
  explicit CsvPrinter(Console& console) : console_(console) {}

  void submitted(const Report& report) override { print_all<v1::Job>(report.jobs); }

  void summary(const Report& report, const Catalogue& catalogue) override {
    Listing<v1::Result> listing(report.results);
    results(listing, catalogue);
  }

  void details(const Report& report, const std::string& /*log*/,
               const Catalogue& catalogue) override {
    summary(report, catalogue);
  }

  void jobs(Listing<v1::Job>& jobs, const Catalogue& /*catalogue*/) override {
    print_csv_row(console_, csv_record(v1::Job()).titles());
    jobs.for_each([&](const v1::Job& job) { print_csv_row(console_, csv_record(job).cells()); });
  }

  // The header needs every name, so a first pass collects them.
  void results(Listing<v1::Result>& results, const Catalogue& /*catalogue*/) override {
    std::set<std::string> names;
    results.for_each([&](const v1::Result& result) { csv_record(result).add_names_to(names); });
    print_csv_row(console_, csv_record(v1::Result()).titles(names));
    results.for_each([&](const v1::Result& result) {
      print_csv_row(console_, csv_record(result).cells(names));
    });
  }

  void devices(const v1::ListDevicesResponse& devices) override {
    print_all<v1::Device>(devices.devices());
  }

  void workloads(std::span<const v1::Workload> workloads) override {
    print_csv_row(console_,
                  {"workload", "backend", "variant", "description", "unavailable_reason"});
    for (const v1::Workload& workload : workloads) {
      for (const v1::Variant& variant : workload.variants()) {
        print_csv_row(console_, {workload.name(), variant.backend(), variant.name(),
                                 variant.description(), variant.unavailable_reason()});
      }
    }
  }

  void artifacts(std::span<const v1::Artifact> artifacts) override {
    print_all<v1::Artifact>(artifacts);
  }

 private:
  template <typename Item, typename Items>
  void print_all(const Items& items) {
    print_csv_row(console_, csv_record(Item()).titles());
    for (const Item& item : items) {
      print_csv_row(console_, csv_record(item).cells());
    }
  }

  Console& console_;
};

}  // namespace

void print_csv_row(Console& console, std::vector<std::string> cells) {
  if (console.is_terminal()) {
    std::ranges::transform(cells, cells.begin(), printable);
  }
  console.raw() << csv_row(cells);
}

std::unique_ptr<Printer> make_csv_printer(Console& console) {
  return std::make_unique<CsvPrinter>(console);
}

}  // namespace benchd::client
